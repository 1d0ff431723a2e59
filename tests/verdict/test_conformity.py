"""Traces drawn by hand on a hand-made crossroads: no generator and no simulator."""

import numpy as np
import pytest

from leade_ray.arrays import rows
from leade_ray.roads.model import Lane, Movement, Passage, Place, RoadKind, RoadNetwork, TrafficControl, Turn
from leade_ray.scenario.batch import ACTION, ACTOR, MAX_ACTIONS, SCENE, WAYPOINT, ScenarioBatch
from leade_ray.scenario.requirement import ActorType, Requirement
from leade_ray.scenario.trace import ARRIVED, CONTACT, RUN, Controls, Motion, Traces
from leade_ray.verdict.conformity.check import ConformityCheck, Outcome

T = np.arange(120) / 10
ARMS = (1, 1j, -1, -1j)  # the direction of travel into the junction: from the west, south, east and north


def lane(name, points, **fields):
    return Lane(name, np.column_stack([np.real(points), np.imag(points)]), np.full(len(points), 3.5), 14.0, **fields)


def bend(start, end, heading_in, heading_out):
    corner = (start + end) / 2 if heading_in == heading_out else start + heading_in * ((end - start) / heading_in).real
    share = np.linspace(0, 1, 20)
    return (1 - share) ** 2 * start + 2 * share * (1 - share) * corner + share**2 * end


def crossroads():
    """Arms of 300 m with a lane each way, and a second lane on the right of the western approach."""
    lanes, movements, passages = [lane("slow", np.array([-310, -10]) - 5.25j)], [], []
    for arm, way in enumerate(ARMS):
        lanes += [lane(f"in{arm}", way * (np.array([-310, -10]) - 1.75j))]
        lanes += [lane(f"out{arm}", way * (np.array([-10, -310]) + 1.75j))]
        for turn, to in ((Turn.RIGHT, (arm + 1) % 4), (Turn.STRAIGHT, (arm + 2) % 4), (Turn.LEFT, (arm + 3) % 4)):
            points = bend(way * (-10 - 1.75j), ARMS[to] * (-10 + 1.75j), way, -ARMS[to])
            lanes += [lane(f"{arm}to{to}", points, junction="J", predecessors=[f"in{arm}"], successors=[f"out{to}"])]
            passages.append(Passage(f"in{arm}", f"out{to}", arm, to, turn, len(movements)))
            movements.append(Movement([f"{arm}to{to}"], turn, TrafficControl.SIGNAL, 0.0))
    by_id = {each.id: each for each in lanes}
    for each in (each for each in lanes if each.junction):
        by_id[each.predecessors[0]].successors.append(each.id)
        by_id[each.successors[0]].predecessors.append(each.id)
    place = Place("J", RoadKind.INTERSECTION, (0, 0), [np.angle(-way) for way in ARMS], passages)
    return RoadNetwork("crossroads", "", by_id, [], [], movements, [place], [], False)


NETWORK = crossroads()
CHECK = ConformityCheck(NETWORK)


def ramp(begins_s, ends_s):
    return np.clip((T - begins_s) / (ends_s - begins_s), 0, 1)


def along(ahead_m, speeds_mps=10.0, left_m=0.0):
    """On the western approach, measured from the ego's start."""
    return -280 + ahead_m + np.cumsum(np.r_[0, np.broadcast_to(speeds_mps, T.shape)[1:]]) / 10 + 1j * (left_m - 1.75)


def through(arm, to):
    line = np.concatenate([NETWORK.lanes[name].centerline for name in (f"in{arm}", f"{arm}to{to}", f"out{to}")]) @ [
        1,
        1j,
    ]
    return np.interp(250 + 10 * T, np.r_[0, np.cumsum(np.abs(np.diff(line)))], line)


def judged(fields, ego, others=(), kind="car", goal=("in0", 150), steps=120, ending=ARRIVED, rain=0.0):
    requirement = Requirement.model_validate({"name": "r", "road": "straight", "ego": "follow_lane"} | fields)
    tracks = np.array([ego, *others])
    strides = np.diff(tracks, axis=1, append=2 * tracks[:, -1:] - tracks[:, -2:-1])[:, :steps]
    scenes, actors, runs = rows(1, SCENE), rows(len(tracks), ACTOR), rows(1, RUN)
    scenes.actor_count, scenes.hour, scenes.rain, runs.steps, runs.ending = len(tracks), 12, rain, steps, ending
    actors.length_m, actors.type[1:] = 4.0, list(ActorType).index(kind)
    actors.destination_lane, actors.destination_dist_m = list(NETWORK.lanes).index(goal[0]), goal[1]
    batch = ScenarioBatch(scenes, actors, rows((len(tracks), MAX_ACTIONS), ACTION), rows(0, WAYPOINT))
    columns = (tracks.real[:, :steps], tracks.imag[:, :steps], np.angle(strides), 10 * np.abs(strides))
    traces = Traces(batch, runs, Motion(*(column.ravel() for column in columns)), Controls.empty(steps))
    return CHECK(traces, [requirement])[0]


def asks(words, **ranges):
    kind, position, *behaviours = words.split()
    return {"participants": [{"type": kind, "position": position, "behaviours": behaviours, **ranges}]}


def unmet(result):
    return [clause.field for clause in result.unmet]


BRAKES = 10 - 8 * ramp(4, 6) + 8 * ramp(7, 11)
CUTS_IN = along(20, left_m=-3.5 + 3.5 * ramp(2, 5))
ON_A_STRAIGHT = {
    "car front follow_lane": along(30),
    "car behind follow_lane": along(-20),
    "car right_rear follow_lane": along(-20, left_m=-3.5),
    "car opposite follow_lane": along(150, -10.0, 3.5),
    "car front stand": along(140, 0.0),
    "car front brake": along(60, BRAKES),
    "car front stop": along(90, 10 - 10 * ramp(4, 6)),
    "car front cut_out": along(30, left_m=-3.5 * ramp(2, 5)),
    "car right_front cut_in": CUTS_IN,
    "car right_front cut_in brake": along(60, BRAKES, -3.5 + 3.5 * ramp(0.5, 3)),
    "car right_front brake cut_in": along(60, BRAKES, -3.5 + 3.5 * ramp(8, 11)),
    "car opposite wrong_way": along(200, -10.0, 3.5 - 3.5 * ramp(1, 4)),
    "car front wrong_way": along(250, -10.0),
    "pedestrian right_front walk_across": along(80, 0.0, -6 + 12 * ramp(2, 10)),
    "pedestrian left_front walk_along": along(80, 1.4, 6.0),
    "pedestrian right_front stand": along(80, 0.0, -6.0),
}
# A track may do more than is asked of it.
ALSO_FITS = {
    ("car front follow_lane", "car front brake"), ("car front follow_lane", "car front stop"),
    ("car right_front cut_in", "car right_front cut_in brake"),
    ("car right_front cut_in", "car right_front brake cut_in"),
}  # fmt: skip


@pytest.mark.parametrize("asked", ON_A_STRAIGHT)
def test_each_requirement_fits_its_own_track_and_no_other(asked):
    for done, track in ON_A_STRAIGHT.items():
        result = judged(asks(asked), along(0), [track], kind=done.split()[0])
        assert (result.outcome == Outcome.MET) == (asked == done or (asked, done) in ALSO_FITS), (done, result.unmet)


def test_moving_in_behind_the_ego_is_a_lane_change_but_no_cut_in():
    track = along(-20, left_m=-3.5 + 3.5 * ramp(2, 5))
    assert unmet(judged(asks("car right_rear change_left"), along(0), [track])) == []
    assert unmet(judged(asks("car right_rear change_right"), along(0), [track])) == ["behaviour"]
    assert unmet(judged(asks("car right_rear cut_in"), along(0), [track])) == ["behaviour"]


@pytest.mark.parametrize(
    ("name", "right", "wrong"), [("speed_mps", 10, 11), ("gap_m", 56, 60), ("decel_mps2", 4, 5), ("start_s", 4, 2)]
)
def test_ranges(name, right, wrong):
    assert unmet(judged(asks("car front brake", **{name: right}), along(0), [along(60, BRAKES)])) == []
    assert unmet(judged(asks("car front brake", **{name: wrong}), along(0), [along(60, BRAKES)])) == [name]


def test_arms_and_turns_are_in_the_right_frames():
    arms, turns = {1: "right_arm", 2: "opposite", 3: "left_arm"}, {1: "turn_right", 2: "cross", 3: "turn_left"}
    moves = [(arm, offset) for arm in arms for offset in turns]
    for asked in moves:
        fields = {"road": "intersection", "ego": "cross"} | asks(f"car {arms[asked[0]]} {turns[asked[1]]}")
        for arm, offset in moves:
            result = judged(fields, through(0, 2), [through(arm, (arm + offset) % 4)], goal=("out2", 50))
            assert unmet(result) == ["position"] * (arm != asked[0]) + ["behaviour"] * (offset != asked[1])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"ego": "turn_right"}, ["ego"]),
        ({"control": "stop_sign"}, ["control"]),
        ({"road": "t_junction", "control": None}, ["road", "ego"]),
        ({"road": "straight", "ego": "follow_lane", "control": None}, ["road"]),
        ({"ego_speed_mps": 5}, ["ego_speed_mps"]),
        ({"environment": {"weather": "clear", "time": "night"}}, ["weather", "time"]),
    ],
)
def test_the_egos_own_clauses(change, expected):
    fields = {"road": "intersection", "control": "signal", "ego": "turn_left", "environment": {"weather": "rain"}}
    assert unmet(judged(fields | change, through(0, 3), goal=("out3", 50), rain=0.6)) == expected


def test_the_egos_lane_change_and_a_straight_that_is_no_curve():
    ego = along(0, left_m=-3.5 * ramp(2, 5))
    assert unmet(judged({"ego": "change_right"}, ego, goal=("slow", 150))) == []
    assert unmet(judged({"ego": "change_left", "road": "curve"}, ego, goal=("slow", 150))) == ["road", "ego"]


def test_contact_excuses_only_what_was_still_to_come():
    def outcome(words, ending):
        return judged(asks(words), along(0), [CUTS_IN], steps=15, ending=ending).outcome

    assert outcome("car right_front cut_in", CONTACT) == Outcome.CUT_SHORT
    assert outcome("car right_front cut_in", ARRIVED) == Outcome.UNMET
    assert outcome("car left_front cut_in", CONTACT) == Outcome.UNMET
    assert outcome("car right_front stand", CONTACT) == Outcome.UNMET
