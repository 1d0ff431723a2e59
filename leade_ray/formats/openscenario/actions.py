"""Actions, as a storyboard's commands."""

from typing import Any, get_args

from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.entities import check_controller
from leade_ray.formats.openscenario.environment import read_environment
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.formats.openscenario.positions import Positions
from leade_ray.scenario.storyboard import model
from leade_ray.scenario.storyboard.model import Command, Dynamics

GROUPS = (
    "GlobalAction", "PrivateAction", "LongitudinalAction", "LateralAction", "RoutingAction", "AppearanceAction",
    "InfrastructureAction", "TrafficSignalAction", "TrafficAction", "TrailerAction", "UserDefinedAction",
)  # fmt: skip
GLOBAL = ("EnvironmentAction", "EntityAction", "ParameterAction", "VariableAction")
VISUAL = ("LightStateAction", "AnimationAction", "SetMonitorAction")
SHAPES = {shape: shape for shape in get_args(model.Shape)}
SIDES = {"any": 0, "trailingReferencedEntity": -1, "leadingReferencedEntity": 1}
UNLIMITED = 1e9


def innermost(action: Node) -> Node:
    while action.tag in GROUPS:
        action = action.child()
    return action


class Actions:
    def __init__(self, context: Context, positions: Positions) -> None:
        self._context, self._positions = context, positions
        self.weathers: list[model.Weather] = []

    def read(self, action: Node, actors: list[str]) -> list[Command]:
        """One command for each actor; none for an action that moves nothing."""
        node = innermost(action)
        if node.tag in VISUAL or (node.tag == "VisibilityAction" and node.flag("traffic") and node.flag("sensors")):
            self._context.note(node, "skipped, since it moves nothing")
            return []
        if (reader := getattr(self, f"_{node.tag}", None)) is None or not node.tag.endswith("Action"):
            raise node.unsupported()
        if node.tag in GLOBAL:
            actors = [""]
        elif not actors:
            raise node.error("it has no actor")
        self._context.spend(node, len(actors))
        return [command for who in actors if (command := reader(node, who))]

    def _EnvironmentAction(self, node: Node, _: str) -> Command:
        self.weathers.append(read_environment(self._context, node))
        return self.weathers[-1]

    def _EntityAction(self, node: Node, _: str) -> Command:
        position = node.find("AddEntityAction/Position")
        spot = position and self._positions.spot(position)
        return model.Place(do="place", who=self._context.entity(node), spot=spot)

    def _ParameterAction(self, node: Node, _: str) -> Command:
        name, change = variable_of(self._context, node), node.child()
        if change.tag == "SetAction":
            return node.build(
                model.Assign, do="set", variable=name, value=change.like(self._context.variables[name], "value")
            )
        rule = change.child("Rule/*")
        do = "add" if rule.tag == "AddValue" else "multiply"
        return node.build(model.Assign, do=do, variable=name, value=rule.number("value"))

    _VariableAction = _ParameterAction

    def _ControllerAction(self, node: Node, who: str) -> None:
        for part in node.children() if who != self._context.names[0] else ():
            if part.tag == "AssignControllerAction":
                check_controller(self._context, part, who)
            elif part.tag == "ActivateControllerAction":
                self._ActivateControllerAction(part, who)
            elif any(control.flag("active", False) for control in part.children()):
                raise part.unsupported(f"overriding the controls of {who}")

    def _ActivateControllerAction(self, node: Node, who: str) -> None:
        if self._context.is_carla and who != self._context.names[0] and node.flag("longitudinal", False):
            raise node.unsupported(f"CARLA's autopilot, for {who},")

    def _TeleportAction(self, node: Node, who: str) -> Command:
        return model.Place(do="place", who=who, spot=self._positions.spot(node.child("Position")))

    def _SpeedAction(self, node: Node, who: str) -> Command:
        target, dynamics = node.child("SpeedActionTarget/*"), self._dynamics(node.child("SpeedActionDynamics"))
        fields = self._speed(target, target.tag == "RelativeTargetSpeed")
        if target.tag == "RelativeTargetSpeed":
            fields |= {"other": self._context.entity(target), "continuous": target.flag("continuous", False)}
        return node.build(model.SetSpeed, do="speed", who=who, dynamics=dynamics, **fields)

    def _speed(self, node: Node, is_relative: bool) -> dict[str, Any]:
        if is_relative and node.choice("speedTargetValueType", {"delta": False, "factor": True}):
            return {"speed_mps": 0.0, "factor": node.number("value")}
        return {"speed_mps": node.number("value"), "factor": float(is_relative)}

    def _dynamics(self, node: Node) -> Dynamics:
        shape = node.choice("dynamicsShape", SHAPES)
        if shape == "step" and not self._context.is_carla:  # there, a step then lasts for its value
            return Dynamics()
        by = node.choice("dynamicsDimension", {name: name for name in ("time", "distance", "rate")})
        return node.build(Dynamics, shape=shape, by=by, value=abs(node.number("value")))

    def _LaneChangeAction(self, node: Node, who: str) -> Command:
        target, dynamics = node.child("LaneChangeTarget/*"), self._dynamics(node.child("LaneChangeActionDynamics"))
        other = self._context.entity(target) if target.tag == "RelativeTargetLane" else None
        return node.build(
            model.ChangeLane, do="change_lane", who=who, dynamics=dynamics, lane=target.whole("value"), other=other,
            offset_m=node.number("targetLaneOffset", 0.0),
        )  # fmt: skip

    def _LaneOffsetAction(self, node: Node, who: str) -> Command:
        target, how = node.child("LaneOffsetTarget/*"), node.child("LaneOffsetActionDynamics")
        other = self._context.entity(target) if target.tag == "RelativeTargetLaneOffset" else None
        if (continuous := node.flag("continuous", False)) and other:
            raise node.unsupported("a continuous offset from another entity")
        most = how.number("maxLateralAcc", UNLIMITED)
        dynamics = how.build(Dynamics, shape=how.choice("dynamicsShape", SHAPES), by="acceleration", value=most)
        return node.build(
            model.Shift, do="shift", who=who, dynamics=dynamics, offset_m=target.number("value"), other=other,
            continuous=continuous,
        )  # fmt: skip

    def _FollowTrajectoryAction(self, node: Node, who: str) -> Command:
        timing = node.find("TimeReference/Timing")
        curve = self._positions.curve(node, (timing.number("scale"), timing.number("offset")) if timing else None)
        from_start = bool(timing and timing.choice("domainAbsoluteRelative", {"absolute": True, "relative": False}))
        skip_m = node.number("initialDistanceOffset", 0.0)
        return node.build(model.Follow, do="follow", who=who, curve=curve, skip_m=skip_m, from_start=from_start)

    def _AssignRouteAction(self, node: Node, who: str) -> Command:
        return node.build(model.Route, do="route", who=who, spots=[one.spot for one in self._positions.route(node)])

    def _AcquirePositionAction(self, node: Node, who: str) -> Command:
        return node.build(model.Route, do="route", who=who, spots=[self._positions.spot(node.child("Position"))])

    def _SynchronizeAction(self, node: Node, who: str) -> Command:
        fields: dict[str, Any] = {}
        if final := node.find("FinalSpeed/*"):
            fields = self._speed(final, final.tag == "RelativeSpeedToMaster")
            if steady := final.find("TargetDistanceSteadyState"):
                fields["steady_m"] = steady.number("distance")
            if steady := final.find("TargetTimeSteadyState"):
                fields["steady_s"] = steady.number("time")
        return node.build(
            model.Synchronize, do="synchronize", who=who, other=self._context.entity(node, "masterEntityRef"),
            spot=self._positions.spot(node.child("TargetPosition")),
            other_spot=self._positions.spot(node.child("TargetPositionMaster")), **fields,
        )  # fmt: skip

    def _LongitudinalDistanceAction(self, node: Node, who: str) -> Command:
        limits, names = node.find("DynamicConstraints"), ("maxAcceleration", "maxDeceleration", "maxSpeed")
        return node.build(
            model.KeepGap, do="keep_gap", who=who, other=self._context.entity(node),
            gap_m=node.number("distance", 0.0), gap_s=node.number("timeGap", 0.0), freespace=node.flag("freespace"),
            side=node.choice("displacement", SIDES, "trailingReferencedEntity"), continuous=node.flag("continuous"),
            limits=limits and [limits.number(name, UNLIMITED) for name in names],
        )  # fmt: skip


def variable_of(context: Context, node: Node) -> str:
    """Parameters that the storyboard tests or sets become variables too, with a $ before their names."""
    if node.tag.startswith("Variable"):
        if (name := node.text("variableRef")) not in context.variables:
            raise node.error(f"there is no variable {name!r:.60}")
        return name
    if (name := node.xml.get("parameterRef", "").removeprefix("$")) not in node.values:
        raise node.error(f"there is no parameter {name!r:.60}")
    value = node.values[name]
    key = f"${name}" if context.root.values.get(name) == value else f"${name}={value}"
    context.variables[key] = value
    return key
