"""One stored scenario as a world that any of its vehicles can scan at any step."""

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.perception.frames import RADIO_RANGE_M, Cloud, Objects, pose_of
from leade_ray.perception.rendering.rays import RANGE_M, scan
from leade_ray.perception.rendering.shapes import Roadside, solids_of
from leade_ray.scenario.requirement import ActorType
from leade_ray.sim.sensing import HEIGHT_M
from leade_ray.storage.store import Store

CONNECTED = ("car", "truck", "bus")
LABELLED = (*CONNECTED, "motorcycle", "bicycle", "pedestrian")
MOST_PARTNERS = 2
MAST_M = 0.23  # on a car 1.5 m high, this puts the sensor where KITTI's was


class Scene:
    """Things are numbered: the scenario's actors, the ego first, and then the scenery."""

    def __init__(self, store: Store, scenario_id: int, roadside: Roadside | None, focus_step: int) -> None:
        actors = store.rows("participants", [scenario_id], ["actor", "type", "length_m", "width_m"]).sort_by("actor")
        trace = store.trace(scenario_id).sort_by([("t_s", "ascending"), ("actor", "ascending")])
        self.kinds: list[str] = actors["type"].to_pylist()
        heights_m = np.array([HEIGHT_M[list(ActorType).index(ActorType(kind))] for kind in self.kinds])
        x, y, yaw = (trace[name].to_numpy().reshape(-1, len(actors)) for name in ("x_m", "y_m", "heading_rad"))
        sizes = actors["length_m"].to_numpy(), actors["width_m"].to_numpy(), heights_m
        self._moving = np.stack(np.broadcast_arrays(x, y, heights_m / 2, *sizes, yaw), axis=2)
        self._still = np.empty((0, 7))
        self._seed = [int(store.campaign_id, 16), scenario_id]
        rng = np.random.default_rng(self._seed)
        if roadside:
            every = self._moving.reshape(-1, 7)
            trodden = np.unique(np.column_stack([every[:, :2], np.hypot(*every[:, 3:5].T) / 2]).round(1), axis=0)
            kinds, self._still = roadside.scenery(self.boxes(focus_step)[0, :2], trodden, rng)
            self.kinds += kinds
        self._reflectivities = rng.uniform(0.03, 0.6, len(self.kinds))

    def boxes(self, step: int) -> Floats:
        return np.concatenate([self._moving[np.clip(step, 0, len(self._moving) - 1)], self._still])

    def pose(self, step: int, thing: int) -> Floats:
        """From the frame of a thing's sensor to the map's."""
        x, y, _, _, _, height_m, yaw = self.boxes(step)[thing]
        return pose_of(x, y, height_m + MAST_M, yaw)

    def labels(self, step: int, thing: int) -> Objects:
        """The other road users in range of a sensor, seen or not, in its frame."""
        is_labelled = np.isin(self.kinds, LABELLED) & (np.arange(len(self.kinds)) != thing)
        near = Objects.of(self.boxes(step), self.kinds)[is_labelled].moved(np.linalg.inv(self.pose(step, thing)))
        return near[np.hypot(*near.boxes[:, :2].T) < RANGE_M]

    def cloud(self, step: int, thing: int) -> Cloud:
        solids, owners = solids_of(self.kinds, self.boxes(step), self._reflectivities)
        pose, solids = self.pose(step, thing), solids[owners != thing]
        solids[:, :7] = Objects.of(solids[:, :7]).moved(np.linalg.inv(pose)).boxes
        seed = np.random.default_rng([*self._seed, max(step, 0), thing]).integers(2**62)
        return scan(solids, pose[2, 3], int(seed))

    def partners(self, step: int) -> list[int]:
        """The nearest vehicles in radio range. Parked cars stand in only if the scenario has too few."""
        boxes, actors = self.boxes(step), self._moving.shape[1]
        apart_m = np.hypot(*(boxes[:, :2] - boxes[0, :2]).T)
        near = [i for i, kind in enumerate(self.kinds) if i and kind in CONNECTED and apart_m[i] <= RADIO_RANGE_M]
        return sorted(near, key=lambda i: (i >= actors, apart_m[i]))[:MOST_PARTNERS]
