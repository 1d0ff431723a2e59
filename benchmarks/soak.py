"""A long campaign with the default settings: its memory at a tenth of the budget and at all of it, then its resuming.

Usage: python benchmarks/soak.py [--budget 40000] [--out STORE]      The full soak is --budget 1000000.
"""

import argparse
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from processes import by_role, cpu_s, resident_mb

import leade_ray
from leade_ray.campaign.progress import Progress

LEFT_FOR_RESUMING = 4096
SAMPLE_S = 0.5


def peaks_mb(out: Path, budget: int) -> tuple[Counter[str], Counter[str]]:
    """The highest resident memory by role: within the first tenth of the budget, and until the store is closed."""
    early, whole, done, stored = Counter[str](), Counter[str](), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(SAMPLE_S):
            now = by_role(resident_mb)
            now["all"] = now.total()
            whole.__ior__(now)
            if stored[0] <= budget / 10:
                early.__ior__(now)

    def note(progress: Progress) -> None:
        if progress.scenarios * 10 // budget > stored[0] * 10 // budget:
            print(f"{progress.scenarios:,} scenarios: {by_role(resident_mb).total():,.0f} MB", flush=True)
        stored[0] = progress.scenarios

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    leade_ray.run(budget=budget, out=out, keep_traces="all", address="local", progress=note)
    done.set()
    watcher.join()
    return early, whole


def resuming(out: Path, budget: int) -> tuple[float, float]:
    """Seconds, and CPU seconds of all processes, until the first new result."""
    marks, began, began_cpu_s = [], time.monotonic(), time.process_time()

    def note(progress: Progress) -> None:
        if progress.simulated and not marks:
            marks.append((time.monotonic() - began, by_role(cpu_s).total() - began_cpu_s))

    leade_ray.run(budget=budget, out=out, keep_traces="all", address="local", progress=note, notice=lambda _: None)
    return marks[0]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--budget", type=int, default=40_000)
    parser.add_argument("--out", type=Path, help="keeps the store")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = args.out or Path(scratch, "store")
        early, whole = peaks_mb(out, args.budget - LEFT_FOR_RESUMING)
        print("\n| Peak resident MB | First tenth | Whole budget | Ratio (target: 1.2) |\n|---|---|---|---|")
        for role in early:
            print(f"| {role} | {early[role]:,.0f} | {whole[role]:,.0f} | {whole[role] / early[role]:.2f} |", flush=True)
        wall_s, spent_s = resuming(out, args.budget)
        print(f"\nResuming took {wall_s:.1f} s and {spent_s:.1f} CPU-seconds until its first new result.")
        counts = leade_ray.open_store(out).query("SELECT count(*), count(DISTINCT scenario_id) FROM scenarios")
        assert [column[0].as_py() for column in counts.columns] == [args.budget] * 2
        sizes = [file.stat().st_size for file in out.glob("*/*.parquet")]
        print(f"{args.budget:,} scenarios, each once, in {len(sizes):,} files and {sum(sizes) / 1e9:.2f} GB.")


if __name__ == "__main__":
    main()
