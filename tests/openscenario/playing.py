"""Runs files with an ego that holds its speed, and writes small ones of our own."""

import math
from typing import NamedTuple

import numpy as np

import leade_ray
from leade_ray import Control


class Steady:
    """Follows its route, and never touches the pedals."""

    def reset(self, task):
        self.route, self.wheelbase_m = task.route, task.vehicle.wheelbase_m

    def step(self, observation):
        ego, ahead_m = observation.ego, 3.0 + 0.6 * observation.ego.speed_mps
        x, y = self.route.point_at(observation.progress.s_m + ahead_m)
        aside_m = (y - ego.y_m) * math.cos(ego.heading_rad) - (x - ego.x_m) * math.sin(ego.heading_rad)
        return Control(0.0, math.atan(2 * self.wheelbase_m * aside_m / ahead_m**2))


class Straight:
    def reset(self, task):
        pass

    def step(self, observation):
        return Control(0.0, 0.0)


class Path(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    speed: np.ndarray
    length: float
    width: float

    def at(self, t_s, ahead_m=0.0):
        """Where a point on its centre line is, as x + iy."""
        points = self.x + 1j * self.y + ahead_m * np.exp(1j * self.heading)
        return np.interp(t_s * 10, np.arange(len(points)), points)


class Played(NamedTuple):
    row: dict
    paths: list
    notes: list


def play(path, driver=Straight, ego=None, **parameters):
    run = leade_ray.simulate(path, driver=driver, ego=ego, parameters=parameters)
    assert run.row["status"] == "ok", run.row["error"]
    actors = run.traces.batch.actors
    columns = [np.asarray(column, float).reshape(len(actors), -1) for column in run.traces.motion]
    paths = [Path(*(c[i] for c in columns), actor.length_m, actor.width_m) for i, actor in enumerate(actors)]
    return Played(run.row, paths, run.notes)


def road(geometry="<line/>", length_m=1000):
    """Lanes -1 and -2 run along it and lane 1 against it, each 4 m wide, with a footway beyond -2."""

    def lane(number, kind="driving"):
        return f'<lane id="{number}" type="{kind}"><width sOffset="0" a="4" b="0" c="0" d="0"/></lane>'

    return f"""<OpenDRIVE><road id="7" length="{length_m}" junction="-1">
      <planView><geometry s="0" x="0" y="0" hdg="0" length="{length_m}">{geometry}</geometry></planView>
      <lanes><laneSection s="0"><left>{lane(1)}</left><right>{lane(-1)}{lane(-2)}{lane(-3, "sidewalk")}</right>
      </laneSection></lanes></road></OpenDRIVE>"""


def vehicle(name, inside="", ahead_m=0):
    return f"""<ScenarioObject name="{name}"><Vehicle name="v" vehicleCategory="car"><BoundingBox>
      <Center x="{ahead_m}" y="0" z="0"/><Dimensions length="4" width="2" height="1"/></BoundingBox>{inside}</Vehicle>
      </ScenarioObject>"""


def on_lane(lane, s_m, offset_m=0, inside=""):
    return f'<LanePosition roadId="7" laneId="{lane}" s="{s_m}" offset="{offset_m}">{inside}</LanePosition>'


def teleport(position):
    return f"<PrivateAction><TeleportAction><Position>{position}</Position></TeleportAction></PrivateAction>"


def dynamics(tag, shape, dimension, value):
    return f'<{tag} dynamicsShape="{shape}" dynamicsDimension="{dimension}" value="{value}"/>'


def speed(target, shape="step", dimension="time", value=0):
    target = target if str(target).startswith("<") else f'<AbsoluteTargetSpeed value="{target}"/>'
    how = dynamics("SpeedActionDynamics", shape, dimension, value)
    return f"""<PrivateAction><LongitudinalAction><SpeedAction>{how}
      <SpeedActionTarget>{target}</SpeedActionTarget></SpeedAction></LongitudinalAction></PrivateAction>"""


def start(name, position, speed_mps=0):
    return f'<Private entityRef="{name}">{teleport(position)}{speed(speed_mps)}</Private>'


def condition(inside, edge="none", delay_s=0):
    return f'<Condition name="c" delay="{delay_s}" conditionEdge="{edge}">{inside}</Condition>'


def by_value(inside, **timing):
    return condition(f"<ByValueCondition>{inside}</ByValueCondition>", **timing)


def by_entity(who, inside, **timing):
    subjects = f'<TriggeringEntities triggeringEntitiesRule="any"><EntityRef entityRef="{who}"/></TriggeringEntities>'
    return condition(
        f"<ByEntityCondition>{subjects}<EntityCondition>{inside}</EntityCondition></ByEntityCondition>", **timing
    )


def after(t_s, **timing):
    return by_value(f'<SimulationTimeCondition rule="greaterOrEqual" value="{t_s}"/>', **timing)


def state(name, which, **timing):
    return by_value(
        f'<StoryboardElementStateCondition storyboardElementType="event" storyboardElementRef="{name}" '
        f'state="{which}"/>',
        **timing,
    )


def event(action, when="", name="e", priority="parallel", runs=1):
    trigger = when and f"<StartTrigger><ConditionGroup>{when}</ConditionGroup></StartTrigger>"
    return f"""<Event name="{name}" priority="{priority}" maximumExecutionCount="{runs}">
      <Action name="a">{action}</Action>{trigger}</Event>"""


EGO = start("Ego", on_lane(-2, 10), 10)
CAR = start("Car", on_lane(-1, 100), 20)


def write(folder, *events, init=EGO + CAR, entities=None, stop=None, head="", geometry="<line/>", description=""):
    """The ego in lane -2, and a car ahead in lane -1 that the events act on."""
    (folder / "road.xodr").write_text(road(geometry))
    (path := folder / "test.xosc").write_text(f"""<?xml version="1.0" encoding="utf-8"?>
<OpenSCENARIO><FileHeader revMajor="1" revMinor="3" description="{description}"/>{head}
<RoadNetwork><LogicFile filepath="road.xodr"/></RoadNetwork>
<Entities>{entities or vehicle("Ego") + vehicle("Car")}</Entities>
<Storyboard><Init><Actions>{init}</Actions></Init>
<Story name="s"><Act name="act"><ManeuverGroup name="g" maximumExecutionCount="1">
<Actors selectTriggeringEntities="false"><EntityRef entityRef="Car"/></Actors>
<Maneuver name="m">{"".join(events)}</Maneuver></ManeuverGroup></Act></Story>
<StopTrigger><ConditionGroup>{stop or after(12)}</ConditionGroup></StopTrigger></Storyboard></OpenSCENARIO>""")
    return path
