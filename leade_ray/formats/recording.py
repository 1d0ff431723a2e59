"""A run as it is exported."""

import cmath
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Participant, Scenario, Waypoint
from leade_ray.scenario.conversion import from_batch
from leade_ray.scenario.trace import STEPS_PER_S, STOP_TRIGGER, Traces
from leade_ray.scenario.vehicle import Vehicle

RUN_ON_S = 3.0  # after the recording, so that nobody stops dead in front of a later ego


@dataclass(frozen=True)
class Recording:
    terrain: Terrain
    traces: Traces  # of one run
    vehicle: Vehicle
    label: str | None
    title: str
    map_path: Path  # the copy beside the exported file

    @cached_property
    def scenario(self) -> Scenario:
        """As it is stored."""
        return from_batch(self.terrain, self.traces.batch)[0].model_copy(update={"requirement": self.label})

    @cached_property
    def scripted(self) -> Scenario:
        """With every participant playing its recorded motion."""
        scenario, (steps, ending) = self.scenario, self.traces.runs[["steps", "ending"]].item(0)
        tracks = np.column_stack(self.traces.motion).reshape(-1, steps, 4)[1:]
        changes: dict[str, object] = {"storyboard": None}
        changes["participants"] = tuple(
            Participant(
                **one.model_dump(include={"name", "type", "position", "extra", "length_m", "width_m", "drabness"}),
                waypoints=_waypoints(track),
            )
            for one, track in zip(scenario.participants, tracks, strict=True)
        )
        if ending == STOP_TRIGGER:
            changes["time_limit_s"] = (steps - 1) / STEPS_PER_S
            changes["ego"] = scenario.ego.model_copy(update={"must_arrive": False})
        return scenario.model_copy(update=changes)


def _waypoints(track: np.ndarray) -> tuple[Waypoint, ...]:
    """A standstill needs only its two ends."""
    changes = (track[1:] != track[:-1]).any(axis=1)
    steps = np.flatnonzero(np.append(True, changes) | np.append(changes, changes.any()))
    rows = [(step / STEPS_PER_S, *row) for step, row in zip(steps.tolist(), track[steps].tolist(), strict=True)]
    t_s, x, y, heading, speed = rows[-1]
    if speed:
        end = complex(x, y) + cmath.rect(speed * RUN_ON_S, heading)
        rows.append((t_s + RUN_ON_S, end.real, end.imag, heading, speed))
    return tuple(
        Waypoint(t_s=t_s, position=(x, y), heading_rad=heading, speed_mps=min(speed, 100.0))
        for t_s, x, y, heading, speed in rows
    )
