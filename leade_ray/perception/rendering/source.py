"""A campaign's store as a source of frames: the seconds before each finding."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leade_ray.analysis.findings import campaign_store, findings
from leade_ray.errors import InputError
from leade_ray.perception.frames import Frame, Partner
from leade_ray.storage.manifest import digest
from leade_ray.storage.store import Store

if TYPE_CHECKING:
    from leade_ray.perception.rendering.scenes import Scene
    from leade_ray.perception.rendering.shapes import Roadside

DEFAULT_FRAMES = 100
FRAMES_EACH, FIRST_S, LAST_S = 4, 3.5, 0.5  # before a scenario's critical moment
STEP_S = 0.1


class Moment(NamedTuple):
    scenario_id: int
    step: int
    last_step: int  # of this scenario's frames


class Rendered:
    def __init__(self, uri: str, count: int | None, scenario_ids: Sequence[int], has_scenery: bool) -> None:
        self._store, self._has_scenery = campaign_store(uri), has_scenery
        wanted = count or (len(scenario_ids) * FRAMES_EACH or DEFAULT_FRAMES)
        for scenario_id in scenario_ids:
            self._store.trace(scenario_id)  # refuses one that is missing or has no trace
        ids = list(dict.fromkeys(scenario_ids)) or _most_telling(self._store, wanted)
        columns = ["scenario_id", "violation_t_s", "nearest_t_s", "duration_s"]
        rows = {row["scenario_id"]: row for row in self._store.rows("scenarios", ids, columns).to_pylist()}
        self.moments = [moment for key in ids for moment in _moments(rows[key])][:wanted]
        if not self.moments:
            raise InputError(f"{self._store.folder}: the store holds no trace to render")
        self.scenes = [str(moment.scenario_id) for moment in self.moments]
        self.names = [f"{moment.scenario_id}@{moment.step * STEP_S:.1f}s" for moment in self.moments]
        self._latest: tuple[int, Scene] | None = None
        self._roadsides: dict[int, Roadside] = {}  # by map

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "_latest": None,
            "_roadsides": {},
            "_store": Store(self._store.folder, self._store.manifest),
        }

    def digest(self) -> str:
        return digest(repr((self._store.campaign_id, self.moments, self._has_scenery)).encode())

    def frame(self, index: int) -> Frame:
        scene, step = self.scene(index), self.moments[index].step
        return Frame(scene.cloud(step, 0), scene.labels(step, 0))

    def partners(self, index: int, lag: int = 0) -> list[Partner]:
        scene, step = self.scene(index), self.moments[index].step
        from_map = np.linalg.inv(scene.pose(step, 0))
        return [Partner(scene.cloud(step - lag, i), from_map @ scene.pose(step - lag, i)) for i in scene.partners(step)]

    def scene(self, index: int) -> "Scene":
        from leade_ray.perception.rendering.scenes import Scene

        scenario_id, _, last_step = self.moments[index]
        if not self._latest or self._latest[0] != scenario_id:
            self._latest = scenario_id, Scene(self._store, scenario_id, self._roadside(scenario_id), last_step)
        return self._latest[1]

    def _roadside(self, scenario_id: int) -> "Roadside | None":
        from leade_ray.perception.rendering.shapes import Roadside

        (number,) = self._store.by_map([scenario_id])
        if self._has_scenery and number not in self._roadsides:
            self._roadsides[number] = Roadside(self._store.on_map(number).network)
        return self._roadsides.get(number)


def _most_telling(store: Store, count: int) -> list[int]:
    """One example of each type of finding, then a second of each and so on, and then the other scenarios."""
    ranked = sorted(
        (rank, kind, key) for kind, one in enumerate(findings(store)) for rank, key in enumerate(one.example_ids)
    )
    ids = [key for _, _, key in ranked[:count]]
    if len(ids) < count and store.settings.get("keep_traces") != "findings":
        rest = "SELECT scenario_id FROM scenarios WHERE status = 'ok' AND fault IS DISTINCT FROM 'ego'"
        ids += store.query(f"{rest} ORDER BY 1 LIMIT {count:d}")[0].to_pylist()
    return ids[:count]


def _moments(row: dict[str, Any]) -> list[Moment]:
    critical_s = next(row[name] for name in ("violation_t_s", "nearest_t_s", "duration_s") if row[name] is not None)
    first, last = (max(0, round((critical_s - before_s) / STEP_S)) for before_s in (FIRST_S, LAST_S))
    last = min(max(last, FRAMES_EACH - 1), round(row["duration_s"] / STEP_S))
    steps = np.unique(np.linspace(first, last, FRAMES_EACH).round().astype(int)).tolist()
    return [Moment(row["scenario_id"], step, steps[-1]) for step in steps]
