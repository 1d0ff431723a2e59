"""Checks a campaign step by step, in this process, up to one run on an empty road."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from leade_ray.campaign.settings import load_settings
from leade_ray.campaign.sources import gather
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.base import Rig
from leade_ray.rigs.managed import ManagedSpec
from leade_ray.rigs.spec import rig_spec
from leade_ray.roads.apollo_file import APOLLO_SUFFIXES
from leade_ray.roads.load import load_map, map_file
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.trace import ARRIVED, STEP_S, Status, Traces
from leade_ray.search.plan import SearchPlan

OK, WARNING, FAILED, SKIPPED = "ok", "warning", "failed", "skipped"
MOVED_M = 1.0
TO_GET_GOING_S = 15.0
MOST_NAMED = 3


class Check(NamedTuple):
    step: str
    status: str  # ok, warning, failed or skipped
    detail: str
    is_bad_input: bool = False


class _Warning(Exception):
    """The campaign can run, but something deserves a look."""


def examine(campaign: str | os.PathLike[str] | None = None, **options: Any) -> Iterator[Check]:
    """Takes what `leade_ray.run` does. The steps after one that fails are skipped."""
    with ExitStack() as stack:
        patient, has_failed = _Patient(stack), False
        steps: dict[str, Callable[[], str]] = {
            "settings": partial(patient.read_settings, campaign, options), "map": patient.read_map,
            "requirements": patient.place_requirements, "driver": patient.load_driver,
            "endpoint": patient.open_rigs, "run": patient.drive_alone,
        }  # fmt: skip
        for step, take in steps.items():
            try:
                check = Check(step, SKIPPED, "") if has_failed else Check(step, OK, take())
            except _Warning as warning:
                check = Check(step, WARNING, str(warning))
            except (InputError, InfrastructureError) as error:
                check, has_failed = Check(step, FAILED, str(error), isinstance(error, InputError)), True
            yield check


class _Patient:
    """Each step builds on those before it, and says what it found."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def read_settings(self, campaign: Any, options: dict[str, Any]) -> str:
        settings = self._settings = load_settings(campaign, **options)
        return f"driver {settings.driver_name}, algorithm {settings.search.algorithm}, seed {settings.seed}"

    def read_map(self) -> str:
        self._map_file = map_file(self._settings.map)
        self._terrain = Terrain(network := load_map(self._map_file))
        found = f"{network.name}: {len(network.lanes):,} lanes, {len(network.places):,} junctions"
        if network.problems:
            raise _Warning(f"{found}; `leade map` lists its problems ({len(network.problems):,})")
        return found

    def place_requirements(self) -> str:
        settings = self._settings
        requirements = load_requirements(settings.requirements, settings.accept_unread)
        plan = self._plan = SearchPlan(self._terrain, requirements, settings.search, settings.seed, settings.vehicle)
        found = f"{len(plan.hosted):,} of {len(requirements):,} fit the map"
        causes = [f"{label}: {cause}" for label, cause in plan.unhosted.items()]
        if settings.scenarios or settings.reports:  # the plan then serves only for the trial run
            sources = gather(settings)
            found, causes = f"{len(sources.in_order()):,} files or reports can be run", list(sources.unread.values())
        if causes:
            raise _Warning("\n".join([f"{found}; the first that do not:", *causes[:MOST_NAMED]]))
        return found

    def load_driver(self) -> str:
        self._spec = rig_spec(self._settings.driver, self._settings.driver_options, self._settings.vehicle)
        identity = self._spec.identity()
        found = f"{identity['name']} {identity.get('version') or ''}".strip()
        if identity["name"] in ("apollo", "apollo-svl") and self._map_file.suffix.lower() not in APOLLO_SUFFIXES:
            raise _Warning(f"{found} knows lanes by its own map's ids: set `map` to the folder that it runs")
        return found

    def open_rigs(self) -> str:
        """Of instances that we start ourselves, one stands for all."""
        spec = self._spec
        spec.warm_up(self._terrain)
        running = spec.instances.size if isinstance(spec, ManagedSpec) and not spec.instances.start else 1
        troubles = []
        for slot in range(1, running):
            try:
                spec.open(self._terrain, slot).close()
            except InfrastructureError as error:
                troubles.append(str(error))
        try:
            self._rig: Rig = self._stack.enter_context(closing(spec.open(self._terrain, 0)))
        except InfrastructureError as error:
            troubles.insert(0, str(error))
        if troubles:
            raise InfrastructureError("\n".join(troubles))
        if spec.max_rigs is None:
            return "none: the driver runs inside each rig"
        is_started = isinstance(spec, ManagedSpec) and spec.instances.start
        return f"{'the first instance starts and answers' if is_started else 'all answer'}; up to {spec.max_rigs} rigs"

    def drive_alone(self) -> str:
        traces = self._rig.run(_empty_road(self._plan.generator.sample(1, self._settings.seed)))
        run, motion = traces.runs[0], traces.motion
        if (status := list(Status)[run.status]) is not Status.OK:
            raise InfrastructureError(f"{status}: {next(iter(traces.details.values()))}")
        covered_m = np.hypot(np.diff(motion.x_m), np.diff(motion.y_m)).sum()
        drive = f"{covered_m:.0f} m in {(run.steps - 1) * STEP_S:.1f} s"
        if covered_m < MOVED_M:
            raise InfrastructureError(f"the ego never moves on an empty road: {_why_still(traces)}")
        if run.ending != ARRIVED:
            raise _Warning(f"the ego drives {drive} on an empty road but does not arrive{_last_words(traces)}")
        return f"the ego arrives: {drive}"


def _empty_road(one: ScenarioBatch) -> ScenarioBatch:
    """From rest, or a driver that does nothing would roll to the destination."""
    one.scenes["actor_count"], one.scenes["waypoint_count"], one.actors["start_speed_mps"] = 1, 0, 0.0
    one.scenes["rain"] = one.scenes["fog"] = one.scenes["snow"] = 0.0
    one.scenes["time_limit_s"] += TO_GET_GOING_S
    return ScenarioBatch(one.scenes, one.actors[:1], one.actions[:1], one.waypoints[:0])


def _why_still(traces: Traces) -> str:
    plans = [note.value for notes in traces.notes.values() for note in notes if note.name == "trajectory"]
    if plans and not any(plan["t_s"] for plan in plans):
        cause = "every trajectory from the driver is empty"
    elif plans:
        cause = "the driver's trajectories stay where it is; are their times and frame those of the observations?"
    elif traces.controls.accel_mps2.max() > 0:
        cause = "the driver asks to accelerate, but hardly or only for moments"
    else:
        cause = "the driver never asks to accelerate"
    return cause + _last_words(traces)


def _last_words(traces: Traces) -> str:
    said = [note for notes in traces.notes.values() for note in notes]
    last = {note.name: note.value for note in said if note.name != "trajectory" and not note.name.startswith("/")}
    return "".join(f"\nlast {name}: {json.dumps(value, ensure_ascii=False)[-300:]}" for name, value in last.items())
