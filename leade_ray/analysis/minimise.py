"""Shrinks a finding to a scenario that a person can read, with the same violation type and still the ego's fault."""

import copy
import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from leade_ray.analysis.findings import StoreLike, sentence_of
from leade_ray.analysis.rerun import Rerunner, Result, Setup, require_count, scenario_path
from leade_ray.analysis.variants import as_fair, unfairness
from leade_ray.errors import InputError
from leade_ray.formats.avunit.reader import check_assertions
from leade_ray.scenario.concrete import Scenario, split_position
from leade_ray.scenario.conversion import to_batch

Content = dict[str, Any]  # a scenario as its file has it
Place = tuple[Any, ...]  # the keys that lead to a value in it

DEFAULT_RUNS = {False: 2000, True: 100}  # by whether the rig is slow
OPTIONAL = {
    "signals",
    "time_limit_s",
    "length_m",
    "width_m",
    "cruise_speed_mps",
    "depart_s",
    "accepted_gap_s",
    "crossing_lane",
    "offset_m",
    "heading_rad",
    "at_s",
    "after_m",
    "duration_s",
    "decel_mps2",
    "rain",
    "fog",
    "snow",
    "hour",
    "offset_s",
    "green_s",
    "destination",
}


@dataclass(frozen=True)
class Minimised:
    scenario_id: int
    driver: str
    result: Result
    before: dict[str, int]  # how many participants, actions and numbers
    after: dict[str, int]
    runs: int
    complete: bool  # False if it ran out of runs
    out: str | None
    scenario: Scenario


def minimise(
    store: StoreLike, scenario_id: int, *, out: str | os.PathLike[str] | None = None, repeat: int = 1,
    max_runs: int | None = None, **setup: Unpack[Setup],
) -> Minimised:  # fmt: skip
    """A simpler scenario is kept if it starts as fairly, and shows the finding in each of `repeat` runs."""
    require_count("repeat", repeat, 1, 1000)
    if max_runs is not None:
        require_count("max-runs", max_runs, 1, 10**9)
    path = scenario_path(out) if out else None
    with Rerunner(store, **setup) as rerunner:
        stored = rerunner.stored_result(scenario_id)
        if stored.finding is None:
            raise InputError(f"{rerunner.store.folder}: scenario {scenario_id} is not a finding: {stored}")
        rerunner.require_oracle(stored.finding)
        original = rerunner.recall([scenario_id])
        shrinker = _Shrinker(rerunner, stored.finding, repeat, max_runs or DEFAULT_RUNS[rerunner.spec.slow])
        shrinker.allowed = unfairness(rerunner.terrain, original)[0]
        whole = _content(rerunner.scenario(original))
        if not shrinker.holds(whole):
            raise InputError(
                f"{rerunner.store.folder}: scenario {scenario_id} does not show {stored.finding} again, but "
                f"{shrinker.latest}; `leade replay` says where the runs part"
            )
        shrinker.shrink()
        scenario = Scenario.model_validate(shrinker.best)
        if path:
            origin = f"Minimised from scenario {scenario_id} of {rerunner.store.folder}."
            rerunner.save(scenario, path, f"{sentence_of(stored.finding)}\n{shrinker.result}\n{origin}")
    sizes = _size(whole), _size(shrinker.best)
    return Minimised(
        scenario_id, rerunner.driver, shrinker.result, *sizes, shrinker.runs, not shrinker.is_spent,
        str(path) if path else None, scenario,
    )  # fmt: skip


def fresh_path(scenario_id: int) -> Path:
    names = (f"scenario-{scenario_id}{f'-{n}' * (n > 1)}.yaml" for n in itertools.count(1))
    return next(path for path in map(Path, names) if not path.exists())


class _Shrinker:
    best: Content
    result: Result
    latest: Result | None = None
    allowed = math.inf

    def __init__(self, rerunner: Rerunner, finding: str, repeat: int, max_runs: int) -> None:
        self._rerunner, self._finding, self._repeat, self._max_runs = rerunner, finding, repeat, max_runs
        self._tried: set[str] = set()
        self.runs = 0

    @property
    def is_spent(self) -> bool:
        return self.runs >= self._max_runs

    def shrink(self) -> None:
        """Rounding can free a participant that could not be dropped before, so it goes on until nothing changes."""
        before = None
        while self.best != before and not self.is_spent:
            before = self.best
            for place in reversed([place for place in _places(self.best) if place[-2:-1] == ("participants",)]):
                self.holds(_edited(self.best, place, None))
            for place in reversed(list(_places(self.best))):
                if _is_optional(place):
                    self.holds(_edited(self.best, place, None))
            for place in list(_places(self.best)):
                any(self.holds(_edited(self.best, place, value)) for value in _rounder(place, _at(self.best, place)))

    def holds(self, content: Content) -> bool:
        if self.is_spent or repr(content) in self._tried:
            return False
        self._tried.add(repr(content))
        terrain = self._rerunner.terrain
        try:
            check_assertions(scenario := Scenario.checked(content, ""), "")
            batch = to_batch(terrain, [scenario], self._rerunner.vehicle)
        except InputError:
            return False
        if self.allowed < math.inf and not as_fair(terrain, batch, self.allowed)[0]:
            return False
        if content.get("requirement") in self._rerunner.labels:
            batch.scenes["requirement"] = self._rerunner.labels.index(content["requirement"])
        for _ in range(self._repeat):
            self.runs += 1
            (self.latest,) = self._rerunner.results(batch)
            if self.latest.finding != self._finding:
                return False
        self.best, self.result = content, self.latest  # type: ignore[assignment]
        return True


def _content(scenario: Scenario) -> Content:
    content = scenario.model_dump(mode="json", exclude_defaults=True)
    for number, one in enumerate(content.get("participants", ()) if scenario.assertions else (), 1):
        one.setdefault("name", f"npc{number}")  # as assertions call it, also once another has been dropped
    return content


def _places(value: Any, place: Place = ()) -> Iterator[Place]:
    """Parents first. A recorded motion, a storyboard and the labels are left whole."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*place, key)
        if key not in ("waypoints", "storyboard", "parameters"):
            yield from _places(item, (*place, key))


def _is_optional(place: Place) -> bool:
    if place[0] == "ego" and place[-1] in ("destination", "length_m", "width_m"):
        return False
    return place[-1] in OPTIONAL or place[-1] == "extra" or place[-2:-1] == ("actions",)


def _at(content: Any, place: Place) -> Any:
    for key in place:
        content = content[key]
    return content


def _edited(content: Content, place: Place, value: Any) -> Content:
    """None removes what is there."""
    content = copy.deepcopy(content)
    if value is None:
        del _at(content, place[:-1])[place[-1]]
    else:
        _at(content, place[:-1])[place[-1]] = value
    return content


def _rounder(place: Place, value: Any) -> list[Any]:
    """Values with fewer digits, the roundest first."""
    if isinstance(value, str) and "->" in value and place[-1] in ("position", "destination", "to"):
        lane, dist_m = split_position(value)
        return [f"{lane}->{rounder!r}".removesuffix(".0") for rounder in _rounder(place, dist_m)]
    if not isinstance(value, float):
        return []
    if place[-1] == "time_limit_s":  # less time could be the very cause of a non-arrival
        return [float(math.ceil(value))] * (value % 1 != 0)
    return list(itertools.takewhile(lambda near: near != value, (round(value, digits) + 0.0 for digits in range(4))))


def _size(content: Content) -> dict[str, int]:
    places = list(_places(content))
    return {
        "participants": len(content.get("participants", ())),
        "actions": sum(place[-2:-1] == ("actions",) for place in places),
        "numbers": sum(isinstance(_at(content, place), float) for place in places),
    }
