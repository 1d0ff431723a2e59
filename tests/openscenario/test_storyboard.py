"""Each action and trigger against a hand calculation."""

import math
import pickle
from contextlib import closing

import numpy as np
import pytest

import leade_ray
from leade_ray.formats.openscenario import read_openscenario
from leade_ray.formats.scenario_file import write_scenario
from leade_ray.rigs.simulator import read_trace, write_response
from leade_ray.rigs.spec import rig_spec
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import from_batch, to_batch
from leade_ray.scenario.vehicle import Vehicle
from tests.openscenario.playing import (
    CAR,
    EGO,
    Steady,
    after,
    by_entity,
    by_value,
    dynamics,
    event,
    on_lane,
    play,
    road,
    speed,
    start,
    state,
    teleport,
    vehicle,
    write,
)
from tests.rigs.helpers import served

approx = pytest.approx
BEND = '<arc curvature="0.005"/>'


def car(folder, *events, **parts):
    return play(write(folder, *events, **parts)).paths[1]


def lane_change(target, *how):
    return f"""<PrivateAction><LateralAction><LaneChangeAction>{dynamics("LaneChangeActionDynamics", *how)}
      <LaneChangeTarget>{target}</LaneChangeTarget></LaneChangeAction></LateralAction></PrivateAction>"""


def follow(shape, timing="<None/>"):
    return f"""<PrivateAction><RoutingAction><FollowTrajectoryAction><TimeReference>{timing}</TimeReference>
      <TrajectoryRef><Trajectory name="t" closed="false"><Shape>{shape}</Shape></Trajectory></TrajectoryRef>
      </FollowTrajectoryAction></RoutingAction></PrivateAction>"""


def environment(inside):
    return f'<GlobalAction><EnvironmentAction><Environment name="e">{inside}</Environment></EnvironmentAction></GlobalAction>'  # noqa: E501


@pytest.mark.parametrize(
    ("how", "takes_s"),
    [
        (("linear", "time", 4), 4),
        (("linear", "rate", 2.5), 4),
        (("cubic", "distance", 60), 4),
        (("cubic", "rate", 3.75), 4),
        (("sinusoidal", "rate", math.pi), 5),
    ],
)
def test_speed_changes_take_the_time_and_distance_that_they_should(tmp_path, how, takes_s):
    path = car(tmp_path, event(speed(10, *how), after(1)))
    end = 10 + 10 * takes_s
    assert path.speed[[10, (10 + end) // 2, end]] == approx([20, 15, 10], abs=0.01)
    assert path.x[end] - path.x[10] == approx(15 * takes_s, abs=0.01)


@pytest.mark.parametrize(
    ("target", "y_m"),
    [
        ('<AbsoluteTargetLane value="-2"/>', -6),
        ('<AbsoluteTargetLane value="1"/>', 2),
        ('<AbsoluteTargetLane value="-3"/>', -10),
        ('<RelativeTargetLane entityRef="Ego" value="0"/>', -6),
        ('<RelativeTargetLane entityRef="Ego" value="2"/>', 2),
        ('<RelativeTargetLane entityRef="Car" value="-1"/>', -6),
    ],
)
def test_lane_changes_end_in_the_lane_named(tmp_path, target, y_m):
    path = car(tmp_path, event(lane_change(target, "cubic", "time", 4), after(1)))
    assert path.y[[10, 30, 50, -1]] == approx([-2, (y_m - 2) / 2, y_m, y_m], abs=0.01)
    assert np.hypot(np.diff(path.x), np.diff(path.y)) == approx(2.0, abs=0.01)
    assert path.heading[30] == approx(math.asin(1.5 * (y_m + 2) / 4 / 20), abs=0.002)


def test_an_oncoming_car_runs_against_the_road_and_its_left_is_ours_too(tmp_path):
    change = lane_change('<RelativeTargetLane entityRef="Car" value="1"/>', "linear", "distance", 40)
    path = car(tmp_path, event(change, after(1)), init=EGO + start("Car", on_lane(1, 900), 20))
    assert (path.x[10], path.y[10], path.y[20], path.y[30]) == approx((880, 2, 0, -2), abs=0.01)


def test_on_a_bend_an_offset_car_keeps_its_radius_and_speed(tmp_path):
    path = car(tmp_path, init=EGO + start("Car", on_lane(-3, 100, 0.5), 20), geometry=BEND)
    assert np.hypot(path.x, path.y - 200) == approx(209.5, abs=0.06)
    assert path.heading[100] == approx(0.5 + 200 / 209.5, abs=0.012)


@pytest.mark.parametrize(
    ("position", "pose"),
    [
        ('<RelativeLanePosition entityRef="Ego" dLane="2" ds="30" offset="0.5"/>', (2.5, math.pi)),
        ('<RelativeRoadPosition entityRef="Ego" ds="30" dt="3"/>', (-3, 0)),
        ('<RelativeObjectPosition entityRef="Ego" dx="30" dy="-5"><Orientation h="1"/></RelativeObjectPosition>', (-11, 1)),  # noqa: E501
        ('<RelativeWorldPosition entityRef="Ego" dx="30" dy="4"/>', (-2, 0)),
    ],
)  # fmt: skip
def test_relative_positions_count_from_where_the_entity_is_then(tmp_path, position, pose):
    at_first = car(tmp_path, init=start("Car", position) + EGO)
    assert (at_first.x[0], at_first.y[0], abs(at_first.heading[0])) == approx((40, *pose), abs=0.01)
    later = car(tmp_path, event(teleport(position), after(2)), init=EGO + start("Car", on_lane(-1, 500)))
    assert (later.x[20], later.y[20], abs(later.heading[20])) == approx((60, *pose), abs=0.01)


def test_a_car_keeps_to_its_lane_far_beyond_where_its_track_was_first_laid(tmp_path):
    path = write(tmp_path, init=start("Ego", on_lane(-2, 10)) + start("Car", on_lane(-1, 100), 60), stop=after(140))
    (tmp_path / "road.xodr").write_text(road('<arc curvature="0.0005"/>', 9000))
    path = play(path).paths[1]
    assert np.hypot(path.x, path.y - 2000) == approx(2002, abs=0.03)


def test_a_jump_over_the_ego_is_no_collision(tmp_path):
    jump = event(teleport(on_lane(-2, 5)), after(2))
    assert play(write(tmp_path, jump, init=EGO + start("Car", on_lane(-2, 100)))).row["violation"] is None


def test_trajectories_have_their_shape(tmp_path):
    origin = '<Position><WorldPosition x="100" y="50" h="0"/></Position>'
    circle = car(tmp_path, event(follow(f'<Clothoid curvature="0.02" length="200">{origin}</Clothoid>')))
    assert np.hypot(circle.x[:100] - 100, circle.y[:100] - 100) == approx(50, abs=0.01)
    assert abs(circle.at(11) - circle.at(10)) == approx(20, abs=0.01)  # and it goes straight on

    corners = [(150, 100, 1), (150, 150, math.sqrt(0.5)), (100, 150, 1)]
    points = "".join(
        f'<ControlPoint weight="{w}"><Position><WorldPosition x="{x}" y="{y}"/></Position></ControlPoint>'
        for x, y, w in corners
    )
    knots = "".join(f'<Knot value="{value}"/>' for value in (0, 0, 0, 1, 1, 1))
    quarter = car(tmp_path, event(follow(f'<Nurbs order="3">{points}{knots}</Nurbs>')))
    assert np.hypot(quarter.x[:39] - 100, quarter.y[:39] - 100) == approx(50, abs=0.01)

    vertices = "".join(
        f'<Vertex time="{t_s}"><Position>{on_lane(-1, s_m)}</Position></Vertex>'
        for t_s, s_m in ((0, 200), (1, 230), (2, 230), (3, 240))
    )
    timing = '<Timing domainAbsoluteRelative="relative" scale="2" offset="1"/>'
    timed = car(tmp_path, event(follow(f"<Polyline>{vertices}</Polyline>", timing), after(1)))
    assert timed.x[[15, 30, 50, 70, 90]] == approx([200, 215, 230, 235, 245], abs=0.01)
    assert timed.speed[[15, 30, 50, 70, 90]] == approx([0, 15, 0, 5, 5], abs=0.01)


@pytest.mark.parametrize(("goal_m", "final"), [(300, ""), (130, 12), (330, 25), (200, 0)])
def test_a_synchronised_car_arrives_with_its_master(tmp_path, goal_m, final):
    wanted = f'<FinalSpeed><AbsoluteSpeed value="{final}"/></FinalSpeed>' if final != "" else ""
    action = f"""<PrivateAction><SynchronizeAction masterEntityRef="Ego">
      <TargetPositionMaster>{on_lane(-2, 120)}</TargetPositionMaster>
      <TargetPosition>{on_lane(-1, goal_m)}</TargetPosition>{wanted}</SynchronizeAction></PrivateAction>"""
    path = car(tmp_path, event(action))
    assert path.x[110] == approx(goal_m, abs=0.03) and np.abs(np.diff(path.speed)).max() <= 1.01
    assert path.speed[110] == approx(2 * 200 / 11 - 20 if final == "" else final, abs=0.1)


def test_a_car_placed_on_the_ego_may_be_moved_clear_by_a_gap_in_init(tmp_path):
    gap = """<Private entityRef="Car"><PrivateAction><LongitudinalAction><LongitudinalDistanceAction entityRef="Ego"
      timeGap="2" freespace="true" continuous="false" displacement="leadingReferencedEntity"/>
      </LongitudinalAction></PrivateAction></Private>"""
    on_the_ego = EGO + start("Car", on_lane(-2, 12), 10)
    ego, path = play(write(tmp_path, init=on_the_ego + gap)).paths
    assert path.x[[0, 100]] - ego.x[[0, 100]] - 4 == approx(20, abs=0.05)
    with pytest.raises(leade_ray.InputError, match="starts overlapping"):
        play(write(tmp_path, init=on_the_ego))


def test_a_gap_is_closed_within_the_limits_given(tmp_path):
    action = """<PrivateAction><LongitudinalAction><LongitudinalDistanceAction entityRef="Ego" timeGap="2"
      freespace="true" continuous="true" displacement="leadingReferencedEntity">
      <DynamicConstraints maxAcceleration="2" maxDeceleration="3" maxSpeed="30"/>
      </LongitudinalDistanceAction></LongitudinalAction></PrivateAction>"""
    ego, path = play(write(tmp_path, event(action), stop=after(40))).paths
    assert path.x[-1] - ego.x[-1] - 4 == approx(20, abs=0.05)
    assert -0.31 < np.diff(path.speed).min() < np.diff(path.speed).max() < 0.21


@pytest.mark.parametrize(
    ("who", "inside", "fires_s"),
    [
        ("Car", '<TraveledDistanceCondition value="50"/>', 2.5),
        ("Ego", '<RelativeDistanceCondition entityRef="Car" relativeDistanceType="longitudinal" freespace="true" rule="greaterThan" value="105.5"/>', 2.0),  # noqa: E501
        ("Ego", '<TimeHeadwayCondition entityRef="Car" alongRoute="true" freespace="false" rule="greaterOrEqual" value="11.99"/>', 3.0),  # noqa: E501
        ("Car", f'<ReachPositionCondition tolerance="5"><Position>{on_lane(-2, 203)}</Position></ReachPositionCondition>', 5.0),  # noqa: E501
        ("Car", f'<TimeToCollisionCondition alongRoute="true" freespace="true" rule="lessOrEqual" value="2"><TimeToCollisionConditionTarget><Position>{on_lane(-1, 262)}</Position></TimeToCollisionConditionTarget></TimeToCollisionCondition>', 6.0),  # noqa: E501
        ("Car", '<RelativeSpeedCondition entityRef="Ego" rule="lessThan" value="10"/>', 12.0),
        ("Car", '<TimeHeadwayCondition entityRef="Ego" freespace="false" rule="lessThan" value="100"/>', 12.0),
    ],
)  # fmt: skip
def test_conditions_fire_on_time(tmp_path, who, inside, fires_s):
    path = car(tmp_path, event(speed(0), by_entity(who, inside)))
    assert path.x[-1] == approx(100 + 20 * fires_s, abs=0.01)


@pytest.mark.parametrize(("edge", "delay_s", "stops_s"), [("none", 0, 0.1), ("falling", 0, 3), ("rising", 1.5, 5.5)])
def test_edges_and_delays(tmp_path, edge, delay_s, stops_s):
    fast = by_entity("Car", '<SpeedCondition rule="greaterThan" value="15"/>', edge=edge, delay_s=delay_s)
    row = play(write(tmp_path, event(speed(10), after(3)), event(speed(20), after(4)), stop=fast)).row
    assert (row["ending"], row["duration_s"]) == ("stop_trigger", stops_s)


@pytest.mark.parametrize(("priority", "at_3_s"), [("override", 19), ("parallel", 17), ("skip", 17)])
def test_priorities(tmp_path, priority, at_3_s):
    change = lane_change('<AbsoluteTargetLane value="1"/>', "linear", "time", 1)
    path = car(tmp_path, event(speed(15, "linear", "time", 5)), event(change, after(1), "second", priority))
    assert path.speed[30] == at_3_s and np.flatnonzero(path.y > -2)[0] == (51 if priority == "skip" else 11)


def test_an_event_runs_as_often_as_it_may_and_variables_count(tmp_path):
    head = '<VariableDeclarations><VariableDeclaration name="n" variableType="int" value="0"/></VariableDeclarations>'
    count = '<GlobalAction><VariableAction variableRef="n"><ModifyAction><Rule><AddValue value="1"/></Rule></ModifyAction></VariableAction></GlobalAction>'  # noqa: E501
    faster = speed(
        '<RelativeTargetSpeed entityRef="Car" value="1" speedTargetValueType="delta" continuous="false"/>',
        *("linear", "time", 1),
    )
    events = event(faster, name="faster", runs=3), event(count, state("faster", "endTransition"), runs=9)
    third = by_value('<VariableCondition variableRef="n" rule="equalTo" value="3"/>', delay_s=2)
    run = play(write(tmp_path, *events, head=head, stop=third))
    assert (run.row["duration_s"], run.paths[1].speed[-1]) == (5.0, 23)


def test_an_entity_is_off_the_scene_until_it_is_added(tmp_path):
    add = f'<GlobalAction><EntityAction entityRef="Car"><AddEntityAction><Position>{on_lane(-2, 84)}</Position></AddEntityAction></EntityAction></GlobalAction>'  # noqa: E501
    run = play(write(tmp_path, event(add, after(3)), init=EGO))
    assert abs(run.paths[1].at(2.9)) > 1000 and run.row["contact_t_s"] == approx(7.0, abs=0.01)


def test_the_box_is_placed_from_the_reference_point_and_the_ego_can_be_chosen(tmp_path):
    path = write(tmp_path, entities=vehicle("Ego", ahead_m=1.5) + vehicle("Car", ahead_m=1.0))
    assert [one.x[0] for one in play(path).paths] == [11.5, 101]
    run = play(path, ego="car")
    assert [one.x[0] for one in run.paths] == [101, 11.5] and run.row["names"] == ["Car", "Ego"]


@pytest.mark.parametrize("driver", ["reference", "idm"])
@pytest.mark.parametrize("speed_mps", [5, 22])
def test_an_ego_with_no_destination_keeps_the_files_speed_and_breaks_no_rule(tmp_path, driver, speed_mps):
    run = play(write(tmp_path, init=start("Ego", on_lane(-2, 10), speed_mps) + CAR), driver)
    assert run.paths[0].speed == approx(speed_mps, rel=0.03) and run.paths[0].length == 4
    assert (run.row["ending"], run.row["violation"], run.row["destination_distance_m"]) == ("time_limit", None, None)


def test_an_ego_with_a_destination_is_judged_on_arrival(tmp_path):
    goal = f"<PrivateAction><RoutingAction><AcquirePositionAction><Position>{on_lane(-2, 80)}</Position></AcquirePositionAction></RoutingAction></PrivateAction>"  # noqa: E501
    init = f'<Private entityRef="Ego">{teleport(on_lane(-2, 10))}{goal}</Private>' + CAR
    path = write(tmp_path, init=init, stop=after(60))
    assert play(path, "reference").row["ending"] == "arrived"
    assert play(path).row["violation"] == "not_arrived"


class Watcher(Steady):
    first_seen_m = None

    def step(self, observation):
        if observation.obstacles and Watcher.first_seen_m is None:
            Watcher.first_seen_m = observation.obstacles[0].x_m - observation.ego.x_m
        return super().step(observation)


@pytest.mark.parametrize("is_later", [False, True])
def test_fog_shortens_sight_to_its_visual_range(tmp_path, is_later):
    fog = environment('<TimeOfDay dateTime="2026-01-01T09:30:00"/><Weather><Fog visualRange="45"/></Weather>')
    init = start("Ego", on_lane(-2, 10), 20) + start("Car", on_lane(-1, 200))
    path = write(tmp_path, event(fog, after(1)), init=init) if is_later else write(tmp_path, init=fog + init)
    Watcher.first_seen_m = None
    row = leade_ray.simulate(path, driver=Watcher, driver_options={"perception": "sensed"}).row
    assert (row["fog"], row["hour"]) == approx((5 / 6, 9.5))
    assert 35 < Watcher.first_seen_m < 45  # it has moved on during the latency


@pytest.mark.parametrize("driver", ["reference", Steady])
def test_storyboards_mix_with_plain_scenarios_and_survive_every_form(tmp_path, driver):
    change = event(lane_change('<AbsoluteTargetLane value="-2"/>', "cubic", "time", 2), after(1))
    path = write(tmp_path, change, event(speed(0, "linear", "rate", 6)), stop=state("e", "completeState", delay_s=3))
    scenario, map_path, _, terrain = read_openscenario(path)
    plain = Scenario.checked({"ego": {"start": {"position": "7_0_-1->5"}, "destination": "7_0_-1->60"}}, "")
    batch = to_batch(terrain, [plain, scenario, plain, scenario], Vehicle())
    with closing(rig_spec(driver, {}, Vehicle()).open(terrain, 0)) as rig:
        hashes = rig.run(pickle.loads(pickle.dumps(batch))).hashes()
        assert hashes == rig.run(batch.take([0])).hashes() + hashes[3:] + hashes[:2]
    write_scenario(from_batch(terrain, batch)[1], tmp_path / "saved.yaml", map_path)
    assert leade_ray.simulate(tmp_path / "saved.yaml", driver=driver).row["trace_hash"] == hashes[1]
    leade_ray.simulate(path, driver=driver, out=tmp_path / "store")
    assert leade_ray.replay(tmp_path / "store", 0, driver=driver).replayed.trace_hash == hashes[1]


def test_a_storyboard_plays_the_same_over_grpc_and_a_simulator_must_say_that_it_did(tmp_path):
    path = write(tmp_path, event(speed(0, "linear", "rate", 6)), stop=state("e", "completeState"))
    here = leade_ray.simulate(path, driver=Steady)
    with served(Steady) as url:
        for driver in (url, f"{url}/simulator"):
            assert leade_ray.simulate(path, driver=driver).row["trace_hash"] == here.row["trace_hash"]
    trace = write_response(here.traces).trace
    trace.played_storyboard = False
    with pytest.raises(ValueError, match="storyboard"):
        read_trace(here.traces.batch, trace, here.traces.controls.lights)
