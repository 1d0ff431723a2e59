"""Groups tokens into mentions of parties, places and amounts, in either language's word order."""

from dataclasses import dataclass, field, replace

from leade_ray.formats.language.story import Party, Story
from leade_ray.formats.language.tokens import Token

TRANSITIVE = frozenset({"follow", "overtake", "pass", "meet", "avoid", "yield", "hit", "reveal", "approach", "hide"})
_HEADS = ("ego", "type", "pronoun", "member")
_OPENERS = ("det", "count", "member")
_VAGUE = frozenset({"none", "road", "crosswalk"})


@dataclass
class Mention:
    """A noun phrase: `two oncoming trucks`, `it`, `从左侧切入的卡车`."""

    head: Token
    openers: list[Token] = field(default_factory=list)
    modifiers: list["Phrase"] = field(default_factory=list)
    label: str = ""
    parties: list[Party] | None = None
    is_agent: bool = False  # of a passive verb
    kind = "mention"
    value = ""


@dataclass
class Place:
    """`from the left`, `30 m behind the bus`, `在主车右前方`."""

    token: Token
    value: str  # its preposition, or empty
    features: set[str]
    anchor: Mention | None = None
    kind = "place"


Phrase = Token | Mention | Place


def kind_at(items: list[Phrase] | list[Token], index: int) -> str:
    return items[index].kind if 0 <= index < len(items) else ""


def value_at(items: list[Phrase] | list[Token], index: int) -> str:
    return items[index].value if 0 <= index < len(items) else ""


def group(tokens: list[Token], story: Story, chinese: bool) -> list[Phrase]:
    items = _mentions(_without_possessors(tokens, story, chinese), story, chinese)
    return _places(items, chinese)


def _without_possessors(tokens: list[Token], story: Story, chinese: bool) -> list[Token]:
    """Places are relative to the ego anyway, so `the ego's left` is `left`, and `the ego lane` its own."""
    kept: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        owned = index + 1 + (kind_at(tokens, index + 1) in ("possessive", "of"))
        if token.kind == "ego" and kind_at(tokens, owned) == "at" and value_at(tokens, owned) not in _VAGUE:
            is_lane = tokens[owned].value in ("lane", "own")
            in_phrase = kind_at(kept, len(kept) - 1) in ("prep", "act") or kind_at(tokens, owned + 1) != "act"
            if owned > index + 1 or is_lane or (chinese and in_phrase):
                story.mentions_ego = True
                kept.append(replace(tokens[owned], value="own") if is_lane else tokens[owned])
                index = owned + 1
                continue
        is_floating = token.value == "both" and (  # `A and B both turn`, `both cars`
            kind_at(tokens, index + 1) not in ("act", "aux", "not") or kind_at(kept, len(kept) - 1) not in ("join", "")
        )
        if token.kind != "possessive" and not is_floating:
            kept.append(token)
        index += 1
    return kept


def _mentions(tokens: list[Token], story: Story, chinese: bool) -> list[Phrase]:
    items: list[Phrase] = []
    for index, token in enumerate(tokens):
        last = items[-1] if items else None
        if token.kind == "label" and isinstance(last, Mention):
            last.label = token.value
        elif (
            token.value == "aside" and kind_at(tokens, index + 1) == "type" and value_at(tokens, index - 1) == "vehicle"
        ):
            continue
        elif token.kind == "type" and isinstance(last, Mention) and _is_compound(last.head, token, tokens[index - 1]):
            last.head = token if last.head.value == "vehicle" else last.head
        elif _is_head(tokens, index):
            start = _chinese_start(items, token) if chinese else _english_start(items, token)
            inner, items[start:] = items[start:], []
            openers = [word for word in inner if isinstance(word, Token) and word.kind in _OPENERS]
            modifiers = [word for word in inner if word.kind not in (*_OPENERS, "of", "there")]
            head = replace(token, kind="member", value="next") if token.kind in ("count", "det") else token
            items.append(Mention(head, openers, _places(modifiers, chinese)))
        else:
            items.append(token)
    return items


def _is_compound(first: Token, second: Token, previous: Token) -> bool:
    """`truck driver`, `target truck`, `SUV车辆`."""
    same = first.value == second.value or "vehicle" in (first.value, second.value)
    return (first is previous or previous.value == "aside") and first.kind == "type" and same


def _is_head(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    if token.kind == "unknown":  # `a deer crosses`: what the deer does must not be given to another party
        rest = [later for later in tokens[index + 1 : index + 4] if later.kind != "act" or later.form == "s"]
        ends_phrase = not rest or rest[0].kind in ("act", "prep", "aux", "relative")
        opened = next((word.kind for word in tokens[max(index - 4, 0) : index][::-1] if word.kind != "unknown"), "")
        return opened in ("det", "count") and ends_phrase
    if token.kind != "member" and (token.kind, token.value) not in (("count", "1"), ("det", "other")):
        return token.kind in _HEADS
    for later in tokens[index + 1 : index + 8]:  # `the second car` has its own head; `the second` is one
        if later.kind == "type":
            return False
        if later.kind not in ("at", "pace", "of", "unknown", "count", "there") and not (
            later.kind == "act" and later.form != "s"
        ):
            break
    return any(earlier.kind == "type" for earlier in tokens[:index]) and value_at(tokens, index + 1) not in _VAGUE


def _english_start(items: list[Phrase], head: Token) -> int:
    if head.kind in ("pronoun", "member", "count", "det"):
        return len(items)
    start = len(items)
    while kind_at(items, start - 1) in ("at", "act", "pace", "unknown", "odd", "quantity"):
        word = items[start - 1]
        if isinstance(word, Token) and word.kind == "act" and word.form == "s":
            break
        start -= 1
    if kind_at(items, start - 1) in _OPENERS and not any(word.value in _VAGUE for word in items[start:]):
        while kind_at(items, start - 1) in _OPENERS:
            start -= 1
        return start
    if head.kind == "ego":
        return len(items)
    # With no article, as in `ego passing parked truck`, the first verb after a subject is that subject's.
    for index in range(len(items) - 1, start - 1, -1):
        word = items[index]
        has_subject = kind_at(items, index - 1) in ("mention", "aux", "modal", "not")
        if word.value in _VAGUE or (word.kind == "act" and (has_subject or _takes_object(word, index))):
            return index + 1
    return start


def _takes_object(word: Phrase, index: int) -> bool:
    is_adjective = isinstance(word, Token) and word.form == "ing" and word.value in ("approach", "follow") and not index
    return word.value in TRANSITIVE and not is_adjective


def _chinese_start(items: list[Phrase], head: Token) -> int:
    if head.kind in ("pronoun", "member", "count", "det"):
        return len(items)
    start = len(items)
    described = False  # by a clause that ends in 的
    while start:
        word = items[start - 1]
        if word.kind == "of":
            described = True
        elif word.kind == "act":
            follows_subject = kind_at(items, start - 2) in ("mention", "modal")
            is_adjective = kind_at(items, start) == "of" or (start == len(items) and not follows_subject)
            takes_it = word.value in TRANSITIVE and kind_at(items, start) != "of"
            if takes_it or not (is_adjective or (described and not follows_subject) or _is_inverted(items, start)):
                break
            described = described or _is_inverted(items, start)
        elif word.kind in ("prep", "not", "key"):
            if (
                not described
                or word.value == "with"
                or (word.kind == "prep" and kind_at(items, start - 2) == "mention")
            ):
                break
        elif word.kind not in ("at", "quantity", "pace", "there", "unknown", "odd", *_OPENERS):
            break
        if head.kind == "ego" and not described:
            break
        start -= 1
    if kind_at(items, start - 1) == "mention" or value_at(items, start - 1) in ("to", "from", "in"):
        # The place in 卡车后方有行人 is the truck's; that in 变道至左侧车道有… is the verb's.
        leads_in = kind_at(items, start - 1) == "mention" or kind_at(items, start - 2) == "act"
        while leads_in and kind_at(items, start) == "at" and not _is_ego(items[start - 1]):
            start += 1
    return start


def _is_inverted(items: list[Phrase], start: int) -> bool:
    """In `左侧驶来一辆摩托车`, the verb comes before its subject."""
    first = start - 1
    while kind_at(items, first - 1) in ("at", "quantity", "pace", "prep"):
        first -= 1
    has_place = any(word.kind == "at" for word in items[first:start])
    # In 其前方停着一辆卡车 the place has an owner, and it is still the truck that stands.
    opens = ("join", "", "mention") if value_at(items, start - 1) == "stand" else ("join", "")
    return has_place and kind_at(items, first - 1) in opens and kind_at(items, start) == "count"


def _is_ego(item: Phrase) -> bool:
    return isinstance(item, Mention) and item.head.kind == "ego"


def _places(items: list[Phrase], chinese: bool) -> list[Phrase]:
    grouped: list[Phrase] = []
    index = 0
    while index < len(items):
        item = items[index]
        if not isinstance(item, Token) or item.kind != "at":
            grouped.append(item)
            index += 1
            continue
        place = Place(item, "", set())
        while kind_at(items, index) == "at" or _joins_places(items, index, chinese):
            word = items[index]
            if isinstance(word, Token) and word.kind == "at":
                if _contradicts(word.value, place.features):
                    break
                place.features.add(word.value)
                place.token = replace(item, end=word.end)
            index += 1
        following = items[index + 1] if index + 1 < len(items) else None
        if not chinese and value_at(items, index) == "of" and isinstance(following, Mention):
            place.anchor, index = following, index + 2
        elif (
            not chinese
            and index < len(items)
            and _is_ego(anchor := items[index])
            and place.features & {"opposite", "own"}
        ):
            place.anchor, index = anchor if isinstance(anchor, Mention) else None, index + 1
        elif chinese and not place.features <= _VAGUE:
            place.anchor = _chinese_anchor(grouped, kind_at(items, index))
        while kind_at(grouped, len(grouped) - 1) == "det":
            grouped.pop()
        if kind_at(grouped, len(grouped) - 1) == "prep":
            place.value = grouped.pop().value
        grouped.append(place)
    return grouped


def _contradicts(feature: str, features: set[str]) -> bool:
    return {"left": "right", "right": "left", "front": "rear", "rear": "front"}.get(feature) in features


def _joins_places(items: list[Phrase], index: int, chinese: bool) -> bool:
    """The `of the` in `left side of the road`."""
    if chinese:
        return kind_at(items, index) == "of" and kind_at(items, index + 1) == "at"
    if kind_at(items, index) == "det" and value_at(items, index - 1) == "of":
        return kind_at(items, index + 1) == "at"
    return value_at(items, index) == "of" and kind_at(items, index + 1 + (kind_at(items, index + 1) == "det")) == "at"


def _chinese_anchor(grouped: list[Phrase], following: str) -> Mention | None:
    index = len(grouped) - 1 - (kind_at(grouped, len(grouped) - 1) == "of")
    anchor = grouped[index] if index >= 0 else None
    if not isinstance(anchor, Mention):
        return None
    if following != "mention" and kind_at(grouped, index - 1) not in ("prep", "act") and anchor.head.kind != "pronoun":
        return None
    del grouped[index:]
    return anchor
