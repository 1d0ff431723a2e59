"""From requirement files to scenarios: extraction accuracy by field, then conformity and time beside CRISCO.

Usage: python benchmarks/generation.py [MAP]... [--each 10] [--drawn 0] [--only leade] [--misses]
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from requirement_cases import drawn_requirements, load_cases, read_case, score, write_case

from leade_ray.data import TOWN
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.crisco.generator import Crisco
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.requirement import Requirement
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.verdict.conformity.check import ConformityCheck, Outcome
from leade_ray.verdict.judge import judge

GENERATORS = {"leade": Generator, "crisco": Crisco}
CLOSE_M = 5.0


def extraction(folder: Path, shows_misses: bool) -> None:
    cases = load_cases("cases.yaml")
    is_prose = [case["file"].endswith(".txt") for case in cases]
    scores = {
        "Sentences": score([case for case, prose in zip(cases, is_prose, strict=True) if prose], folder),
        "Tables, YAML, JSON": score([case for case, prose in zip(cases, is_prose, strict=True) if not prose], folder),
        "Second set": score(load_cases("fresh.yaml"), folder),
    }
    print("| Field | " + " | ".join(f"{name} ({each.files} files)" for name, each in scores.items()) + " |")
    print("|---" * (1 + len(scores)) + "|")
    for name in dict.fromkeys(name for each in scores.values() for name in each.total):
        print(f"| {name} | " + " | ".join(f"{each.right[name]}/{each.total[name]}" for each in scores.values()) + " |")
    print("| All | " + " | ".join(f"{s.right.total() / s.total.total():.1%}" for s in scores.values()) + " |")
    print("| Files misread silently | " + " | ".join(str(each.silent_files) for each in scores.values()) + " |\n")
    if shows_misses:
        print(*(miss for each in scores.values() for miss in each.misses), sep="\n")


def conformity(terrain: Terrain, requirements: list[Requirement], name: str, args: argparse.Namespace) -> None:
    vehicle = Vehicle()
    maker = GENERATORS[name](terrain, requirements, vehicle)
    began_s = time.process_time()
    batch = maker.sample(args.each * len(maker.hosted), 1)
    each_ms = 1000 * (time.process_time() - began_s) / len(batch)
    traces = CompiledRig(terrain, vehicle, "reference").run(batch)
    results = ConformityCheck(terrain.network)(traces, requirements)
    shares = Counter(result.outcome for result in results)
    close = (judge(terrain, traces, vehicle).rows.min_distance_m < CLOSE_M).mean()
    outcomes = " | ".join(f"{shares[outcome] / len(batch):.1%}" for outcome in Outcome)
    hosted = f"{len(maker.hosted)} of {len(requirements)}"
    print(f"| {terrain.network.name} | {name} | {hosted} | {outcomes} | {close:.0%} | {each_ms:.3f} |", flush=True)
    if args.misses:
        misses = Counter(
            f"{requirements[scene.requirement].label[:60]}: {result.unmet[0]}"
            for scene, result in zip(batch.scenes, results, strict=True)
            if result.unmet
        )
        print(*(f"    {count} {miss}" for miss, count in misses.most_common(25)), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("maps", nargs="*")
    parser.add_argument("--each", type=int, default=10, help="scenarios for each requirement")
    parser.add_argument("--drawn", type=int, default=0, help="use this many random requirements instead of the files")
    parser.add_argument("--only", choices=GENERATORS)
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        extraction(Path(folder), args.misses)
        read = [one for case in load_cases("cases.yaml") for one in read_case(write_case(case, Path(folder)))[0]]
    requirements = drawn_requirements(args.drawn, 0) or [
        one.model_copy(update={"id": f"{number} {one.label}"}) for number, one in enumerate(read)
    ]
    print(f"| Map | Generator | Hosted | Met | Cut short | Unmet | Within {CLOSE_M:g} m | CPU ms a scenario |")
    print("|---" * 8 + "|")
    for path in [TOWN, *args.maps]:
        terrain = Terrain(load_map(path))
        for name in [args.only] if args.only else GENERATORS:
            conformity(terrain, requirements, name, args)


if __name__ == "__main__":
    main()
