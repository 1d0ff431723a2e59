"""Takes out of a text what belongs to no party: the road, its control, the weather, the time and pass criteria."""

from dataclasses import replace

from leade_ray.formats.language.story import Story
from leade_ray.formats.language.tokens import Token

_SETTINGS = ("road", "control", "weather", "time")
_WHEN_DENIED = {"control": "none", "weather": "clear"}
_OTHER_TIME = {"night": "day", "day": "night"}
# A value gives way to any that it lists: a straight road leads to a junction, and a stop sign is not a signal.
_GIVES_WAY = {
    "any": {"straight", "curve", "junction", "intersection", "t_junction", "roundabout", "merge"},
    "straight": {"curve", "junction", "intersection", "t_junction", "roundabout", "merge"},
    "junction": {"intersection", "t_junction", "roundabout", "merge"},
    "none": {"stop_sign", "signal"},
    "day": {"dusk", "night"},
    "clear": {"rain", "fog", "snow"},
}


def take_setting(tokens: list[Token], story: Story) -> list[Token]:
    """Returns the other tokens. A road leaves a neutral place behind, to hold its preposition."""
    kept: list[Token] = []
    denied = False
    for index, token in enumerate(tokens):
        if _is_signalling(tokens, index, story):
            token = replace(token, kind="act", value="signal")
        if token.kind not in _SETTINGS:
            denied = denied and (token.kind in ("or", "det", "not") or token.value in ("and", "with"))
            kept.append(token)
            continue
        back = len(kept)
        while back and kept[back - 1].kind in ("det", "prep", "aux", "there"):
            back -= 1
        if back and kept[back - 1].kind == "not":
            del kept[back - 1 :]
            denied = True
        elif denied and kept and kept[-1].kind in ("or", "join"):
            denied = kept.pop().kind == "or" or token.kind == "control"
        else:
            denied = False
        value = token.value
        if denied:
            value = _WHEN_DENIED.get(token.kind) or _OTHER_TIME.get(value, "")
        _record(story, token, value)
        kept.append(replace(token, kind="at", value="road" if token.kind == "road" else "none"))
    return kept


def _is_signalling(tokens: list[Token], index: int, story: Story) -> bool:
    """`The car ahead signals` speaks of no traffic light."""
    if not index or tokens[index].kind != "control" or story.words(tokens[index]).lower() not in ("signal", "signals"):
        return False
    before = tokens[index - 1]
    after_subject = before.kind in ("ego", "type", "pronoun", "relative", "modal") or before.value in ("front", "lane")
    return after_subject or story.words(before).lower() in ("not", "n't", "to", "fails to")


def _record(story: Story, token: Token, value: str) -> None:
    known = story.setting.get(token.kind)
    if value and (known is None or value in _GIVES_WAY.get(known, ())):
        story.setting[token.kind] = value
    elif value != known and known not in _GIVES_WAY.get(value, ()):
        story.skip(token)


def take_criteria(tokens: list[Token], story: Story) -> list[Token]:
    """Reads `must keep at least 1 m` and `TTC above 2 s`. A time to collision that triggers something stays unread."""
    kept: list[Token] = []
    start, demanded = 0, False
    for index, token in enumerate(tokens):
        if token.kind == "join" and token.value != "aside":
            start = len(kept)
            demanded = demanded and token.value != "stop"
        demanded = demanded or token.kind == "modal"
        kept.append(token)
        if not token.quantity:
            continue
        after = [later for later in tokens[index + 1 : index + 4] if later.value != "of"][:1]
        near = kept[start:][-12:] + after
        words = {word.value for word in near if word.kind in ("key", "bound")}
        at_least = bool(words & {"min", "min_after"}) or ("max" in words and any(w.kind == "not" for w in near))
        is_trigger = any(word.value == "when" and word.kind == "join" for word in near[:1] + after) and not demanded
        dimension, amount, second = token.quantity
        placed = any(word.kind == "at" and word.value in ("front", "rear") for word in near) and not demanded
        if dimension == "time" and "ttc" in words and not is_trigger and (at_least or demanded):
            name = "min_ttc_s"
        elif dimension == "length" and not is_trigger and not placed and _is_clearance(words, at_least, demanded, near):
            name = "min_clearance_m"
        else:
            continue
        if amount != second or ("max" in words and not at_least) or story.criteria.setdefault(name, amount) != amount:
            story.skip(token)
        kept[start:] = [word for word in kept[start:] if word.kind not in ("quantity", "key", "bound", "not")]
        kept.append(replace(token, kind="prep", value="with", quantity=None))
    return kept


def _is_clearance(words: set[str], at_least: bool, demanded: bool, near: list[Token]) -> bool:
    about_participant = any(word.kind == "act" and word.value in ("cut_in", "stand", "follow") for word in near)
    return "clearance" in words or (at_least and (demanded or not about_participant))
