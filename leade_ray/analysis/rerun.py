"""Runs a store's scenarios again in this process, with its own driver or another."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np

from leade_ray.analysis.commands import BUILT_IN_DRIVERS
from leade_ray.analysis.findings import StoreLike, campaign_store
from leade_ray.campaign.settings import load_settings
from leade_ray.data import TOWN
from leade_ray.errors import InputError
from leade_ray.formats.scenario_file import write_scenario
from leade_ray.formats.text import write_whole
from leade_ray.rigs.spec import COMPILED_DRIVERS, Rig, rig_spec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import from_batch
from leade_ray.scenario.trace import Traces
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.storage.manifest import MANIFEST, digest, new_manifest
from leade_ray.storage.recall import recall_scenarios
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.store import Store
from leade_ray.storage.tables import Recorder
from leade_ray.verdict.consistency import Baseline, consistency_oracle
from leade_ray.verdict.custom import ASSERTION, OracleLike, Oracles
from leade_ray.verdict.types import VIOLATIONS
from leade_ray.verdict.view import each_trace


class Setup(TypedDict, total=False):
    """What to run in place of the store's own. The first three override the campaign file."""

    driver: str | type | None
    driver_options: Mapping[str, Any] | None
    oracles: OracleLike | Iterable[OracleLike] | None
    campaign: str | os.PathLike[str] | None


@dataclass(frozen=True)
class Result:
    """The gist of a row of `scenarios`."""

    status: str
    error: str | None
    violation: str | None
    fault: str | None
    violation_type: str | None
    reason: str | None
    violation_t_s: float | None
    trace_hash: str | None

    @property
    def finding(self) -> str | None:
        return self.violation_type if self.fault == "ego" else None

    def __str__(self) -> str:
        if self.status != "ok":
            return f"{self.status}: {((self.error or '').strip().splitlines() or [''])[-1]:.300}"
        if self.violation is None:
            return "no violation"
        return f"{self.violation_type} at {self.violation_t_s:.1f} s, fault: {self.fault}. {self.reason}"


RESULT_COLUMNS = list(Result.__dataclass_fields__)


class Rerunner:
    """A context that holds one rig. A driver that is not built in gets no stored option but `perception`."""

    def __init__(
        self, store: StoreLike, driver: str | type | None = None, driver_options: Mapping[str, Any] | None = None,
        oracles: OracleLike | Iterable[OracleLike] | None = None, campaign: str | os.PathLike[str] | None = None,
    ) -> None:  # fmt: skip
        self.store = campaign_store(store)
        stored = self.store.settings
        given = load_settings(campaign, driver=driver, driver_options=dict(driver_options or {}) or None)
        stored_name, stored_options = (
            str(stored.get("driver")).strip().lower(),
            dict(stored.get("driver_options") or {}),
        )
        if driver is None and campaign is None:
            if stored_name not in BUILT_IN_DRIVERS:
                raise InputError(
                    f"{self.store.folder}: its driver, {stored.get('driver')!r:.200}, is not built in, and a store "
                    "runs no code; name it with --driver or --campaign"
                )
            given = given.model_copy(update={"driver": stored_name})
        name, options = given.driver_name.strip().lower(), given.driver_options
        if name == stored_name and name in BUILT_IN_DRIVERS and campaign is None:
            options = stored_options | options
        elif name not in COMPILED_DRIVERS and campaign is None and "perception" in stored_options:
            options = {"perception": stored_options["perception"]} | options
        self._stored_vehicle = Vehicle.checked(stored.get("vehicle", {}), f"{self.store.folder}/{MANIFEST}: vehicle")
        self.vehicle = given.vehicle if "vehicle" in given.model_fields_set else self._stored_vehicle
        self.oracles = Oracles(oracles or given.oracles)
        if self.store.manifest.get("baselines"):
            self.oracles = self.oracles.with_one_more(consistency_oracle(cache(self._baseline)))
        self.driver, self.spec = given.driver_name, rig_spec(given.driver, options, self.vehicle)
        self.labels = [requirement.label for requirement in self.store.requirements]
        self._rig: Rig | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._rig:
            with redirect_stdout(sys.stderr):
                self._rig.close()
        self._rig = None

    @cached_property
    def terrain(self) -> Terrain:
        return Terrain(self.store.network)

    @cached_property
    def recorder(self) -> Recorder:
        return Recorder(
            self.terrain, self.store.requirements, self.store.campaign_id, self.vehicle, oracles=self.oracles
        )

    def _baseline(self, label: str | None) -> Baseline | None:
        """A fuzzed scenario is held to what the present driver does in its seed."""
        seed_id = self.store.manifest["baselines"].get(label)
        runs = [] if seed_id is None else each_trace(self.terrain, self.simulate(self.recall([seed_id])), ())
        return next((Baseline.of(trace) for _, trace in runs), None)

    def differences(self) -> list[str]:
        """What is not as it was in the campaign, by name."""
        then = self.store.manifest["identity"].get("driver") or {}
        now = new_manifest(self.spec.identity(), {}, [])["identity"]  # as it would be stored
        found = [f"the driver's {key}" for key in {**then, **now} if then.get(key) != now.get(key)]
        found = ["the driver"] if then.get("name") != now.get("name") else found
        return found + ["the vehicle"] * (self.vehicle != self._stored_vehicle)

    def stored_result(self, scenario_id: int) -> Result:
        rows = self.store.rows(COMMIT_TABLE, [scenario_id], RESULT_COLUMNS).to_pylist()
        if not rows:
            raise InputError(f"{self.store.folder}: there is no scenario {scenario_id}")
        return Result(**rows[0])

    def can_see(self, violation_type: str | None) -> bool:
        return violation_type is None or violation_type.partition("/")[0] in (
            *VIOLATIONS,
            ASSERTION,
            *self.oracles.kinds,
        )

    def require_oracle(self, violation_type: str) -> None:
        if not self.can_see(violation_type):
            raise InputError(
                f"{self.store.folder}: {violation_type.partition('/')[0]} is the campaign's own oracle, and a store "
                "runs no code; name its file with --oracle or --campaign"
            )

    def recall(self, scenario_ids: Iterable[int]) -> ScenarioBatch:
        """They must share a map (see `Store.by_map`), which is from then on the one that is simulated."""
        ((number, ids),) = (self.store.by_map(scenario_ids) or {0: []}).items()
        if self.store.on_map(number) is not self.store:
            self.__exit__()
            self.store = self.store.on_map(number)
            for name in ("terrain", "recorder"):
                vars(self).pop(name, None)
        batch = recall_scenarios(self.store, self.terrain, ids)
        if self.vehicle != self._stored_vehicle:
            egos = np.cumsum(batch.scenes["actor_count"]) - batch.scenes["actor_count"]
            egos = egos[~batch.scenes["own_size"]]
            batch.actors["length_m"][egos], batch.actors["width_m"][egos] = self.vehicle.length_m, self.vehicle.width_m
        return batch

    def simulate(self, batch: ScenarioBatch) -> Traces:
        with redirect_stdout(sys.stderr):  # stdout may be for --json
            self._rig = self._rig or self.spec.open(self.terrain, 0)
            return self._rig.run(batch)

    def judged(self, traces: Traces) -> list[Result]:
        rows = self.recorder.record(traces.batch, traces)[COMMIT_TABLE].select(RESULT_COLUMNS).to_pylist()
        return [Result(**row | {"error": row["error"] if row["status"] != "ok" else None}) for row in rows]

    def results(self, batch: ScenarioBatch) -> list[Result]:
        size, results = self.spec.batch_size, []
        for first in range(0, len(batch), size):
            results += self.judged(self.simulate(batch.take(range(first, min(first + size, len(batch))))))
        return results

    def scenario(self, batch: ScenarioBatch) -> Scenario:
        return from_batch(self.terrain, batch, self.labels)[0]

    def save(self, scenario: Scenario, path: Path, comment: str) -> None:
        """Any map but our own town is copied beside the file, which then outlives the store."""
        is_town = self.store.folder.read(self.store.manifest["map"]) == TOWN.read_bytes()
        map_path = None if is_town else copy_map(self.store, path.parent)
        write_scenario(scenario, path, map_path, captioned(comment, self.vehicle))


def copy_map(store: Store, folder: Path) -> Path:
    name = Path(store.manifest["map"])
    data, stem = store.folder.read(str(name)) or b"", re.sub(r"[^\w-]", "_", store.network.name)[:100]
    path = folder / f"{stem}-{digest(data)[:8]}{name.suffix}"
    write_whole(path, data)
    return path


def captioned(comment: str, vehicle: Vehicle) -> str:
    """With the vehicle if it matters, and nothing that YAML or XML would refuse."""
    if vehicle != Vehicle.model_validate({}):
        comment += f"\nIt needs the campaign's vehicle: {vehicle.model_dump_json(exclude_defaults=True)}"
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in comment)


def scenario_path(out: str | os.PathLike[str]) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: a scenario is saved as FILE.yaml")
    return path


def require_count(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least} to {most:,}, not {value}")
