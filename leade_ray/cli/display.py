"""A running campaign's progress, on stderr."""

import math
import os
import shutil
import sys
import time

from leade_ray.campaign.progress import Progress, clock, one_line

PLAIN_LINE_S = 10.0


class Display:
    """One line that rewrites itself on a terminal; elsewhere a plain line now and then."""

    def __init__(self) -> None:
        self.summary: Progress | None = None
        self._is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._printed_at = -math.inf

    def show(self, progress: Progress) -> None:
        if progress.state != "running":
            self.summary = progress
        elif self._is_terminal:
            self.clear()
            print(one_line(progress)[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._printed_at >= PLAIN_LINE_S * (1 if progress.elapsed_s < 600 else 6):
            self._printed_at = time.monotonic()
            self.say(f"{clock(progress.elapsed_s)}: {one_line(progress)}")

    def say(self, text: str) -> None:
        self.clear()
        print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
