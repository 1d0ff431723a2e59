import numpy as np
import pytest

from leade_ray import data
from leade_ray.arrays import rows
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ACTION, ACTOR, SCENE, WAYPOINT, ScenarioBatch
from leade_ray.scenario.trace import RUN, Controls, Motion, Traces
from leade_ray.verdict.feedback import NEVER_S, ego_signals, feedback_of

T_S = np.arange(21) / 10
OFF_THE_MAP_M = 9000.0


@pytest.fixture(scope="module")
def terrain():
    return Terrain(load_map(data.TOWN))


def measured(terrain, *actors):
    """Each actor is its x, y, heading and speed over T_S."""
    scenes, runs, cast = rows(1, SCENE), rows(1, RUN), rows(len(actors), ACTOR)
    scenes["actor_count"], runs["steps"], cast["width_m"] = len(actors), len(T_S), 2.0
    x, y, heading, speed = (np.concatenate([actor[i] + 0 * T_S for actor in actors]) for i in range(4))
    motion = Motion(x, y, heading.astype(np.float32), speed.astype(np.float32))
    batch = ScenarioBatch(scenes, cast, rows((len(actors), 4), ACTION), rows(0, WAYPOINT))
    return feedback_of(terrain.atlas, Traces(batch, runs, motion, Controls.empty(len(T_S))))


def test_closing_on_a_standing_car(terrain):
    feedback = measured(terrain, (10 * T_S, OFF_THE_MAP_M, 0, 10), (35, OFF_THE_MAP_M, 0, 0))
    assert feedback.centre_gap_m[0] == pytest.approx(15)
    assert feedback.safety_potential_m[0] == pytest.approx(15 - 4.6 - (4.67 + 4.116 - 1.4913))
    assert feedback.ettc_s[0] == pytest.approx(1.04)
    speed, heading = ego_signals(feedback)
    assert feedback.log_count[0] == 5 and np.allclose(speed, 10) and not heading.any()


@pytest.mark.parametrize(("start_m", "ettc_s"), [(-15, 1.0), (-60, NEVER_S)])
def test_crossing_traffic_counts_only_if_it_gets_there_too(terrain, start_m, ettc_s):
    other = (30, OFF_THE_MAP_M + start_m + 5 * T_S, np.pi / 2, 5)
    assert measured(terrain, (10 * T_S, OFF_THE_MAP_M, 0, 10), other).ettc_s[0] == pytest.approx(ettc_s, abs=1e-4)


def test_jerk_and_deviation_of_a_weaving_ego(terrain):
    lanes = terrain.atlas.lanes
    first = terrain.atlas.points[lanes.first_point[np.argmax(lanes.length_m * ~lanes.in_junction)] + 5]
    along, aside, speed = 2 * T_S, 0.5 * np.sin(3 * T_S), 5 + np.cos(4 * T_S)
    x, y = first.x_m + along * first.cos - aside * first.sin, first.y_m + along * first.sin + aside * first.cos
    feedback = measured(terrain, (x, y, first.heading_rad, speed))
    assert feedback.jerk_variance[0] == pytest.approx(np.var(np.diff(speed, 2) * 100), rel=1e-3)
    assert feedback.deviation_variance[0] == pytest.approx(np.var(aside), abs=0.02)
    assert min(feedback.kerb_m[0], feedback.centre_line_m[0]) == pytest.approx(first.half_width_m - 1.5, abs=0.1)
