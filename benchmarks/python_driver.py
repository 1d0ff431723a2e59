"""The cost of a step with a Python driver, in CPU time: the loop alone. speed.py times a whole campaign.

python benchmarks/python_driver.py --map Town10HD.xodr --requirements workload.yaml
"""

import argparse
import json
import time
from contextlib import closing
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", default=data.TOWN)
    parser.add_argument("--requirements", default=data.LIBRARY)
    parser.add_argument("--driver", default=STARTER)
    parser.add_argument("--count", type=int, default=256, help="of scenarios")
    print(json.dumps(loop_alone(parser.parse_args()), indent=2))


if __name__ == "__main__":
    main()
