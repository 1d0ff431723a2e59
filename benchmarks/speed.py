"""Our speed beside libsumo, highway-env and Scenic, in one run. Needs the `benchmarks` extra and an idle machine.

Usage: python benchmarks/speed.py MAP.xodr PEERS [--budget 30000] [--rounds 5]

PEERS is a folder with the peers' scripts, bench_sumo.py, bench_highway.py and bench_scenic.py, and
the matching requirement, workload.yaml.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from processes import by_role, cpu_s

import leade_ray
from leade_ray import data
from leade_ray.campaign.progress import Progress
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.vehicle import Vehicle

PYTHON_DRIVER = f"{Path(data.__file__).parent}/starter/driver.py:MyDriver"
OWN_EGO, PYTHON_EGO, WHOLE = "libsumo, its own ego", "libsumo, a Python ego", "Whole campaign, `reference`"


class Row(NamedTuple):
    name: str
    measure: Callable[[], tuple[float, ...]]
    base: str = ""  # the row that it is compared with
    target: str = ""


def peer(args: argparse.Namespace, name: str, *options: str | Path) -> tuple[float, float]:
    command = [sys.executable, args.peers / f"bench_{name}.py", *options, "--seconds", "5"]
    result = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1])
    return result["agent_steps_per_cpu_s"], result["episodes_per_cpu_s"]


def simulation_alone(args: argparse.Namespace, driver: str) -> tuple[float, float]:
    terrain, vehicle = Terrain(leade_ray.load_map(args.map)), Vehicle.model_validate({})
    generator = Generator(terrain, load_requirements([args.peers / "workload.yaml"]), vehicle)
    rig, batches = CompiledRig(terrain, vehicle, driver), [generator.sample(128, seed) for seed in range(60)]
    rig.run(batches[0])
    began = time.process_time()
    steps = sum(len(rig.run(batch).motion.x_m) for batch in batches)
    spent_s = time.process_time() - began
    return steps / spent_s, 128 * len(batches) / spent_s


def campaign(args: argparse.Namespace, driver: str, budget: int) -> tuple[float, float, float]:
    """Every process counts, Ray's too, from the first results until the last report while all still live."""
    marks = []

    def mark(progress: Progress) -> None:
        if progress.state == "running" and 0 < progress.scenarios < budget:
            marks.append((progress.scenarios, by_role(cpu_s).total()))

    with tempfile.TemporaryDirectory() as folder:
        store = leade_ray.run(
            map=args.map, requirements=args.peers / "workload.yaml", driver=driver, budget=budget,
            out=f"{folder}/store", address="local", progress=mark,
        )  # fmt: skip
        (first, began_s), (last, ended_s) = marks[0], marks[-1]
        counts = store.query(
            f"SELECT count(*) FILTER (scenario_id >= {first} AND scenario_id < {last}), count(*) FROM traces"
        )
        timed, stored = (column[0].as_py() for column in counts.columns)
        size = sum(
            file.stat().st_size for name in ("traces", "controls") for file in Path(folder, "store", name).iterdir()
        )
    return timed / (ended_s - began_s), (last - first) / (ended_s - began_s), size / stored


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("map", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--budget", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=5, help="Each times every row, so that a slow spell hits all.")
    args = parser.parse_args()
    rows = [
        Row(OWN_EGO, partial(peer, args, "sumo", args.map, "--ego", "sumo")),
        Row("Simulation alone, `idm`", partial(simulation_alone, args, "idm"), OWN_EGO, "50x"),
        Row("Simulation alone, `reference`", partial(simulation_alone, args, "reference"), OWN_EGO),
        Row(WHOLE, partial(campaign, args, "reference", args.budget), OWN_EGO, "10x"),
        Row(PYTHON_EGO, partial(peer, args, "sumo", args.map, "--ego", "python")),
        Row(
            "Whole campaign, a Python driver",
            partial(campaign, args, PYTHON_DRIVER, args.budget // 3),
            PYTHON_EGO,
            "2x",
        ),
        Row(
            "highway-env, its road alone", partial(peer, args, "highway", "intersection-v2", "--mode", "road"), OWN_EGO
        ),
        Row("Scenic, Newtonian", partial(peer, args, "scenic", args.map), OWN_EGO),
    ]
    rounds = [{row.name: row.measure() for row in rows} for _ in range(args.rounds)]
    print("| What | Agent-steps per CPU-second | Scenarios per CPU-second | Against libsumo (range) | Target |")
    print("|---|---|---|---|---|")
    for row in rows:
        steps, scenarios = (median(one[row.name][column] for one in rounds) for column in (0, 1))
        ratios = [one[row.name][0] / one[row.base][0] for one in rounds if row.base]
        ratio = f"{median(ratios):.3g}x ({min(ratios):.3g}-{max(ratios):.3g})" if ratios else ""
        print(f"| {row.name} | {steps:,.0f} | {scenarios:,.1f} | {ratio} | {row.target} |")
    print(f"\nTraces and controls take {rounds[0][WHOLE][2]:.2f} bytes a trace row (target: at most 8).")


if __name__ == "__main__":
    main()
