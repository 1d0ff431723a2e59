"""The speed of OpenSCENARIO runs, in agent-steps per CPU-second, for each folder of a library.

python benchmarks/storyboard.py LIBRARY [--peer bench_sumo.py Town10HD.xodr]

`run` is all that a rig does for a scenario, setting it up included, as libsumo's figure includes its reset.
`read and run` adds resolving the file's parameters, catalogs and positions anew each time, as for a variant.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from leade_ray import data
from leade_ray.formats.openscenario import Files, read_openscenario, survey
from leade_ray.rigs.spec import rig_spec
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.vehicle import Vehicle

DRIVERS = {"reference": "reference", "python": f"{Path(data.__file__).parent}/starter/driver.py:MyDriver"}
REPEATS = 8


def measure(path: Path, driver: str) -> Counter[str]:
    files, vehicle = Files(), Vehicle.model_validate({})
    scenario, _, _, terrain = read_openscenario(path, files=files)
    with closing(rig_spec(driver, {}, vehicle).open(terrain, 0)) as rig:
        rig.run(to_batch(terrain, [scenario], vehicle))
        began = time.process_time()
        scenarios = [read_openscenario(path, files=files, terrain=terrain).scenario for _ in range(REPEATS)]
        batch = to_batch(terrain, scenarios, vehicle)
        read = time.process_time()
        steps = int(rig.run(batch).row_counts.sum())
        return Counter(files=1, steps=steps, read_s=read - began, run_s=time.process_time() - read)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--peer", nargs=2, metavar=("SCRIPT", "MAP"), help="also time libsumo with a Python ego")
    arguments = parser.parse_args()
    paths = [path for path in sorted(arguments.library.rglob("*.xosc")) if not survey(path).unsupported]
    print(f"{'driver':10} {'folder':8} {'files':>5} {'run':>10} {'read and run':>13} {'scenarios/s':>12}")
    for name, driver in DRIVERS.items():
        totals: dict[str, Counter[str]] = {}
        for path in paths:
            totals.setdefault(path.relative_to(arguments.library).parts[0], Counter()).update(measure(path, driver))
        for folder, total in (totals | {"all": sum(totals.values(), Counter())}).items():
            both_s = total["read_s"] + total["run_s"]
            rates = f"{total['steps'] / total['run_s']:10,.0f} {total['steps'] / both_s:13,.0f}"
            print(f"{name:10} {folder:8} {total['files']:5} {rates} {REPEATS * total['files'] / both_s:12.0f}")
    if arguments.peer:
        command = [sys.executable, *arguments.peer, "--ego", "python", "--seconds", "5"]
        result = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1])
        print(f"{'libsumo with a Python ego':25} {result['agent_steps_per_cpu_s']:10,.0f}")


if __name__ == "__main__":
    main()
