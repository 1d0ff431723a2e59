"""Walks through a text's phrases and gives each act, place and amount to the party that it is said of."""

from dataclasses import replace

from leade_ray.formats.language.amounts import measure
from leade_ray.formats.language.facts import LANE_CHANGES, SIDES, locate, relate, rename, set_amount
from leade_ray.formats.language.phrases import TRANSITIVE, Mention, Phrase, Place, group, kind_at, value_at
from leade_ray.formats.language.reference import EGO_MANOEUVRES, Cast, find_unnamed_ego
from leade_ray.formats.language.setting import take_criteria, take_setting
from leade_ray.formats.language.story import Act, Party, Story
from leade_ray.formats.language.tokens import Token, is_chinese, tokenise

_LEADS_SOMEWHERE = LANE_CHANGES | {"turn", "go", "merge", "enter", "leave", "resume"}
_TELLS_POSITION = frozenset({"left", "right", "front", "rear", "opposite", "kerb", "adjacent", "ramp"})
_HARMLESS_TO_DENY = frozenset({"hit", "signal", "accelerate", "brake", "stop", "wait", "meet"})


def narrate(story: Story, *, subject: Party | None = None, is_cell: bool = False) -> None:
    """Fills `story` from its text. The text of table cells is about one party throughout: `subject`, if given."""
    tokens: list[Token] = []
    for token in tokenise(story.text):
        if token.kind in ("unknown", "odd"):
            story.skip(token)
        if token.kind == "left_open":
            story.note(f"'{story.words(token)}' is left to the map and the search")
        elif token.kind == "odd":
            tokens += [] if tokens and tokens[-1].start == token.start else [replace(token, kind="unknown")]
        elif token.kind != "skip":
            if token.kind == "det" and tokens and story.text[tokens[-1].end : token.start].strip():
                _drop_emptied_phrase(tokens)
            tokens.append(token)
    chinese = is_chinese(story.text)
    items = group(take_criteria(take_setting(tokens, story), story), story, chinese)
    if not is_cell:
        find_unnamed_ego(items, story)
    walk = _Walk(story, Cast(story, chinese), items, [subject] if subject else [])
    walk.is_cell = is_cell
    walk.run()


def _drop_emptied_phrase(tokens: list[Token]) -> None:
    """Once `high speed` is gone from `at high speed a car cuts in`, the `at` must not take the car as its object."""
    had_article = tokens[-1].kind == "det"
    if had_article:
        tokens.pop()
    if tokens and tokens[-1].kind == "prep" and (had_article or tokens[-1].value == "in"):
        tokens.pop()


class _Walk:
    def __init__(self, story: Story, cast: Cast, items: list[Phrase], subject: list[Party]) -> None:
        self.story, self.cast, self.items, self.chinese = story, cast, items, cast.chinese
        self.subject = subject
        self.object: list[Party] = []  # a party named inside the subject's clause
        self.actor: list[Party] = []  # who did the latest act
        self.partner: list[Party] = []  # `a car and a truck ...`
        self.outer: list[Party] = []  # the subject that a relative clause interrupted
        self.previous = subject  # the subject of the sentence before
        self.opening: Party | None = None  # holds what is said before any subject
        self.acts: list[Act] = []  # the latest act of this clause, once for each actor
        self.heading: Place | None = None  # 向左, waiting for its verb
        self.last_place: set[str] = set()
        self.used_verb = -1  # the index of a verb that has been dealt with ahead of its turn
        self.denial: Token | None = None
        self.joint = self.opening_joint = ""
        self.has_verb = self.is_cell = self.is_modifier = self.denied_last = False

    def run(self) -> None:
        for index, item in enumerate(self.items):
            if isinstance(item, Mention):
                self._mention(item, index)
            elif isinstance(item, Place):
                self._place(item, index)
            elif item.kind == "act" and index != self.used_verb:
                self._act(item, index)
            elif item.kind == "quantity":
                self._amount(item, index)
            elif item.kind == "join":
                self._join(item.value, index)
            else:
                self._word(item, index)
        self._join("stop", len(self.items))

    def _focus(self) -> list[Party]:
        if self.object and self.story.ego not in self.object:
            return self.object
        if not self.subject and not self.opening:
            self.opening, self.opening_joint = Party("opening", Token("", "", 0, 0)), self.joint
        return self.subject or [self.opening]  # type: ignore[list-item]

    def _word(self, token: Token, index: int) -> None:
        if token.kind == "not" or (token.kind == "or" and self.denied_last):
            self.denial = token
        elif token.kind in ("or", "count", "label") or (
            token.kind == "bound" and kind_at(self.items, index + 1) == "mention"
        ):
            self.story.skip(token)
        elif token.kind == "pace":
            for party in self._focus():
                party.pace = token
        elif token.kind == "relative" and self.cast.recent:
            latest = self.object or self.subject or self.cast.recent[-1:]
            if latest != self.subject:
                self.outer, self.subject = self.subject if not self.has_verb else [], latest
            self.object, self.acts, self.has_verb = [], [], False
        elif token.kind == "there" and not self.chinese:
            self.subject, self.object = [], []
        elif token.kind == "modal" and not self.subject:
            self.subject = [self.story.ego]
        elif token.kind == "aux" and self.object and not self.has_verb:
            self.object = []

    def _join(self, joint: str, index: int) -> None:
        if joint == "aside":
            return
        if self.denial:
            self.story.skip(self.denial)
        if self.heading:
            locate(self.story, self.heading, self._focus())
        self.denial, self.heading, self.acts = None, None, []
        following = self.items[index + 1] if index + 1 < len(self.items) else None
        continues = isinstance(following, Token) and following.kind in ("relative", "quantity", "prep", "key")
        if not (joint == "comma" and (continues or isinstance(following, Place))) and joint != "with":
            self.object = []
        if joint == "comma" and self.outer and kind_at(self.items, index + 1) in ("act", "modal", "aux"):
            self.subject, self.outer = self.outer, []
        if joint == "stop" and not (self.is_cell and index < len(self.items)):
            if self.opening and self.previous and not self._describes_next(index):
                self._settle_opening(self.previous)
            elif self.opening and index == len(self.items):
                self._settle_opening([])
            self.previous, self.subject, self.outer = self.subject or self.previous, [], []
            self.has_verb = False
        self.joint = joint if joint != "comma" or self.joint != "when" else ""

    def _describes_next(self, index: int) -> bool:
        return bool(self.opening and not self.opening.acts and index < len(self.items) - 1 and self.opening.origin)

    def _settle_opening(self, parties: list[Party], *, is_object: bool = False) -> None:
        """Gives away what was said before anyone was named: `While turning left, ...`, `From the right, ...`."""
        opening, self.opening, ego = self.opening, None, self.story.ego
        if not opening:
            return
        names = {act.name for act in opening.acts}
        ego_is_named = any(isinstance(item, Mention) and item.head.kind == "ego" for item in self.items)
        in_sequence = self.opening_joint in ("after", "before", "then") or (parties is self.previous and parties)
        if names and names <= EGO_MANOEUVRES | {"cross"} and (is_object or not (in_sequence or ego_is_named)):
            parties = [ego]
        elif not parties or (ego in parties and names - EGO_MANOEUVRES - {"cross", "brake", "stop", "wait", "hit"}):
            parties = [Party("vehicle", opening.acts[0].token)] if names - {"hit"} else [ego]
            self.story.parties += [party for party in parties if party is not ego]
        for party in parties:
            party.acts += [replace(act, toward=set(act.toward)) for act in opening.acts]
            party.origin |= opening.origin
            party.seen |= opening.seen
            party.pace = party.pace or opening.pace
            if opening.anchor:
                relate(self.story, party, opening.beside_anchor, opening.anchor)
            for name, (span, token) in opening.amounts.items():
                set_amount(self.story, [party], name, span, token)
            if self.opening_joint == "before" and opening.acts:
                party.acts[-1].toward.add("last")

    def _identify(self, mention: Mention, index: int, as_object: bool) -> list[Party]:
        if mention.parties is None:
            if mention.head.kind == "pronoun":
                about = self.object if as_object and self.object not in ([], [self.story.ego]) else self.subject
                next_act = next((item.value for item in self.items[index : index + 4] if item.kind == "act"), "")
                mention.parties = self.cast.pronoun(
                    mention.head.value, about, as_object=as_object, next_act=next_act, joint=self.joint
                )
            else:
                is_new = len(self.story.parties)
                mention.parties = self.cast.identify(mention)
                is_new = len(self.story.parties) > is_new
                if mention.modifiers and (is_new or self.story.ego in mention.parties or not as_object):
                    walk = _Walk(self.story, self.cast, mention.modifiers, mention.parties)
                    walk.is_cell = walk.is_modifier = True
                    walk.run()
            self.cast.recent = self.cast.recent[-50:] + mention.parties
        return mention.parties

    def _mention(self, mention: Mention, index: int) -> None:
        if self.denial and mention.head.kind == "type" and kind_at(self.items, index - 1) in ("not", "or", "there"):
            self.denial, self.denied_last = None, True  # `no other traffic`
            self.subject, self.object = self.subject if self.has_verb else [Party("absent", mention.head)], []
            return
        if mention.is_agent:
            return
        before = self.items[index - 1] if index else None
        follows_verb = bool(before and before.kind == "act" and (not self.chinese or before.value in TRANSITIVE))
        is_object = follows_verb or kind_at(self.items, index - 1) in ("prep", "bound")
        if self._is_ego_relative(mention, index):
            return
        parties = self._identify(mention, index, is_object)
        self.denied_last = False
        if value_at(self.items, index - 1) == "be" and mention.head.kind == "type":
            rename(self.story, self.subject, parties)
        if not is_object:
            joined = value_at(self.items, index - 1) in ("with", "and") and not self.has_verb
            self.partner = self.subject if joined and not (self.chinese and self.story.ego in self.subject) else []
            self.subject, self.object, self.acts, self.has_verb = parties, [], [], False
            self.cast.subjects = self.cast.subjects[-50:] + parties
            self._settle_opening(parties)
            if value_at(self.items, index - 1) == "where" and "lane" in self.last_place:
                for party in parties:
                    party.seen |= self.last_place
            return
        if not self.subject:
            has_acts = bool(self.opening and self.opening.acts)
            self._settle_opening(parties if not has_acts or not follows_verb else [], is_object=True)
            self.subject, self.has_verb = [self.story.ego], True
        for act in self.acts:
            act.target = act.target or (parties[0] if parties else None)
            if value_at(self.items, index - 1) == "to" and self.story.ego in parties:
                act.toward.add("ego")
        if follows_verb and before and before.value == "follow":
            for party in self.actor:
                for other in parties:
                    relate(self.story, party, {"rear"}, other)
        if follows_verb and before and before.value == "overtake" and self.story.ego not in self.actor + parties:
            for other in parties if self.actor and "opposite" in self.actor[0].origin else ():
                other.seen.add("opposite")
        self.object = parties if mention.head.kind != "pronoun" or self.chinese else []

    def _is_ego_relative(self, mention: Mention, index: int) -> bool:
        """Deals with `the truck [that] the ego is following`, after which the truck's clause goes on."""
        head = index - 1 - (kind_at(self.items, index - 1) == "relative")
        verb = index + 1 + (kind_at(self.items, index + 1) == "aux")
        token = self.items[verb] if verb < len(self.items) else None
        if self.chinese or kind_at(self.items, head) != "mention" or not isinstance(token, Token):
            return False
        if mention.head.kind not in ("ego", "pronoun") or token.value not in TRANSITIVE:
            return False
        if kind_at(self.items, verb + 1) == "mention" or not (parties := self.object or self.subject):
            return False
        self.story.ego.acts.append(Act(token.value, token, target=parties[0]))
        self.used_verb = verb
        return True

    def _agent(self, token: Token, index: int) -> list[Party]:
        """The truck of `is overtaken by a truck` and `hard braking of a truck`."""
        for later in range(index + 1, min(index + 6, len(self.items) - 1)):
            item, mention = self.items[later], self.items[later + 1]
            if item.kind == "prep" and isinstance(mention, Mention):
                mention.is_agent = item.value == "by" or (item.value in ("of", "from") and not self.subject)
                return self._identify(mention, later + 1, True) if mention.is_agent else []
            if item.kind not in ("place", "pace", "quantity", "prep"):
                break
        return []

    def _doer(self, token: Token, index: int) -> list[Party]:
        before = value_at(self.items, index - 1) if kind_at(self.items, index - 1) in ("prep", "join") else ""
        if self.object and self.story.ego not in self.object and not self.chinese:
            is_purpose = before == "by" or (before == "to" and not self._is_awaited(index))
            if not is_purpose and (token.form in ("ing", "ed") or self.has_verb or token.value == "stand"):
                return self.object
            self.object = []
        elif (
            self.object and self.story.ego not in self.object and token.value not in EGO_MANOEUVRES | {"brake", "stop"}
        ) or (self.object and self.chinese and self.acts and self.acts[0].name in ("meet", "reveal")):
            return self.object
        elif token.form == "ing" and before in ("and", "then", "before") and self.actor and self.has_verb:
            return self.actor
        self.object = []
        is_joint = token.form != "s" and (token.form != "ing" or kind_at(self.items, index - 1) in ("mention", "aux"))
        if token.form == "ing" and any(party.acts for party in self.partner):
            return self._focus()
        if self.partner and is_joint:
            self.subject = self.partner + self.subject
            for party in self.partner:
                if party is not self.story.ego and not party.origin:
                    party.origin = set(self.subject[-1].origin)
        self.partner = []
        return self._focus()

    def _is_awaited(self, index: int) -> bool:
        return any(item.value in ("for", "avoid") for item in self.items[max(index - 5, 0) : index])

    def _act(self, token: Token, index: int) -> None:
        name = token.value
        if name == "same" and self.actor and self.actor[0].acts:
            name = self.actor[0].acts[-1].name
            self.heading = Place(token, "to", self.actor[0].acts[-1].toward)
        if name == "round":  # a vehicle, or a bend
            name = "overtake" if kind_at(self.items, index + 1) == "mention" else "go"
        if self.is_modifier and name == "follow" and not self.chinese:
            return locate(self.story, Place(token, "", {"rear"}), self.subject)
        patients = self.subject or [self.story.ego]
        agents = self._agent(token, index)
        doers = agents or self._doer(token, index)
        if agents:
            self.object = agents
        if self.denial:
            self.denial, self.denied_last, self.acts, self.has_verb = None, True, [], True
            if name == "go":
                name = "stand"
            elif name in ("keep", "yield", "stand") and self.story.ego not in doers:
                return self.story.skip(replace(token, start=self._denial_start(index, token)))
            else:
                if name not in _HARMLESS_TO_DENY:
                    self.story.note(f"'{self.story.words(token)}' is denied, so it is left out")
                self.heading, self.actor = None, doers
                self.acts = [Act("denied", token)]
                return None
        self.denied_last = False
        if name == "hit" and self.acts and self.acts[0].name == "avoid":
            return None
        self.acts = [Act(name, token, set(self.heading.features) if self.heading else set()) for _ in doers]
        for party, act in zip(doers, self.acts, strict=True):
            comes_earlier = self.joint == "after" and party in self.actor and value_at(self.items, index - 1) == "after"
            party.acts.insert(len(party.acts) - comes_earlier, act)
            if agents:
                act.target = patients[0]
                if name == "follow":
                    relate(self.story, party, {"rear"}, patients[0])
        self.actor, self.heading = doers, None
        is_participle = token.form == "ing" or (token.form == "ed" and bool(self.object))
        self.has_verb = self.has_verb or not is_participle or kind_at(self.items, index - 1) == "aux"
        return None

    def _denial_start(self, index: int, token: Token) -> int:
        before = self.items[index - 1]
        return before.start if isinstance(before, Token) and before.kind == "not" else token.start

    def _place(self, place: Place, index: int) -> None:
        if self.denial and place.features & (_TELLS_POSITION | {"own", "crosswalk"}):
            self.story.skip(self.denial, place.token)
            self.denial = None
            return
        self.last_place = place.features
        anchors = self._identify(place.anchor, index, True) if place.anchor else []
        parties = self._focus()
        if self.subject and not self.is_cell and self._opens_clause(index):
            self.subject, self.object, self.acts = [], [], []
            parties = self._focus()
        name = self.acts[0].name if self.acts and (parties == self.actor or not self.subject) else ""
        is_bare = not place.value and kind_at(self.items, index - 1) in ("act", "pace")
        if anchors and self.story.ego not in anchors:
            for party in parties:
                relate(self.story, party, place.features, anchors[0])
            self.object = anchors if not self.chinese and place.anchor and place.anchor.head.kind == "type" else []
        elif name == "cut_out" and is_bare and place.features & {"arm", "none", "road", "kerb", "ramp"}:
            for act in self.acts:  # `pulls out of a side road`
                act.name = "enter"
            locate(self.story, replace(place, value="from"), parties)
        elif place.features == {"lane"} and self.story.ego in self.subject and parties == self.object:
            locate(self.story, replace(place, features={"own"}), parties)
        elif not place.value and place.features <= SIDES and value_at(self.items, index - 1) == "then":
            self.story.skip(place.token)
        elif name == "denied":
            locate(self.story, place, parties if place.value == "from" else [])
        elif place.value == "to" and self.chinese and kind_at(self.items, index + 1) in ("act", "pace"):
            self.heading = place
        elif name and (place.value in ("to", "across") or (is_bare and self._is_goal(name, place))):
            for act in self.acts:
                act.toward |= place.features | ({"across"} if place.value == "across" else set())
                act.toward |= {"own"} if anchors and "lane" in place.features and not place.features & SIDES else set()
        else:
            locate(self.story, place, parties)
        after_comma = index + 1 + (value_at(self.items, index + 1) == "comma")
        if self.story.ego in anchors and kind_at(self.items, after_comma) == "relative":
            self.object = anchors

    def _is_goal(self, name: str, place: Place) -> bool:
        if name in ("go", "enter", "merge") and not self.chinese:
            return not place.features & {"front", "rear", "opposite", "adjacent"}
        return name in _LEADS_SOMEWHERE or (
            self.chinese and name in ("cut_in", "turn_left", "turn_right", "cross_road")
        )

    def _opens_clause(self, index: int) -> bool:
        """In `..., and from the left a truck turns`, the place is the truck's."""
        start = index - (kind_at(self.items, index - 1) == "quantity")
        while kind_at(self.items, index + 1) == "place":
            index += 1
        is_aside = value_at(self.items, start - 1) == "comma" and kind_at(self.items, start - 2) != "join"
        has_comma = value_at(self.items, index + 1) == "comma" and not is_aside
        following = self.items[index + 1 + has_comma : index + 2 + has_comma]
        names_party = any(i.kind == "there" or (isinstance(i, Mention) and i.head.kind == "type") for i in following)
        is_joined = kind_at(self.items, start - 1) == "join" and value_at(self.items, start - 1) != "aside"
        return is_joined and names_party and (self.has_verb or self.chinese)

    def _amount(self, token: Token, index: int) -> None:
        measured = measure(self.items, index, token, self.story)
        if not measured or self.denial:
            self.story.skip(token, *([self.denial] if self.denial else []))
            self.denial = None
            return
        name, span = measured
        parties = self._focus()
        following = self.items[index + 1] if index + 1 < len(self.items) else None
        if name == "speed_mps" and self.story.ego in self.subject and self._follows_object(index):
            parties = self.subject
            self.story.note(f"'{self.story.words(token)}' is taken as the ego's speed")
        elif name in ("gap_m", "headway_s", "start_s") and self.story.ego in parties:
            parties = self._other_party(index)
        elif (
            name == "start_s" and self.joint == "after" and isinstance(following, Token) and following.value == "comma"
        ):
            upcoming = kind_at(self.items, index + 2) == "mention" and not self.has_verb
            parties = self._other_party(index) if upcoming else parties
        elif name == "start_s" and self.chinese and kind_at(self.items, index + 2) == "mention":
            parties = self._other_party(index)
        anchor = following.anchor if isinstance(following, Place) and name == "gap_m" else None
        if anchor and self.story.ego not in self.subject + self._identify(anchor, index, True):
            name = "anchor_gap_m"
        set_amount(self.story, parties, name, span, token)

    def _follows_object(self, index: int) -> bool:
        """In `the ego overtakes a truck at 80 km/h`, the truck has no verb for the speed to belong to."""
        is_direct = kind_at(self.items, index - 2) == "mention" and value_at(self.items, index - 1) == "in"
        has_own_verb = self.actor != self.subject or not self.acts or self.acts[0].name not in TRANSITIVE - {"meet"}
        return bool(self.object) and is_direct and not has_own_verb

    def _other_party(self, index: int) -> list[Party]:
        """A gap said of the ego belongs to the participant named next in the sentence, or else last."""
        for later in range(index + 1, min(index + 8, len(self.items))):
            item = self.items[later]
            mention = item.anchor if isinstance(item, Place) else item
            if isinstance(mention, Mention) and mention.head.kind == "type":
                return self._identify(mention, later, True)
            if item.value == "stop" and item.kind == "join":
                break
        return [party for party in self.cast.recent if party is not self.story.ego][-1:]
