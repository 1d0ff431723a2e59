"""Our speed beside libsumo, highway-env and Scenic, in one run. Needs the `benchmarks` extra and an idle machine.

Usage: python benchmarks/speed.py MAP.xodr PEERS [--budget 30000]

PEERS is a folder with the peers' scripts, bench_sumo.py, bench_highway.py and bench_scenic.py, and
 the matching requirement, workload.yaml.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
    args = parser.parse_args()

    def show(name: str, figures: tuple[float, ...], base: tuple[float, float] | None = None, target: str = "") -> None:
        ratio = f"{figures[0] / base[0]:.3g}x" if base else ""
        print(f"| {name} | {figures[0]:,.0f} | {figures[1]:,.1f} | {ratio} | {target} |", flush=True)

    print("| What | Agent-steps per CPU-second | Scenarios per CPU-second | Against libsumo | Target |")
    print("|---|---|---|---|---|")
    show("libsumo, its own ego", own := peer(args, "sumo", args.map, "--ego", "sumo"))
    show("libsumo, a Python ego", scripted := peer(args, "sumo", args.map, "--ego", "python"))
    show("highway-env, stepping its road alone", peer(args, "highway", "intersection-v2", "--mode", "road"), own)
    show("Scenic, Newtonian", peer(args, "scenic", args.map), own)
    show("Simulation alone, `idm`", simulation_alone(args, "idm"), own, "50x")
    show("Simulation alone, `reference`", simulation_alone(args, "reference"), own)
    show("Whole campaign, `reference`", whole := campaign(args, "reference", args.budget), own, "10x")
    show("Whole campaign, a Python driver", campaign(args, PYTHON_DRIVER, args.budget // 3), scripted, "2x")
    print(f"\nTraces and controls take {whole[2]:.2f} bytes a trace row (target: at most 8).")


if __name__ == "__main__":
    main()
