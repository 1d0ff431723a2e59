"""JSON over websockets: SVL's command API, and the classic Dreamview's set-up actions."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from leade_ray.errors import InfrastructureError

MOST_MESSAGE_BYTES = 64 * 2**20


class JsonSocket:
    def __init__(self, what: str, address: str, path: str, timeout_s: float) -> None:
        self._place, self._timeout_s, self._stack = f"{what} at {address}", timeout_s, ExitStack()
        with self._explaining():
            # No pings: SVL answers none while it loads a scene.
            connection = connect(
                f"ws://{address}{path}", compression=None, proxy=None, ping_interval=None, open_timeout=timeout_s,
                close_timeout=1, max_size=MOST_MESSAGE_BYTES,
            )  # fmt: skip
            self._socket = self._stack.enter_context(connection)

    def send(self, **message: Any) -> None:
        with self._explaining():
            self._socket.send(json.dumps(message))

    def receive(self, timeout_s: float | None = None) -> dict[str, Any]:
        with self._explaining():
            return dict(json.loads(self._socket.recv(timeout_s or self._timeout_s)))

    def trouble(self, cause: str) -> InfrastructureError:
        return InfrastructureError(f"{self._place}: {cause}")

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise self.trouble("no answer in time") from None
        except (OSError, WebSocketException, ValueError, TypeError) as error:
            raise self.trouble(f"the connection failed: {getattr(error, 'strerror', None) or error}") from None


class Svl(JsonSocket):
    """It serves one client, and one command at a time."""

    def __init__(self, address: str, timeout_s: float) -> None:
        super().__init__("SVL", address, "/", timeout_s)

    def call(self, command: str, wait_s: float | None = None, /, **arguments: Any) -> Any:
        self.send(command=command, arguments=arguments)
        reply = self.receive(wait_s)
        if "error" in reply:
            raise self.trouble(f"{command}: {reply['error']!s:.300}")
        return reply.get("result")

    def run(self, duration_s: float) -> list[dict[str, Any]]:
        """Returns the events on the way."""
        events = []
        reply = self.call("simulator/run", time_limit=duration_s, time_scale=None)
        while reply:
            events += reply.get("events", [])
            reply = self.call("simulator/continue")
        return events


class Dreamview:
    """It acknowledges nothing, but tells each new connection its status."""

    def __init__(self, address: str, timeout_s: float) -> None:
        self._address, self._timeout_s = address, timeout_s

    def choose(self, kind: str, name: str) -> None:
        """`kind` is mode, map or vehicle, and `name` is as in Dreamview's menus or Apollo's folders."""
        with self._connected() as (socket, status):
            offered = {_plain(title): title for title in status.get(f"{kind}s", [])}
            if (title := offered.get(_plain(name))) is None:
                raise socket.trouble(f"it has no {kind} {name!r}, only {', '.join(offered.values()):.200}")
            current = f"current{kind.capitalize()}"
            if status.get(current) == title:
                return
            socket.send(type="HMIAction", action=f"CHANGE_{kind.upper()}", value=title)
        self._await(lambda status: None if status.get(current) == title else f"the {kind} did not become {title!r}")

    def start(self, modules: Sequence[str]) -> None:
        with self._connected() as (socket, status):
            socket.send(type="ToggleSimControl", enable=False)  # it would publish poses of its own
            for module in _stopped(modules, status):
                if module not in status.get("modules", {}):
                    raise socket.trouble(f"its mode has no module {module!r}")
                socket.send(type="HMIAction", action="START_MODULE", value=module)

    def check(self, modules: Sequence[str]) -> None:
        """Raises for a module whose switch has turned itself off."""
        with self._connected() as (socket, status):
            if stopped := _stopped(modules, status):
                raise socket.trouble(f"{stopped[0]} is off: it crashed, often for GPU memory or architecture")

    def _await(self, complaint_about: Any) -> None:
        deadline = time.monotonic() + self._timeout_s
        while True:
            with self._connected() as (socket, status):
                if not (complaint := complaint_about(status)):
                    return
                if time.monotonic() > deadline:
                    raise socket.trouble(complaint)
            time.sleep(0.2)

    @contextmanager
    def _connected(self) -> Iterator[tuple[JsonSocket, dict[str, Any]]]:
        deadline = time.monotonic() + self._timeout_s
        with closing(JsonSocket("Dreamview", self._address, "/websocket", self._timeout_s)) as socket:
            while (message := socket.receive()).get("type") != "HMIStatus":
                if time.monotonic() > deadline:
                    raise socket.trouble("it sends no status; for Dreamview+, set dreamview: false")
            yield socket, message["data"]


def _stopped(modules: Sequence[str], status: dict[str, Any]) -> list[str]:
    return [module for module in modules if not status.get("modules", {}).get(module)]


def _plain(name: str) -> str:
    return name.replace("_", " ").lower()
