"""What people who test Apollo have reported of other tools."""

import numpy as np

import leade_ray
from leade_ray.analysis.replay import replay
from leade_ray.data import LIBRARY
from leade_ray.drivers.apollo.schema import LIGHTS, OBSTACLES
from leade_ray.formats.requirements import load_requirements
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from tests.apollo.helpers import (
    ALONGSIDE,
    apollo_double,
    apollo_options,
    assert_is_trouble,
    from_rest,
    judged,
    on_the_straight,
    opened,
    run,
    svl_doubles,
)
from tests.rigs.helpers import statuses, town
from tests.worlds import VEHICLE

INTO_A_TRUCK = """
time_limit_s: 3.5
ego: {start: {position: 1_0_-3->10, speed_mps: 10}, destination: 1_0_-3->100}
participants: [{type: truck, start: {position: 1_0_-3->46}}]
"""


def test_a_crash_on_some_runs_only_gets_its_reproduction_rate(tmp_path):
    """ApolloAuto/apollo#14273."""
    (tmp_path / "truck.yaml").write_text(INTO_A_TRUCK)
    with apollo_double(town()) as double:

        def blind_every_other_run(run, step):
            double.faults = set() if run % 2 else {"blind"}

        double.on_step, apollo = blind_every_other_run, {"driver": "apollo", "driver_options": apollo_options(double)}
        row = leade_ray.simulate(tmp_path / "truck.yaml", out=tmp_path / "store", **apollo).row
        result = replay(tmp_path / "store", row["scenario_id"], repeat=4, **apollo)
    assert (row["violation"], row["fault"]) == ("collision", "ego")
    assert (result.reproduction_rate, result.matches, result.differences) == (0.5, False, [])


def first_seconds(terrain):
    """The double after six generated scenarios."""
    batch = Generator(terrain, load_requirements([LIBRARY]), VEHICLE, 2).sample(60, 1).take(range(0, 60, 10))
    batch.scenes["time_limit_s"] = 3
    with apollo_double(terrain) as double:
        traces = run("apollo", apollo_options(double), batch, terrain)
    assert set(statuses(traces)) == {"ok"} and not double.complaints, traces.details
    return double


def test_a_new_map_is_just_a_path(shared_data):
    """Software-Aurora-Lab/DoppelTest#8."""
    double = first_seconds(Terrain(leade_ray.load_map(shared_data / "maps" / "apollo" / "borregas_ave")))
    assert {light.id for light in double.messages(LIGHTS)[-1].traffic_light} == {f"signal_{n}" for n in range(15)}


def test_the_vehicles_that_apollo_is_shown_move_as_bodies_can():
    """ApolloAuto/apollo#13480."""
    tracks = {}
    for seen in (one for frame in first_seconds(town()).messages(OBSTACLES) for one in frame.perception_obstacle):
        spot, velocity = (complex(vector.x, vector.y) for vector in (seen.position, seen.velocity))
        tracks.setdefault(seen.id, []).extend([(spot, velocity)] * (seen.type != seen.PEDESTRIAN))
    moving = [np.array(track).T for track in tracks.values() if len(track) > 1]
    assert len(moving) >= 6
    for spots, velocities in moving:
        assert abs(np.diff(velocities)).max() / 0.1 < 9.81
        assert abs(np.diff(spots) / 0.1 - (velocities[1:] + velocities[:-1]) / 2).max() < 0.5


def test_a_planner_that_never_returns_does_not_hang_the_search():
    """MingfeiCheng/BehAVExplor#9."""
    with apollo_double() as double, opened("apollo", apollo_options(double, timeout_s=1)) as rig:
        double.on_step = lambda run, step: run < 2 and step == 3
        assert_is_trouble(rig.run(on_the_straight()), "Apollo sent no plan in 1 s")
        assert statuses(rig.run(on_the_straight(time_limit_s=0.2))) == ["ok"]


def test_a_run_on_svl_ends_at_the_first_contact():
    """lgsvl/simulator#1802."""
    with svl_doubles() as (_, svl, _, options):
        svl.on_run = lambda ego, t_s: ["agent 1"] * (t_s > 0.45)
        traces = run("apollo-svl", options, on_the_straight(ALONGSIDE))
    assert (traces.runs.steps[0], traces.runs.contact_actor[0]) == (6, 1)


def test_leaving_the_road_for_a_tree_is_not_filed_as_stuck():
    """lgsvl/simulator#1894."""

    def skid(ego, t_s):
        ego.spot, ego.velocity = complex(20 + 10 * min(t_s, 1), -6 * min(t_s, 1)), 10 * (t_s < 1) + 0j
        return [None] * (t_s >= 1)

    with svl_doubles() as (_, svl, _, options):
        svl.on_run = skid
        row, _ = judged(run("apollo-svl", options, from_rest(ALONGSIDE, time_limit_s=7)))
    assert (row["status"], row["violation"], row["fault"]) == ("ok", "off_road", "ego")
