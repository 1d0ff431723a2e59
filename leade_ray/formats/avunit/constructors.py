"""AV, Vehicle, Environment and the others. Lists in round brackets are tuples, and those in braces are lists."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from leade_ray.formats.avunit.formulas import EGO, MEASURES, term
from leade_ray.formats.avunit.values import (
    Agent,
    Clock,
    Heading,
    Misuse,
    Motion,
    Pair,
    Stage,
    State,
    Weather,
    Word,
    is_position,
    misfit,
    number,
    position,
)
from leade_ray.scenario.concrete import MAX_ACTORS
from leade_ray.settings import suggest

LEVELS = {"light": 0.3, "middle": 0.6, "heavy": 0.9}
WEATHERS, WITHOUT_EFFECT = ("rain", "fog", "snow"), ("sunny", "wetness", "cloudiness")
# The first that is in a model's name decides; any other is a car.
MODELS = {"motor": "motorcycle", "scooter": "motorcycle", "cycl": "bicycle", "bike": "bicycle", "bus": "bus",
          "truck": "truck", "obstacle": "obstacle"}  # fmt: skip


def _slots(name: str, args: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    if not args or args[0] is None:
        raise Misuse(f"{name} needs its first argument: one chosen at random is not supported")
    if len(args) > count:
        raise Misuse(f"{name} takes at most {count}, not {len(args)} arguments")
    return args + (None,) * (count - len(args))


def _is_state(value: Any) -> bool:
    if is_position(value) or not isinstance(value, tuple):
        return True
    return bool(value) and is_position(value[0]) and not any(isinstance(v, tuple) or is_position(v) for v in value[1:])


def _state(value: Any) -> State:
    if is_position(value) or not isinstance(value, tuple):
        return State(position(value))
    place, heading, speed = _slots("a state", value, 3)
    if heading is not None and not isinstance(heading, Heading):
        raise misfit(heading, "a heading in deg or rad (a speed comes third: position, , speed)")
    if speed is not None and not 0 <= number(speed, "a speed") <= 100:
        raise Misuse(f"a speed is from 0 to 100 m/s, not {speed:g}")
    return State(position(place), heading, speed)


def _waypoints(*args: Any) -> Motion:
    given = args[0] if len(args) == 1 else args
    return Motion(tuple(map(_state, [given] if _is_state(given) else given)))


def _uniform(*args: Any) -> Motion:
    return Motion((_state(args[0] if len(args) == 1 else args),), is_uniform=True)


def _ego(*args: Any) -> Agent:
    start, target, _ = _slots("AV", args, 3)
    return Agent(EGO, _state(start), None, None if target is None else _state(target))


def _mover(name: str, *args: Any) -> Agent:
    start, motion, target, model = _slots(name, args, 4)
    if motion is not None and not isinstance(motion, Motion):
        raise misfit(motion, "Waypoint(...) or Uniform(...) (a target comes third: start, , target)")
    kind = "pedestrian" if name == "Pedestrian" else _kind(model[0] if isinstance(model, tuple) and model else model)
    return Agent(kind, _state(start), motion, None if target is None else _state(target))


def _kind(model: Any) -> str:
    text = model.text if isinstance(model, Word) else "" if model is None else model
    if not isinstance(text, str):
        raise misfit(model, "a vehicle's model")
    return next((kind for part, kind in MODELS.items() if re.search(part, text, re.I)), "car")


def _obstacle(*args: Any) -> Agent:
    place, shape = _slots("Obstacle", args, 2)
    agent = Agent("obstacle", _state(place))
    if shape is not None:
        name = shape[0].text.lower() if isinstance(shape, tuple) and shape and isinstance(shape[0], Word) else ""
        if {"sphere": 2, "box": 4, "cone": 4, "cylinder": 4}.get(name, -1) != (len(shape) if name else 0):
            raise Misuse("a shape is (sphere, radius), or box, cone or cylinder with a length, width and height")
        agent.size_m = (2 * number(shape[1]),) * 2 if name == "sphere" else (number(shape[1]), number(shape[2]))
    return agent


def _environment(*args: Any) -> Weather:
    fields, ignored = {}, []
    for item in (item for arg in args if arg is not None for item in (arg if isinstance(arg, list) else [arg])):
        if isinstance(item, Clock):
            fields["hour"] = item.hour
        elif not isinstance(item, Pair):
            raise misfit(item, "a time such as 17:30, or weather such as {rain: 0.5}")
        elif (kind := item.key.lower()) in WEATHERS:
            level = LEVELS.get(item.value.text.lower(), item.value) if isinstance(item.value, Word) else item.value
            fields[kind] = number(level, "a level from 0 to 1, or light, middle or heavy")
        elif kind in WITHOUT_EFFECT:
            ignored.append(kind)
        else:
            raise Misuse(f"unknown weather {item.key!r:.40}; {suggest(kind, [*WEATHERS, *WITHOUT_EFFECT])}")
    return Weather(fields, tuple(ignored))


def stage(parts: list[Any]) -> Stage:
    """The parts are told apart by what they are, so empty and missing ones do no harm."""
    map_name, agents, weather = None, [], Weather({}, ())
    for index, part in enumerate(parts):
        for item in part if isinstance(part, list) else [part]:
            if index == 0 and isinstance(item, str | Word):
                map_name = item if isinstance(item, str) else None
            elif isinstance(item, Weather):
                weather = item
            elif isinstance(item, Agent):
                agents.append(item)
            else:
                raise misfit(item, "a road user or an environment")
    egos = [agent for agent in agents if agent.kind == EGO]
    if len(egos) != 1 or len(agents) > MAX_ACTORS + 1:
        raise Misuse(
            f"a scenario has one AV and up to {MAX_ACTORS} others, not {len(egos)} and {len(agents) - len(egos)}"
        )
    return Stage(map_name, egos[0], tuple(agent for agent in agents if agent.kind != EGO), weather)


CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "av": _ego, "vehicle": partial(_mover, "Vehicle"), "pedestrian": partial(_mover, "Pedestrian"),
    "obstacle": _obstacle, "environment": _environment, "uniform": _uniform,
    **dict.fromkeys(("waypoint", "waypoints", "w", "wp"), _waypoints),
    **{name: lambda *args, name=name: _slots(name, args, 1)[0] for name in ("load", "exe")},
    **{name: partial(term, name) for name in MEASURES},
}  # fmt: skip
