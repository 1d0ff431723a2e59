"""A scenario's own assertions as oracles."""

import math
import operator
from typing import Any

import numpy as np

from leade_ray.arrays import Floats, Rows
from leade_ray.errors import InputError
from leade_ray.formats.avunit.formulas import Term, Track, leaves, text_of
from leade_ray.formats.avunit.interpreter import OPERATORS, formula_of
from leade_ray.formats.avunit.places import Places
from leade_ray.formats.avunit.reader import actor_names
from leade_ray.formats.avunit.values import LanePoint, Misuse, State
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S, Traces
from leade_ray.verdict.custom import ASSERTION, Breach, typed
from leade_ray.verdict.temporal import Monitor
from leade_ray.verdict.types import COLLISION, FAULTS, NOT_ARRIVED
from leade_ray.verdict.view import Actor, Trace, each_trace, warm_up

SHARED_CAUSE_S = 2.0  # this near a crash or the time limit, a broken assertion has the same fault
MAX_QUOTED_CHARS = 300


def check(terrain: Terrain, traces: Traces, verdicts: Rows) -> tuple[Floats, list[Breach]]:
    """Each run's least robustness, NaN where nothing is asserted, and the assertions that do not hold."""
    warm_up(terrain)
    robustness, breaches = np.full(len(traces), math.nan), []
    for place, trace in each_trace(terrain, traces, ()):
        annex = traces.batch.annex(place)
        if not annex.assertions:
            continue
        names = actor_names(annex.names, len(trace.actors))
        monitor = Monitor(_Measures(terrain, trace, names).difference)
        for number, formula in enumerate(map(formula_of, annex.assertions), 1):
            margin = monitor.robustness(formula)[0]
            robustness[place] = np.fmin(robustness[place], margin)
            if monitor.holds(formula)[0]:
                continue
            step, part = monitor.witness(formula)
            others = (names.index(leaf.name) for leaf in leaves(part) if isinstance(leaf, Track))
            is_at_end = (len(trace.t_s) - 1 - step) * STEP_S <= SHARED_CAUSE_S
            is_shared = is_at_end and verdicts[place]["violation"] in (COLLISION, NOT_ARRIVED)
            reason = (
                f"Assertion {number} has robustness {margin:.3g}: {text_of(part):.{MAX_QUOTED_CHARS}} does not hold."
            )
            fault = FAULTS[verdicts[place]["fault"]] if is_shared else "ego"
            breaches.append(
                Breach(place, step / STEPS_PER_S, ASSERTION, next(filter(None, others), None), fault, reason)
            )
    return robustness, typed(terrain, traces, breaches)


class _Measures:
    def __init__(self, terrain: Terrain, trace: Trace, names: list[str]) -> None:
        self._terrain, self._trace, self._actors = terrain, trace, dict(zip(names, trace.actors, strict=True))

    def difference(self, comparison: Term) -> Floats:
        with np.errstate(all="ignore"):
            return operator.sub(*map(self._signal, comparison.args))

    def _signal(self, term: Any) -> Floats:
        steps = np.zeros(len(self._trace.t_s))
        if not isinstance(term, Term):
            return steps + term
        if term.op in OPERATORS:
            return OPERATORS[term.op](*map(self._signal, term.args))
        one, other = (self._actors[arg.name] if isinstance(arg, Track) else arg for arg in term.args)
        if term.op == "dis":
            return steps + self._distance_m(*((other, one) if isinstance(other, Actor) else (one, other)))
        apart = _rate(term.op, one) - _rate(term.op, other)
        return steps + (apart if term.op == "spd" else np.abs(apart))

    def _distance_m(self, one: Any, other: Any) -> Any:
        if isinstance(other, Actor):
            return one.gap_to(other)
        if not isinstance(one, Actor):
            return abs(self._spot(one) - self._spot(other))
        local = (self._spot(other) - (one.x_m + 1j * one.y_m)) * np.exp(-1j * one.heading_rad.astype(float))
        return np.hypot((np.abs(local.real) - one.length_m / 2).clip(0), (np.abs(local.imag) - one.width_m / 2).clip(0))

    def _spot(self, place: Any) -> complex:
        if isinstance(place, LanePoint):
            try:
                return Places(self._terrain, State(place)).spot(place)
            except Misuse as error:
                raise InputError(f"an assertion of scenario {self._trace.scenario_id}: {error}") from None
        ego = self._trace.ego
        turned = place.spot * np.exp(1j * (float(ego.heading_rad[0]) - math.pi / 2))
        return complex(ego.x_m[0], ego.y_m[0]) + turned if place.is_from_ego else place.spot


def _rate(measure: str, what: Any) -> Any:
    """A speed, or a velocity or acceleration as complex numbers."""
    if not isinstance(what, Actor):
        return what if measure == "spd" else what.spot
    speed_mps = what.speed_mps.astype(float)
    if measure == "spd":
        return speed_mps
    velocity = speed_mps * np.exp(1j * what.heading_rad.astype(float))
    return velocity if measure == "vel" else np.gradient(velocity, STEP_S) if len(velocity) > 1 else 0 * velocity
