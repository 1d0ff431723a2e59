import json
import math
import shutil

import numpy as np
import pytest
import yaml
from pypcd4 import Encoding, PointCloud

from leade_ray.errors import InputError
from leade_ray.perception.files.clouds import read_cloud
from leade_ray.perception.files.folders import open_folder
from leade_ray.perception.files.opv2v import read_record
from leade_ray.perception.files.pcd import pcd_bytes
from leade_ray.perception.overlap import points_inside

POINTS = np.random.default_rng(0).uniform([-40, -40, -2, 0], [40, 40, 1, 1], (200, 4)).round(1).astype(np.float32)
RINGED = np.column_stack([POINTS * np.float32([1, 1, 1, 255]), np.arange(200, dtype=np.float32) % 32])
VEHICLE = {"location": [13, 24, 0], "center": [0, 0, 0.8], "extent": [2, 1, 0.8], "angle": [0, 120, 0]}


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def pcd_by_pypcd4(path, encoding):
    PointCloud.from_xyzi_points(POINTS).save(path, encoding)
    return path


def test_real_labels_hold_their_points(real):
    frames = open_folder(real, None)
    counts = {}
    for index, name in enumerate(frames.names):
        frame = frames.frame(index)
        counts[name.partition("/")[0], len(frame.points)] = points_inside(frame.labels.boxes, frame.points)
        assert 0.5 < frame.points[:, 3].max() <= 1
    assert [size for _, size in counts] == [115_384, 120_268, 126_891, 17_238, 34_688, 66_781]
    assert all(inside.all() for (kind, _), inside in counts.items() if kind != "nuscenes")
    recorded = [box["num_lidar_pts"] for box in json.loads(next(real.glob("nuscenes/*.json")).read_text())["boxes"]]
    assert (counts["nuscenes", 34_688] == recorded).sum() >= 60


def test_kittis_view_is_its_cameras_less_what_is_marked(real):
    frames = open_folder(real / "kitti", None)
    cropped = frames.frame(3)  # by its publisher, to the camera's view
    assert 0.97 < cropped.view.covers(cropped.points).mean() < 1
    assert cropped.view.covers(np.array([[20, 0, -1], [-20, 0, -1], [10, 12, -1]])).tolist() == [True, False, False]


def test_real_files_under_each_others_names_are_refused(real, tmp_path):
    swaps = {"nuscenes/*.bin": ("a.bin", "ends in .pcd.bin"), "kitti/*/000002.bin": ("b.pcd.bin", "ends in .bin")}
    for pattern, (name, hint) in (swaps | {"pcd/*.pcd": ("c.bin", "ends in .pcd")}).items():
        with pytest.raises(InputError, match=f"{name}: .*{hint}$"):
            read_cloud(shutil.copy(next(real.glob(pattern)), tmp_path / name))


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_pcd_as_another_library_writes_it(tmp_path, encoding):
    path = pcd_by_pypcd4(tmp_path / "CLOUD.PCD", encoding)
    assert f"DATA {encoding.value}\n".encode() in path.read_bytes()
    np.testing.assert_allclose(read_cloud(path), POINTS, atol=1e-5)
    with pytest.raises(InputError, match=r"CLOUD\.PCD: truncated"):
        read_cloud(written(path, path.read_bytes()[:-70]))


def test_another_library_reads_our_pcd(tmp_path):
    cloud = PointCloud.from_path(written(tmp_path / "a.pcd", pcd_bytes(POINTS)))
    assert np.array_equal(cloud.numpy(("x", "y", "z", "intensity")), POINTS)


@pytest.mark.parametrize("red", ["3342336", f"{np.uint32(51 << 16).view(np.float32):.10g}"])
def test_open3ds_red_channel_is_the_intensity_and_empty_beams_are_dropped(tmp_path, red):
    head = "FIELDS x y z rgb\r\nSIZE 4 4 4 4\r\nTYPE F F F F\r\nWIDTH 2\r\nHEIGHT 1\r\nDATA ascii\r\n"
    cloud = read_cloud(written(tmp_path / "a.pcd", f"\ufeff{head}1 2 3 {red}\r\n\r\nnan nan nan 0\r\n"))
    np.testing.assert_allclose(cloud, [[1, 2, 3, 0.2]])


@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("a.bin", POINTS.tobytes()[:-5], "truncated"),
        ("a.bin", b"", "empty"),
        ("a.bin", bytes(1600), "not in metres"),
        ("a.bin", RINGED.tobytes(), "nuScenes"),
        ("a.pcd.bin", POINTS.tobytes(), "KITTI"),
        ("a.bin", POINTS[:, :3].tobytes(), "intensities run from -"),
        ("a.bin", (POINTS.astype(np.float64) * 1.1).tobytes(), "expected float32"),
        ("a.bin", (POINTS + np.float32([5e5, 4e6, 0, 0])).tobytes(), "not in metres"),
        ("a.bin", b"version https://git-lfs.github.com/spec/v1\noid sha256:0123456789", "expected float32"),
        ("a.pcd", POINTS.tobytes(), "not a PCD file"),
        ("a.pcd", b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 999999999\nDATA binary_compressed\n", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_cloud_is_named_and_refused(tmp_path, name, data, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_cloud(written(tmp_path / name, data))


@pytest.mark.parametrize(
    "file, edit, cause",
    [
        ("label_2", lambda text: text[:-20], r"line \d+, after the type: expected 14 finite"),
        ("label_2", lambda text: text + "Car 0 0 0 0 0 0 0 -1 -1 -1 0 0 9 0\n", "must be above 0"),
        ("calib", lambda text: text.replace("Tr_velo_to_cam", "Tr"), "Tr_velo_to_cam: expected 12"),
        ("calib", lambda text: text.replace("R0_rect: 1", "R0_rect: 0"), "not a rotation"),
        ("calib", None, "no such file"),
    ],
)
def test_bad_labels_are_named_and_refused(own_kitti, file, edit, cause):
    path = own_kitti / file / "000002.txt"
    path.write_text(edit(path.read_text())) if edit else path.unlink()
    with pytest.raises(InputError, match=f"{file}/000002.txt: .*{cause}"):
        open_folder(own_kitti, None).digest()


def test_a_folder_as_people_keep_it_reads_as_a_clean_one(own_kitti):
    clean = open_folder(own_kitti, None).digest()
    labels = own_kitti / "label_2/000001.txt"
    labels.write_bytes(labels.read_text().upper().replace(" ", "\t").replace("\n", " 0.9\r\n\r\n").encode("utf-16"))
    shutil.copytree(own_kitti / "velodyne", own_kitti / "velodyne_reduced")
    written(own_kitti / "velodyne/._000000.bin", b"a resource fork")
    (own_kitti / "loop").symlink_to(own_kitti)
    assert open_folder(own_kitti, None).digest() == clean


def test_opv2v_gives_objects_in_the_world(tmp_path):
    record = read_record(
        written(tmp_path / "0.yaml", yaml.dump({"lidar_pose": [10, 20, 2, 0, 90, 0], "vehicles": {7: VEHICLE}}))
    )
    np.testing.assert_allclose(record.labels.boxes, [[4, -3, -1.2, 4, 2, 1.6, math.radians(30)]])
    # In CARLA a positive pitch lifts the nose, and a positive roll lowers the y axis.
    for angles, axis, expected in (([0, 0, 30], 0, 0.5), ([30, 0, 0], 1, -0.5), ([30, 70, 60], 1, -0.25)):
        tilted = read_record(written(tmp_path / "0.yaml", yaml.dump({"lidar_pose": [0, 0, 0, *angles]})))
        assert tilted.pose[2, axis] == pytest.approx(expected)


def v2v4real_text():
    pose = np.array([[0.0, -1, 0, 10], [1, 0, 0, 20], [0, 0, 1, 2], [0, 0, 0, 1]], order="F")
    vehicle = VEHICLE | {"location": list(np.array([13.0, 24, 0])), "obj_type": "Truck"}
    return pose, yaml.dump({"gps": (np.float64(1), 2), "lidar_pose": pose, "vehicles": {7: vehicle}})


def test_v2v4real_gives_numpy_objects_about_the_sensor(tmp_path):
    pose, text = v2v4real_text()
    assert "!!python/object/apply:numpy" in text
    record = read_record(written(tmp_path / "0.yaml", text))
    assert np.array_equal(record.pose, pose) and record.labels.names.tolist() == ["truck"]
    np.testing.assert_allclose(record.labels.boxes[0, :3], [13, 24, 0.8])


def test_yaml_runs_no_code_and_cannot_blow_up(tmp_path):
    mark = tmp_path / "ran"
    doubling = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))
    for text in (
        f"lidar_pose: !!python/object/apply:os.mkdir ['{mark}']",
        "[" * 100_000,
        doubling + "lidar_pose: *a59",
    ):
        with pytest.raises(InputError, match=r"0\.yaml"):
            read_record(written(tmp_path / "0.yaml", text))
    assert not mark.exists()


def test_damaged_files_are_read_or_refused_without_a_traceback(own_kitti, tmp_path):
    loose = tmp_path / "loose"
    entry = {"name": "car", "center": [1, 2, 3], "size_lwh": [4, 2, 1], "yaw": 0}
    written(loose / "a.json", json.dumps({"boxes": [entry]}))
    written(loose / "a.bin", POINTS.tobytes())
    cases = [
        (pcd_by_pypcd4(tmp_path / f"{one.value}.pcd", one), read_cloud) for one in Encoding if "scom" not in one.value
    ]
    cases += [(written(tmp_path / "0.yaml", v2v4real_text()[1]), read_record)]
    frames = open_folder(own_kitti, 1)
    cases += [(own_kitti / part / "000000.txt", lambda _: frames.frame(0)) for part in ("calib", "label_2")]
    cases += [(loose / "a.json", lambda _: open_folder(loose, None).frame(0))]
    rng = np.random.default_rng(0)
    for path, read in cases:
        whole, refused = path.read_bytes(), 0
        for _ in range(100):
            at, scrap = rng.integers(min(len(whole), rng.choice([250, 10**6]))), rng.integers(len(whole))
            path.write_bytes(whole[:at] + whole[scrap : scrap + rng.integers(4)] + whole[at + rng.integers(4) :])
            try:
                read(path)
            except InputError:
                refused += 1
        path.write_bytes(whole)
        assert refused
