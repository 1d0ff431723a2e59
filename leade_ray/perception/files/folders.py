"""Finds the frames in a user's folder."""

import csv
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from leade_ray.errors import InputError
from leade_ray.perception.files.clouds import SUFFIXES, read_cloud, stem_of, suffix_of
from leade_ray.perception.files.kitti import read_kitti_labels
from leade_ray.perception.files.labels import read_json_labels
from leade_ray.perception.files.opv2v import read_record
from leade_ray.perception.frames import RADIO_RANGE_M, Frame, Objects, Partner, Source


def open_folder(path: Path, count: int | None) -> Source:
    """At most `count` frames, evenly spread."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    clouds = list(_clouds_under(path)) if path.is_dir() else [path] * bool(suffix_of(path))
    if not clouds:
        raise InputError(f"{path}: found no point cloud; expected names that end in {', '.join(SUFFIXES)}")
    if path.is_dir() and any(cloud.with_suffix(".yaml").exists() for cloud in clouds):
        return Convoys(path, clouds, count)
    return Sweeps(path if path.is_dir() else path.parent, _spread(clouds, count))


class Sweeps:
    """One sensor's clouds, in KITTI's layout or loose."""

    def __init__(self, root: Path, clouds: list[Path]) -> None:
        self.names = [_name(cloud, root) for cloud in clouds]
        # nuScenes starts a file's name with its drive. Other frames count as a scene each, unless we exported them.
        listed = _listed_scenes(clouds[0].absolute().parent.parent.parent / "index.csv")
        self.scenes = [listed.get(name.rpartition("/")[2]) or name.partition("__")[0] for name in self.names]
        self._clouds = [str(cloud.absolute()) for cloud in clouds]

    def digest(self) -> str:
        return _digest(self.names, (_arrays(self.frame(index)) for index in range(len(self.names))))

    def frame(self, index: int) -> Frame:
        cloud = Path(self._clouds[index])
        points, stem, home = read_cloud(cloud), stem_of(cloud), cloud.parent.parent
        for labels in (
            cloud.with_name(f"{stem}.labels.json"),
            cloud.with_name(f"{stem}.json"),
            home / "label" / f"{stem}.json",
        ):
            if labels.exists():
                return Frame(points, read_json_labels(labels))
        if (home / "label_2").is_dir():
            return Frame(points, *read_kitti_labels(home / "label_2" / f"{stem}.txt", home / "calib" / f"{stem}.txt"))
        return Frame(points)

    def partners(self, index: int, lag: int = 0) -> list[Partner]:
        return []


class Convoys:
    """SCENE/VEHICLE/TIME.pcd and .yaml, at 10 Hz. As in OpenCOOD, the ego is the first vehicle by name."""

    def __init__(self, root: Path, clouds: list[Path], count: int | None) -> None:
        times: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for cloud in clouds:
            times[cloud.absolute().parents[1]][cloud.absolute().parent.name].append(cloud.name)
        self._times = {scene: dict(vehicles) for scene, vehicles in times.items()}
        self._egos = {scene: min(times[scene], key=lambda name: (name.startswith("-"), name)) for scene in times}
        moments = [(scene, time) for scene, ego in self._egos.items() for time in times[scene][ego]]
        self._moments = _spread(moments, count)
        self.names = [_name(scene / self._egos[scene] / time, root.absolute()) for scene, time in self._moments]
        self.scenes = [name.rpartition("/")[0] for name in self.names]

    def digest(self) -> str:
        def arrays(index: int) -> list[np.ndarray]:
            return _arrays(self.frame(index)) + [part for partner in self.partners(index) for part in partner]

        return _digest(self.names, map(arrays, range(len(self.names))))

    def frame(self, index: int) -> Frame:
        """Its labels are those of the ego and its partners together."""
        from leade_ray.perception.scoring import without_duplicates

        cloud, partners = self._files(index, 0)
        points, ego = read_cloud(cloud), read_record(cloud.with_suffix(".yaml"))
        records = [ego, *(read_record(other.with_suffix(".yaml")) for other in partners)]
        if ego.labels is None:
            return Frame(points)
        seen = [one.labels.moved(np.linalg.inv(ego.pose) @ one.pose) for one in records if one.labels is not None]
        return Frame(points, without_duplicates(Objects.joined(seen), 0.3).without_ego())

    def partners(self, index: int, lag: int = 0) -> list[Partner]:
        cloud, partners = self._files(index, lag)
        from_world = np.linalg.inv(read_record(cloud.with_suffix(".yaml")).pose)
        return [Partner(read_cloud(one), from_world @ read_record(one.with_suffix(".yaml")).pose) for one in partners]

    def _files(self, index: int, lag: int) -> tuple[Path, list[Path]]:
        """The ego's cloud, and those of the vehicles that are in radio range of it."""
        scene, time = self._moments[index]

        def spot(vehicle: str) -> np.ndarray:
            return read_record((scene / vehicle / time).with_suffix(".yaml")).pose[:2, 3]

        ego = self._egos[scene]
        return scene / ego / time, [
            scene / vehicle / times[max(0, times.index(time) - lag)]
            for vehicle, times in self._times[scene].items()
            if vehicle != ego and time in times and np.linalg.norm(spot(vehicle) - spot(ego)) <= RADIO_RANGE_M
        ]


def _clouds_under(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    visited = set()
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):  # data sets are often linked in
        visited.add(os.path.realpath(folder))
        # OpenPCDet and MMDetection3D leave cropped copies and single objects beside the sweeps.
        copies = ["velodyne_reduced"] * ("velodyne" in folders) + [one for one in folders if "gt_database" in one]
        others = [one for one in folders if one.startswith("RADAR_") or os.path.realpath(Path(folder, one)) in visited]
        folders[:] = _in_order(set(folders) - {*copies, *others})
        yield from (Path(folder, name) for name in _in_order(files) if suffix_of(Path(name)))


def _listed_scenes(index: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, csv.Error), index.open(encoding="utf-8", newline="") as file:
        return {row["name"]: row["scene"] for row in csv.DictReader(file)}
    return {}


def _in_order(names: Iterable[str]) -> list[str]:
    """9 comes before 10. Hidden files, such as those that macOS adds to an archive, are left out."""
    shown = sorted(name for name in names if not name.startswith("."))
    return sorted(shown, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def _spread(items: list, count: int | None) -> list:
    return [items[i * len(items) // count] for i in range(count)] if count and count < len(items) else items


def _name(cloud: Path, root: Path) -> str:
    """A name that is not UTF-8 could not be stored."""
    return os.fsencode(cloud.relative_to(root).with_name(stem_of(cloud) or cloud.name)).decode(errors="replace")


def _arrays(frame: Frame) -> list[np.ndarray]:
    if frame.labels is None:
        return [frame.points]
    return [frame.points, frame.labels.boxes.round(3), frame.labels.names.astype(str)]


def _digest(names: list[str], contents: Iterable[list[np.ndarray]]) -> str:
    digest = hashlib.sha256()
    for name, arrays in zip(names, contents, strict=True):
        digest.update(b"".join([name.encode(), *(xxhash.xxh3_128_digest(array.tobytes()) for array in arrays)]))
    return digest.hexdigest()[:16]
