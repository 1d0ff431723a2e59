import math

import numpy as np
import pytest
from shapely import affinity, box, contains_xy

from leade_ray.perception.frames import Objects, pose_of
from leade_ray.perception.overlap import bev_iou, points_inside
from leade_ray.perception.scoring import guidance, misled, relate, without_duplicates
from leade_ray.perception.summary import average_precision


def polygon(x, y, _z, length, width, _height, yaw):
    upright = box(x - length / 2, y - width / 2, x + length / 2, y + width / 2)
    return affinity.rotate(upright, yaw, use_radians=True)


def cars(*spots, names=None, scores=None):
    return Objects.of([[x, y, 0, 4, 2, 1.5, 0] for x, y in spots], names or ["car"] * len(spots), scores)


@pytest.mark.parametrize("on_a_grid", [False, True])
def test_rotated_iou_agrees_with_shapely(on_a_grid):
    boxes = np.random.default_rng(0).uniform([-4, -4, 0, 0.6, 0.6, 1, -7], [4, 4, 1, 9, 4, 2, 7], (50, 7))
    if on_a_grid:  # shared edges and corners, and boxes inside each other
        boxes = boxes.round() * [1, 1, 1, 1, 1, 1, math.pi / 4]
    shapes = [polygon(*one) for one in boxes]
    shared = np.array([[a.intersection(b, grid_size=1e-11).area for b in shapes] for a in shapes])
    areas = boxes[:, 3] * boxes[:, 4]
    assert 0.2 < (shared > 0).mean() < 0.9
    np.testing.assert_allclose(bev_iou(boxes, boxes), shared / (areas[:, None] + areas - shared), atol=1e-9)


def test_points_in_a_box_agree_with_shapely():
    points = np.random.default_rng(0).uniform(-3, 3, (5000, 4)).astype(np.float32)
    one = [0.5, -1, 1, 4, 2, 2, 0.7]
    expected = contains_xy(polygon(*one), points[:, 0], points[:, 1]) & (np.abs(points[:, 2] - 1) <= 1)
    assert points_inside(np.array([one]), points).tolist() == [expected.sum()]


def test_average_precision_by_hand():
    # By falling score: hit, miss, miss, hit, hit, of 4 labels. The envelope of precision is 1, 3/5 and 3/5.
    hits = np.array([1, 1, 0, 0, 1])
    assert average_precision(hits, 1 - hits, 4) == pytest.approx((1 + 3 / 5 + 3 / 5) / 4)
    assert average_precision(np.array([2]), np.array([2]), 2) == 0.5  # a tie has no lucky order


def test_the_relation_names_each_fault():
    before = cars((0, 0), (10, 0), (20, 0), (30, 0), (60, 0))
    after = cars((0.3, 0), (12.5, 0), (20, 0), (40, 0), (70, 0), names=["car", "car", "truck", "car", "car"])
    is_judged = np.arange(5) < 4
    was, now = relate(before, after, is_judged, is_judged)
    assert was.tolist() == ["kept", "displaced", "relabelled", "lost", "out_of_range"]
    assert now.tolist() == ["kept", "displaced", "relabelled", "new", "out_of_range"]


def test_a_neighbour_cannot_steal_an_objects_match():
    was, now = relate(cars((3, 0), (0, 0)), cars((0, 0)), np.ones(2, bool), np.ones(1, bool))
    assert (was.tolist(), now.tolist()) == (["lost", "kept"], ["kept"])


def test_only_a_true_object_that_the_ego_saw_can_be_a_misleading_error():
    truth, alone, fused = cars((0, 0), (10, 0), (20, 0)), cars((0, 0), (10, 0), (30, 0)), cars((0, 0), (12, 0))
    assert misled(truth, alone, fused).tolist() == [False, True, False]


def test_guidance_by_hand():
    alone, fused = cars((0, 0), (10, 0), scores=[0.8, 0.5]), cars((1, 0), (10, 1), (50, 0))
    assert guidance(alone, fused) == pytest.approx((0.8 * 3 / 4 + 0.5 / 2) / (2 * 3))
    assert guidance(alone, cars()) == 0
    assert guidance(cars(), fused) is None


def test_boxes_move_with_their_frame():
    turned = Objects.of([[10, 0, 1, 4, 2, 1, 0.3]], ["car"]).moved(
        np.diag([2, -2, 2, 1]) @ pose_of(1, 0, 0, math.pi / 2)
    )
    np.testing.assert_allclose(turned.boxes, [[2, -20, 2, 8, 4, 2, -0.3 - math.pi / 2]], atol=1e-12)


def test_suppression_keeps_the_best_of_each_group():
    kept = without_duplicates(cars((0, 0), (2, 0), (4, 0), (20, 0), scores=[0.9, 0.8, 0.7, 0.95]))
    assert kept.boxes[:, 0].tolist() == [20, 0, 4]
