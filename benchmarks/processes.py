"""What the processes of a running campaign use, by their part in it."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import psutil

# By the start of a process's title. The first that fits counts.
ROLES = {"ray::Worker": "rigs", "ray::_Search": "search", "ray::_Keeper": "keeper", "gcs_server": "Ray's head"}


def role_of(process: psutil.Process) -> str:
    title = process.name()
    return next((role for start, role in ROLES.items() if title.startswith(start)), "Ray's node")


def by_role(measure: Callable[[psutil.Process], float]) -> Counter[str]:
    """This process is the coordinator."""
    me = psutil.Process()
    totals = Counter({"coordinator": measure(me)})
    for process in me.children(recursive=True):
        with suppress(psutil.Error):
            totals[role_of(process)] += measure(process)
    return totals


def cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def resident_mb(process: psutil.Process) -> float:
    return process.memory_info().rss / 2**20
