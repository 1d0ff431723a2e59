"""Turns what a party is said to do into the ego's task or a participant's behaviours."""

from leade_ray.formats.language.positions import OTHER_SIDE, side_of
from leade_ray.formats.language.story import Act, Party, Story
from leade_ray.scenario.requirement import JUNCTION_BEHAVIOURS, JUNCTION_ROADS, MAX_BEHAVIOURS

_LITERAL = frozenset(
    {"turn_left", "turn_right", "u_turn", "change_left", "change_right", "cut_in", "cut_out", "brake", "stop"}
    | {"wrong_way", "stand", "wait", "resume"}
)
_SAYS_NOTHING = frozenset({"go", "approach", "follow", "pass", "meet", "reveal", "hide", "signal", "avoid", "block"})
RESPONSES = frozenset({"brake", "stop", "to_stop", "wait", "yield", "avoid", "accelerate", "resume", "return"})
_MOVES_OVER = ("change", "swerve", "merge", "enter", "go")


def ego_task(story: Story, road: str) -> str:
    ego = story.ego
    tasks: dict[str, Act] = {}
    for act in ego.acts:
        if task := _ego_step(act, story, road):
            tasks.setdefault(task, act)
        elif story.words(act.token).lower().startswith("park"):
            story.skip(act.token)
        elif act.name in RESPONSES:
            story.note(f"'{story.words(act.token)}' is left to the driver under test")
    ranked = sorted(tasks, key=lambda task: ("turn" not in task, "change" not in task, task != "cross"))
    if not ranked:
        return "cross" if road in JUNCTION_ROADS else "follow_lane"
    story.skip(*(tasks[task].token for task in ranked[1:] if task not in ("cross", "follow_lane")))
    return ranked[0]


def _ego_step(act: Act, story: Story, road: str) -> str:
    name, side, at_junction = act.name, side_of(act.toward), road in JUNCTION_ROADS
    if side and (name == "turn" or (name in ("enter", "leave") and at_junction and "lane" not in act.toward)):
        name = f"turn_{side}"
    if name == "pass" and act.target and _is_in_the_way(act.target):
        name = "overtake"
    if name in ("turn_left", "turn_right", "u_turn"):
        if at_junction:
            return name
    elif name in ("change_left", "change_right"):
        return name
    elif name in ("straight", "through", "cross", "cross_road"):
        return "cross" if at_junction else "follow_lane"
    elif name == "keep":
        return "follow_lane"
    elif name == "merge" and road == "merge":
        return ""
    elif name in _MOVES_OVER and side and (name != "enter" or not at_junction):
        return f"turn_{side}" if at_junction and name == "go" and "lane" not in act.toward else f"change_{side}"
    elif name == "overtake" and story.ego.does("change", "change_left", "change_right", "swerve"):
        return ""
    elif name in ("change", "overtake", "cut_out") or (name in _MOVES_OVER and act.toward & {"adjacent", "target"}):
        return f"change_{side or _free_side(act, story)}"
    elif name in _SAYS_NOTHING | RESPONSES | {"enter", "leave", "swerve"} or (name == "turn" and road == "curve"):
        return ""
    elif name == "stand":
        story.ego.amounts.setdefault("speed_mps", ((0.0, 0.0), act.token))
        return ""
    story.skip(act.token)
    return ""


def _is_in_the_way(party: Party) -> bool:
    where = party.origin | party.seen
    is_aside = where & {"left", "right", "kerb", "opposite", "adjacent"} or party.type == "pedestrian"
    return not is_aside and ("own" in where or not party.does("stand"))


def _free_side(act: Act, story: Story) -> str:
    ego = story.ego
    others = [party.origin | party.seen for party in story.parties]
    if "lane" in ego.origin and side_of(ego.origin) and (act.name != "overtake" or "from" not in ego.origin):
        return OTHER_SIDE[side_of(ego.origin)]
    if said := side_of(ego.seen | ego.origin) or (act.name == "overtake" and act.target and _passing_side(act.target)):
        return said
    side = next((side_of(where) for where in others if "lane" in where and side_of(where)), "left")
    story.note(f"no side is given for '{story.words(act.token)}': {side} is assumed")
    return side


def _passing_side(target: Party) -> str:
    """In `overtakes a truck on the right`, the side is the ego's."""
    side = side_of(target.origin) if not target.origin & {"lane", "kerb"} and not target.does("stand") else ""
    target.origin.discard(side)
    return side


def behaviours(party: Party, story: Story, road: str, position: str) -> list[str]:
    steps: list[tuple[str, Act]] = []
    lane = position.partition("_")[0] if position.endswith(("_front", "_rear")) else ""
    for act in sorted(party.acts, key=lambda act: "last" in act.toward):
        if party.type in ("pedestrian", "obstacle"):
            step = _walk(act, party)
        else:
            step = _drive(act, party, road, position, lane, [step for step, _ in steps])
        if step is None:
            story.skip(act.token)
            if act.name.startswith(("cross", "turn", "u_turn")) and road not in JUNCTION_ROADS:
                story.note(f"only pedestrians cross a {road} road, and nothing turns on one; name a junction")
        elif step:
            last = steps[-1][0] if steps else ""
            if (act.name == "to_stop" and last == "brake") or (step == "cut_in" and "change" in last and not lane):
                steps.pop()  # one manoeuvre, told twice
            if not steps or steps[-1][0] != step or step.startswith("change"):
                steps.append((step, act))
            if step == "cut_out" and side_of(act.toward):
                story.note(f"the side that '{story.words(act.token)}' leads to is left to the search")
            if step in ("cut_in", "cut_out", "change_left", "change_right"):
                side = step.removeprefix("change_")
                lane = "" if step == "cut_in" or lane == OTHER_SIDE.get(side) else side if side != step else "left"
    return _in_order(steps, story) or [_default(party, road, position)]


def _default(party: Party, road: str, position: str) -> str:
    is_moving = party.does("go", "approach", "walk", "follow", "pass") or "speed_mps" in party.amounts
    if party.type == "obstacle" or (party.does("block") and not is_moving and not party.pace):
        return "stand"
    if party.type == "pedestrian":
        where = party.origin | party.seen
        if "crosswalk" in where or ("from" in where and side_of(where)) or party.anchor:
            return "walk_across"
        return "walk_along" if is_moving else "stand" if where & {"kerb", "own", "front"} else "walk_across"
    if not is_moving and (party.amounts.get("speed_mps", ((1, 1),))[0] == (0, 0) or "kerb" in party.origin - {"lane"}):
        return "follow_lane" if party.type == "bicycle" else "stand"
    meets_at_junction = road in JUNCTION_ROADS and (position.endswith("_arm") or position == "opposite")
    return "cross" if meets_at_junction else "follow_lane"


def _walk(act: Act, party: Party) -> str | None:
    name = act.name
    if name in ("stand", "wait", "stop", "to_stop"):
        return "stand" if party.type == "obstacle" else "stop" if name == "to_stop" else name
    if party.type == "obstacle":
        return "" if name in _SAYS_NOTHING else None
    leads_across = act.toward & {"left", "right", "own", "none", "lane", "across", "crosswalk", "road"}
    if name in ("cross", "cross_road", "through", "enter", "cut_in") or (name in ("walk", "go") and leads_across):
        return "walk_across"
    if name in ("walk_along", "keep", "straight", "wrong_way"):
        return "walk_along"
    return "" if name in _SAYS_NOTHING | {"walk", "resume", "leave"} else None


def _drive(act: Act, party: Party, road: str, position: str, lane: str, before: list[str]) -> str | None:
    """A behaviour; empty if the act adds nothing; None if a requirement cannot say it."""
    name, side, at_junction = act.name, side_of(act.toward), road in JUNCTION_ROADS
    into_lane = act.toward & {"own", "lane"} and "across" not in act.toward
    if name in ("through", "cross") and lane and (into_lane or ("lane" in party.origin and not at_junction)):
        name = "change"  # `moves across into the ego's lane`
    has_turned = bool(JUNCTION_BEHAVIOURS & set(before))
    arm = position.removesuffix("_arm") if position.endswith("_arm") and not has_turned else ""
    moves_over = name in ("cut_in", "change", "swerve", "change_left", "change_right") or (
        name in (*_MOVES_OVER, "resume") and bool(act.toward & {"own", "lane"} or (side and not at_junction))
    )
    if position == "opposite" and not has_turned and name not in ("change_left", "change_right"):
        if moves_over or name == "overtake" or (name in ("go", "approach") and "own" in party.origin):
            return "wrong_way"
        if name in ("cross", "through") and not at_junction and "own" in act.toward | party.seen:
            return "wrong_way"
        if name == "turn" and not side and at_junction:
            return "turn_left"
    if arm and road == "merge" and (moves_over or name in ("merge", "enter")):
        return "" if name != "cut_in" else name
    if arm and at_junction and not side and (name in ("turn", "merge") or (moves_over and name != "change")):
        return "cross" if road == "roundabout" else f"turn_{arm}"
    if side and (name == "turn" or (name == "go" and at_junction and not moves_over and "from" not in party.origin)):
        name = f"turn_{side}"
    if name in JUNCTION_BEHAVIOURS or name == "cross_road":
        return ("cross" if name == "cross_road" else name) if at_junction else None
    if name in ("straight", "through"):
        return "cross" if at_junction else "follow_lane"
    if name == "keep":
        return "follow_lane"
    if name in ("change_left", "change_right") and lane and "own" in act.toward:
        return "cut_in"
    if (name in _LITERAL and not (name == "resume" and moves_over)) or name == "to_stop":
        return "stop" if name == "to_stop" else name
    if name == "leave" or (name == "enter" and not lane and "own" in act.toward):
        leaves_lane = act.toward & {"own", "lane"} and not lane and not any("change" in step for step in before)
        return "cut_out" if leaves_lane else ""
    if name == "overtake":
        return "" if lane else f"change_{side or side_of(party.seen) or 'left'}"
    if moves_over or name in ("merge", "return") or (name == "enter" and lane and not at_junction):
        if side and "own" not in act.toward and not (lane and name == "merge"):
            return f"change_{side}"
        return "cut_in" if lane else "" if name in ("merge", "return", "go") else "cut_out"
    if name == "yield":
        return "brake"
    return "" if name in _SAYS_NOTHING | {"enter"} else None


def _in_order(steps: list[tuple[str, Act]], story: Story) -> list[str]:
    """Fits the steps to the model, in which standing and stopping are for good and there is one junction."""
    if any("turn" in step for step, _ in steps):
        steps = [(step, act) for step, act in steps if step != "cross"]
    ordered: list[str] = []
    for index, (step, act) in enumerate(steps):
        goes_on = any(later not in ("stand", "wait", "stop") for later, _ in steps[index + 1 :])
        on_foot = any(other.startswith("walk") for other, _ in steps)
        if step in ("stand", "wait", "stop") and goes_on:
            is_delay = on_foot or (not ordered and step != "stop")
            step = "" if is_delay else "brake"
            story.note(f"'{story.words(act.token)}' is not for good, so it is taken as {step or 'a later start'}")
        elif step in ("stand", "wait"):
            step = "stop" if ordered and ordered != ["stand"] else "stand"
        if step in ("", "resume") or (ordered and ordered[-1] in ("stand", "stop")):
            continue
        if len(ordered) == MAX_BEHAVIOURS or (step in JUNCTION_BEHAVIOURS and JUNCTION_BEHAVIOURS & set(ordered)):
            story.skip(*([] if step in ordered else [act.token]))
        elif not ordered or ordered[-1] != step or step.startswith("change"):
            ordered.append(step)
    return ordered
