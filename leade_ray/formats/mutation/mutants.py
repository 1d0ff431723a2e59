"""The mutants of one seed, as a family."""

import math
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from leade_ray.arrays import Floats
from leade_ray.compiled import kernel
from leade_ray.errors import InputError
from leade_ray.formats.mutation.additions import added_operators
from leade_ray.formats.mutation.environment import environment_operators
from leade_ray.formats.mutation.operators import Operator, Seed
from leade_ray.formats.mutation.values import value_operators
from leade_ray.formats.openscenario import Files, read_openscenario
from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.files import Xml
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.roads.atlas import Atlas, pose_at
from leade_ray.roads.locate import off_road_m
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.scenario.concrete import Scenario, split_position
from leade_ray.scenario.family import Dimension, Family, digest_of

ENVIRONMENT, BEHAVIOUR = KINDS = ("environment", "behaviour")
CLEAR_M, HEADWAY_S = 0.4, 0.8


class Mutants(Family):
    def __init__(
        self, label: str, kind: str, path: Path, files: Files, scenario: Scenario, map_path: Path, terrain: Terrain,
        duration_s: float,
    ) -> None:  # fmt: skip
        self.label, self.file, self.map_path, self.terrain = f"{label} {kind}", label, map_path, terrain
        self.kind, self.path, self.files, self._scenario, self._duration_s = kind, path, files, scenario, duration_s
        self.digest = digest_of(files.digest, repr(scenario.ego.name))
        self.dimensions = [Dimension(knob.name) for operator in self._operators for knob in operator.knobs]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("seed", "_operators")}

    @cached_property
    def seed(self) -> Seed:
        context = Context(Node(self.files.xml(self.path), self.path, {}).scoped(), self.files)
        return Seed(context, self._scenario, self.terrain)

    @cached_property
    def _operators(self) -> list[Operator]:
        if self.kind == ENVIRONMENT:
            return list(environment_operators(self.seed))
        return [*value_operators(self.seed), *added_operators(self.seed, self._duration_s)]

    def tree(self, changes: Mapping[str, Any]) -> Xml:
        """The file of a mutant, from its `parameters`."""
        elements = list(deepcopy(self.seed.root).iter())
        for operator in self._operators:
            if operator.knobs[0].name in changes:
                operator.edit(elements, *(changes[knob.name] for knob in operator.knobs))
        return elements[0]

    def scenario(self, genome: Floats) -> Scenario:
        """Changes that make no sense, beside those before them, are left out."""
        genes = iter(genome.tolist())
        wanted = [values for one in self._operators if (values := one.values([next(genes) for _ in one.knobs]))]
        return self._with({}, wanted, self._scenario)

    def _with(self, kept: dict[str, Any], wanted: list[dict[str, Any]], scenario: Scenario) -> Scenario:
        """Tries all at once, and then each half."""
        if not wanted:
            return scenario
        with suppress(InputError):
            changes = kept | {name: value for values in wanted for name, value in values.items()}
            mutant = read_openscenario(
                self.path, None, self._scenario.ego.name, root=self.tree(changes), map=self.map_path, files=self.files,
                terrain=self.terrain,
            ).scenario  # fmt: skip
            if self.kind == ENVIRONMENT or _oddities(self.terrain, mutant) <= self._seeds_oddities:
                return mutant.model_copy(update={"parameters": changes})
        half = len(wanted) // 2
        if half:
            scenario = self._with(kept, wanted[:half], scenario)
            scenario = self._with(dict(scenario.parameters), wanted[half:], scenario)
        return scenario

    @cached_property
    def _seeds_oddities(self) -> set[tuple[str | None, ...]]:
        return _oddities(self.terrain, self._scenario)


def _oddities(terrain: Terrain, scenario: Scenario) -> set[tuple[str | None, ...]]:
    """Vehicles that start off the road, pairs that start touching, and whoever starts just in front of the ego."""
    ego, (lane, dist_m) = scenario.ego, split_position(scenario.ego.start.position)
    x_m, y_m, heading = pose_at(terrain.atlas, terrain.lane_index[lane], dist_m, ego.start.offset_m)
    own = _box((x_m, y_m), heading + ego.start.heading_rad, ego)
    boxes = {
        one.name: _box(one.waypoints[0].position, one.waypoints[0].heading_rad, one) for one in scenario.participants
    }
    found: set[tuple[str | None, ...]] = {
        (one.name,)
        for one, box in zip(scenario.participants, boxes.values(), strict=True)
        if one.type not in ("pedestrian", "obstacle") and _is_off_road(terrain.atlas, box.x_m, box.y_m)
    }
    room_m = HEADWAY_S * ego.start.speed_mps / 2
    boxes[ego.name] = own._replace(
        x_m=own.x_m + room_m * own.cos, y_m=own.y_m + room_m * own.sin, half_length_m=own.half_length_m + room_m
    )
    return found | {
        (a, b) for a, b in combinations(sorted(boxes, key=str), 2) if separation_m(boxes[a], boxes[b]) < CLEAR_M
    }


@kernel
def _is_off_road(atlas: Atlas, x_m: float, y_m: float) -> bool:
    return off_road_m(atlas, x_m, y_m) > 0


def _box(spot: Any, heading_rad: Any, sized: Any) -> Box:
    return Box(*spot, math.cos(heading_rad), math.sin(heading_rad), sized.length_m / 2, sized.width_m / 2)  # type: ignore[call-arg]
