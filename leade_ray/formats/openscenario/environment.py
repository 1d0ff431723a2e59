"""Weather and light, as the sensing model has them."""

import math
import re

from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.scenario.storyboard.model import Weather
from leade_ray.scenario.vehicle import SENSOR_RANGE_M

FOG_LOSS = 0.75  # of the sensors' range, in the thickest fog
HEAVIEST_MM_PER_H = 25.0
NIGHT_LUX, DUSK_LUX, FULL_SUN_LUX = 10.0, 400.0, 1e5
NIGHT_HOUR, DUSK_HOUR, DAY_HOUR = 0.0, 18.5, 12.0


def read_environment(context: Context, action: Node) -> Weather:
    """What it leaves out stays as it was."""
    node, changes = context.entry(action, "Environment"), {}
    if fog := node.find("Weather/Fog"):
        changes["fog"] = _share((1 - fog.number("visualRange") / SENSOR_RANGE_M) / FOG_LOSS)
    if falling := node.find("Weather/Precipitation"):
        kind = falling.choice("precipitationType", {"dry": None, "rain": "rain", "snow": "snow"})
        share = falling.number("precipitationIntensity", 0.0) / HEAVIEST_MM_PER_H or falling.number("intensity", 0.0)
        changes |= {name: _share(share) if name == kind else 0.0 for name in ("rain", "snow")}
    if sun := node.find("Weather/Sun"):
        lux = sun.number("illuminance", sun.number("intensity", FULL_SUN_LUX))
        if not sun.has("illuminance") and lux <= 1:  # as CARLA writes it: a share of full sunlight
            lux = FULL_SUN_LUX ** max(lux, 0.0)
        changes["gloom"] = _share(1 - math.log(max(lux, 1.0), FULL_SUN_LUX))
        lux = lux if sun.number("elevation", 1.0) > -0.1 else 0.0
        changes["hour"] = NIGHT_HOUR if lux < NIGHT_LUX else DUSK_HOUR if lux < DUSK_LUX else DAY_HOUR
    if time := node.find("TimeOfDay"):
        if not (clock := re.search(r"T([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?", time.text("dateTime"))):
            raise time.error("dateTime is written as 2026-06-21T14:30:00")
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        changes["hour"] = min(24.0, round(hours + minutes / 60 + seconds / 3600, 4))
    if (road := node.find("RoadCondition")) and road.number("frictionScaleFactor", 1.0) != 1:
        raise road.unsupported("a frictionScaleFactor other than 1 (grip follows from rain and snow)")
    return node.build(Weather, do="weather", **changes)


def _share(value: float) -> float:
    return round(min(max(value, 0.0), 1.0), 6)
