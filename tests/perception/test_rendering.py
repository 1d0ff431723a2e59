import numpy as np
import pytest
import shapely

from leade_ray import findings
from leade_ray.perception import api
from leade_ray.perception.files.folders import open_folder
from leade_ray.perception.frames import moved_cloud
from leade_ray.perception.overlap import bev_iou, points_inside
from leade_ray.perception.rendering.rays import COLUMNS, ELEVATIONS_RAD, scan
from leade_ray.perception.rendering.source import Rendered
from tests.perception.test_scoring import polygon


@pytest.fixture(scope="module")
def rendered(campaign):
    return Rendered(campaign, 6, [], True)


def test_rays_stop_where_marching_along_them_does():
    solids = np.array(
        [[10, 1, -1, 4, 2, 1.5, 0.5, 0.5, 0], [20, 0, 0, 3, 14, 6, 0, 0.5, 0], [-6, 3, -1.5, 3, 3, 0.5, 1, 0.5, 0]]
    )
    for point in scan(solids, 1.73, 1)[::211, :3]:
        direction = point / np.linalg.norm(point)
        ranges = np.arange(0, 101, 0.01)
        spots = ranges[:, None] * direction
        is_blocked = spots[:, 2] < -1.73
        for solid in solids:
            is_blocked |= shapely.contains_xy(polygon(*solid[:7]), *spots[:, :2].T) & (
                abs(spots[:, 2] - solid[2]) < solid[5] / 2
            )
        assert np.linalg.norm(point) == pytest.approx(ranges[is_blocked.argmax()], abs=0.1)


def test_open_ground_returns_every_beam_that_reaches_it():
    assert len(scan(np.empty((0, 9)), 2.0, 1)) == COLUMNS * (np.tan(ELEVATIONS_RAD) < -2 / 100).sum()


def test_frames_show_each_type_of_finding_as_its_trace_has_it(idm_store):
    bare = Rendered(idm_store.folder.uri, 12, [], False)
    assert list(dict.fromkeys(map(int, bare.scenes)))[:3] == [one.best_id for one in findings(idm_store)[:3]]
    for index, (scenario_id, step, _) in enumerate(bare.moments):
        sql = f"""
            SELECT x_m, y_m, heading_rad, type FROM traces JOIN participants USING (scenario_id, actor)
            WHERE scenario_id = {scenario_id} AND round(t_s * 10) = {step} ORDER BY actor
        """
        ego, *others = idm_store.query(sql).to_pylist()
        spots = [
            complex(one["x_m"] - ego["x_m"], one["y_m"] - ego["y_m"]) for one in others if one["type"] != "obstacle"
        ]
        frame = bare.frame(index)
        expected = [spot * np.exp(-1j * ego["heading_rad"]) for spot in spots if abs(spot) < 100]
        np.testing.assert_allclose(frame.labels.boxes[:, 0] + 1j * frame.labels.boxes[:, 1], expected, atol=1e-6)
        if len(spots) == len(others):  # then all that stands is labelled
            standing = frame.points[frame.points[:, 2] > -1.6]
            padded = frame.labels.boxes + np.array([0, 0, 0, 0.2, 0.2, 0.2, 0])
            assert points_inside(padded, standing).sum() >= len(standing)


def test_scenery_keeps_off_the_lanes(rendered, idm_store):
    scene = rendered.scene(0)
    props = scene.boxes(0)[len(idm_store.rows("participants", [rendered.moments[0].scenario_id])) :]
    lanes = shapely.union_all([
        shapely.LineString(lane.centerline).buffer(lane.widths_m.min() / 2) for lane in idm_store.network.lanes.values()
    ])  # fmt: skip
    assert len(props) > 30
    assert not any(polygon(*prop).intersects(lanes) for prop in props)


def test_partners_see_the_same_world_and_lag_behind_it(rendered):
    frame, (partner, *_) = rendered.frame(3), rendered.partners(3)
    seen = moved_cloud(*partner)
    assert np.median(seen[:, 2]) == pytest.approx(-1.73, abs=0.02)
    assert points_inside(frame.labels.boxes, seen).sum() > 100
    assert not np.array_equal(rendered.partners(3, lag=3)[0].points, partner.points)


def test_both_layouts_read_back_as_rendered(rendered, campaign, kitti, tmp_path):
    api.render(campaign, tmp_path / "coop", layout="opv2v", frames=4)
    convoys = open_folder(tmp_path / "coop", None)
    last = convoys.names.index("scenario_{}/0/{:06d}".format(*rendered.moments[3]))
    assert len(convoys.names) == 4 and open_folder(kitti, None).scenes == rendered.scenes
    original = rendered.frame(3)
    for frame in (open_folder(kitti, None).frame(3), convoys.frame(last)):
        assert np.array_equal(frame.points, original.points) and frame.view is None
        ious = bev_iou(frame.labels.boxes, original.labels.boxes)
        assert len(frame.labels) > 2 and (ious.max(axis=1) > 0.99).all() and (ious.sum(axis=0) < 1.01).all()
        np.testing.assert_allclose(
            frame.labels.boxes[:, 2:6], original.labels.boxes[ious.argmax(axis=1), 2:6], atol=2e-3
        )
        assert frame.labels.names.tolist() == original.labels.names[ious.argmax(axis=1)].tolist()
    for lag in (0, 2):
        ours, read = (
            sorted(one, key=lambda it: it.pose[0, 3])
            for one in (rendered.partners(3, lag), convoys.partners(last, lag))
        )
        for a, b in zip(ours, read, strict=True):
            assert np.array_equal(a.points, b.points) and np.allclose(a.pose, b.pose)
