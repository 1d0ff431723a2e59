"""The tables of a campaign's store, format version 1. docs/store.md explains each column."""

from typing import Any

import pyarrow as pa

_TEXT, _REAL, _SMALL = pa.string(), pa.float64(), pa.int32()


def _fields(**types: pa.DataType) -> list[tuple[str, pa.DataType]]:
    return list(types.items())


def _reals(names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split(), _REAL)


def _table(**types: pa.DataType) -> pa.Schema:
    keys = [pa.field("campaign_id", _TEXT, nullable=False), pa.field("scenario_id", pa.int64(), nullable=False)]
    return pa.schema([*keys, *_fields(**types)])


def _dense(**types: pa.DataType) -> pa.Schema:
    """With no nulls to record, which makes writing a third quicker."""
    return pa.schema([field.with_nullable(False) for field in _table(**types)])


ACTION = pa.struct(
    _fields(
        kind=_TEXT, **_reals("at_s after_m duration_s speed_mps decel_mps2"), lane=_TEXT, **_reals("dist_m offset_m")
    )
)
WAYPOINT = pa.struct(_fields(**_reals("t_s x_m y_m heading_rad speed_mps")))
_ACTOR_FIELDS = {
    "type": _TEXT, "position": _TEXT, "required": pa.bool_(), **_reals("length_m width_m drabness"),
    "start_lane": _TEXT, **_reals("start_dist_m start_offset_m start_heading_rad start_speed_mps"),
    "destination_lane": _TEXT, **_reals("destination_dist_m cruise_speed_mps depart_s accepted_gap_s"),
    "crossing_lane": _TEXT,
}  # fmt: skip
ACTOR = pa.struct(_fields(**_ACTOR_FIELDS, actions=pa.list_(ACTION), waypoints=pa.list_(WAYPOINT)))
SCENE_REALS = "rain fog snow hour gloom signal_offset_s green_s route_m time_limit_s"
SCENE_COLUMNS = ("scenario_id", "population", "generation", "elite_k", *SCENE_REALS.split(), "roams", "own_size")
ANNEX = {"storyboard": _TEXT, "assertions": pa.list_(_TEXT), "parameters": _TEXT, "names": pa.list_(_TEXT)}

SCHEMAS = {
    "scenarios": _table(
        requirement=_TEXT, population=_SMALL, generation=_SMALL, elite_k=_SMALL, parents=pa.list_(pa.int64()),
        status=_TEXT, error=_TEXT, ending=_TEXT, duration_s=_REAL, contact_actor=_SMALL, contact_t_s=_REAL,
        **_reals("min_distance_m destination_distance_m min_ttc_s robustness"),
        violation=_TEXT, fault=_TEXT, violation_type=_TEXT, reason=_TEXT, passed=pa.bool_(),
        **_reals("violation_t_s violation_x_m violation_y_m"), violation_actor=_SMALL,
        nearest_actor=_SMALL, nearest_t_s=_REAL, nearest_type=_TEXT, feedback=pa.binary(),
        trace_hash=_TEXT, **_reals(SCENE_REALS), route=pa.list_(_TEXT), actor_count=_SMALL, actors=pa.list_(ACTOR),
        roams=pa.bool_(), own_size=pa.bool_(), **ANNEX, shard=_TEXT,
    ),
    "participants": _table(
        actor=_SMALL, **_ACTOR_FIELDS, scripted=pa.bool_(), actions=pa.list_(ACTION),
    ),
    "traces": _dense(
        actor=_SMALL, t_s=_REAL, x_m=_REAL, y_m=_REAL, heading_rad=pa.float32(), speed_mps=pa.float32()
    ),
    "controls": _dense(t_s=_REAL, accel_mps2=pa.float32(), steer_rad=pa.float32(), lights=_SMALL),
    "events": _table(t_s=_REAL, kind=_TEXT, actor=_SMALL, fault=_TEXT, violation_type=_TEXT, detail=_TEXT, value=_REAL),
    "notes": _table(t_s=_REAL, name=_TEXT, value=_TEXT),
}  # fmt: skip

_SPLIT = {"traces": ("x_m", "y_m", "heading_rad", "speed_mps"), "controls": ("accel_mps2", "steer_rad")}


def write_options(table: str) -> dict[str, Any]:
    """Parquet's defaults would take eight times the space for traces, and four times as long."""
    is_bulky = table in _SPLIT  # for these, LZ4 takes a third less time than zstd, and a tenth more space
    return {
        "compression": "lz4" if is_bulky else "zstd",
        "compression_level": None if is_bulky else 1,
        "max_rows_per_page": 2**20,
        "write_batch_size": 2**14,
        "use_dictionary": ["campaign_id"],
        "write_statistics": ["scenario_id"],
        "store_schema": False,
        "column_encoding": dict.fromkeys(_SPLIT.get(table, ()), "BYTE_STREAM_SPLIT"),
    }
