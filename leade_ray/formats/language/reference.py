"""Decides which party a mention means: a new one, or one met before."""

from dataclasses import replace

from leade_ray.formats.language.phrases import Mention, Phrase, Place
from leade_ray.formats.language.story import Party, Story
from leade_ray.scenario.requirement import MAX_PARTICIPANTS

_PEOPLE = ("pedestrian", "bicycle", "motorcycle", "rider")
_DIRECTIONS = frozenset({"left", "right", "front", "rear", "opposite"})
EGO_MANOEUVRES = frozenset(
    {"go", "keep", "straight", "through", "turn", "turn_left", "turn_right", "u_turn", "change", "change_left"}
    | {"change_right", "overtake", "follow", "approach", "merge", "enter", "pass", "meet", "avoid", "yield"}
)


class Cast:
    def __init__(self, story: Story, chinese: bool) -> None:
        self.story, self.chinese = story, chinese
        self.recent: list[Party] = []  # in the order mentioned
        self.subjects: list[Party] = []
        self.group: list[Party] = []  # the latest `two cars`
        self.next_member = 0

    def identify(self, mention: Mention) -> list[Party]:
        head = mention.head
        if head.kind == "ego":
            self.story.mentions_ego = True
            return [self.story.ego]
        if head.kind == "unknown":
            self.story.skip(head)
            return [Party("unknown", head)]
        member = next((word for word in [head, *mention.openers] if word.kind == "member"), None)
        if member and (chosen := self._member(member.value, mention)):
            return [chosen]
        if head.kind == "member":
            kind = next((party.type for party in reversed(self.story.parties)), "vehicle")
            return self._new(mention, kind, 1)
        if not member and (known := self._known(mention)):
            return known
        return self._new(mention, head.value, self._count(mention))

    def pronoun(self, word: str, subject: list[Party], *, as_object: bool, next_act: str, joint: str) -> list[Party]:
        ego = self.story.ego
        others = [party for party in self.recent if party is not ego and party.type != "unknown"]
        if word in ("they", "both"):
            return self.group or list(dict.fromkeys(others))[-2:] or [ego]
        if word == "person":
            return [party for party in others if party.type in _PEOPLE][-1:] or others[-1:] or [ego]
        if as_object and [party for party in self.recent if party not in subject][-1:] == [ego]:
            return [ego]
        if as_object:
            return [party for party in self.recent[:1] + self.subjects if party not in subject][-1:] or (
                others[-1:] if ego in subject and others else [ego]
            )
        things = [party for party in others if party.type != "pedestrian" or self.chinese]
        last_subject = self.subjects[-1] if self.subjects else ego
        ego_could = next_act in EGO_MANOEUVRES and not ego.does("turn_left", "turn_right", "u_turn", "straight")
        if ego_could and joint in ("while", "when") and ego in (last_subject, *self.recent[-1:]):
            return [ego]
        if last_subject in things:
            return [last_subject]
        return things[-1:] or [ego]

    def _member(self, which: str, mention: Mention) -> Party | None:
        fits = [party for party in self.group if mention.head.kind == "member" or _suits(mention.head.value, party)]
        if not fits and which != "next":
            fits = [party for party in self.story.parties if _suits(mention.head.value, party)]
        index = self.next_member if which == "next" else int(which)
        if index >= len(fits):
            return None
        self.next_member = index + 1
        return fits[index]

    def _known(self, mention: Mention) -> list[Party]:
        fits = [party for party in self.story.parties if _suits(mention.head.value, party)]
        if mention.label:
            return [party for party in fits if party.label == mention.label]
        openers = {word.value if word.kind == "det" else "count" for word in mention.openers}
        is_plural = mention.head.form == "s" or ("count" in openers and self.chinese and not openers - {"count", "old"})
        if openers & {"new", "other"} or ("count" in openers and "old" not in openers):
            return []
        said = {feature for word in mention.modifiers if isinstance(word, Place) for feature in word.features}
        said &= _DIRECTIONS
        if said:
            fits = [party for party in fits if _is_at(party, said)]
        elif "old" not in openers and (mention.modifiers or mention.head.value == "vehicle"):
            return []
        if is_plural:
            return fits
        return sorted(fits, key=lambda party: _last_index(self.recent, party))[-1:]

    def _count(self, mention: Mention) -> int:
        count = next((word for word in mention.openers if word.kind == "count"), None)
        if count and count.value != "many":
            if int(count.value) > MAX_PARTICIPANTS:
                self.story.skip(count)
            return min(int(count.value), MAX_PARTICIPANTS)
        is_plural = mention.head.form == "s" and mention.head.value != "obstacle"
        if count or is_plural:
            self.story.note(f"'{self.story.words(count or mention.head)}' is taken as {3 if count else 2}")
        return 3 if count else 1 + is_plural

    def _new(self, mention: Mention, kind: str, count: int) -> list[Party]:
        parties = [Party(kind, mention.head, mention.label) for _ in range(count)]
        if len(self.story.parties) + count > MAX_PARTICIPANTS:
            self.story.skip(mention.head)
            return parties[:1]
        self.story.parties += parties
        if count > 1:
            self.group, self.next_member = parties, 0
        return parties


def find_unnamed_ego(items: list[Phrase], story: Story) -> None:
    """In a text that names no ego, a bare `the vehicle` that opens it and is placed nowhere is the ego."""
    mentions = [(index, item) for index, item in enumerate(items) if isinstance(item, Mention)]
    anchors = [item.anchor for item in items if isinstance(item, Place) and item.anchor]
    if (
        story.mentions_ego
        or not mentions
        or any(one.head.kind == "ego" for one in [*anchors, *dict(mentions).values()])
    ):
        return
    index, first = mentions[0]
    word = story.words(first.head).lower()
    is_bare = [opener.value for opener in first.openers] == ([] if word == "车辆" else ["old"]) and not first.modifiers
    clause = items[index + 1 : mentions[1][0] if len(mentions) > 1 else None]
    acts = {item.value for item in clause if item.kind == "act"}
    is_placed = any(isinstance(item, Place) and item.value != "to" and item.features & _DIRECTIONS for item in clause)
    if word in ("vehicle", "car", "车辆") and is_bare and acts and acts <= EGO_MANOEUVRES and not is_placed:
        first.head = replace(first.head, kind="ego")
        story.note(f"'{word}' is taken to be the ego")


def _suits(kind: str, party: Party) -> bool:
    if kind == "rider":
        return party.type in ("bicycle", "motorcycle")
    if kind == "vehicle":
        return party.type not in ("pedestrian", "obstacle")
    return party.type == kind or (party.type == "vehicle" and kind == "car")


def _is_at(party: Party, said: set[str]) -> bool:
    if said == {"front"}:  # a party that has cut in is `the car ahead` from then on
        known = (party.origin | party.seen) & _DIRECTIONS
        return known <= said or party.does("cut_in")
    return said <= party.origin | party.seen


def _last_index(recent: list[Party], party: Party) -> int:
    return max((index for index, other in enumerate(recent) if other is party), default=-1)
