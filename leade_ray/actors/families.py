"""The job of a rig actor in a campaign of families: it makes the scenarios too, on whichever maps they use."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from leade_ray.actors.rigs import STATUSES, RigJob, scenarios_in
from leade_ray.actors.worker import Failure
from leade_ray.arrays import Floats, rows
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.rigs.base import Rig, RigSpec, idle_scenario
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import Annex, ScenarioBatch
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.family import Family
from leade_ray.scenario.trace import Status, Traces
from leade_ray.search.families.drafts import GENE_LEVELS, HINT, Draft, Drafts, as_feedback
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.tables import Recorder
from leade_ray.verdict.custom import Oracles
from leade_ray.verdict.view import Trace, each_trace

Tables = dict[str, pa.Table]


class Bench:
    """Drafts in, the store's rows out. It needs no Ray."""

    def __init__(
        self, families: Sequence[Family], spec: RigSpec, campaign_id: str, oracles: Oracles | None,
        failed_frames: Callable[[Trace, float], Any] | None,
    ) -> None:  # fmt: skip
        self._families, self._spec, self._failed_frames = families, spec, failed_frames
        self._recorders = {
            terrain: Recorder(terrain, families, campaign_id, spec.vehicle, oracles=oracles)  # type: ignore[arg-type]
            for terrain in dict.fromkeys(family.terrain for family in families)
        }
        self.rigs: dict[Terrain, Rig] = {}
        self.slot = 0

    def run(self, drafts: Drafts) -> Tables:
        return self._tables(drafts, self._simulate)

    def failed(self, drafts: Drafts, status: Status, detail: str) -> Tables:
        return self._tables(drafts, lambda _, batch: Traces.failed(batch, status, detail))

    def warm_up(self) -> None:
        """Compiles what no scenario's deadline should pay for, without running the user's driver."""
        for family in {(type(family), family.asserts): family for family in self._families}.values():
            draft = Draft(self._families.index(family), np.full(len(family.dimensions), 0.5), 0)
            with suppress(InputError):
                if self._spec.built_in:
                    self.run(Drafts([draft]))
                else:
                    self.failed(Drafts([draft]), Status.TIMEOUT, "")

    def close(self) -> None:
        while self.rigs:
            self.rigs.popitem()[1].close()

    def _tables(self, drafts: Drafts, simulate: Callable[[Terrain, ScenarioBatch], Traces]) -> Tables:
        made: dict[Terrain, list[ScenarioBatch]] = defaultdict(list)
        parts, genomes = [], {draft.scenario_id: draft.genome for draft in drafts.items}
        for draft in drafts.items:
            family = self._families[draft.requirement]
            terrain, vehicle, scenario = family.terrain, self._spec.vehicle, None
            try:
                scenario = family.scenario(draft.genome)
                batch = to_batch(terrain, [scenario], vehicle, [family.label])
                made[terrain].append(_numbered(batch, draft))
            except InputError as error:
                blank = _numbered(idle_scenario(terrain, vehicle), draft)
                if scenario and scenario.parameters:
                    blank = replace(blank, annexes=(Annex(parameters=json.dumps(scenario.parameters)),))
                parts.append(self._record(terrain, Traces.failed(blank, Status.SIMULATOR_ERROR, str(error)), genomes))
        parts += [
            self._record(terrain, simulate(terrain, ScenarioBatch.concat(its)), genomes)
            for terrain, its in made.items()
        ]
        if len(parts) == 1:
            return parts[0]
        return {name: pa.concat_tables(part[name] for part in parts).sort_by("scenario_id") for name in parts[0]}

    def _simulate(self, terrain: Terrain, batch: ScenarioBatch) -> Traces:
        try:
            if terrain not in self.rigs:
                if not self._spec.built_in:  # its slot holds one instance of the system under test
                    self.close()
                self.rigs[terrain] = self._spec.open(terrain, self.slot)
            return self.rigs[terrain].run(batch)
        except InfrastructureError as error:  # of this rig alone, which must not end the campaign
            raise RuntimeError(str(error)) from error

    def _record(self, terrain: Terrain, traces: Traces, genomes: dict[int, Floats]) -> Tables:
        tables = self._recorders[terrain].record(traces.batch, traces)
        scenarios, hints = tables[COMMIT_TABLE], rows(len(traces), HINT)
        hints["robustness"] = scenarios["robustness"].to_numpy()
        hints["family"] = traces.batch.scenes["requirement"]
        if self._failed_frames:
            faults, times_s = (scenarios[name].to_pylist() for name in ("fault", "violation_t_s"))
            for place, trace in each_trace(terrain, traces, [family.label for family in self._families]):
                genome = genomes[trace.scenario_id]
                hints["genes"][place, : len(genome)] = genome * GENE_LEVELS
                if faults[place] == "ego":
                    hints["failed_frames"][place] = np.packbits(self._failed_frames(trace, times_s[place]))
        feedback = pa.array(as_feedback(hints), pa.binary())
        tables[COMMIT_TABLE] = scenarios.set_column(scenarios.column_names.index("feedback"), "feedback", feedback)
        return tables


def _numbered(batch: ScenarioBatch, draft: Draft) -> ScenarioBatch:
    for name, value in draft._asdict().items():
        if name != "genome":
            batch.scenes[name] = value
    return batch


@dataclass(kw_only=True)
class FamilyJob(RigJob):
    """Its payload is packed `Drafts`. `terrain` is the first family's."""

    bench: Bench

    def open(self, slot: int, name: str) -> None:
        super().open(slot, name)
        self.bench.slot, self.bench.rigs = slot, {self.terrain: self._rig}
        self.bench.warm_up()

    def run(self, payload: bytes, items: range) -> list[Any]:
        return self.publish(self.bench.run(scenarios_in(payload, items)), items)

    def give_up(self, payload: bytes, items: range, failure: Failure) -> list[Any]:
        drafts = scenarios_in(payload, items)
        return self.publish(self.bench.failed(drafts, STATUSES[failure.kind], failure.detail), items)

    def close(self) -> None:
        self.bench.close()
