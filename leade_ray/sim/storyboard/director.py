"""Plays one storyboard beside the world."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_args

import numpy as np

from leade_ray.arrays import Rows
from leade_ray.binding import bound
from leade_ray.errors import InputError
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.storyboard import model
from leade_ray.scenario.storyboard.lanes import lanes_of
from leade_ray.sim.storyboard.cast import Cast
from leade_ray.sim.storyboard.elements import COMPLETE, Node
from leade_ray.sim.storyboard.gauges import ABOVE, BELOW, EQUAL, GAUGE, OFF_ROAD
from leade_ray.sim.storyboard.triggers import Alert, Clock, Watch
from leade_ray.sim.storyboard.turn import GO, LOOK, SETTLE, take_turn, time_off_road

QUANTITIES, AXES = get_args(model.Quantity), get_args(model.Axis)
PASSES = {"<": BELOW, "<=": BELOW | EQUAL, "==": EQUAL, "!=": BELOW | ABOVE, ">=": EQUAL | ABOVE, ">": ABOVE}
NEVER = 2**62
_ENTRIES: dict[Any, Any] = {}


class Director:
    """Rewrites the scenario's waypoints so that they always span the coming step."""

    def __init__(
        self, terrain: Terrain, one: ScenarioBatch, bodies: Rows, change_weather: Callable[[dict[str, float]], None],
    ) -> None:  # fmt: skip
        board = model.Storyboard.model_validate_json(one.annex(0).storyboard or "")
        actors, self._clock = np.asarray(one.actors), Clock()
        if len(board.entities) != len(actors):  # a store's rows have not been through `Scenario`
            raise InputError("storyboard: it needs one entity for the ego and one for each participant")
        self._cast = Cast(board, actors, lanes_of(terrain), self._clock)
        self._cast.change_weather = change_weather
        self._stories = [Node(story, None, self._cast, self._clock) for story in board.stories]
        self._nodes = list(_walk(self._stories))
        self._rows: list[tuple[Any, ...]] = []
        self._readings: list[bool] = []
        for node in self._nodes:
            if node.element.start or node.element.stop:
                node.start, node.stop = self._alert(node.element.start, node), self._alert(node.element.stop, node)
        self._stop, self._gauges = self._alert(board.stop, None), np.array(self._rows, GAUGE)
        self._atlas = terrain.atlas if any(row[0] == OFF_ROAD for row in self._rows) else None
        self._world, self._before = (self._gauges, bodies, one.waypoints), self._cast.movers.copy()
        self._tracks: Rows = None
        self._alarm = 0
        for command in board.init:
            self._cast.begin(command)
            if command.do in ("speed", "keep_gap", "follow"):  # the next may count from its result
                self._settle()
        self._act()

    def go_on(self) -> bool:
        """For after each step of the world. Returns False once the stop trigger has fired."""
        clock = self._clock
        clock.step += 1
        if self._atlas:
            time_off_road(self._atlas, self._cast.movers, self._gauges)
        return not self._turn(clock.step, LOOK, self._alarm) or self._act()

    def _act(self) -> bool:
        clock, cast = self._clock, self._cast
        self._readings[:] = self._gauges["holds"].tolist()
        cast.collect()
        changed = True
        while changed:
            if cast.is_unsettled:
                self._settle()
            changed = False
            for story in self._stories:
                changed |= story.state != COMPLETE and story.update()
        is_stopped = bool(self._stop and self._stop.fires())
        clock.alarms = {step for step in clock.alarms if step > clock.step}
        self._alarm = min(clock.alarms, default=NEVER)
        if is_stopped and clock.step == 0:
            self._alarm = 1
        self._bound()(clock.step, GO, 0)
        return not is_stopped

    def _settle(self) -> None:
        self._bound()(self._clock.step, SETTLE, 0)
        self._cast.is_unsettled, self._readings[:] = False, self._gauges["holds"].tolist()
        self._cast.collect()

    def _bound(self) -> Any:
        if self._tracks is not self._cast.tracks:  # they have outgrown their array
            self._tracks = self._cast.tracks
            self._turn = bound(
                _ENTRIES, take_turn, (self._cast.movers, self._before, self._tracks, *self._world), (0, 0, 0)
            )
        return self._turn

    def _alert(self, trigger: model.Trigger, near: Node | None) -> Alert | None:
        groups = [[Watch(one, self._test(one.check, near), self._clock) for one in group] for group in trigger]
        return Alert(groups) if groups else None

    def _test(self, check: model.Measure | model.Holds | model.Reached, near: Node | None) -> Callable[[], bool]:
        if isinstance(check, model.Reached):
            return self._find(check, near).test(check.state)
        if isinstance(check, model.Holds):
            return lambda: model.compare(self._cast.variables.get(check.variable, ""), check.rule, check.value)
        spot, readings, spans = check.spot or model.Spot(), self._readings, []
        for who in [self._cast.number(name) for name in check.who] or [0]:
            first = len(self._rows)
            self._rows += [
                (
                    QUANTITIES.index(check.quantity), PASSES[check.rule], check.value, who, other, spot.x_m, spot.y_m,
                    spot.heading_rad or 0.0, AXES.index(check.axis), check.along_road, check.freespace, False,
                )
                for other in [self._cast.number(name) for name in check.others] or [-1] if other != who
            ]  # fmt: skip
            spans.append(slice(first, len(self._rows)))
        if len(spans) == 1 and len(self._rows) == first + 1:
            return partial(readings.__getitem__, first)
        return lambda: (all if check.everyone else any)(any(readings[span]) for span in spans)

    def _find(self, check: model.Reached, near: Node | None) -> Node:
        """Of several that share a name, as from a catalog, the nearest relative of the element that asks."""
        *owners, name = check.name.split("::")
        found = [
            node for node in self._nodes
            if node.element.name == name and node.element.level == check.level
            and all(owner in [one.element.name for one in _lineage(node)] for owner in owners)
        ]  # fmt: skip
        if not found:
            raise InputError(f"storyboard: there is no {check.level} named {check.name!r:.60}")
        relatives = set(_lineage(near))
        return max(found, key=lambda node: len(relatives.intersection(_lineage(node))))


def _walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _walk(node.children)


def _lineage(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent
