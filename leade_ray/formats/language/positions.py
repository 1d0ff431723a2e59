"""Turns what is said of where a participant is into one of the nine positions."""

from leade_ray.formats.language.story import Party, Story
from leade_ray.scenario.requirement import JUNCTION_ROADS

OTHER_SIDE = {"left": "right", "right": "left"}
TURNS = ("turn", "turn_left", "turn_right", "u_turn")
_LANE_ORDER = {"left": 1, "middle": 0, "right": -1}
_SIDEWAYS = ("cut_in", "change", "change_left", "change_right", "swerve", "overtake", "pass")


def side_of(features: set[str]) -> str:
    return "left" if "left" in features else "right" if "right" in features else ""


def heading_side(party: Party) -> str:
    """The side that its first sideways move leads to."""
    for act in party.acts:
        if act.name in ("change_left", "change_right"):
            return act.name.removeprefix("change_")
        if act.name not in TURNS and side_of(act.toward):
            return side_of(act.toward)
    return ""


def comes_from_side(party: Party) -> bool:
    """`a car from the left`, with nothing that puts it on the ego's road."""
    on_own_road = party.origin & {"lane", "front", "rear", "kerb", "opposite"} or party.does(*_SIDEWAYS, "merge")
    return "from" in party.origin and bool(side_of(party.origin)) and not on_own_road


def position(party: Party, story: Story, road: str, ego_task: str, depth: int = 0) -> str:
    where = party.origin | party.seen
    side = side_of(party.origin) or side_of(party.seen)
    along = next((end for known in (party.origin, party.seen) for end in ("rear", "front") if end in known), "")
    if party.anchor and depth < 4 and not (side or "opposite" in where):
        return _by_anchor(party, position(party.anchor, story, road, ego_task, depth + 1))
    if party.type == "pedestrian":
        return _on_foot(party, story, road, ego_task, side, along)
    if "opposite" in where or (not side and along != "rear" and _faces_ego(party) and not party.does("wrong_way")):
        return "opposite"
    if party.does("wrong_way"):
        return f"{side}_front" if side else "front" if where & {"front", "own"} else "opposite"
    if arm := _arm(party, story, road, ego_task, side, along):
        return arm
    if along not in party.origin and along != "rear":
        passes_ego = any(
            act.name in ("overtake", "pass", "follow") and act.target in (None, story.ego) for act in party.acts
        )
        threatens_change = ego_task == f"change_{side}" or "target" in where
        along = "rear" if passes_ego or (party.does("approach") and (side or threatens_change)) else "front"
    side = _lane_side(party, story, ego_task, side, along)
    if not side and along == "front" and not where & {"front", "own"}:
        story.note(f"no position is given for '{story.words(party.token)}': front is assumed")
    return f"{side}_{along}" if side else "behind" if along == "rear" else "front"


def _faces_ego(party: Party) -> bool:
    return any("ego" in act.toward and act.name in ("go", "straight") for act in party.acts)


def _by_anchor(party: Party, anchor: str) -> str:
    if party.type == "pedestrian" and anchor in ("front", "opposite"):
        return "right_front" if anchor == "front" else "left_front"
    side = side_of(party.beside_anchor) or ("left" if "adjacent" in party.beside_anchor else "")
    if side and party.type != "pedestrian" and anchor in ("front", "behind"):
        return f"{side}_{'front' if anchor == 'front' else 'rear'}"
    return anchor


def _on_foot(party: Party, story: Story, road: str, ego_task: str, side: str, along: str) -> str:
    where = party.origin | party.seen
    side = side or OTHER_SIDE.get(heading_side(party), "")
    turn_side = ego_task.removeprefix("turn_") if ego_task.startswith("turn_") else ""
    if "opposite" in where and not side:
        return "opposite"
    if road in JUNCTION_ROADS:
        on_own_road = along in party.origin or "kerb" in where
        if side and ("arm" in where or not on_own_road):
            return f"{side}_arm"
        if not side and (where & {"arm", "exit"} or (turn_side and not along)):
            return f"{turn_side or _assumed(party, story, 'right')}_arm"
    if not side and ("kerb" in where or not (along or "own" in where)):
        side = _assumed(party, story, "right")
    return f"{side}_{along or 'front'}" if side else "behind" if along == "rear" else "front"


def _arm(party: Party, story: Story, road: str, ego_task: str, side: str, along: str) -> str:
    where, ego = party.origin | party.seen, story.ego
    if road == "merge":
        on_ramp = "ramp" in ego.origin | ego.seen or ego.does("merge")
        if on_ramp and "ramp" not in where and (side or "main" in where or not (along or "own" in where)):
            return f"{side or 'left'}_arm"
        if not on_ramp and ("ramp" in where or party.does("merge", "enter") or comes_from_side(party)):
            return f"{side or 'right'}_arm"
    if road not in JUNCTION_ROADS:
        return ""
    if "exit" in where and ego_task.startswith("turn_"):
        return f"{ego_task.removeprefix('turn_')}_arm"
    crosses = party.does("cross", "cross_road")
    side = side or (OTHER_SIDE.get(heading_side(party), "") if crosses or party.does("through", "go") else "")
    stays_on_road = party.does("change", "change_left", "change_right") or (
        party.does("stand") and not party.does(*TURNS, "straight", "through", "cross", "enter")
    )
    arrives = crosses or (along == "front" and "from" in party.origin and not party.does("brake", "stop"))
    in_lane = "lane" in party.origin or (along in party.origin and not arrives) or party.does("cut_in", "overtake")
    in_lane = in_lane or any(act.name == "pass" and act.target is story.ego for act in party.acts)
    in_lane = in_lane or (stays_on_road and "from" not in where)
    if side and ("arm" in where or not (in_lane or ("kerb" in where and not crosses))):
        return f"{side}_arm"
    if not side and road == "roundabout" and ("ring" in where or not (along or in_lane or "own" in where)):
        return "left_arm"
    if not side and (where & {"arm", "main"} or (crosses and along not in party.origin)):
        return f"{_assumed(party, story, 'left' if 'main' in where else 'right')}_arm"
    if not side and not along and not in_lane and "own" not in where and party.does("straight", "through", "turn_left"):
        return _assumed(party, story, "opposite") if ego_task == "turn_left" or party.does("turn_left") else ""
    return ""


def _lane_side(party: Party, story: Story, ego_task: str, side: str, along: str) -> str:
    where, ego = party.origin | party.seen, story.ego
    lane = side or ("middle" if "middle" in where else "")
    ego_lane = side_of(ego.origin) or ("middle" if "middle" in ego.origin else "")
    if lane and ego_lane and "lane" in where & ego.origin and not where & {"adjacent", "kerb"}:
        offset = _LANE_ORDER[lane] - _LANE_ORDER[ego_lane]
        return "left" if offset > 0 else "right" if offset else ""
    if side:
        return side
    change_side = ego_task.removeprefix("change_") if ego_task.startswith("change_") else ""
    if change_side and where & {"target", "adjacent"}:
        return change_side
    first = next((act for act in party.acts if act.name in (*_SIDEWAYS, "cut_out", "merge", "enter")), None)
    enters = bool(first and (first.name in ("cut_in", "merge") or "own" in first.toward))
    is_passed = (
        any(act.name == "pass" and act.target and act.target.token is party.token for act in ego.acts)
        and ego_task == "follow_lane"
    )
    screens = any(other.anchor is party and other.type == "pedestrian" for other in story.parties)
    if "kerb" in where or (party.does("stand", "hide") and (is_passed or screens) and "own" not in where):
        return _assumed(party, story, "right")
    passes = bool(first and first.name in ("overtake", "pass") and along not in party.origin)
    if enters or passes or where & {"adjacent", "target"}:
        by_heading = OTHER_SIDE.get(heading_side(party)) if enters else ""
        return (
            by_heading
            or OTHER_SIDE.get(ego_lane)
            or _assumed(party, story, "right" if party.type == "bicycle" else "left")
        )
    return ""


def _assumed(party: Party, story: Story, where: str) -> str:
    story.note(f"no side is given for '{story.words(party.token)}': {where} is assumed")
    return where
