"""Decides what a quantity in a sentence measures, from its unit and the words around it."""

from leade_ray.formats.language.phrases import Phrase, Place, kind_at, value_at
from leade_ray.formats.language.story import Span, Story
from leade_ray.formats.language.tokens import Token

OPEN_RANGE_FACTOR = 1.5
_FIELDS = {"speed": "speed_mps", "length": "gap_m", "accel": "decel_mps2", "time": "start_s"}
_TRANSPARENT = ("key", "bound", "aux", "det", "of", "prep")


def measure(items: list[Phrase], index: int, token: Token, story: Story) -> tuple[str, Span] | None:
    """The field and range that the quantity at `index` gives; None if a requirement has no place for it."""
    assert token.quantity
    dimension, low, high = token.quantity
    start = index
    while kind_at(items, start - 1) in _TRANSPARENT or value_at(items, start - 1) == "aside":
        start -= 1
    after = index + 1 + (kind_at(items, index + 1) == "of")
    near = {word.value for word in items[start:index]}
    near |= {word.value for word in items[after : after + 1] if word.kind == "key" or word.value.endswith("_after")}
    following = items[index + 1] if index + 1 < len(items) else None
    if not dimension or low > high or near & {"limit", "ttc"}:
        return None
    if dimension == "speed" and ("by" in near or "to" in near or value_at(items, start - 1) == "accelerate"):
        return None
    if dimension in ("length", "time") and "for" in near:
        return None
    if dimension == "length" and _is_from_landmark(items, start, index):
        return None
    name = _FIELDS[dimension]
    is_behind = isinstance(following, Place) and following.features & {"front", "rear"} and not following.value
    if dimension == "time" and (near & {"headway", "gap"} or (is_behind and value_at(items, start - 1) != "after")):
        name = "headway_s"
    if near & {"max", "max_after"}:
        low = 0.0
    elif near & {"min", "min_after"}:
        high = round(high * OPEN_RANGE_FACTOR, 4)
        story.note(f"at least {story.words(token)} is taken as up to {OPEN_RANGE_FACTOR} times that")
    return name, (low, high)


def _is_from_landmark(items: list[Phrase], start: int, index: int) -> bool:
    """`30 m before the junction`, `距路口30米`."""
    after = index + 1 + (value_at(items, index + 1) in ("before", "after", "gap"))
    for position, roles in (
        (after, ("from", "of", "to", "") if after > index + 1 else ("from", "of")),
        (start - 1, ("with",)),
    ):
        place = items[position] if 0 <= position < len(items) else None
        if isinstance(place, Place) and place.value in roles and place.features <= {"road", "none", "crosswalk"}:
            return True
    return False
