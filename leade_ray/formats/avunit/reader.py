"""An AVUnit program as a scenario, for each choice of its ranges."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import Field

from leade_ray.data import TOWN
from leade_ray.errors import InputError
from leade_ray.formats.avunit.formulas import EGO, Track, leaves, text_of
from leade_ray.formats.avunit.interpreter import Interpreter, formula_of
from leade_ray.formats.avunit.motion import waypoints_of
from leade_ray.formats.avunit.places import Places
from leade_ray.formats.avunit.syntax import parse
from leade_ray.formats.avunit.values import Agent, LanePoint, Misuse, Stage, misfit
from leade_ray.formats.text import parse_yaml
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario, Signals
from leade_ray.settings import Settings, suggest

REMARK = "// leade-ray:"
LONGEST_MOTION_S = 300.0  # unless the file gives a time limit


class Remarks(Settings):
    """What the language cannot say, from comments that other readers pass over."""

    signals: Signals = Signals()
    time_limit_s: float | None = Field(None, gt=0, le=3600)
    must_arrive: bool = True
    set_speed_mps: float | None = None
    gloom: float = 0.0
    drabness: dict[str, float] = Field({}, description="By name.")
    speeds_mps: dict[str, list[float]] = Field({}, description="As recorded at each state, by name.")
    sizes_m: dict[str, tuple[float, float]] = Field({}, description="Length and width, by name.")


class _Chosen(Settings):
    ranges: dict[str, float]


class Program:
    def __init__(self, text: str, source: str) -> None:
        self._source, self._statements = source, parse(text, source).children
        lines = re.findall(rf"^[ \t]*{REMARK}[ \t]*(.*)", text, re.MULTILINE)
        self._remarks = Remarks.checked(
            next(iter(parse_yaml("\n".join(lines), source)), None) or {}, f"{source}: {REMARK}"
        )
        self.ranges: dict[str, tuple[float, float]] = {}
        stage, _ = self._evaluated({})
        self.map_name = stage.map_name
        self.notes = [f"{source}: the weather {kind} has no effect here" for kind in stage.weather.ignored]

    def map_near(self, folder: Path) -> Path:
        if name := self.map_name:
            for path in (where / f"{name}{suffix}" for where in (folder, folder / "maps") for suffix in (".xodr", "")):
                if len(name) < 200 and "\0" not in name and path.exists():
                    return path
            if name == TOWN.stem:
                return TOWN
        lacking = f"there is no map {name!r:.60} beside it or in maps/" if name else "it names no map"
        raise InputError(f"{self._source}: {lacking}; give one with --map")

    def scenario(self, terrain: Terrain, given: Mapping[str, Any]) -> Scenario:
        """A range that is not `given` takes its middle."""
        if unknown := given.keys() - self.ranges.keys():
            hint = suggest(min(unknown), list(self.ranges)) if self.ranges else "it has none"
            raise InputError(f"{self._source}: there is no range {min(unknown)!r:.40}; {hint}")
        chosen = _Chosen.checked({"ranges": given}, self._source).ranges
        stage, assertions = self._evaluated(chosen)
        places, remarks = Places(terrain, stage.ego.start), self._remarks
        with self._blaming(stage.ego):
            position, offset_m, heading_rad = places.on_lane(stage.ego.start)
            start = {"position": position, "offset_m": offset_m, "heading_rad": heading_rad}
            ego: dict[str, Any] = {"start": start | {"speed_mps": stage.ego.start.speed_mps or 0.0}}
            ego |= {"must_arrive": remarks.must_arrive, "set_speed_mps": remarks.set_speed_mps}
            ego |= {"destination": stage.ego.target and places.on_lane(stage.ego.target)[0]} | self._size(stage.ego)
        others = []
        for agent in stage.others:
            with self._blaming(agent):
                recorded_mps = remarks.speeds_mps.get(agent.name, [])
                waypoints = waypoints_of(agent, places, remarks.time_limit_s or LONGEST_MOTION_S, recorded_mps)
            described = {
                "name": agent.name or None,
                "type": agent.kind,
                "drabness": remarks.drabness.get(agent.name, 0),
            }
            others.append(described | {"waypoints": waypoints} | self._size(agent))
        scenario = Scenario.checked({
            "environment": stage.weather.fields | {"gloom": remarks.gloom}, "signals": remarks.signals,
            "time_limit_s": remarks.time_limit_s, "ego": ego, "participants": others, "assertions": assertions,
            "parameters": {name: chosen.get(name, sum(bounds) / 2) for name, bounds in self.ranges.items()},
        }, self._source)  # fmt: skip
        check_assertions(scenario, self._source)
        with self._blaming(Agent("an assertion", stage.ego.start)):
            for leaf in (leaf for text in assertions for leaf in leaves(formula_of(text))):
                if isinstance(leaf, LanePoint):
                    places.lane(leaf)
        for lane, length_m in places.overrun.items():
            note = f"{self._source}: {lane} is {length_m:.1f} m long, and positions past that are taken as its end"
            self.notes += [note] * (note not in self.notes)
        return scenario

    def _evaluated(self, chosen: Mapping[str, float]) -> tuple[Stage, list[str]]:
        def choose(name: str, low: float, high: float) -> float:
            self.ranges[name] = low, high
            return float(chosen.get(name, (low + high) / 2))

        interpreter, trees = (
            Interpreter(self._statements, self._source, choose),
            [one.children[1] for one in self._statements],
        )
        executed = [i for i, tree in enumerate(trees) if tree.data == "call" and tree.children[0].lower() == "exe"]
        stages = {}
        for index in executed or [i for i, tree in enumerate(trees) if tree.data == "scenario"]:
            if not isinstance(stage := interpreter.statement(index), Stage):
                line = self._statements[index].children[0].line
                raise InputError(f"{self._source}, line {line}: {misfit(stage, 'a scenario')}")
            stages[stage] = index
        if len(stages) != 1:
            raise InputError(
                f"{self._source}: it runs {len(stages)} scenarios; a file has one CreateScenario{{...}} to run"
            )
        asserted = (index for index, one in enumerate(self._statements) if one.data == "assertion")
        return next(iter(stages)), [text_of(interpreter.statement(index)) for index in asserted]

    def _size(self, agent: Agent) -> dict[str, Any]:
        size_m = self._remarks.sizes_m.get(agent.name, agent.size_m)
        return dict(zip(("length_m", "width_m"), size_m or (), strict=False))

    @contextmanager
    def _blaming(self, agent: Agent) -> Iterator[None]:
        try:
            yield
        except (Misuse, RecursionError) as error:
            cause = error if isinstance(error, Misuse) else "its heading or position depends on itself"
            line = f", line {agent.line}" if agent.line else ""
            raise InputError(f"{self._source}{line}: {agent.name or agent.kind}: {cause}") from None


def actor_names(given: tuple[str | None, ...], count: int) -> list[str]:
    """What assertions call each actor: `ego`, then its name, or else `npc` and its number."""
    return [EGO, *((given[index] if given else None) or f"npc{index}" for index in range(1, count))]


def check_assertions(scenario: Scenario, source: str) -> None:
    given = (scenario.ego.name, *(one.name for one in scenario.participants))
    names = actor_names(given, len(given))
    for number, text in enumerate(scenario.assertions, 1):
        for leaf in leaves(formula_of(text, f"{source}: assertion {number}")):
            if isinstance(leaf, Track) and names.count(leaf.name) != 1:
                cause = "several have that name" if leaf.name in names else suggest(leaf.name, names)
                raise InputError(f"{source}: assertion {number}: {leaf.name!r:.60} is not one of the actors; {cause}")
