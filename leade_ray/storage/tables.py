"""Turns a batch of traces into the store's rows, and rows back into what the search is told."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leade_ray.arrays import Floats, Ints, Rows, offsets, rows
from leade_ray.compiled import kernel
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.scenario.environment import LIGHT_NAMES
from leade_ray.scenario.requirement import ActorType, Criteria, Requirement
from leade_ray.scenario.trace import ENDING_NAMES, STEPS_PER_S, Status, Traces
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.storage.columns import ActorColumns, annex_columns, coded, listed, named
from leade_ray.storage.schemas import ACTOR, SCENE_COLUMNS, SCHEMAS
from leade_ray.verdict.custom import Breach, Oracles
from leade_ray.verdict.feedback import feedback_of
from leade_ray.verdict.judge import Verdicts, judge
from leade_ray.verdict.outcome import FEEDBACK, OUTCOME
from leade_ray.verdict.reasons import FAULT_OF_REASON, in_words
from leade_ray.verdict.types import (
    COLLISION,
    EGO_FAULT,
    EVENT_KINDS,
    FAULTS,
    HARSH_BRAKING,
    LANE_ENTRY,
    NEAR_MISS,
    NO_TYPE,
    SIGNAL_CHANGE,
    VIOLATIONS,
    code_of,
    unpack,
)

_MEASURES = ("min_distance_m", "destination_distance_m", "min_ttc_s", "nearest_t_s")
OUTCOME_COLUMNS = (
    "scenario_id", "status", "violation", "fault", "violation_type", "nearest_type", "nearest_actor", *_MEASURES,
    "feedback",
)  # fmt: skip
_STATUSES, _ENDINGS, _KINDS, _FAULTS = map(pa.array, (list(map(str, Status)), ENDING_NAMES, EVENT_KINDS, FAULTS))
_TYPE_NAMES = list(map(str, ActorType))


def outcomes_of(scenarios: pa.Table) -> Rows:
    outcomes = rows(len(scenarios), OUTCOME)
    for name in ("scenario_id", *_MEASURES):
        outcomes[name] = scenarios[name].to_numpy()
    outcomes["nearest_actor"] = scenarios["nearest_actor"].fill_null(NONE).to_numpy()
    outcomes["status"], outcomes["fault"] = coded(_STATUSES, scenarios["status"]), coded(_FAULTS, scenarios["fault"], 0)
    kinds = coded(_KINDS, scenarios["violation"], len(VIOLATIONS))  # past the built-in ones: a user's own
    outcomes["violation"] = np.where(outcomes["fault"] == 0, 0, kinds)
    outcomes["nearest_type"] = _type_codes(scenarios["nearest_type"])
    outcomes["finding"] = np.where(outcomes["fault"] == EGO_FAULT, _type_codes(scenarios["violation_type"]), NO_TYPE)
    if scenarios["feedback"].null_count < len(scenarios):
        blank = bytes(FEEDBACK.itemsize)
        packed = b"".join(row or blank for row in scenarios["feedback"].to_pylist())
        outcomes["feedback"] = np.frombuffer(packed, FEEDBACK)
    return outcomes


def _type_codes(names: pa.ChunkedArray) -> list[int]:
    return [NO_TYPE if name is None else code_of(name) for name in names.to_pylist()]


def _type_names(codes: Ints) -> list[str | None]:
    return [None if code == NO_TYPE else str(unpack(code)) for code in codes.tolist()]


def _nullable(values: Any, absent: Any = None) -> pa.Array:
    values = np.ascontiguousarray(values)
    return pa.array(values, mask=np.isnan(values) if absent is None else absent)


class Recorder:
    def __init__(
        self,
        terrain: Terrain,
        requirements: Sequence[Requirement],
        campaign_id: str,
        vehicle: Vehicle,
        with_feedback: bool = False,
        oracles: Oracles | None = None,
    ) -> None:
        self._with_feedback, self._oracles = with_feedback, oracles
        self._terrain, self._campaign_id, self._vehicle = terrain, campaign_id, vehicle
        self._labels = pa.array([requirement.label for requirement in requirements], pa.string())
        asked = [requirement.criteria or Criteria() for requirement in requirements] + [Criteria()]
        self._criteria = np.array([(one.min_clearance_m or 0.0, one.min_ttc_s or 0.0) for one in asked])

    @cached_property
    def _columns(self) -> ActorColumns:
        return ActorColumns(self._terrain.lane_ids)

    @cached_property
    def _signals(self) -> list[str]:
        return [" ".join(ids) for ids in self._terrain.signal_ids]

    def record(self, batch: ScenarioBatch, traces: Traces) -> dict[str, pa.Table]:
        verdicts = judge(self._terrain, traces, self._vehicle)
        actors, events = self._columns.encode(batch), self._events(batch, verdicts.events)
        robustness, breaches = _asserted(self._terrain, traces, verdicts)
        if self._oracles:
            breaches += self._oracles.apply(self._terrain, traces, self._labels.to_pylist())
        if breaches:
            events = _with_breaches(events, verdicts, breaches)
        ids, counts, steps = batch.ids, batch.scenes["actor_count"], traces.runs["steps"]
        index = {"scenario_id": np.empty(len(traces.motion.x_m), np.int64)}
        index |= {"actor": np.empty(len(traces.motion.x_m), np.int32), "t_s": np.empty(len(traces.motion.x_m))}
        _number_rows(ids.copy(), counts.copy(), steps.copy(), *index.values())
        participants = dict(zip(ACTOR.names, actors.flatten(), strict=True)) | {
            "scenario_id": np.repeat(ids, counts),
            "actor": _count_within(counts).astype(np.int32),
            "scripted": batch.actors["waypoint_count"] > 0,
        }
        controls = {"scenario_id": np.repeat(ids, steps), "t_s": _count_within(steps) / STEPS_PER_S}
        columns = {
            "scenarios": self._scenarios(traces, verdicts, actors, events) | {"robustness": _nullable(robustness)},
            "participants": participants,
            "traces": index | traces.motion._asdict(),
            "controls": controls | traces.controls._asdict(),
            "events": events,
            "notes": _notes(traces, ids[verdicts.rows["fault"] == EGO_FAULT]),
        }
        return {name: self._table(name, values) for name, values in columns.items()}

    def _table(self, name: str, columns: dict[str, Any]) -> pa.Table:
        """`campaign_id` is handed over as a dictionary, which Parquet writes as text without hashing every row."""
        zeros = np.zeros(len(columns["scenario_id"]), np.int32)
        campaign = pa.DictionaryArray.from_arrays(zeros, [self._campaign_id], safe=False)
        schema = SCHEMAS[name].set(0, pa.field("campaign_id", campaign.type, nullable=False))
        return pa.Table.from_arrays([campaign, *(columns[name] for name in schema.names[1:])], schema=schema)

    def _scenarios(
        self, traces: Traces, verdicts: Verdicts, actors: pa.Array, events: dict[str, Any]
    ) -> dict[str, Any]:
        scenes, runs, found = np.asarray(traces.batch.scenes), np.asarray(traces.runs), np.asarray(verdicts.rows)
        failed, untouched, filed = (
            runs["status"] != 0,
            runs["contact_actor"] == NONE,
            _nullable(found["event"], found["event"] < 0),
        )
        parents = np.stack([scenes["parent_a"], scenes["parent_b"]], axis=1)
        clearance_m, ttc_s = self._criteria[scenes["requirement"]].T
        spared = (found["violation"] == COLLISION) & (found["fault"] != EGO_FAULT)
        short = ((found["min_distance_m"] < clearance_m) | (found["min_ttc_s"] < ttc_s)) & ~spared
        ends = np.flatnonzero(verdicts.route_lanes < 0)
        route_lanes = named(self._columns.lanes, np.delete(verdicts.route_lanes, ends))
        violation = {
            name: events[name].take(filed) for name in ("t_s", "kind", "actor", "fault", "violation_type", "detail")
        }
        step = np.minimum(np.rint(violation["t_s"].fill_null(0).to_numpy() * STEPS_PER_S), runs["steps"] - 1)
        row = _nullable(offsets(traces.row_counts)[:-1] + step.astype(np.int64), found["event"] < 0)
        return {
            **{name: scenes[name].copy() for name in SCENE_COLUMNS},
            **annex_columns(traces.batch),
            **{name: _nullable(found[name]) for name in _MEASURES},
            "requirement": named(self._labels, np.where(len(self._labels), scenes["requirement"], NONE)),
            "parents": listed((parents != NONE).sum(axis=1), pa.array(parents[parents != NONE])),
            "status": named(_STATUSES, runs["status"]),
            "error": [traces.details.get(key) for key in scenes["scenario_id"].tolist()],
            "ending": named(_ENDINGS, runs["ending"]),
            "duration_s": _nullable((runs["steps"] - 1) / STEPS_PER_S, failed),
            "contact_actor": _nullable(runs["contact_actor"], untouched),
            "contact_t_s": _nullable(runs["contact_t_s"], untouched),
            "violation": violation["kind"],
            "fault": violation["fault"],
            "violation_type": violation["violation_type"],
            "reason": violation["detail"],
            "passed": _nullable((found["fault"] != EGO_FAULT) & ~short, failed),
            "violation_t_s": violation["t_s"],
            "violation_x_m": pa.array(traces.motion.x_m).take(row),
            "violation_y_m": pa.array(traces.motion.y_m).take(row),
            "violation_actor": violation["actor"],
            "nearest_actor": _nullable(found["nearest_actor"], found["nearest_actor"] == NONE),
            "nearest_type": _type_names(found["nearest_type"]),
            "feedback": self._feedback(traces),
            "trace_hash": pa.array(traces.hashes(), pa.string(), mask=failed),
            "route": listed(np.diff(ends, prepend=-1) - 1, route_lanes),
            "actor_count": scenes["actor_count"].copy(),
            "actors": listed(scenes["actor_count"], actors),
            "shard": pa.nulls(len(scenes), pa.string()),
        }  # fmt: skip

    def _feedback(self, traces: Traces) -> pa.Array:
        if not self._with_feedback:
            return pa.nulls(len(traces), pa.binary())
        return pa.array([row.tobytes() for row in np.asarray(feedback_of(self._terrain.atlas, traces))], pa.binary())

    def _events(self, batch: ScenarioBatch, events: Rows) -> dict[str, Any]:
        events = np.asarray(events)
        kind, subject = events["kind"], events["subject"]
        is_violation = kind < NEAR_MISS
        details: list[str | None] = [None] * len(events)
        first_actor = offsets(batch.scenes["actor_count"])
        for row in np.flatnonzero(is_violation).tolist():
            event = events[row]
            who = _TYPE_NAMES[batch.actors["type"][first_actor[event["scenario"]] + max(event["actor"], 0)]]
            details[row] = in_words(event["subject"], who, event["a"], event["b"])
        changes = np.flatnonzero(kind == SIGNAL_CHANGE)
        for row, movement, light in zip(
            changes.tolist(), subject[changes].tolist(), events["a"][changes].tolist(), strict=True
        ):
            details[row] = f"{LIGHT_NAMES[int(light)]} {self._signals[movement]}".rstrip()
        lanes = named(self._columns.lanes, np.where(kind == LANE_ENTRY, subject, NONE))
        return {
            "scenario_id": batch.ids[events["scenario"]],
            "t_s": pa.array(events["t_s"].copy()),
            "kind": named(_KINDS, kind),
            "actor": _nullable(events["actor"], events["actor"] == NONE),
            "fault": named(_FAULTS, np.take(FAULT_OF_REASON, subject * is_violation), absent=0),
            "violation_type": pa.array(_type_names(events["type"]), pa.string()),
            "detail": pc.coalesce(lanes, pa.array(details, pa.string())),
            "value": _nullable(events["a"], (kind != NEAR_MISS) & (kind != HARSH_BRAKING)),
        }


def _asserted(terrain: Terrain, traces: Traces, verdicts: Verdicts) -> tuple[Floats, list[Breach]]:
    if not any(annex.assertions for annex in traces.batch.annexes):
        return np.full(len(traces), np.nan), []
    from leade_ray.verdict.assertions import check  # few rigs need its parser

    return check(terrain, traces, verdicts.rows)


def _with_breaches(events: dict[str, Any], verdicts: Verdicts, breaches: list[Breach]) -> dict[str, Any]:
    """Adds the user's violations to the events, and files a scenario under one where it comes first."""
    found, known = np.asarray(verdicts.rows), np.asarray(verdicts.events)
    filed_s = np.append(known["t_s"], np.inf)[found["event"]]
    for row, breach in enumerate(breaches, len(known)):
        verdict, fault = found[breach.scenario], FAULTS.index(breach.fault)
        is_own_collision = (verdict["violation"], verdict["fault"]) == (COLLISION, EGO_FAULT)
        filed = verdict["fault"] != EGO_FAULT, filed_s[breach.scenario]
        if not is_own_collision and (fault != EGO_FAULT, breach.t_s) < filed:
            verdict["event"], verdict["violation"], verdict["fault"] = row, len(VIOLATIONS), fault
            filed_s[breach.scenario] = breach.t_s
    places = np.array([*known["scenario"].tolist(), *(breach.scenario for breach in breaches)], np.int64)
    order = np.argsort(places, kind="stable")
    found["event"] = np.append(np.argsort(order), NONE)[found["event"]]
    merged = {"scenario_id": found["scenario_id"][places[order]]}
    for name in events.keys() - merged.keys():
        added = pa.array([getattr(breach, name, None) for breach in breaches], events[name].type)
        merged[name] = pa.concat_arrays([events[name], added]).take(order)
    return merged


def _notes(traces: Traces, findings: Ints) -> dict[str, Any]:
    kept = [(key, note) for key in findings.tolist() for note in traces.notes.get(key, ())]
    return {
        "scenario_id": [key for key, _ in kept],
        "t_s": [note.t_s for _, note in kept],
        "name": [note.name for _, note in kept],
        "value": [json.dumps(note.value, default=_plain) for _, note in kept],
    }


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def _count_within(counts: Ints) -> Ints:
    """0, 1, 2... starting afresh for each run of a ragged array."""
    starts = offsets(counts)
    return np.arange(starts[-1]) - np.repeat(starts[:-1], counts)


@kernel
def _number_rows(ids: Ints, counts: Ints, steps: Ints, scenario_id: Ints, actor: Ints, t_s: Any) -> None:
    row = 0
    for index in range(len(ids)):
        for one in range(counts[index]):
            for step in range(steps[index]):
                scenario_id[row], actor[row], t_s[row] = ids[index], one, step / STEPS_PER_S
                row += 1
