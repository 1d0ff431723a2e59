"""What a map offers a campaign: its lanes, its sites, and the requirements that it can host."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from leade_ray.roads.model import RoadKind, RoadNetwork
from leade_ray.roads.sites import find_sites
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.requirement import Requirement
from leade_ray.scenario.vehicle import Vehicle


def describe_map(network: RoadNetwork, requirements: Sequence[Requirement]) -> dict[str, Any]:
    terrain = Terrain(network)
    sites, generator = find_sites(terrain), Generator(terrain, requirements, Vehicle.model_validate({}))
    return {
        "name": network.name,
        "left_hand_traffic": network.left_hand_traffic,
        "lane_count": len(network.lanes),
        "lane_km": round(sum(lane.length_m for lane in network.lanes.values()) / 1000, 2),
        "junctions": dict(Counter(str(place.kind) for place in network.places)),
        "stop_lines": dict(Counter(line.kind for line in network.stop_lines)),
        "crosswalks": len(network.crosswalks),
        "sites": {str(kind): len(sites.of_kind(kind)) for kind in RoadKind},
        "problems": [{"element": problem.element, "cause": problem.cause} for problem in network.problems],
        "hosted": {requirements[index].label: generator.site_count(index) for index in generator.hosted},
        "unhosted": generator.unhosted,
        "lanes": [
            {"id": lane.id, "length_m": round(lane.length_m, 2), "speed_limit_mps": round(lane.speed_limit_mps, 2),
             "junction": lane.junction, "successors": lane.successors, "left": lane.left, "right": lane.right}
            for lane in network.lanes.values()
        ],
    }  # fmt: skip
