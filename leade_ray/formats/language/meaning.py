"""Reads a sentence, or several about one scenario, into the fields of a requirement."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from leade_ray.formats.language.clauses import narrate
from leade_ray.formats.language.manoeuvres import behaviours, ego_task
from leade_ray.formats.language.positions import TURNS, comes_from_side, position
from leade_ray.formats.language.story import Party, Span, Story
from leade_ray.formats.language.tokens import normalise
from leade_ray.scenario.requirement import JUNCTION_ROADS, PLAIN_ROADS, AbstractParticipant

TYPE_OF = {"vehicle": "car", "rider": "bicycle"}
PACE_MPS = {"slow": (2.0, 6.0), "crawl": (0.3, 1.5)}
SLOW_WALK_MPS = (0.5, 1.0)
GENTLE_MPS2 = (1.0, 3.0)


@dataclass
class Meaning:
    fields: dict[str, Any]  # valid for a Requirement, once named
    unread: list[str]
    notes: list[str]  # what was assumed, or left free
    has_action: bool  # false for a title or a remark


def understand(text: str, *, road: str | None = None, ego: str | None = None) -> Meaning:
    """`road` and `ego` are what is known from elsewhere, such as other columns of a table."""
    story = Story(normalise(text))
    narrate(story)
    road = road or implied_road(story, ego)
    task = ego_task(story, road)
    fields: dict[str, Any] = {"road": road, "ego": ego or task}
    control = story.setting.get("control")
    if control and (road not in PLAIN_ROADS or control == "none"):
        fields["control"] = control
    for name, (span, token) in story.ego.amounts.items():
        if name == "speed_mps":
            fields["ego_speed_mps"] = span
        else:
            story.skip(token)
    if story.ego.pace:
        story.note(f"'{story.words(story.ego.pace)}' is left to the driver under test")
    drafts = [participant(party, story, road, fields["ego"]) for party in story.parties]
    fields["participants"] = [draft for draft in drafts if draft]
    fields["environment"] = {name: story.setting[name] for name in ("weather", "time") if name in story.setting}
    if story.criteria:
        fields["criteria"] = story.criteria
    has_action = bool(story.ego.acts or story.ego.amounts or any(p.acts or p.origin - {"none"} for p in story.parties))
    return Meaning(fields, story.unread(), story.notes, has_action)


def implied_road(story: Story, ego_task: str | None = None) -> str:
    said = story.setting.get("road", "any")
    if said == "junction":
        return "intersection"
    is_controlled = story.setting.get("control", "none") != "none"
    if said not in ("any", "straight", "curve") or (said == "curve" and not is_controlled):
        return said
    ego_turns = story.ego.does(*TURNS) or "turn" in (ego_task or "") or ego_task == "cross"
    if ego_turns or is_controlled:
        if said != "any":
            story.note(f"the {said} road is taken to lead to an intersection")
        return "intersection"
    if said == "straight":
        return said
    if any(act.name == "merge" and not act.toward & {"left", "right", "lane"} for act in story.ego.acts):
        return "merge"
    for party in story.parties:
        is_vehicle = party.type not in ("pedestrian", "obstacle")
        if "arm" in party.origin or (is_vehicle and (party.does(*TURNS, "cross_road") or _crosses(party))):
            return "intersection"
    return "intersection" if "control" in story.setting or story.ego.does("cross") else "straight"


def _crosses(party: Party) -> bool:
    if party.does("cross"):
        return "lane" not in party.origin
    return comes_from_side(party) and not any("own" in act.toward for act in party.acts) and not party.does("wrong_way")


def participant(party: Party, story: Story, road: str, task: str, place: str = "") -> dict[str, Any] | None:
    place = place or position(party, story, road, task)
    steps = behaviours(party, story, road, place)
    draft: dict[str, Any] = {"type": TYPE_OF.get(party.type, party.type), "position": place, "behaviours": steps}
    if "arm" in party.origin and road not in JUNCTION_ROADS and not place.endswith("_arm"):
        story.skip(party.token)
    if not _is_valid(draft):
        story.skip(party.token, *(act.token for act in party.acts))
        return None
    for name, (span, token) in party.amounts.items():
        name, value = _in_model_terms(name, span, party, story)
        if value and name not in draft and _is_valid(draft | {name: value}):
            draft[name] = value
        else:
            story.skip(token)
    _apply_pace(party, draft, story)
    return draft


def _in_model_terms(name: str, span: Span, party: Party, story: Story) -> tuple[str, Span | None]:
    if name == "headway_s":
        follower = party if "rear" in party.origin else story.ego
        speed = follower.amounts.get("speed_mps")
        return "gap_m", (round(span[0] * speed[0][0], 2), round(span[1] * speed[0][1], 2)) if speed else None
    return name, None if name == "anchor_gap_m" else span


def _apply_pace(party: Party, draft: dict[str, Any], story: Story) -> None:
    if not party.pace:
        return
    brakes = {"brake", "stop"} & set(draft["behaviours"])
    is_adverb = story.words(party.pace).lower() in ("slowly", "缓慢", "缓缓", "慢慢")
    if brakes and (party.pace.value == "gentle" or (is_adverb and not party.does("go"))):
        name, span = "decel_mps2", GENTLE_MPS2
    elif party.pace.value in PACE_MPS and draft["behaviours"] != ["stand"]:
        name, span = "speed_mps", SLOW_WALK_MPS if party.type == "pedestrian" else PACE_MPS[party.pace.value]
    else:
        return
    if name not in draft:
        draft[name] = span
        story.note(f"'{story.words(party.pace)}' is taken as {name} {span[0]:g} to {span[1]:g}")


def _is_valid(draft: dict[str, Any]) -> bool:
    try:
        AbstractParticipant.model_validate(draft)
    except ValidationError:
        return False
    return True
