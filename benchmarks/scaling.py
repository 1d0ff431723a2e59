"""What decides how a campaign scales. Needs an otherwise idle machine; each part takes under 45 s on two cores.

Usage: python benchmarks/scaling.py [start] [share] [busy] [busy-single]
"""

import argparse
import heapq
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from processes import by_role, cpu_s

import leade_ray
from leade_ray.campaign.progress import Progress
from leade_ray.search.settings import SearchSettings

RIGS, SIGMA = 32, 0.75
SERIAL_ROLES = ("coordinator", "keeper", "Ray's head")
WINDOW = SearchSettings.model_validate({}).window
ONE_REQUIREMENT = """name: left turn across a truck
road: intersection
ego: turn_left
participants: [{type: truck, position: opposite, behaviours: [cross]}]
"""
BARE_RAY = """
import pathlib, sys, ray
ray.init(address="local", include_dashboard=False)
@ray.remote
class Actor:
    def answer(self): return 1
ray.get([Actor.remote().answer.remote() for _ in range(2)])
pathlib.Path(sys.argv[1], "scenarios", "0").mkdir(parents=True)
"""
# With these and a bootstrap file in its home, a bare Ray asks no cloud metadata address and reports to nobody.
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


class Sleeper:
    """Stands for a slow system under test. Only its sleep counts as busy, so all that a rig adds counts against us."""

    slow = True

    def __init__(self, logs: str, mean_s: float) -> None:
        self.log, self.mean_s = Path(logs, str(os.getpid())), mean_s

    def reset(self, task: Any) -> None:
        self.log.touch()
        while len(list(self.log.parent.iterdir())) < RIGS:  # the first rigs must not use up the budget
            time.sleep(0.2)
        began = time.monotonic()
        time.sleep(self.mean_s * np.random.default_rng(task.seed).lognormal(-(SIGMA**2) / 2, SIGMA))
        with self.log.open("a") as log:
            print(began, time.monotonic(), file=log)

    def step(self, observation: Any) -> leade_ray.Control:
        return leade_ray.Control(1.0, 0.0)


def busy(scratch: Path, args: argparse.Namespace, is_single: bool) -> None:
    (scratch / "logs").mkdir()
    (scratch / "one.yaml").write_text(ONE_REQUIREMENT)
    reports: list[tuple[float, int]] = []
    leade_ray.run(
        driver=Sleeper, driver_options={"logs": str(scratch / "logs"), "mean_s": args.mean_s, "step_timeout_s": 60},
        requirements=scratch / "one.yaml" if is_single else None, budget=args.slow_budget,
        workers=RIGS, rig={"cpus": 0.01}, address="local", out=scratch / "store",
        progress=lambda now: reports.append((time.monotonic(), now.busy_rigs)),
    )  # fmt: skip
    logs = [np.loadtxt(log, ndmin=2) for log in (scratch / "logs").iterdir()]
    runs = np.array(sorted(np.concatenate(logs).tolist()))
    steady = max(log[0, 0] for log in logs), runs[-1, 0]  # from when all rigs are at work until the last run begins
    share = np.diff(runs.clip(*steady)).sum() / (RIGS * (steady[1] - steady[0]))
    print(
        f"| Busy share of {RIGS} slow rigs, {'one requirement' if is_single else 'the library'} | {share:.1%} | 95% |"
    )
    holding = statistics.mean(rigs for at, rigs in reports if steady[0] < at < steady[1]) / RIGS
    print(f"| The same, counting a rig's simulating, judging and storing as busy too | {holding:.1%} | |")
    for size in (RIGS, 4 * RIGS, WINDOW):
        print(f"| The same runs, a barrier every {size} | {behind_barriers(np.diff(runs).ravel(), size):.1%} | |")


def behind_barriers(durations_s: Any, generation: int) -> float:
    """The busy share if each generation waited for its last run, and nothing else took any time at all."""
    work_s = wall_s = 0.0
    for first in range(0, len(durations_s) - generation + 1, generation):
        free_at = [0.0] * RIGS
        for duration_s in durations_s[first : first + generation]:
            heapq.heapreplace(free_at, free_at[0] + duration_s)
        work_s, wall_s = work_s + sum(free_at), wall_s + max(free_at)
    return work_s / (RIGS * wall_s)


def share(scratch: Path, window: int, budget: int) -> None:
    """Between two reports, past the start and before the window drains."""
    marks = []

    def mark(progress: Progress) -> None:
        if progress.state == "running" and progress.scenarios > (0.8 * budget if marks else 1000) and len(marks) < 2:
            marks.append((progress.scenarios, by_role(cpu_s)))

    leade_ray.run(budget=budget, search={"window": window}, address="local", out=scratch / str(window), progress=mark)
    (first, before), (last, after) = marks
    used = after - before
    serial_s = sum(used[role] for role in SERIAL_ROLES)
    each = f"{serial_s / (last - first) * 1e6:.1f} of {used.total() / (last - first) * 1e6:.0f} µs a scenario"
    print(f"| CPU share that cannot spread, window {window:,} | {serial_s / used.total():.2%} ({each}) | 1% |")


def start(scratch: Path) -> None:
    (scratch / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    bare = [sys.executable, "-c", BARE_RAY], os.environ | QUIET | {"HOME": str(scratch)}
    ours = [sys.executable, "-m", "leade_ray", "run", "--address=local", "--budget=1000", "--out"], os.environ

    def first_result_s(command: list[str], environment: Any) -> float:
        out, began = Path(tempfile.mkdtemp(dir=scratch)), time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, out], env=environment, **quiet) as process:
            while not any(out.glob("scenarios/0*")):
                assert process.poll() is None, command
                time.sleep(0.02)
            return time.monotonic() - began

    pairs = [(first_result_s(*bare), first_result_s(*ours)) for _ in range(3)]
    bare_s, ours_s = map(statistics.median, zip(*pairs, strict=True))
    print(f"| Start to first stored results | {ours_s / bare_s:.2f}x ({ours_s:.1f} s; bare Ray {bare_s:.1f} s) | 2x |")


def main() -> None:
    parts = {
        "start": start,
        "share": lambda scratch: (share(scratch, WINDOW, 20_000), share(scratch, 16_384, 80_000)),
        "busy": lambda scratch: busy(scratch, args, is_single=False),
        "busy-single": lambda scratch: busy(scratch, args, is_single=True),
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    parser.add_argument("--mean-s", type=float, default=0.8, help="of a slow rig's runs")
    parser.add_argument("--slow-budget", type=int, default=1100)
    args = parser.parse_args()
    print("| What | Measured | Target |\n|---|---|---|")
    for part in args.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))


if __name__ == "__main__":
    main()
