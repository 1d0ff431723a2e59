"""Init: where everyone starts, and what the file asks of the ego."""

import math
from itertools import pairwise
from typing import Any

from leade_ray.formats.openscenario.actions import Actions, innermost
from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.entities import Member
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.formats.openscenario.positions import Found, NotPlaced, Positions, pose_of
from leade_ray.roads.atlas import wrap_angle
from leade_ray.scenario.concrete import Ego, State
from leade_ray.scenario.storyboard import model
from leade_ray.scenario.storyboard.curves import Pose, lay_curve
from leade_ray.scenario.storyboard.lanes import Foothold
from leade_ray.scenario.storyboard.model import Command, Entity, Spot
from leade_ray.scenario.storyboard.tracks import pose_on

FACING_M, FARTHEST_M = 30.0, 30.0  # a lane that runs the ego's way is preferred by so much, and must be so near
ORDER = ("weather", "place", "route", "speed", "follow")  # Init's actions are simultaneous, but build on each other


class Opening:
    def __init__(self, context: Context, positions: Positions, actions: Actions, init: Node) -> None:
        self._context, self._positions, self._lanes = context, positions, positions.lanes
        self.placed: dict[str, Found] = {}
        self.commands: list[Command] = []
        self._sources: dict[int, Node] = {}
        positions.placed, pending = self.placed, []
        for node in init.child("Actions").children():
            with context.going_on():
                who = [context.entity(node)] if node.tag == "Private" else []
                pending += [(action, who) for action in (node.children() if who else [node])]
        pending.sort(key=lambda item: item[0].find("TeleportAction") is None)
        while pending:
            waiting, faults = [], []
            for action, who in pending:
                try:
                    with context.going_on():
                        self._read(actions, action, who)
                except NotPlaced as fault:
                    waiting.append((action, who))
                    faults.append(str(fault))
            if len(waiting) == len(pending):
                context.problems |= {} if context.problems else dict.fromkeys(faults)
                break
            pending = waiting
        positions.placed = None
        self.commands.sort(key=_turn)

    def _read(self, actions: Actions, action: Node, who: list[str]) -> None:
        if who and (position := action.find("TeleportAction/Position")):
            self.placed[who[0]] = self._positions.find(position)
            return
        for command in actions.read(action, who):
            if isinstance(command, model.Place):
                self.placed.pop(command.who, None)
                self.placed |= {command.who: Found(command.spot)} if command.spot else {}
                continue
            if isinstance(command, model.Follow) and command.who not in self.placed:
                track = lay_curve(command.curve, pose_of, (0.0, 0.0, 0.0))
                x, y, heading, _ = pose_on(track, command.skip_m)
                self.placed[command.who] = Found(action.build(Spot, x_m=x, y_m=y, heading_rad=heading))
            self._sources[id(command)] = innermost(action)
            self.commands.append(command)

    def ego(self, member: Member) -> tuple[Ego, Entity]:
        """Takes from the commands those that only tell the driver what to do."""
        name, entity = member.entity.name, member.entity
        if name not in self.placed:
            raise self._context.root.child("Storyboard/Init").error(f"it gives the ego, {name}, no position")
        x, y, heading = pose_of(self.placed[name].spot)
        own = [command for command in self.commands if getattr(command, "who", None) == name]
        speed_mps = wanted_mps = 0.0
        for command in own:
            if isinstance(command, model.SetSpeed):
                wanted_mps = self._start_speed(command, 0)
                speed_mps = wanted_mps if command.dynamics.shape == "step" else 0.0
            elif not isinstance(command, model.Route | model.Follow):
                self._context.note(self._sources[id(command)], "the ego is its driver's, so this is skipped")
        self.commands = [one for one in self.commands if one not in own or one.do in ("route", "follow")]
        if wanted_mps < 0:
            self._context.note(member.node, "the ego cannot reverse, so it is turned round and driven forwards")
            heading, entity = heading + math.pi, entity.model_copy(update={"ahead_m": -entity.ahead_m})
        entity = entity.model_copy(update={"start": Spot(x_m=x, y_m=y, heading_rad=heading)})
        at = self._lanes.find(centre_of(entity), FACING_M)
        if at.way < 0 or math.hypot(at.along_m, at.aside_m) > FARTHEST_M or abs(at.along_m) > 5.0:
            raise member.node.error(f"the ego starts at ({x:.1f}, {y:.1f}), where no driving lane runs its way")
        position, turn_rad = self._lane_position(at)
        start = member.node.build(
            State, position=position, offset_m=_tidy(at.aside_m), heading_rad=_tidy(turn_rad), speed_mps=abs(speed_mps)
        )
        fields = self._destination(own, at)
        # Told where to go and no more, a driver chooses its own speed.
        is_free = any(self._sources[id(command)].tag == "AcquirePositionAction" for command in own)
        fields |= {"set_speed_mps": None if is_free else abs(wanted_mps) or None}
        fields |= self._context.own("", "set_speed_mps", "must_arrive")
        sizes = {"length_m": member.length_m, "width_m": member.width_m}
        return member.node.build(Ego, name=name, start=start, **sizes, **fields), entity

    def _start_speed(self, command: model.SetSpeed, depth: int) -> float:
        others = [one for one in self.commands if isinstance(one, model.SetSpeed) and one.who == command.other]
        other_mps = self._start_speed(others[-1], depth + 1) if others and depth < 20 else 0.0
        return command.speed_mps + command.factor * other_mps

    def _destination(self, commands: list[Command], start: Foothold) -> dict[str, Any]:
        for command in reversed(commands):
            node = self._sources[id(command)]
            if isinstance(command, model.Follow):
                track = lay_curve(command.curve, pose_of, pose_of(self.placed[command.who].spot))
                end = self._lanes.find(track[-1].item()[1:4], FACING_M)
                self._context.note(node, "the ego's driver is routed to its end, and keeps to the lanes")
                if self._lanes.way(start.point, end.point) and abs(end.along_m) < 5.0:
                    return {"destination": self._lane_position(end)[0], "must_arrive": False}
            elif isinstance(command, model.Route):
                stops = [self._lanes.find(pose_of(spot)) for spot in command.spots]
                points = (start.point, *self._lanes.rest_of(tuple(stop.point for stop in stops), start))
                reached = self._direct_part(points)
                if not reached:
                    raise node.error("no lanes lead the ego there")
                if reached < len(points) - 1:
                    self._context.note(
                        node, "a driver takes the shortest way, so it is sent only as far as that agrees"
                    )
                goal = next(stop for stop in stops if stop.point == points[reached])
                return {"destination": self._lane_position(goal)[0]}
        return {}

    def _direct_part(self, points: tuple[int, ...]) -> int:
        """Up to which of a route's points the shortest way passes all those before, if perhaps in the next lane."""
        roads, ids = [], self._lanes.terrain.lane_ids
        for index, pair in enumerate(pairwise(points)):
            roads.append(ids[self._lanes.points[pair[1]]["lane"]].rpartition("_")[0])
            direct = {ids[lane].rpartition("_")[0] for lane in self._lanes.way(points[0], pair[1])}
            if not direct.issuperset(roads):
                return index
        return len(points) - 1

    def _lane_position(self, at: Foothold) -> tuple[str, float]:
        """With the heading from the lane's there."""
        point, terrain = self._lanes.points[at.point], self._lanes.terrain
        dist_m = min(max(float(point["dist_m"]) + at.along_m, 0.0), float(terrain.atlas.lanes["length_m"][at.lane]))
        turn_rad = wrap_angle(at.turn_rad - float(point["curvature"]) * at.along_m)
        return f"{terrain.lane_ids[at.lane]}->{_tidy(dist_m)}", turn_rad


def centre_of(entity: Entity) -> Pose:
    x, y, heading = pose_of(entity.start or Spot())
    cos, sin = math.cos(heading), math.sin(heading)
    return x + entity.ahead_m * cos - entity.aside_m * sin, y + entity.ahead_m * sin + entity.aside_m * cos, heading


def _turn(command: Command) -> tuple[int, bool]:
    return ORDER.index(command.do) if command.do in ORDER else len(ORDER), getattr(command, "other", None) is not None


def _tidy(value: float) -> float:
    return round(value, 4) + 0.0
