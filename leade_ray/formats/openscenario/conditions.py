"""Triggers and their conditions."""

from typing import Any, get_args

from leade_ray.formats.openscenario.actions import variable_of
from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.nodes import RULES, Node
from leade_ray.formats.openscenario.positions import Positions
from leade_ray.scenario.limits import LONGEST_RUN_S
from leade_ray.scenario.storyboard.model import Condition, Holds, Level, Measure, Reached, Spot, Trigger

EDGES = {edge: edge for edge in ("none", "rising", "falling", "risingOrFalling")}
LEVELS = {level: level for level in get_args(Level)}
STATES = {f"{name}State": name for name in ("standby", "running", "complete")}
STATES |= {f"{name}Transition": name for name in ("start", "end", "stop", "skip")}
AXES = {"longitudinal": "longitudinal", "lateral": "lateral"}
AXES |= dict.fromkeys(("cartesianDistance", "euclidianDistance"), "straight")
ALONG_ROAD = {"entity": False, "road": True, "lane": True, "trajectory": True}
KINDS = {"pedestrian": "pedestrian", "miscellaneous": "obstacle", "vehicle": "car truck bus motorcycle bicycle"}
# The quantity, the attribute that it is compared with, and the rule unless the condition has one.
QUANTITIES = {
    "SpeedCondition": ("speed", "value", None), "AccelerationCondition": ("acceleration", "value", None),
    "RelativeSpeedCondition": ("relative_speed", "value", None),
    "TraveledDistanceCondition": ("travelled", "value", ">="), "StandStillCondition": ("standstill", "duration", ">="),
    "OffroadCondition": ("off_road", "duration", ">="), "AngleCondition": ("heading_error", "angleTolerance", "<="),
    "ReachPositionCondition": ("distance", "tolerance", "<="), "DistanceCondition": ("distance", "value", None),
    "RelativeDistanceCondition": ("distance", "value", None), "TimeHeadwayCondition": ("headway", "value", None),
    "TimeToCollisionCondition": ("time_to_collision", "value", None), "CollisionCondition": ("contact", None, "<="),
}  # fmt: skip


class Conditions:
    def __init__(self, context: Context, positions: Positions) -> None:
        self._context, self._positions = context, positions
        self.references: list[tuple[Node, Reached]] = []
        self.latest_s = 0.0  # that any waits for

    def trigger(self, node: Node | None) -> Trigger:
        groups = []
        for group in node.children("ConditionGroup") if node else ():
            conditions = []
            for condition in group.children("Condition"):
                if self._context.is_carla and condition.xml.get("name", "").startswith("criteria_"):
                    self._context.note(condition, "CARLA's criteria are skipped, since our own oracles judge")
                    continue
                with self._context.going_on():
                    conditions.append(self._condition(condition))
            groups += [tuple(conditions)] if conditions else []
        return tuple(groups)

    def _condition(self, node: Node) -> Condition:
        edge = "latched" if self._context.is_carla else node.choice("conditionEdge", EDGES, "none")
        by_entity = node.find("ByEntityCondition")
        check = self._by_entity(by_entity) if by_entity else self._by_value(node.child("ByValueCondition/*"))
        return node.build(Condition, check=check, edge=edge, delay_s=node.number("delay", 0.0))

    def _by_value(self, node: Node) -> Measure | Holds | Reached:
        if node.tag == "SimulationTimeCondition":
            rule, t_s = node.choice("rule", RULES), node.number("value")
            self.latest_s = max(self.latest_s, t_s if t_s < LONGEST_RUN_S else 0.0)
            return node.build(
                Measure, test="measure", quantity="time", rule=rule, value=round(t_s, 1) if rule == "==" else t_s
            )
        if node.tag in ("ParameterCondition", "VariableCondition"):
            name = variable_of(self._context, node)
            value = node.like(self._context.variables[name], "value")
            return node.build(Holds, test="variable", variable=name, rule=node.choice("rule", RULES), value=value)
        if node.tag != "StoryboardElementStateCondition":
            raise node.unsupported()
        level, state = node.choice("storyboardElementType", LEVELS), node.choice("state", STATES)
        check = node.build(Reached, test="state", level=level, name=node.text("storyboardElementRef"), state=state)
        self.references.append((node, check))
        return check

    def _by_entity(self, holder: Node) -> Measure:
        context, node, subjects = self._context, holder.child("EntityCondition/*"), holder.child("TriggeringEntities")
        if node.tag not in QUANTITIES:
            raise node.unsupported()
        if node.text("direction", "longitudinal") != "longitudinal" or node.text("angleType", "heading") != "heading":
            raise node.unsupported("this direction or angle")
        quantity, attribute, rule = QUANTITIES[node.tag]
        fields: dict[str, Any] = {"who": [context.entity(one) for one in subjects.children("EntityRef")]}
        if not fields["who"]:
            raise subjects.error("it is empty")
        target = node.find("TimeToCollisionConditionTarget") or node
        if position := target.find("Position"):
            fields["spot"] = self._positions.fixed(position)
        elif kind := node.find("ByType"):
            types = kind.choice("type" if kind.has("type") else "objectType", KINDS).split()
            fields["others"] = [name for name in context.names if context.types[name] in types] or fields["who"][:1]
        elif node.tag == "AngleCondition":
            fields["spot"] = node.build(Spot, heading_rad=node.number("angle"))
        elif quantity in ("relative_speed", "distance", "headway", "time_to_collision", "contact"):
            fields["others"] = [context.entity(target.find("EntityRef") or node)]
        context.spend(node, len(fields["who"]) * len(fields.get("others", [0])))
        along_route = node.flag("alongRoute", False)
        return node.build(
            Measure, test="measure", quantity=quantity, rule=rule or node.choice("rule", RULES),
            value=node.number(attribute) if attribute else 0.0, freespace=node.flag("freespace", False),
            everyone=subjects.choice("triggeringEntitiesRule", {"any": False, "all": True}, "any"),
            axis=node.choice("relativeDistanceType", AXES, "longitudinal" if along_route else "euclidianDistance"),
            along_road=node.choice("coordinateSystem", ALONG_ROAD, "road" if along_route else "entity"), **fields,
        )  # fmt: skip
