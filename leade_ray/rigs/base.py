"""What a campaign needs of any rig."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from leade_ray.arrays import rows
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ACTION, ACTOR, MAX_ACTIONS, SCENE, WAYPOINT, ScenarioBatch
from leade_ray.scenario.environment import GREEN_S
from leade_ray.scenario.trace import Traces
from leade_ray.scenario.vehicle import Vehicle


class Rig(Protocol):
    def run(self, batch: ScenarioBatch) -> Traces:
        """One run for each scenario, in order. A run that fails is a status in the result."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class RigSpec(ABC):
    """How to make a rig. It is checked on the coordinator, then pickled to every rig actor."""

    vehicle: Vehicle

    batch_size: ClassVar[int] = 1
    deadline_s: ClassVar[float] = 600.0  # for one scenario
    slow: ClassVar[bool] = True  # a run takes seconds or more, so each is sent and journalled by itself
    built_in: ClassVar[bool] = False  # replaying runs none of the user's code

    @property
    def max_rigs(self) -> int | None:
        return None

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """What tells one build of the driver from another. It is stored, so it holds no secret."""

    def warm_up(self, terrain: Terrain) -> None:  # noqa: B027
        """Compiles or loads the rig's kernels, without starting the system under test."""

    @abstractmethod
    def open(self, terrain: Terrain, slot: int) -> Rig:
        """`slot` is below `max_rigs`, and no two living rigs share one."""


def idle_scenario(terrain: Terrain, vehicle: Vehicle) -> ScenarioBatch:
    """The ego alone for one step, which is enough to compile every kernel."""
    scenes, actors = rows(1, SCENE), rows(1, ACTOR)
    lane = int(terrain.atlas.lanes["length_m"].argmax())
    scenes.actor_count, scenes.hour, scenes.green_s, scenes.time_limit_s = 1, 12.0, GREEN_S, 0.1
    actors.length_m, actors.width_m = vehicle.length_m, vehicle.width_m
    actors.start_lane = actors.destination_lane = lane
    scenes.route_m = actors.destination_dist_m = terrain.atlas.lanes["length_m"][lane] / 2
    return ScenarioBatch(scenes, actors, rows((1, MAX_ACTIONS), ACTION), rows(0, WAYPOINT))
