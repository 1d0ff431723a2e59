"""How many findings keep their type when they are exported, read back and run again with the same driver.

python benchmarks/round_trip.py [STORE] [--count 200]

Without a store, it runs the default campaign first. The findings are taken from each type in turn.
"""

import argparse
import json
import tempfile
from itertools import zip_longest
from pathlib import Path

import leade_ray
from leade_ray.analysis.rerun import Rerunner
from leade_ray.formats.scenario_file import load_scenario
from leade_ray.scenario.conversion import to_batch

FORMATS = (("xosc", "1.2"), ("xosc", "1.0"), ("yaml", None), ("avunit", None))


def measure(uri: str, count: int, folder: Path) -> dict[str, object]:
    found = leade_ray.findings(uri)
    ids = [key for turn in zip_longest(*(one.example_ids for one in found)) for key in turn if key is not None][:count]
    figures: dict[str, object] = {"findings": len(ids), "types": min(len(found), count)}
    with Rerunner(uri) as rerunner:
        for name, version in FORMATS:
            lost = {}
            for one in leade_ray.export(uri, name, folder / f"{name}{version}", ids, version=version):
                scenario = load_scenario(one.path).scenario
                (result,) = rerunner.results(to_batch(rerunner.terrain, [scenario], rerunner.vehicle))
                if result.finding != one.violation_type:
                    lost[one.scenario_id] = f"{one.violation_type} -> {result.violation_type}, fault: {result.fault}"
            figures[f"{name} {version or ''}".strip()] = {"kept": len(ids) - len(lost), "lost": lost}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", nargs="?", help="of a built-in driver, on one map")
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not (store := arguments.store):
            leade_ray.run(budget=10_000, out=(store := f"{folder}/store"))
        print(json.dumps(measure(store, arguments.count, Path(folder)), indent=2))


if __name__ == "__main__":
    main()
