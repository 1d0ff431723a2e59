"""Vehicles, pedestrians and objects, and their controllers."""

import re
from typing import NamedTuple

from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.scenario.concrete import MAX_ACTORS
from leade_ray.scenario.storyboard.model import Entity
from leade_ray.settings import suggest

VEHICLES = {
    "car": "car", "van": "car", "truck": "truck", "semitrailer": "truck", "trailer": "truck", "bus": "bus",
    "train": "bus", "tram": "bus", "motorbike": "motorcycle", "bicycle": "bicycle",
}  # fmt: skip
EGO_NAMES = ("ego", "hero", "ego_vehicle", "egovehicle", "host", "vut", "sut")
# scenario_runner's controllers that do no more than carry out the storyboard.
OBEDIENT = ("npc_vehicle_control", "vehicle_longitudinal_control", "pedestrian_control")


class Member(NamedTuple):
    node: Node
    entity: Entity
    type: str
    length_m: float
    width_m: float

    @property
    def drabness(self) -> float:
        """From a `color` property, as "r,g,b" or "#rrggbb"."""
        text = (_property(self.node, "color") or "").strip()
        if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
            return round(1 - max(bytes.fromhex(text[1:])) / 255, 3)
        if re.fullmatch(r"\d{1,3}(\s*,\s*\d{1,3}){2}", text, re.ASCII):
            return round(max(0.0, 1 - max(map(int, text.split(","))) / 255), 3)
        return 0.0


def read_entities(context: Context, ego: str | None) -> list[Member]:
    """The ego first, and each trailer after what tows it."""
    holder, members = context.root.child("Entities"), []
    objects = list(holder.children("ScenarioObject"))
    for node in objects:
        members += _members(context, node, node.text("name"), None)
        if len(members) > MAX_ACTORS + 1:
            raise holder.error(f"a scenario may have at most {MAX_ACTORS} entities beside the ego")
    names = [member.entity.name for member in members]
    if "" in names:
        raise holder.error("an entity has no name")
    if twice := [name for index, name in enumerate(names) if name in names[:index]]:
        raise holder.error(f"two entities are named {twice[0]!r:.60}")
    members.insert(0, members.pop(names.index(_ego_name(holder, members, ego))))
    context.names = [member.entity.name for member in members]
    context.types = {member.entity.name: member.type for member in members}
    if any(member.entity.towed_by == context.names[0] for member in members):
        raise members[0].node.unsupported("an ego with a trailer")
    for node in objects:
        for controller in node.children("ObjectController"):
            with context.going_on():
                check_controller(context, controller, node.text("name"))
    return members


def _members(context: Context, holder: Node, name: str, tractor: tuple[str, float] | None) -> list[Member]:
    node = context.entry(holder, "Vehicle", "Pedestrian", "MiscObject")
    kind = {"Pedestrian": "pedestrian", "MiscObject": "obstacle"}.get(node.tag)
    centre, size = node.child("BoundingBox/Center"), node.child("BoundingBox/Dimensions")
    towing = {}
    if tractor:
        coupler_m = node.child("TrailerCoupler").number("dx")
        towing = {"towed_by": tractor[0], "hitch_m": tractor[1], "coupler_m": coupler_m}
    entity = node.build(Entity, name=name, ahead_m=centre.number("x"), aside_m=centre.number("y"), **towing)
    kind = kind or node.choice("vehicleCategory", VEHICLES)
    members = [Member(node, entity, kind, size.number("length"), size.number("width"))]
    if (attached := node.find("Trailer/TrailerRef")) and attached.text("entityRef", ""):
        raise attached.unsupported("towing another entity")
    if trailer := node.find("Trailer/Trailer"):
        if name.count("+") > 8:
            raise trailer.error("a vehicle may tow at most 8 trailers")
        members += _members(context, trailer, f"{name}+", (name, node.child("TrailerHitch").number("dx")))
    return members


def _ego_name(holder: Node, members: list[Member], given: str | None) -> str:
    vehicles = [member for member in members if member.node.tag == "Vehicle" and not member.entity.towed_by]
    names = [member.entity.name for member in vehicles]
    if not names:
        raise holder.error("there is no vehicle to be the ego")
    if given is not None:
        found = [name for name in names if name == given] or [name for name in names if name.lower() == given.lower()]
        if not found:
            raise holder.error(f"there is no vehicle {given!r:.60} to be the ego; {suggest(given, names):.300}")
        return found[0]
    named = [name for name in names if name.lower() in EGO_NAMES]
    marked = [member.entity.name for member in vehicles if _property(member.node, "type") == "ego_vehicle"]
    for found in (named, marked, names):
        if len(found) == 1:
            return found[0]
    raise holder.error(f"say which vehicle is the ego, with --ego: {', '.join(names):.300}")


def _property(node: Node, name: str) -> str | None:
    listed = node.find("Properties")
    found = [one for one in listed.children("Property") if one.xml.get("name") == name] if listed else []
    return found[0].text("value") if found else None


def check_controller(context: Context, holder: Node, who: str) -> None:
    """The ego's is the driver under test, whatever the file calls it."""
    if who != context.names[0]:
        controller = context.entry(holder.find("ObjectController") or holder, "Controller")
        if _property(controller, "module") not in OBEDIENT:
            raise holder.unsupported(f"the controller {controller.text('name', '')!r:.60}, for {who} and not the ego,")
