"""What one trace, and each analysis command, costs on a store. Commands are whole processes, start-up included.

leade run --budget 100000 --out runs/large
python benchmarks/analysis.py runs/large
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import leade_ray

ORACLE = Path(__file__).parents[1] / "examples" / "oracle.py"


def one_trace(uri: str) -> dict[str, float]:
    """The bytes are all that the process reads, as Linux counts them."""
    store, me = leade_ray.open_store(uri), psutil.Process()
    count, files = store.dataset("scenarios").count_rows(), store.files("traces")
    costs_s, read = [], []
    for scenario_id in range(0, count, max(1, count // 50)):
        began, before = time.process_time(), me.io_counters().read_chars
        leade_ray.open_store(uri).trace(scenario_id)
        costs_s.append(time.process_time() - began)
        read.append(me.io_counters().read_chars - before)
    return {
        "scenarios": count,
        "trace_files": len(files),
        "traces_mb": sum(Path(file).stat().st_size for file in files) / 1e6,
        "read_mb": statistics.median(read) / 1e6,
        "cpu_ms": 1e3 * statistics.median(costs_s),
    }


def cost(*arguments: object) -> dict[str, float]:
    child = subprocess.Popen([sys.executable, "-m", "leade_ray", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise SystemExit(f"leade {arguments[0]} exited with {child.returncode}")
    return {"cpu_s": round(usage.ru_utime + usage.ru_stime, 2), "peak_mb": usage.ru_maxrss // 1024}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a local one, of a built-in driver")
    store = parser.parse_args().store
    example = subprocess.check_output([sys.executable, "-m", "leade_ray", "findings", store, "--json"])
    best_id = json.loads(example)[0]["best_id"]
    with tempfile.TemporaryDirectory() as folder:
        figures = {
            "findings": cost("findings", store),
            "replay": cost("replay", store, best_id),
            "minimise": cost("minimise", store, best_id, "--out", f"{folder}/small.yaml"),
            "regress": cost("regress", store),
            "judge": cost("judge", store, "--oracle", ORACLE),
        }
    print(json.dumps(figures | {"one_trace": one_trace(store)}, indent=2))


if __name__ == "__main__":
    main()
