"""`driver_options.instances`: where the system under test listens, and the commands that look after it."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from leade_ray.errors import InfrastructureError
from leade_ray.settings import Settings, suggest

ADDRESS = "address"  # the name of an endpoint's main address
COMMANDS = ("start", "stop", "health", "reset", "logs")
FREE_PORTS = ("port", "port2", "port3")
IN_ADDRESSES = ("slot", "name", *FREE_PORTS)
_PLACEHOLDER = re.compile(r"(?<![${])\{([a-z_]\w*)\}")  # leaves ${HOME} and {{.Id}} to the programs that read them
_ADDRESS = re.compile(r"(\w[\w.-]*|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)
_SECRET_NAME = r"\w*(?:password|passwd|secret|token|credential|authorization|api.?key|access.?key)\w*"
_SECRET_VALUE = re.compile(
    rf"(\b{_SECRET_NAME}[\"']? *[=:] *(?:bearer |basic )?|://[^\s/:@]*:(?=[^\s@]*@))[^\s@]+", re.I
)


def _words(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("expected a list of arguments, such as [docker, start, apollo-{slot}]; no shell reads it")
    if isinstance(value, list | tuple):  # YAML reads a bare {slot} as a map
        return ["{" + str(*word) + "}" if isinstance(word, dict) and len(word) == 1 else word for word in value]
    return value


def _endpoints(value: Any) -> Any:
    listed = value.split(",") if isinstance(value, str) else [value] if isinstance(value, dict) else value
    is_list = isinstance(listed, list | tuple)
    return [{ADDRESS: item} if isinstance(item, str) else item for item in listed] if is_list else value


Command = Annotated[tuple[Annotated[str, Field(pattern=r"^[^\x00]*$")], ...], BeforeValidator(_words)]


class Instances(Settings):
    endpoints: Annotated[tuple[dict[str, str], ...], BeforeValidator(_endpoints), Field(min_length=1)]
    count: int | None = Field(None, ge=1, le=10_000, description="Of instances made from one endpoint's pattern.")
    start: Command = ()
    stop: Command = ()
    health: Command = ()
    reset: Command = ()
    logs: Command = ()
    folder: Path = Field(Path(), description="Where commands run.")
    start_timeout_s: float = Field(300.0, gt=0, le=1500)
    command_timeout_s: float = Field(60.0, gt=0, le=1500)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.stop and not self.start:
            raise ValueError("stop needs start: an instance that runs already is left running")
        if self.count and len(self.endpoints) > 1:
            raise ValueError("give either several endpoints, or one and a count")
        for endpoint in self.endpoints:
            if ADDRESS not in endpoint:
                raise ValueError(f"endpoints: each needs an {ADDRESS!r}")
            _check_placeholders("endpoints", endpoint.values(), IN_ADDRESSES if self.start else ["slot"])
            for key in COMMANDS:
                _check_placeholders(key, getattr(self, key), [*IN_ADDRESSES, *endpoint, "host", "since"])
        seen = set()
        for slot in range(self.size):
            stand_ins = {"slot": str(slot), "name": f"n{slot}"} | dict.fromkeys(FREE_PORTS, str(slot + 1))
            addresses = self.addresses(slot, stand_ins)
            for address in addresses.values():
                if not ((match := _ADDRESS.fullmatch(address)) and 0 < int(match[2]) < 2**16):
                    raise ValueError(f"endpoints: expected HOST:PORT, not {redacted(address)!r:.60}")
            if addresses[ADDRESS].lower() in seen:
                raise ValueError(f"endpoints: two rigs would share {addresses[ADDRESS]}; use {{slot}} or {{port}}")
            seen.add(addresses[ADDRESS].lower())
        return self

    @property
    def size(self) -> int:
        return self.count or len(self.endpoints)

    @property
    def has_commands(self) -> bool:
        return any(getattr(self, key) for key in COMMANDS)

    def addresses(self, slot: int, values: Mapping[str, str]) -> dict[str, str]:
        pattern = self.endpoints[0 if self.count else slot]
        return {name: _filled(address.strip(), values) for name, address in pattern.items()}


class Instance:
    """One life of the instance in a slot. Its commands run under a guardian, which outlives this process."""

    def __init__(self, settings: Instances, slot: int) -> None:
        self._settings, self._slot = settings, slot
        self._values = {"slot": str(slot), "name": f"leade-{slot}-{secrets.token_hex(4)}", "since": "0"}
        self._values |= _free_ports() if settings.start else {}
        self.addresses = settings.addresses(slot, self._values)
        self._values |= self.addresses | {"host": self.addresses[ADDRESS].rpartition(":")[0]}
        self._guardian: subprocess.Popen[str] | None = None

    def start(self) -> None:
        if not self._settings.has_commands:
            return
        # Without this mark, the sweeper of a local Ray leaves the guardian the time to run the stop command.
        environment = {name: value for name, value in os.environ.items() if name != "LEADE_RAY_SESSION"}
        self._guardian = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("guardian.py")], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True, env=environment, start_new_session=True,
        )  # fmt: skip
        self._tell({
            "stop": self._command("stop"), "locks": self._locks(), "folder": str(self._settings.folder),
            "timeout_s": self._settings.command_timeout_s,
        })  # fmt: skip
        if start := self._command("start"):
            self._ask("start", "start", start)

    def check_start(self) -> None:
        """A start command may stay, or end with status 0 and leave the instance running."""
        if self._settings.start:
            self._ask("start", "poll", False)

    def mark_up(self) -> None:
        if self._settings.start:
            self._ask("start", "up")

    def run(self, key: str) -> str:
        """The output of one of COMMANDS, if it is set. Raises InfrastructureError if it fails."""
        return self._ask(key, "run", self._command(key)) if getattr(self._settings, key) else ""

    def begin_scenario(self) -> None:
        self._values["since"] = str(int(time.time()))
        if self._settings.start:
            self._ask("start", "poll", True)
        self.run("reset")

    def logs(self) -> str:
        """Since the scenario began. Trouble in getting them is no reason to lose its result."""
        try:
            if self._settings.logs or not self._settings.start:
                return self.run("logs")
            return self._ask("start", "poll", False, must_succeed=False)
        except InfrastructureError as error:
            return str(error)

    def close(self) -> None:
        """Returns once nothing is left."""
        guardian, self._guardian = self._guardian, None
        if guardian:
            guardian.communicate()

    def _locks(self) -> list[str]:
        """Files that stand for what this life of the instance shares with the next: its address or its stop command."""
        fresh = [self._values[name] for name in ("name", *FREE_PORTS) if name in self._values]
        names = [self.addresses[ADDRESS], " ".join(self._command("stop"))]
        shared = [f"{self._slot} {name}" for name in names if name and not any(value in name for value in fresh)]
        stems = [f"leade-{os.getuid()}-{sha256(name.encode()).hexdigest()[:16]}" for name in shared]
        return [str(Path(tempfile.gettempdir(), f"{stem}.lock")) for stem in stems]

    def _command(self, key: str) -> list[str]:
        return [_filled(word, self._values) for word in getattr(self._settings, key)]

    def _tell(self, request: Any) -> None:
        assert self._guardian and self._guardian.stdin
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._guardian.stdin, flush=True)

    def _ask(self, key: str, *request: Any, must_succeed: bool = True) -> str:
        assert self._guardian and self._guardian.stdout
        self._tell(request)
        reply = json.loads(self._guardian.stdout.readline() or '{"code": 1, "output": "its guardian process died"}')
        output = redacted(reply["output"], self._command(key)).strip()
        if reply["code"] and must_succeed:
            said = " | ".join(output.splitlines()[-3:])[-200:] or "no output"
            raise InfrastructureError(f"instance {self._slot}: its {key} command ended with {reply['code']}: {said}")
        return output


def redacted(text: str, command: Iterable[str] = ()) -> str:
    """Without what looks like a secret, or is one in our environment or in the command, since logs are stored."""
    words = [part for word in command for part in word.split("=", 1)]
    named = [*os.environ.items(), *pairwise(words)]
    for name, value in named:
        if len(value) >= 6 and re.fullmatch(rf"[\w-]*{_SECRET_NAME}", name, re.I):
            text = text.replace(value, "(hidden)")
    return _SECRET_VALUE.sub(r"\1(hidden)", text)


def _check_placeholders(key: str, words: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in (name for word in words for name in _PLACEHOLDER.findall(word) if name not in known):
        raise ValueError(f"{key}: unknown placeholder {{{name}}}; {suggest(name, known)}")


def _filled(word: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), word)


def _free_ports() -> dict[str, str]:
    with ExitStack() as stack:
        held = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in FREE_PORTS}
        return {name: str(server.getsockname()[1]) for name, server in held.items()}
