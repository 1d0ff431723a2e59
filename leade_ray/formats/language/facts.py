"""Records one fact about a party, given what is known of it already."""

from leade_ray.formats.language.phrases import Place
from leade_ray.formats.language.story import Party, Span, Story
from leade_ray.formats.language.tokens import Token

SIDES = frozenset({"left", "right"})
LANE_CHANGES = frozenset({"change", "change_left", "change_right", "swerve", "cut_out", "return"})
_INVERSE = {"front": "rear", "rear": "front", "left": "right", "right": "left"}
_ACTS_ELSEWHERE = ("overtake", "cross", "cross_road", "pass", "wrong_way", "enter")


def locate(story: Story, place: Place, parties: list[Party]) -> None:
    features = place.features | ({"from"} if place.value == "from" else set())
    if len(parties) == 2 and features & SIDES and all(party.origin & SIDES - features for party in parties):
        parties[1].origin = parties[1].origin - SIDES | features  # `from the left and the right`
        return
    for party in parties:
        moves = [act for act in party.acts if act.name in LANE_CHANGES | {"cut_in", "turn", "turn_left", "turn_right"}]
        if place.value == "from" or not moves:
            is_start = place.value == "from" or not party.does(*_ACTS_ELSEWHERE)
            known = party.origin if is_start else party.seen
            if any(_INVERSE.get(feature) in known for feature in features):
                if not (party.type == "pedestrian" or party is story.ego):
                    story.skip(place.token)
            else:
                known |= features
        elif moves[-1].name in LANE_CHANGES and not moves[-1].toward & SIDES and not party.origin & SIDES:
            moves[-1].toward |= features
        else:
            party.seen |= features


def relate(story: Story, party: Party, features: set[str], anchor: Party) -> None:
    ego = story.ego
    if anchor is ego:
        party.origin |= features
    elif party is ego:
        anchor.seen |= {_INVERSE.get(feature, feature) for feature in features}
    elif anchor is not party:
        party.anchor, party.beside_anchor = anchor, features


def set_amount(story: Story, parties: list[Party], name: str, span: Span, token: Token) -> None:
    for party in parties:
        if party.amounts.setdefault(name, (span, token))[0] != span:
            story.skip(token)
    if not parties:
        story.skip(token)


def rename(story: Story, subject: list[Party], parties: list[Party]) -> None:
    """`The target is a truck` is one participant."""
    for vague in subject:
        if vague.type == "vehicle" and not vague.acts and vague in story.parties and vague not in parties:
            story.parties.remove(vague)
            for party in parties:
                party.origin |= vague.origin
                party.amounts = vague.amounts | party.amounts
