"""A script that outlives the coordinator, to end what its local Ray leaves behind.

After a `kill -9` Ray's agents linger for a minute, and a rig's children may live for ever. All of them inherited
the random mark in `sys.argv[1]`, and no other process has it. Imports only the standard library, to start at once.
"""

import os
import signal
import sys
from contextlib import suppress


def end_marked(mark: bytes) -> int:
    ended = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as environment:  # noqa: PTH123
            if mark in environment.read().split(b"\0"):
                os.kill(int(pid), signal.SIGKILL)
                ended += 1
    return ended


if __name__ == "__main__":
    sys.stdin.buffer.read(1)  # returns when the coordinator says so, or dies
    with suppress(FileNotFoundError):  # only Linux has /proc
        while end_marked(sys.argv[1].encode()):
            pass
