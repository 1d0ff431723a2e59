"""A storyboard's stories, and when it stops."""

import math
from collections.abc import Iterator

from leade_ray.formats.openscenario.actions import Actions, innermost
from leade_ray.formats.openscenario.conditions import Conditions
from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.scenario.storyboard.model import Condition, Element, Measure, Reached, Trigger

PRIORITIES = {"override": "override", "overwrite": "override", "skip": "skip", "parallel": "parallel"}


class Stories:
    def __init__(self, context: Context, actions: Actions, conditions: Conditions) -> None:
        self._context, self._actions, self._conditions = context, actions, conditions

    def read(self, storyboard: Node) -> tuple[list[Element], Trigger]:
        stories = [
            self._element(story, "story", [self._act(act) for act in story.children("Act")])
            for story in (story.scoped() for story in storyboard.children("Story"))
        ]
        stop = self._conditions.trigger(storyboard.find("StopTrigger"))
        if self._context.is_carla and stories:  # scenario_runner ends with the last story
            ends = [Reached(test="state", level="story", name=story.name, state="complete") for story in stories]
            stop += (tuple(Condition(check=check) for check in ends),)
        known = {(element.level, element.name, owners) for element, owners in _walk(stories, ())}
        names = {(level, name) for level, name, _ in known}
        for node, check in self._conditions.references:
            *owners, name = check.name.split("::")
            if (check.level, name) not in names or (
                owners and not any(one[:2] == (check.level, name) and set(owners) <= set(one[2]) for one in known)
            ):
                self._context.problems[node.said(f"there is no {check.level} named {check.name!r:.60}")] = None
        watched = {check.name.rpartition("::")[2] for _, check in self._conditions.references}
        if not self._context.is_carla:  # a story that only switches lights or controllers need not be played
            stories = [
                story for story in stories if any(one.commands or one.name in watched for one, _ in _walk([story], ()))
            ]
        return stories, stop

    def _element(self, node: Node, level: str, children: list[Element], **fields: object) -> Element:
        self._context.spend(node)
        name = node.xml.get("name", "")
        return node.build(
            Element, level=level, name=node.text("name") if name[1:] in node.values else name, children=children,
            start=self._conditions.trigger(node.find("StartTrigger")),
            stop=self._conditions.trigger(node.find("StopTrigger")),
            runs=max(1, node.whole("maximumExecutionCount", 1)), **fields,
        )  # fmt: skip

    def _act(self, act: Node) -> Element:
        groups = []
        for group in act.children("ManeuverGroup"):
            with self._context.going_on():
                groups.append(self._group(group, act))
        return self._element(act, "act", groups)

    def _group(self, group: Node, act: Node) -> Element:
        context, listed = self._context, group.child("Actors")
        actors = [context.entity(one) for one in listed.children("EntityRef")]
        if listed.flag("selectTriggeringEntities", False):
            checks = [one.check for some in self._conditions.trigger(act.find("StartTrigger")) for one in some]
            triggering = {who for check in checks if isinstance(check, Measure) for who in check.who}
            if len(triggering) > 1:
                raise listed.unsupported("selectTriggeringEntities, among several that may trigger,")
            actors += triggering - set(actors)
        maneuvers = []
        for node in group.children():
            if node.tag in ("Maneuver", "CatalogReference"):
                maneuver = node.scoped() if node.tag == "Maneuver" else context.look_up(node, "Maneuver")
                events = [self._event(event, actors) for event in maneuver.children("Event")]
                maneuvers.append(self._element(maneuver, "maneuver", events))
        return self._element(group, "maneuverGroup", maneuvers)

    def _event(self, event: Node, actors: list[str]) -> Element:
        actions = []
        for action in event.children("Action"):
            commands = []
            with self._context.going_on():
                for command in self._actions.read(action.child(), actors) if len(action.xml) else ():
                    if getattr(command, "who", None) == self._context.names[0]:
                        self._context.note(innermost(action.child()), "the ego is its driver's, so this ends at once")
                    else:
                        commands.append(command)
            actions.append(self._element(action, "action", [], commands=commands))
        return self._element(event, "event", actions, priority=event.choice("priority", PRIORITIES, "parallel"))


def split_time_limit(stop: Trigger) -> tuple[Trigger, float | None]:
    """A group that only waits for a time is the run's time limit."""
    limits, rest = [], []
    for group in stop:
        first, check = group[0], group[0].check
        is_time = isinstance(check, Measure) and check.quantity == "time" and check.rule in (">", ">=", "==")
        if len(group) == 1 and is_time and first.edge != "falling" and isinstance(check, Measure):
            steps = math.floor(10 * check.value + 1e-6) + 1 if check.rule == ">" else 10 * check.value
            limits.append(max(0.1, steps / 10 + first.delay_s))
        else:
            rest.append(group)
    return tuple(rest), min(limits, default=None)


def _walk(
    elements: list[Element] | tuple[Element, ...], owners: tuple[str, ...]
) -> Iterator[tuple[Element, tuple[str, ...]]]:
    for element in elements:
        yield element, owners
        yield from _walk(element.children, (*owners, element.name))
