"""A script that runs one instance's commands, and ends the instance when its rig is gone, even by `kill -9`.

Each line on stdin is a request in JSON, and gets one on stdout. When stdin closes, it runs the stop command and kills
all that is left. It imports nothing of ours, to start at once.
"""

import ctypes
import fcntl
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import IO, Any

import psutil

MOST_OUTPUT_BYTES = 64 * 1024
GRACE_S = 3.0
PR_SET_CHILD_SUBREAPER = 36


class Guardian:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._started: subprocess.Popen[bytes] | None = None

    def start(self, command: list[str]) -> dict[str, Any]:
        """First waits for a guardian of the same instance, whose stop command would otherwise end ours."""
        locks = [os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600) for path in self._settings["locks"]]
        deadline = time.monotonic() + self._settings["timeout_s"] + 2 * GRACE_S
        while not all(map(_takes, locks)):
            if time.monotonic() > deadline or _rig_is_gone(0.05):
                return {"code": 1, "output": "another campaign on this host holds the same instance"}
        self._started = self._spawn(command, self._output)
        return {"code": None, "output": ""}

    def poll(self, forget: bool) -> dict[str, Any]:
        """How the start command is doing, and what it has printed."""
        reply = {"code": self._started.poll() if self._started else None, "output": _tail(self._output)}
        if forget:
            self._output.truncate(0)
        return reply

    def run(self, command: list[str], heeds_rig: bool = True) -> dict[str, Any]:
        timeout_s = self._settings["timeout_s"]
        with tempfile.TemporaryFile("a+b", buffering=0) as output:  # a daemon would hold a pipe open for ever
            process, deadline = self._spawn(command, output), time.monotonic() + timeout_s
            while process.poll() is None:
                if time.monotonic() > deadline or (heeds_rig and _rig_is_gone(0)):
                    os.killpg(process.pid, signal.SIGKILL)
                    return {"code": process.wait(), "output": f"{_tail(output)}\nno end within {timeout_s:g} s"}
                time.sleep(0.005)
            return {"code": process.returncode, "output": _tail(output)}

    def stop(self) -> None:
        if self._started and self._settings["stop"]:
            if self._started.poll() is None and not self._settings.get("is_up"):
                self._started.terminate()  # or it might yet create what the stop command finds missing
            with suppress(OSError):
                self.run(self._settings["stop"], heeds_rig=False)
        for end in (psutil.Process.terminate, *[psutil.Process.kill] * 3):
            left = psutil.Process().children(recursive=True)
            for process in left:
                with suppress(psutil.Error):
                    end(process)
            psutil.wait_procs(left, GRACE_S)

    def up(self) -> dict[str, Any]:
        self._settings["is_up"] = True
        return {"code": None, "output": ""}

    def _spawn(self, command: list[str], output: IO[bytes]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command, cwd=self._settings["folder"], stdin=subprocess.DEVNULL, stdout=output, stderr=output,
            start_new_session=True,
        )  # fmt: skip


def _takes(lock: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _rig_is_gone(wait_s: float) -> bool:
    """It sends nothing while it waits for a reply."""
    return bool(select.select([sys.stdin], [], [], wait_s)[0])


def _tail(file: IO[bytes]) -> str:
    start = max(0, os.fstat(file.fileno()).st_size - MOST_OUTPUT_BYTES)
    return os.pread(file.fileno(), MOST_OUTPUT_BYTES, start).decode(errors="replace")


def main() -> None:
    if os.fork():  # Ray kills an actor's own children along with it
        os._exit(0)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that daemons stay our descendants
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    guardian = Guardian(json.loads(sys.stdin.readline()))
    try:
        for line in sys.stdin:
            method, *arguments = json.loads(line)
            try:
                reply = getattr(guardian, method)(*arguments)
            except OSError as error:
                reply = {"code": 127, "output": f"{error.filename}: {error.strerror}"}
            os.write(1, json.dumps(reply).encode() + b"\n")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        guardian.stop()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main()
