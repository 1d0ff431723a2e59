"""A scenario with recorded motion, as OpenSCENARIO. Every position is a WorldPosition of a rear axle."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from lxml import etree

from leade_ray.formats.openscenario.context import OWN
from leade_ray.formats.openscenario.environment import FOG_LOSS, FULL_SUN_LUX, HEAVIEST_MM_PER_H
from leade_ray.formats.openscenario.files import Xml
from leade_ray.formats.recording import Recording
from leade_ray.roads.atlas import SIGNAL, pose_at
from leade_ray.scenario.concrete import Participant, split_position
from leade_ray.scenario.environment import ALL_RED_S, YELLOW_S, phase_of
from leade_ray.scenario.requirement import ActorType
from leade_ray.scenario.vehicle import SENSOR_RANGE_M, Vehicle

VERSIONS = ("1.0", "1.1", "1.2", "1.3")
CATEGORIES = {"motorcycle": "motorbike"}
AXLE_SHARE = 0.3  # of a participant's length, from its centre to each axle
HEIGHTS_M = {"truck": 3.4, "bus": 3.2, "bicycle": 1.7, "pedestrian": 1.75, "obstacle": 1.0}
CLEAR_M = 100_000.0
LAMPS = {"green": "off;off;on", "yellow": "off;on;off", "red": "on;off;off"}


def openscenario_bytes(recording: Recording, version: str) -> bytes:
    root = _Writer(recording, VERSIONS.index(version)).document()
    return etree.tostring(root, xml_declaration=True, encoding="utf-8", pretty_print=True)


def _add(parent: Xml, path: str, /, **attributes: Any) -> Xml:
    """Nests new elements, and gives the attributes to the last."""
    for tag in path.split("/"):
        parent = etree.SubElement(parent, tag)
    for name, value in attributes.items():
        if isinstance(value, bool):
            value = str(value).lower()
        parent.set(name, f"{value:.5f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value))
    return parent


def _position(parent: Xml, x_m: float, y_m: float, heading_rad: float, behind_m: float) -> None:
    x_m, y_m = x_m - behind_m * math.cos(heading_rad), y_m - behind_m * math.sin(heading_rad)
    _add(parent, "Position/WorldPosition", x=float(x_m), y=float(y_m), z=0.0, h=float(heading_rad))


class _Writer:
    def __init__(self, recording: Recording, minor: int) -> None:
        self._recording, self._scenario, self._minor = recording, recording.scripted, minor
        given = [self._scenario.ego.name or "Ego", *(one.name for one in self._scenario.participants)]
        if not all(name and re.fullmatch(r"\w[\w .+-]*", name) for name in given) or len(set(given)) < len(given):
            given = ["Ego", *(f"{one.type}{index}" for index, one in enumerate(self._scenario.participants, 1))]
        self._names = list(map(str, given))

    def document(self) -> Xml:
        recording, root = self._recording, etree.Element("OpenSCENARIO")
        description, now = " ".join(f"leade-ray: {recording.title}".split()), datetime.now(UTC)
        header = {"revMajor": 1, "revMinor": self._minor, "date": f"{now:%Y-%m-%dT%H:%M:%S}", "author": "leade-ray"}
        _add(root, "FileHeader", **header, description=description)
        declarations = _add(root, "ParameterDeclarations")
        for name, value in self._own_parameters():
            kind = {bool: "boolean", float: "double", str: "string"}[type(value)]
            text = str(value).lower() if isinstance(value, bool) else str(value)
            _add(declarations, "ParameterDeclaration", name=OWN + name, parameterType=kind, value=text)
        _add(root, "CatalogLocations")
        roads = _add(root, "RoadNetwork")
        is_opendrive = recording.map_path.suffix.lower() == ".xodr"
        name = re.sub(r"[^\w .-]", "_", recording.terrain.network.name)
        _add(roads, "LogicFile", filepath=recording.map_path.name if is_opendrive else name)
        self._signals(roads)
        entities, storyboard = _add(root, "Entities"), _add(root, "Storyboard")
        init, act = (
            _add(storyboard, "Init/Actions"),
            _add(_add(storyboard, "Story", name="Recording"), "Act", name="Play"),
        )
        self._environment(_add(init, "GlobalAction/EnvironmentAction/Environment", name="Environment"))
        self._ego(entities, init)
        for name, one in zip(self._names[1:], self._scenario.participants, strict=True):
            self._participant(entities, init, act, name, one)
        if not len(act):
            group = _add(act, "ManeuverGroup", name="Nobody", maximumExecutionCount=1)
            _add(group, "Actors", selectTriggeringEntities=False)
        self._at_once(act)
        last_s = math.ceil(10 * (self._scenario.time_limit_s or 0.0)) / 10
        _when(storyboard, "StopTrigger", "greaterThan", last_s - 0.05)
        return root

    def _own_parameters(self) -> Iterator[tuple[str, bool | float | str]]:
        scenario, map_path = self._scenario, self._recording.map_path
        yield from ((f"signal_{name}", float(value)) for name, value in scenario.signals)
        if not scenario.ego.must_arrive:
            yield "must_arrive", False
        if scenario.ego.set_speed_mps:
            yield "set_speed_mps", scenario.ego.set_speed_mps
        if scenario.environment.rain and scenario.environment.snow:
            yield "rain", scenario.environment.rain
        if map_path.suffix.lower() != ".xodr":
            yield "map", map_path.name

    def _signals(self, roads: Xml) -> None:
        """One cycle of each group of lights, from where it is as the run begins."""
        terrain, plan, groups = self._recording.terrain, self._scenario.signals, dict[int, dict[str, None]]()
        for (control, group), ids in zip(
            terrain.atlas.movements[["control", "signal_group"]].tolist(), terrain.signal_ids, strict=True
        ):
            if control == SIGNAL and ids:
                groups.setdefault(group, {}).update(dict.fromkeys(ids))
        holder = _add(roads, "TrafficSignals") if groups else None
        for group, signals in sorted(groups.items()):
            (phase, phases), turn_s = phase_of(group), plan.green_s + YELLOW_S + ALL_RED_S
            controller, cycle_s = _add(holder, "TrafficSignalController", name=f"Group{group}"), phases * turn_s
            spans = {"green": plan.green_s, "yellow": YELLOW_S, "red": cycle_s - plan.green_s - YELLOW_S}
            from_s = -((plan.offset_s - phase * turn_s) % cycle_s)
            for light, span_s in [*spans.items()] * 2:
                duration_s, from_s = min(from_s + span_s, cycle_s) - max(from_s, 0.0), from_s + span_s
                if duration_s > 1e-4:
                    state = _add(controller, "Phase", name=f"{light}{len(controller) + 1}", duration=duration_s)
                    for signal in signals:
                        _add(state, "TrafficSignalState", trafficSignalId=signal, state=LAMPS[light])

    def _environment(self, parent: Xml) -> None:
        weather, minor = self._scenario.environment, self._minor
        minutes, seconds = divmod(min(round(weather.hour * 3600), 86_399), 60)
        _add(
            parent,
            "TimeOfDay",
            animation=False,
            dateTime=f"2026-03-20T{minutes // 60:02}:{minutes % 60:02}:{seconds:02}",
        )
        kind, share = ("snow", weather.snow) if weather.snow else ("rain" if weather.rain else "dry", weather.rain)
        clouds = {"cloudState": "rainy" if share else "free"}
        sky = _add(
            parent,
            "Weather",
            **clouds if minor < 2 else {"fractionalCloudCover": "eightOktas" if share else "zeroOktas"},
        )
        light = {"intensity": 1 - weather.gloom} if minor < 2 else {"illuminance": FULL_SUN_LUX ** (1 - weather.gloom)}
        turn_rad = math.tau * weather.hour / 24
        _add(sky, "Sun", azimuth=turn_rad, elevation=-math.cos(turn_rad), **light)
        _add(sky, "Fog", visualRange=SENSOR_RANGE_M * (1 - FOG_LOSS * weather.fog) if weather.fog else CLEAR_M)
        amount = {"precipitationIntensity": share * HEAVIEST_MM_PER_H} if minor else {"intensity": share}
        _add(sky, "Precipitation", precipitationType=kind, **amount)
        _add(parent, "RoadCondition", frictionScaleFactor=1.0)

    def _ego(self, entities: Xml, init: Xml) -> None:
        ego, vehicle, actor = self._scenario.ego, self._recording.vehicle, self._recording.traces.batch.actors[0]
        scale = float(actor.length_m) / vehicle.length_m
        behind_m, wheelbase_m = scale * (vehicle.length_m / 2 - vehicle.rear_overhang_m), scale * vehicle.wheelbase_m
        body = _add(_add(entities, "ScenarioObject", name=self._names[0]), "Vehicle", name="ego", vehicleCategory="car")
        _box(body, ActorType.CAR, float(actor.length_m), float(actor.width_m), behind_m)
        _running_gear(body, vehicle, wheelbase_m, float(actor.width_m))
        _add(body, "Properties/Property", name="type", value="ego_vehicle")
        x, y, heading = self._pose(ego.start.position, ego.start.offset_m)
        private = self._start(
            init, self._names[0], (x, y, heading + ego.start.heading_rad), behind_m, ego.start.speed_mps
        )
        if ego.destination:
            goal = _add(private, "PrivateAction/RoutingAction/AcquirePositionAction")
            _position(goal, *self._pose(ego.destination, 0.0), 0.0)

    def _pose(self, position: str, offset_m: float) -> tuple[float, float, float]:
        terrain, (lane, dist_m) = self._recording.terrain, split_position(position)
        return pose_at(terrain.atlas, terrain.lane_index[lane], dist_m, offset_m)

    def _start(self, init: Xml, name: str, pose: Any, behind_m: float, speed_mps: float) -> Xml:
        private = _add(init, "Private", entityRef=name)
        _position(_add(private, "PrivateAction/TeleportAction"), *pose, behind_m)  # type: ignore[call-arg]
        speed = _add(private, "PrivateAction/LongitudinalAction/SpeedAction")
        _add(speed, "SpeedActionDynamics", dynamicsShape="step", value=0.0, dynamicsDimension="time")
        _add(speed, "SpeedActionTarget/AbsoluteTargetSpeed", value=speed_mps)
        return private

    def _participant(self, entities: Xml, init: Xml, act: Xml, name: str, one: Participant) -> None:
        holder, length_m, width_m = _add(entities, "ScenarioObject", name=name), one.length_m or 1.0, one.width_m or 1.0
        behind_m = 0.0 if one.type in ("pedestrian", "obstacle") else round(AXLE_SHARE * length_m, 3)
        if one.type == "pedestrian":
            model = {} if self._minor else {"model": "pedestrian"}
            body = _add(holder, "Pedestrian", name="pedestrian", pedestrianCategory="pedestrian", mass=75.0, **model)
        elif one.type == "obstacle":
            body = _add(holder, "MiscObject", name="obstacle", miscObjectCategory="obstacle", mass=100.0)
        else:
            body = _add(holder, "Vehicle", name=one.type, vehicleCategory=CATEGORIES.get(one.type, one.type))
        _box(body, one.type, length_m, width_m, behind_m)
        if behind_m:
            _running_gear(body, Vehicle(max_accel_mps2=10.0, max_decel_mps2=10.0), 2 * behind_m, width_m)
        properties = _add(body, "Properties")
        _add(properties, "Property", name="type", value="simulation")
        if one.drabness:
            _add(properties, "Property", name="color", value=",".join([str(round(255 * (1 - one.drabness)))] * 3))
        poses = [(*waypoint.position, waypoint.heading_rad) for waypoint in one.waypoints]
        self._start(init, name, poses[0], behind_m, one.waypoints[0].speed_mps or 0.0)
        if len(poses) == 1:
            return
        group = _add(act, "ManeuverGroup", name=f"{name} group", maximumExecutionCount=1)
        _add(_add(group, "Actors", selectTriggeringEntities=False), "EntityRef", entityRef=name)
        event = _add(
            _add(group, "Maneuver", name=f"{name} maneuver"), "Event", name=f"{name} event", priority="parallel"
        )
        follow = _add(
            _add(event, "Action", name=f"{name} action"), "PrivateAction/RoutingAction/FollowTrajectoryAction"
        )
        trajectory = _add(follow, "TrajectoryRef/Trajectory" if self._minor else "Trajectory", name=name, closed=False)
        speeds = " ".join(f"{waypoint.speed_mps:.9g}" for waypoint in one.waypoints)  # a vertex has no place for one
        declaration = _add(trajectory, "ParameterDeclarations/ParameterDeclaration", name=f"{OWN}speeds_mps")
        declaration.attrib.update({"parameterType": "string", "value": speeds})
        line = _add(trajectory, "Shape/Polyline")
        for waypoint, pose in zip(one.waypoints, poses, strict=True):
            _position(_add(line, "Vertex", time=waypoint.t_s), *pose, behind_m)  # type: ignore[call-arg, arg-type]
        _add(follow, "TimeReference/Timing", domainAbsoluteRelative="absolute", scale=1.0, offset=0.0)
        _add(follow, "TrajectoryFollowingMode", followingMode="position")
        self._at_once(event)

    def _at_once(self, parent: Xml) -> None:
        _when(parent, "StartTrigger", *(("greaterOrEqual", 0.0) if self._minor else ("greaterThan", -1.0)))


def _when(parent: Xml, trigger: str, rule: str, t_s: float) -> None:
    condition = _add(parent, f"{trigger}/ConditionGroup/Condition", name="Time", delay=0.0, conditionEdge="none")
    _add(condition, "ByValueCondition/SimulationTimeCondition", value=t_s, rule=rule)


def _box(body: Xml, kind: ActorType, length_m: float, width_m: float, ahead_m: float) -> None:
    box, height_m = _add(body, "BoundingBox"), HEIGHTS_M.get(kind, 1.5)
    _add(box, "Center", x=ahead_m, y=0.0, z=height_m / 2)
    _add(box, "Dimensions", width=width_m, length=length_m, height=height_m)


def _running_gear(body: Xml, limits: Vehicle, wheelbase_m: float, width_m: float) -> None:
    _add(
        body, "Performance", maxSpeed=70.0, maxAcceleration=limits.max_accel_mps2, maxDeceleration=limits.max_decel_mps2
    )
    axles, wheels = _add(body, "Axles"), {"wheelDiameter": 0.65, "trackWidth": 0.8 * width_m, "positionZ": 0.325}
    _add(axles, "FrontAxle", maxSteering=limits.max_steer_rad, positionX=wheelbase_m, **wheels)
    _add(axles, "RearAxle", maxSteering=0.0, positionX=0.0, **wheels)
