"""Mutations of appearance, after which a driver should drive as before."""

from collections.abc import Iterator
from functools import partial

from leade_ray.formats.mutation.operators import Knob, Operator, Seed, add, between, ensure, put
from leade_ray.formats.openscenario.environment import HEAVIEST_MM_PER_H
from leade_ray.formats.openscenario.files import Xml

MOST_PAINTED = 4
FULL_SUN_LUX = 100_000.0


def environment_operators(seed: Seed) -> Iterator[Operator]:
    yield Operator([between("hour", 0, 23.9)], partial(_time, seed))
    yield Operator([between("fog visual range m", 20, 200)], partial(_fog, seed))
    yield Operator([between("rain", 0.01, 1)], partial(_rain, seed))
    yield Operator([between("sun", 0.01, 1)], partial(_sun, seed))
    vehicles = [one.name for one in seed.scenario.participants if one.type not in ("pedestrian", "obstacle")]
    holders = [(name, i) for i, xml in enumerate(seed.root.iter()) if xml.tag == "ScenarioObject"
               if (name := seed.node(xml).text("name")) in vehicles]  # fmt: skip
    for name, index in holders[:MOST_PAINTED]:
        knobs = [Knob(f"{name} {colour}", lambda share: round(255 * share)) for colour in ("red", "green", "blue")]
        yield Operator(knobs, partial(_paint, seed, index))


def _environment(seed: Seed, elements: list[Xml]) -> Xml:
    actions = elements[0].find("Storyboard/Init/Actions")
    if given := actions.findall("GlobalAction/EnvironmentAction"):
        return seed.inline(given[-1], "Environment")
    environment = add(actions, "GlobalAction/EnvironmentAction/Environment", name="mutated")
    actions.insert(0, actions[-1])
    if seed.context.version == (1, 0):  # which leaves nothing out
        add(environment, "TimeOfDay", animation=False, dateTime="2020-06-21T12:00:00")
        weather = add(environment, "Weather", cloudState="free")
        add(weather, "Sun", azimuth=0, elevation=1, intensity=1)
        add(weather, "Fog", visualRange=100_000)
        add(weather, "Precipitation", precipitationType="dry", intensity=0)
        add(environment, "RoadCondition", frictionScaleFactor=1)
    return environment


def _weather(seed: Seed, elements: list[Xml], tag: str, **defaults: float) -> Xml:
    return ensure(ensure(_environment(seed, elements), "Weather"), tag, **defaults)


def _time(seed: Seed, elements: list[Xml], hour: float) -> None:
    hours, minutes = divmod(round(hour * 60), 60)
    time = ensure(_environment(seed, elements), "TimeOfDay", animation=False)
    put(time, dateTime=f"2020-03-20T{hours:02}:{minutes:02}:00")  # an equinox, like the sensing model's day


def _fog(seed: Seed, elements: list[Xml], range_m: float) -> None:
    put(_weather(seed, elements, "Fog"), visualRange=range_m)


def _rain(seed: Seed, elements: list[Xml], share: float) -> None:
    falling = _weather(seed, elements, "Precipitation")
    falling.attrib.clear()
    is_first = seed.context.version == (1, 0)
    put(
        falling,
        precipitationType="rain",
        **{"intensity": share} if is_first else {"precipitationIntensity": share * HEAVIEST_MM_PER_H},
    )


def _sun(seed: Seed, elements: list[Xml], share: float) -> None:
    sun, version = _weather(seed, elements, "Sun", azimuth=0, elevation=1), seed.context.version
    sun.attrib.pop("intensity", None)
    put(
        sun, **{"intensity" if version < (1, 2) else "illuminance": share if version == (1, 0) else FULL_SUN_LUX**share}
    )


def _paint(seed: Seed, index: int, elements: list[Xml], *colour: int) -> None:
    properties = ensure(seed.inline(elements[index], "Vehicle"), "Properties")
    if (paint := properties.find("Property[@name='color']")) is None:
        properties.insert(0, paint := add(properties, "Property", name="color"))
    put(paint, value=",".join(map(str, colour)))
