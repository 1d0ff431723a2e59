"""The tables of a perception test's store. docs/perception.md explains each column."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from leade_ray.perception.frames import Objects
from leade_ray.storage.shards import TRIALS

FAULTS = ("lost", "new", "displaced", "relabelled")
BOX_COLUMNS = ("x_m", "y_m", "z_m", "length_m", "width_m", "height_m", "yaw_rad")
HIT, MISS, UNSCORED = 1, 0, -1
_TEXT, _COUNT = pa.string(), pa.int32()
_KEYS = {
    "campaign_id": _TEXT,
    "trial_id": pa.int64(),
    "frame": _TEXT,
    "operator": _TEXT,
    "level": pa.float64(),
    "fusion": _TEXT,
}
SCHEMAS = {
    TRIALS: pa.schema({
        **_KEYS, "detail": _TEXT, "status": _TEXT, "error": _TEXT,
        **dict.fromkeys(("errors", *FAULTS, "labels", "partners"), _COUNT),
        "guidance": pa.float64(), "lottery": pa.float64(),
    }),
    "objects": pa.schema({
        **_KEYS, "role": _TEXT, "name": _TEXT, "class": _TEXT, **dict.fromkeys(("score", *BOX_COLUMNS), pa.float32()),
        "fate": _TEXT, "hit": pa.bool_(), "strict_hit": pa.bool_(),
    }),
}  # fmt: skip


class Trial(NamedTuple):
    trial_id: int
    frame: str
    operator: str
    level: float
    fusion: str | None


class Cast(NamedTuple):
    """The objects in one role, in the transformed frame."""

    objects: Objects
    fates: Any
    hits: Any  # two rows of HIT, MISS or UNSCORED: at the loose thresholds, and at the strict


@dataclass
class Outcome:
    trial: Trial
    columns: dict[str, Any]
    roles: dict[str, Cast] = field(default_factory=dict)


def tables_of(campaign_id: str, outcomes: list[Outcome]) -> dict[str, pa.Table]:
    rows = [{"campaign_id": campaign_id, "status": "ok"} | one.trial._asdict() | one.columns for one in outcomes]
    trials = pa.Table.from_pylist(rows, SCHEMAS[TRIALS])
    casts = [(row, role, cast) for row, one in enumerate(outcomes) for role, cast in one.roles.items()]
    if not casts:
        return {TRIALS: trials, "objects": SCHEMAS["objects"].empty_table()}
    owners, roles, parts = zip(*casts, strict=True)
    counts, objects = [len(part.objects) for part in parts], Objects.joined([part.objects for part in parts])
    columns = [
        *trials.select(list(_KEYS)).take(np.repeat(owners, counts)).columns,
        np.repeat(np.array(roles, object), counts), objects.names, objects.classes,
        objects.scores.astype(np.float32), *objects.boxes.T.astype(np.float32),
        np.concatenate([part.fates for part in parts]),
        *(pa.array(hits == HIT, mask=hits == UNSCORED) for hits in np.hstack([part.hits for part in parts])),
    ]  # fmt: skip
    return {TRIALS: trials, "objects": pa.table(columns, schema=SCHEMAS["objects"])}
