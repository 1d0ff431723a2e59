"""How good the reference driver is: routes completed on empty roads, and its share of fault in random scenarios.

Usage: python benchmarks/driver.py [MAP]... [--routes 1000] [--scenarios 5000]
"""

import argparse
from collections import Counter

import numpy as np

from leade_ray.arrays import rows
from leade_ray.data import LIBRARY, TOWN
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ACTION, ACTOR, MAX_ACTIONS, SCENE, WAYPOINT, ScenarioBatch
from leade_ray.scenario.environment import GREEN_S
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.limits import derive_limits
from leade_ray.scenario.trace import ARRIVED
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.verdict.judge import judge
from leade_ray.verdict.types import EGO_FAULT, VIOLATIONS

VEHICLE = Vehicle.model_validate({})


def random_routes(terrain: Terrain, count: int, seed: int = 0) -> ScenarioBatch:
    """From rest, between random spots outside junctions that a route of 100 m or more joins."""
    random, points, tries = np.random.default_rng(seed), terrain.atlas.points, 40 * count
    usable = np.flatnonzero(~terrain.atlas.lanes["in_junction"][points["lane"]] & (points["half_width_m"] > 1.2))
    starts, goals = points[random.choice(usable, tries)], points[random.choice(usable, tries)]
    scenes, actors = rows(tries, SCENE), rows(tries, ACTOR)
    scenes.actor_count, scenes.hour, scenes.green_s, scenes.requirement = 1, 12.0, GREEN_S, -1
    scenes.signal_offset_s = random.uniform(0, 100, tries)
    actors.length_m, actors.width_m = VEHICLE.length_m, VEHICLE.width_m
    actors.start_lane, actors.start_dist_m = starts.lane, starts.dist_m
    actors.destination_lane, actors.destination_dist_m = goals.lane, goals.dist_m
    batch = ScenarioBatch(scenes, actors, rows((tries, MAX_ACTIONS), ACTION), rows(0, WAYPOINT))
    derive_limits(terrain, batch)
    return batch.take(np.flatnonzero((scenes.route_m >= 100) & np.isfinite(scenes.route_m))[:count])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("maps", nargs="*")
    parser.add_argument("--routes", type=int, default=1000)
    parser.add_argument("--scenarios", type=int, default=5000)
    args = parser.parse_args()
    print("| Map | Routes | Arrived | With no violation | Requirements hosted | Ego at fault, random scenarios |")
    print("|---|---|---|---|---|---|")
    for path in [TOWN, *args.maps]:
        terrain = Terrain(load_map(path))
        rig, routes = CompiledRig(terrain, VEHICLE, "reference"), random_routes(terrain, args.routes)
        if not len(routes):
            print(f"| {terrain.network.name} | none of 100 m | | | | |")
            continue
        traces = rig.run(routes)
        arrived, violations = traces.runs.ending == ARRIVED, judge(terrain, traces, VEHICLE).rows.violation
        kinds = ", ".join(f"{n} {VIOLATIONS[kind]}" for kind, n in Counter(violations[violations > 0]).items())
        generator, at_fault = Generator(terrain, load_requirements([LIBRARY]), VEHICLE, 3), ""
        if generator.hosted and args.scenarios:
            faults = judge(terrain, rig.run(generator.sample(args.scenarios, 0)), VEHICLE).rows.fault
            at_fault = f"{np.mean(faults == EGO_FAULT):.2%}"
        print(
            f"| {terrain.network.name} | {len(routes)} | {arrived.mean():.1%} | {np.mean(violations == 0):.1%} "
            f"{f'({kinds}) ' if kinds else ''}| {len(generator.hosted)} | {at_fault} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
