"""Concrete scenarios as arrays: the form in which they move between search, rigs and the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from leade_ray.arrays import Ints, Rows, owned, ragged_indices, record
from leade_ray.scenario.requirement import MAX_BEHAVIOURS

MAX_ACTIONS = MAX_BEHAVIOURS
NONE = -1

CAR, TRUCK, BUS, MOTORCYCLE, BICYCLE, PEDESTRIAN, OBSTACLE = range(7)  # as in ActorType
# By actor type: the least and greatest length, then width.
SIZES_M = (
    (4.0, 5.1, 1.7, 2.0), (6.0, 9.5, 2.3, 2.55), (9.5, 12.0, 2.5, 2.55), (2.0, 2.4, 0.75, 0.9),
    (1.7, 1.9, 0.55, 0.65), (0.45, 0.6, 0.45, 0.6), (0.5, 2.0, 0.5, 1.6),
)  # fmt: skip
ACTION_NAMES = ("none", "brake", "stop", "change_left", "change_right", "wrong_way", "walk")
IDLE, BRAKE, STOP, CHANGE_LEFT, CHANGE_RIGHT, SWERVE, WALK = range(7)

SCENE = record(
    scenario_id="i8", parent_a="i8", parent_b="i8",
    requirement="i4", population="i4", generation="i4", elite_k="i4",
    actor_count="i4", waypoint_count="i4",
    rain="f8", fog="f8", snow="f8", hour="f8", signal_offset_s="f8", green_s="f8",
    gloom="f8",  # how much of the sun's light is missing
    route_m="f8", time_limit_s="f8",
    roams="?",  # the ego's destination only shows it the way, and it is not judged on arrival
    own_size="?",  # the ego's size is the scenario's, not the campaign's
)  # fmt: skip
ACTOR = record(
    length_m="f8", width_m="f8",
    start_dist_m="f8", start_offset_m="f8", start_speed_mps="f8",
    start_heading_rad="f8",  # from the lane's; a vehicle that faces backwards drives the wrong way
    destination_dist_m="f8", cruise_speed_mps="f8",
    depart_s="f8",  # until then it holds its starting speed
    accepted_gap_s="f8",  # the least margin that it leaves to traffic with right of way
    drabness="f8",  # of its paint: 1 for black
    start_lane="i4", destination_lane="i4", type="i4",
    crossing_lane="i4",  # a pedestrian waits at the kerb while this junction lane's light is green
    waypoint_count="i4",  # above zero for a scripted participant
    position="i4", required="?",  # what it is to the requirement
)  # fmt: skip
# An action begins once the one before is over, `at_s` has passed and the actor has covered `after_m`.
ACTION = record(
    at_s="f8", after_m="f8", duration_s="f8", speed_mps="f8", decel_mps2="f8",
    dist_m="f8", offset_m="f8", lane="i4",  # where a walk leads
    kind="i4",
)  # fmt: skip
WAYPOINT = record(t_s="f8", x_m="f8", y_m="f8", heading_rad="f8", speed_mps="f8")


class Annex(NamedTuple):
    """What arrays cannot hold of one scenario."""

    storyboard: str | None = None  # as JSON
    assertions: tuple[str, ...] = ()
    parameters: str | None = None  # as JSON
    names: tuple[str | None, ...] = ()  # of the actors, the ego first


@dataclass(frozen=True, eq=False)
class ScenarioBatch:
    """Each scene owns the next `actor_count` actors, the ego first, and the next `waypoint_count` waypoints."""

    scenes: Rows
    actors: Rows
    actions: Rows  # MAX_ACTIONS for each actor
    waypoints: Rows
    annexes: tuple[Annex, ...] = ()  # one for each scene, or none at all

    def __len__(self) -> int:
        return len(self.scenes)

    def __reduce__(self) -> tuple[Any, ...]:
        # As bytes: pickling record dtypes costs more than the data.
        return _from_bytes, (self.annexes, *(array.tobytes() for array in self.arrays))

    @property
    def arrays(self) -> tuple[Rows, Rows, Rows, Rows]:
        return self.scenes, self.actors, self.actions, self.waypoints

    @property
    def ids(self) -> Ints:
        return self.scenes["scenario_id"]

    def annex(self, index: int) -> Annex:
        return self.annexes[index] if self.annexes else Annex()

    def take(self, indices: Sequence[int] | Ints) -> Self:
        chosen = np.asarray(indices, np.int64)
        actors = ragged_indices(self.scenes["actor_count"], chosen)
        waypoints = ragged_indices(self.scenes["waypoint_count"], chosen)
        annexes = tuple(self.annexes[index] for index in chosen) if self.annexes else ()
        return type(self)(
            self.scenes[chosen], self.actors[actors], self.actions[actors], self.waypoints[waypoints], annexes
        )

    @staticmethod
    def concat(batches: Sequence["ScenarioBatch"]) -> "ScenarioBatch":
        columns = zip(*(batch.arrays for batch in batches), strict=True)
        annexed = any(batch.annexes for batch in batches)
        annexes = tuple(batch.annex(index) for batch in batches if annexed for index in range(len(batch)))
        return _from_bytes(annexes, *(b"".join(array.tobytes() for array in arrays) for arrays in columns))


def _from_bytes(annexes: tuple[Annex, ...], *buffers: bytes) -> ScenarioBatch:
    scenes, actors, actions, waypoints = (
        owned(np.frombuffer(buffer, dtype)).view(np.recarray)
        for buffer, dtype in zip(buffers, (SCENE, ACTOR, ACTION, WAYPOINT), strict=True)
    )
    return ScenarioBatch(scenes, actors, actions.reshape(-1, MAX_ACTIONS), waypoints, annexes)
