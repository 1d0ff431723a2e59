"""Violation types: kind / ego's manoeuvre / other party's class / its manoeuvre / where it came from / side hit."""

import zlib
from functools import cache
from typing import NamedTuple

from leade_ray.compiled import inner

VIOLATIONS = ("none", "collision", "not_arrived", "off_road", "red_light", "stop_sign", "speeding", "wrong_way")
EVENT_KINDS = (*VIOLATIONS, "near_miss", "harsh_braking", "lane_entry", "signal_change")
NO_VIOLATION, COLLISION, NOT_ARRIVED, OFF_ROAD, RED_LIGHT, STOP_SIGN_RUN, SPEEDING, WRONG_WAY = range(8)
NEAR_MISS, HARSH_BRAKING, LANE_ENTRY, SIGNAL_CHANGE = range(8, 12)

FAULTS = ("none", "ego", "other", "unavoidable")
NO_FAULT, EGO_FAULT, OTHER_FAULT, UNAVOIDABLE = range(4)

MANOEUVRES = {
    "none": "", "follow_lane": "following its lane", "change_left": "moving left", "change_right": "moving right",
    "cross": "going straight through a junction", "turn_left": "turning left", "turn_right": "turning right",
    "u_turn": "making a U-turn", "brake": "braking", "stand": "standing", "wrong_way": "on the wrong side",
    "walk_along": "walking along the road", "walk_across": "crossing the road",
}  # fmt: skip
NOTHING, KEEPING_LANE, MOVING_LEFT, MOVING_RIGHT, CROSSING = range(5)  # the turns follow CROSSING, as in Turn
BRAKING, STANDING, ON_WRONG_SIDE, WALKING_ALONG, WALKING_ACROSS = range(8, 13)

CLASSES = ("none", "vehicle", "two_wheeler", "pedestrian", "obstacle")
CLASS_OF_TYPE = (1, 1, 1, 2, 2, 3, 4)
ORIGINS = ("none", "same_way", "oncoming", "left", "right")
SAME_WAY, ONCOMING, FROM_LEFT, FROM_RIGHT = range(1, 5)
SIDES = ("none", "front", "side", "rear")
FRONT_HIT, SIDE_HIT, REAR_HIT = range(1, 4)

NO_TYPE = -1
_PARTS = (VIOLATIONS, tuple(MANOEUVRES), CLASSES, tuple(MANOEUVRES), ORIGINS, SIDES)
_DEEDS = {
    "not_arrived": "fails to arrive", "off_road": "leaves the road", "red_light": "runs a red light",
    "stop_sign": "runs a stop sign", "speeding": "speeds", "wrong_way": "drives against the traffic",
    "assertion": "breaks an assertion of the scenario", "inconsistent": "drives otherwise than in the seed's weather",
}  # fmt: skip


class ViolationType(NamedTuple):
    kind: str
    ego: str
    other_class: str
    other: str
    origin: str
    side: str

    def __str__(self) -> str:
        return "/".join(self)

    @staticmethod
    def parse(name: str) -> "ViolationType":
        return ViolationType(*name.rsplit("/", 5))

    @property
    def sentence(self) -> str:
        whence = {"oncoming": " from the opposite direction", "left": " from the left", "right": " from the right"}
        noun = self.other_class.replace("_", "-")
        party = (
            f"an {noun}"
            if noun == "obstacle"
            else f"a {noun}{whence.get(self.origin, '')} that is {MANOEUVRES[self.other]}"
        )
        if self.kind == "collision":
            deed = f"runs into {party}" if self.side == "front" else f"collides at its {self.side} with {party}"
        else:
            deed = _DEEDS.get(self.kind, f"breaks the rule {self.kind}")
            if self.other_class != "none":
                deed += f", held up by {party}" if self.kind == "not_arrived" else f", with {party}"
        return f"While {MANOEUVRES[self.ego]}, the ego {deed}." if self.ego != "none" else f"The ego {deed}."


@inner
def pack(kind: int, ego: int, other_class: int, other: int, origin: int, side: int) -> int:
    return kind | ego << 4 | other_class << 8 | other << 12 | origin << 16 | side << 20


@cache
def unpack(code: int) -> ViolationType:
    return ViolationType(*(names[(code >> 4 * i) & 15] for i, names in enumerate(_PARTS)))


@cache
def code_of(name: str) -> int:
    """The inverse of `unpack`. A user's own kind of violation gets a hash in the upper bits."""
    kind, *rest = ViolationType.parse(name)
    tail = [names.index(part) for names, part in zip(_PARTS[1:], rest, strict=True)]
    return (
        pack(VIOLATIONS.index(kind), *tail) if kind in VIOLATIONS else pack(0, *tail) | zlib.crc32(kind.encode()) << 24
    )
