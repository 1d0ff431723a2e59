"""One scenario as the page plays it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from leade_ray.analysis.report.packing import LINE_GRID, clipped, fitted, line, pack, steps, tail
from leade_ray.analysis.report.roads import point_on, route_lines
from leade_ray.arrays import Floats
from leade_ray.drivers.notes import plain
from leade_ray.roads.model import RoadNetwork
from leade_ray.scenario.trace import ANGLE_GRID, POSITION_GRID, RATE_GRID, STEPS_PER_S
from leade_ray.storage.store import Store

CLIPS_PER_READ = 256
MAX_VALUE_CHARS, MAX_LOG_CHARS = 300, 20_000
_TABLES = {
    "traces": ["x_m", "y_m", "heading_rad", "speed_mps"],
    "controls": ["accel_mps2", "lights"],
    "events": ["t_s", "kind", "actor", "fault", "detail", "value"],
    "notes": ["t_s", "name", "value"],
}
_SHOWN = (
    "scenario_id", "violation_t_s", "violation_actor", "contact_t_s", "contact_actor", "rain", "fog", "snow", "hour",
)  # fmt: skip
_OF_ACTORS = ("type", "position", "required", "length_m", "width_m")
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2


def packed_clips(
    store: Store, ids: Sequence[int], origins: dict[int, Floats], note_bytes: int
) -> Iterator[tuple[int, str, str]]:
    """Each scenario's id, motion and notes, in the order given. Rows are read only as they are asked for."""
    for start in range(0, len(ids), CLIPS_PER_READ):
        chunk = ids[start : start + CLIPS_PER_READ]
        scenarios = store.rows("scenarios", chunk, [*_SHOWN, "requirement", "route", "actors"]).to_pylist()
        by_id = {scenario["scenario_id"]: scenario for scenario in scenarios}
        tables = {name: store.rows(name, chunk, ["scenario_id", *columns]) for name, columns in _TABLES.items()}
        keys = {name: table["scenario_id"].to_numpy() for name, table in tables.items()}
        for key in chunk:
            own = {name: tables[name][slice(*np.searchsorted(keys[name], [key, key + 1]))] for name in tables}
            if len(own["traces"]):
                number = store.map_number(by_id[key]["requirement"])
                network, origin = store.on_map(number).network, origins[number]
                notes = _packed_notes(own["notes"], by_id[key]["violation_t_s"] or 0.0, origin, note_bytes)
                yield key, pack(_clip(network, by_id[key], own, origin)), notes


def _clip(network: RoadNetwork, scenario: dict[str, Any], rows: dict[str, pa.Table], origin: Floats) -> dict[str, Any]:
    actors, ego = scenario["actors"], scenario["actors"][0]
    x, y, heading, speed = (rows["traces"][name].to_numpy().reshape(len(actors), -1) for name in _TABLES["traces"])
    x, y = x - origin[0], y - origin[1]
    series = {
        "x": (x, POSITION_GRID), "y": (y, POSITION_GRID), "heading": (heading, ANGLE_GRID), "speed": (speed, RATE_GRID),
        "gap": (_gaps_m(actors, x, y, heading), LINE_GRID),
    }  # fmt: skip
    route = route_lines(network, scenario["route"], ego["start_dist_m"], ego["destination_dist_m"])
    return {
        **{name: scenario[name] for name in _SHOWN},
        "steps_per_s": STEPS_PER_S,
        "actors": [{name: one[name] for name in _OF_ACTORS} for one in actors],
        "series": {name: {"grid": grid, "steps": steps(values, grid)} for name, (values, grid) in series.items()},
        "accel": {"grid": RATE_GRID, "steps": steps(rows["controls"]["accel_mps2"].to_numpy(), RATE_GRID)},
        "lights": rows["controls"]["lights"].to_pylist(),
        "route": [line(points, origin) for points in route],
        "destination": (point_on(network.lanes[ego["destination_lane"]], ego["destination_dist_m"]) - origin).tolist(),
        "events": plain(rows["events"].drop_columns("scenario_id").sort_by("t_s").to_pylist()),
    }  # fmt: skip


def _gaps_m(actors: list[dict[str, Any]], x: Floats, y: Floats, heading: Floats) -> Floats:
    """Box to box, from the ego to each actor at each step."""
    outlines = np.array([_CORNERS.real * one["length_m"] + 1j * _CORNERS.imag * one["width_m"] for one in actors])
    corners = (x + 1j * y)[..., None] + outlines[:, None] * np.exp(1j * heading.astype(float))[..., None]
    boxes = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
    return shapely.distance(boxes[0], boxes)


def _packed_notes(rows: pa.Table, violation_s: float, origin: Floats, most_bytes: int) -> str:
    """Where not all fit, logs stay, and then what is nearest in time to the violation."""
    notes = [_note(row, origin) for row in rows.to_pylist()]
    notes.sort(key=lambda note: ("log" not in note, abs(note["t_s"] - violation_s)))

    def packed(count: int) -> str:
        return pack({"kept": sorted(notes[:count], key=lambda note: note["t_s"]), "left_out": len(notes) - count})

    return fitted(packed, len(notes), most_bytes)


def _note(row: dict[str, Any], origin: Floats) -> dict[str, Any]:
    note, value = {"t_s": row["t_s"], "name": clipped(row["name"], 80)}, plain(json.loads(row["value"]))
    if (path := _as_path(value)) is not None:
        return note | {"path": line(path, origin)}
    if isinstance(value, str) and ("\n" in value or len(value) > MAX_VALUE_CHARS):
        return note | {"log": tail(value, MAX_LOG_CHARS)}
    if isinstance(value, dict):
        value.pop("base64", None)  # for tools, and of no use to a reader
    if isinstance(value, dict | list):
        value = clipped(json.dumps(value, ensure_ascii=False), MAX_VALUE_CHARS)
    return note | {"value": value}


def _as_path(value: Any) -> Floats | None:
    """Planned trajectories, and any debug value that has lists `x_m` and `y_m`."""
    try:
        points = np.array([value["x_m"], value["y_m"]], float).T
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    return points if points.ndim == 2 and (np.abs(points) < 1e9).all() else None
