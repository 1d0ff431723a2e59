"""The cost of a step with a Python driver, in CPU time: the loop alone, and with --campaign a whole campaign.

python benchmarks/python_driver.py --map Town10HD.xodr --requirements workload.yaml --campaign 20000
"""

import argparse
import json
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

import leade_ray
from leade_ray import data
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.spec import rig_spec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.vehicle import Vehicle

STARTER = f"{Path(data.__file__).parent}/starter/driver.py:MyDriver"


def loop_alone(arguments: argparse.Namespace) -> dict[str, float]:
    terrain, vehicle = Terrain(leade_ray.load_map(arguments.map)), Vehicle()
    batch = Generator(terrain, load_requirements([arguments.requirements]), vehicle).sample(arguments.count, 0)
    with closing(rig_spec(arguments.driver, {}, vehicle).open(terrain, 0)) as rig:
        rig.run(batch.take([0]))
        costs = []
        for _ in range(3):
            began = time.process_time()
            traces = rig.run(batch)
            costs.append(time.process_time() - began)
    steps, rows = int(traces.runs["steps"].sum()), int(traces.row_counts.sum())
    return {"us_per_step": 1e6 * min(costs) / steps, "actors": rows / steps, "agent_steps_per_cpu_s": rows / min(costs)}


def whole_campaign(arguments: argparse.Namespace) -> dict[str, float]:
    """Counts every process, Ray's too, from the first results to the last report while they all still live."""
    marks = []

    def mark(progress: object) -> None:
        me, cpu_s = psutil.Process(), 0.0
        for process in [me, *me.children(recursive=True)]:
            with suppress(psutil.Error):
                cpu_s += sum(process.cpu_times()[:2])
        if progress.state == "running" and progress.scenarios < arguments.campaign:
            marks.append((progress.scenarios, cpu_s))

    with tempfile.TemporaryDirectory() as folder:
        store = leade_ray.run(
            map=arguments.map, requirements=arguments.requirements, driver=arguments.driver, budget=arguments.campaign,
            out=f"{folder}/store", address="local", progress=mark,
        )  # fmt: skip
        rows = len(store.table("traces", ["actor"])) / arguments.campaign
    rate = (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])
    return {"scenarios_per_cpu_s": rate, "agent_steps_per_cpu_s": rate * rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", default=data.TOWN)
    parser.add_argument("--requirements", default=data.LIBRARY)
    parser.add_argument("--driver", default=STARTER)
    parser.add_argument("--count", type=int, default=256, help="scenarios for the loop alone")
    parser.add_argument("--campaign", type=int, help="the budget of a whole campaign")
    arguments = parser.parse_args()
    figures = {"loop": loop_alone(arguments)}
    if arguments.campaign:
        figures["campaign"] = whole_campaign(arguments)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
