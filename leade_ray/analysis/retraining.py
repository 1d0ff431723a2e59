"""What the sensors made of failing mutants, beside the controls that their seeds got."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from leade_ray.arrays import Rows, offsets, rows
from leade_ray.campaign.prepare import Campaign
from leade_ray.compiled import kernel
from leade_ray.scenario.trace import STEP_S
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.bodies import BODY
from leade_ray.sim.sensing import Sensor, new_sensor, reset_sensor, sense
from leade_ray.storage.columns import listed
from leade_ray.storage.recall import recall_traces
from leade_ray.storage.store import Store
from leade_ray.verdict.consistency import Baseline
from leade_ray.verdict.view import Trace, each_trace

RUNS_PER_READ = 256
_REAL = pa.float32()
OBJECT = pa.struct([
    ("actor", pa.int32()), ("type", pa.string()),
    *((name, _REAL) for name in ("ahead_m", "left_m", "heading_rad", "speed_mps", "length_m", "width_m")),
])  # fmt: skip
SCHEMA = pa.schema([
    ("scenario_id", pa.int64()), ("file", pa.string()), ("mutant", pa.string()),
    *((name, pa.float64()) for name in ("t_s", "x_m", "y_m")),
    *((name, _REAL) for name in ("heading_rad", "speed_mps", "rain", "fog", "snow", "gloom", "hour")),
    ("objects", pa.list_(OBJECT)),
    *((name, _REAL) for name in ("accel_mps2", "steer_rad", "seed_accel_mps2", "seed_steer_rad")),
    ("differs", pa.bool_()),
])  # fmt: skip


def retraining_table(campaign: Campaign, store: Store, files: dict[int, str]) -> bytes:
    """As Parquet: a row for each step of each mutant in `files`."""
    families: dict[Any, Any] = {family.label: family for family in campaign.families}
    labels, sink = list(families), pa.BufferOutputStream()
    terrains = {store.map_number(label): family.terrain for label, family in families.items()}
    with pq.ParquetWriter(sink, SCHEMA, compression="zstd") as writer:
        for number, ids in store.by_map(files).items():
            for first in range(0, len(ids), RUNS_PER_READ):
                traces = recall_traces(store, terrains[number], ids[first : first + RUNS_PER_READ])
                batch, starts, parts = traces.batch, offsets(traces.batch.scenes["actor_count"]), []
                for place, trace in each_trace(terrains[number], traces, labels):
                    actors, scenes = batch.actors[starts[place] : starts[place + 1]], batch.scenes[place : place + 1]
                    columns = _controls(trace, campaign.failed_frames.seeds[trace.requirement])
                    columns |= {name: getattr(trace.ego, name) for name in ("x_m", "y_m", "heading_rad", "speed_mps")}
                    columns["objects"] = _objects(trace, scenes, actors, campaign.settings.vehicle.chassis)
                    same = {"scenario_id": trace.scenario_id, "file": files[trace.scenario_id]}
                    same |= {"mutant": families[trace.requirement].kind, **trace.environment.model_dump()}
                    columns |= {name: [value] * len(trace.t_s) for name, value in same.items()}
                    parts.append(pa.table({name: columns[name] for name in SCHEMA.names}).cast(SCHEMA))
                writer.write_table(pa.concat_tables([SCHEMA.empty_table(), *parts]))
    return sink.getvalue().to_pybytes()


def _controls(trace: Trace, seed: Baseline) -> dict[str, Any]:
    _, accel_mps2, steer_rad = seed.expected(trace)
    return {
        "t_s": trace.t_s, "accel_mps2": trace.accel_mps2, "steer_rad": trace.steer_rad,
        "seed_accel_mps2": pa.array(accel_mps2, mask=np.isnan(accel_mps2)),
        "seed_steer_rad": pa.array(steer_rad, mask=np.isnan(steer_rad)),
        "differs": np.logical_or(*seed.failures(trace)),
    }  # fmt: skip


def _objects(trace: Trace, scenes: Rows, actors: Rows, chassis: Chassis) -> pa.Array:
    """The sensing model, run again over the stored poses. They are given in the ego's frame."""
    bodies, tracks = (rows((len(trace.t_s), len(actors)), BODY) for _ in range(2))
    for name in ("x_m", "y_m", "heading_rad", "speed_mps"):
        bodies[name] = np.array([getattr(actor, name) for actor in trace.actors]).T
    bodies.cos, bodies.sin, bodies.present = np.cos(bodies.heading_rad), np.sin(bodies.heading_rad), True
    bodies.half_length_m, bodies.half_width_m, bodies.type = actors.length_m / 2, actors.width_m / 2, actors["type"]
    bodies.accel_mps2[1:] = np.diff(bodies.speed_mps, axis=0) / STEP_S
    _sense_all(new_sensor(len(actors)), scenes, actors, chassis, bodies, tracks)
    step, actor = np.nonzero(tracks.present & (np.arange(len(actors)) > 0))
    seen, ego = tracks[step, actor], bodies[step, 0]
    local = (seen.x_m - ego.x_m + 1j * (seen.y_m - ego.y_m)) * np.exp(-1j * ego.heading_rad)
    turned = (seen.heading_rad - ego.heading_rad + math.pi) % math.tau - math.pi
    types = np.array([one.type for one in trace.actors])[actor]
    fields = (
        actor,
        types,
        local.real,
        local.imag,
        turned,
        seen.speed_mps,
        2 * seen.half_length_m,
        2 * seen.half_width_m,
    )
    objects = pa.StructArray.from_arrays([pa.array(np.ascontiguousarray(field)) for field in fields], OBJECT.names)
    return listed(np.bincount(step, minlength=len(trace.t_s)), objects)


@kernel
def _sense_all(sensor: Sensor, scenes: Rows, actors: Rows, chassis: Chassis, bodies: Rows, tracks: Rows) -> None:
    reset_sensor(sensor, actors, scenes[0], chassis)
    for step in range(len(bodies)):
        sense(sensor, bodies[step], step, chassis)
        for index in range(len(actors)):
            tracks[step, index] = sensor.tracks[index]
