"""Bird's-eye views of each operator's worst trials. They go in the store, so that a report needs no frames."""

import base64
import io
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc
from PIL import Image
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from leade_ray.errors import InputError
from leade_ray.perception.frames import Cloud, Objects
from leade_ray.perception.summary import rows_of
from leade_ray.perception.tables import BOX_COLUMNS, FAULTS
from leade_ray.storage.store import Store

if TYPE_CHECKING:
    from leade_ray.perception.suite import Sight, Suite

EXAMPLES = "examples.json"
PIXELS = 640
SIDE_M, MARGIN_M = (36.0, 130.0), 12.0
PER_OPERATOR, MOST_MARKS = 2, 300
STANDING_M = 0.3
COLOURS = ("ffffff", "d5dae1", "e4d3ee", "a566cf", "2b3544")  # nothing; ground and what stands, of the ego and partners


class Mark(BaseModel):
    """A box in the picture's pixels, in which the sensor's x points up."""

    x: float
    y: float
    length: float
    width: float
    degrees: float
    kind: str
    text: str


class Panel(BaseModel):
    title: str
    png: str = Field(pattern=r"^[A-Za-z0-9+/=]*$")
    pixels_per_m: float
    sensor: tuple[float, float]
    marks: list[Mark]


class Shown(BaseModel):
    trial: dict[str, str | int | float | None]
    panels: list[Panel]


_FILE = TypeAdapter(list[Shown])


def store_examples(suite: "Suite", store: Store) -> None:
    if not store.folder.exists(EXAMPLES):
        store.folder.write(EXAMPLES, _FILE.dump_json([_shown(suite, store, key) for key in _worst(store)]))


def stored_examples(store: Store) -> list[Shown]:
    try:
        return _FILE.validate_json(store.folder.read(EXAMPLES) or b"[]")
    except ValidationError:
        raise InputError(f"{store.folder}: {EXAMPLES} is damaged; delete it and run the test again") from None


def _worst(store: Store) -> list[int]:
    """Of different frames. A lost object matters more than a false one."""
    order = "errors DESC" if store.settings["kind"] == "v2x" else "lost DESC, errors DESC"
    sql = f"""
        SELECT trial_id FROM (
            SELECT DISTINCT ON (operator, frame) trial_id, operator, errors, lost FROM trials WHERE errors > 0
            ORDER BY {order}, trial_id
        ) QUALIFY row_number() OVER (PARTITION BY operator ORDER BY {order}, trial_id) <= {PER_OPERATOR}
        ORDER BY {order}, trial_id
    """
    return [key for (key,) in rows_of(store, sql)]


def _shown(suite: "Suite", store: Store, trial_id: int) -> Shown:
    trial = store.rows("trials", [trial_id]).to_pylist()[0]
    rows = store.rows("objects", [trial_id]).filter(pc.field("score") >= suite.settings.min_score).to_pydict()
    objects = Objects.of(np.transpose([rows[name] for name in BOX_COLUMNS]), rows["name"], rows["score"])
    roles, fates = np.array(rows["role"]), np.array([fate or "kept" for fate in rows["fate"]])
    is_wrong = np.isin(fates, ["misled"] if suite.settings.kind == "v2x" else FAULTS)
    spots = np.vstack([objects.boxes[is_wrong, :2], [0, 0]])
    centre = np.append((spots.min(axis=0) + spots.max(axis=0)) / 2, [0, 1])
    side_m = float(np.clip(np.ptp(spots, axis=0).max() + MARGIN_M, *SIDE_M))
    panels = []
    for sight in suite.sights(suite.trial(trial_id)):
        kinds = np.where(roles == sight.role, fates, np.where(roles == "label", "label", "")).astype(object)
        if suite.settings.kind == "v2x":  # where the error is what fusion misses
            kinds[roles == sight.role] = "kept"
        if sight.role == "after":
            kinds[is_wrong & np.isin(fates, ["lost", "misled"])] = "missing"
        drawn = np.flatnonzero(kinds != "")[:MOST_MARKS]
        panels.append(
            _panel(sight, (sight.motion @ centre)[:2], side_m, objects[drawn].moved(sight.motion), kinds[drawn])
        )
    return Shown(trial=trial, panels=panels)


def _panel(sight: "Sight", centre: Any, side_m: float, objects: Objects, kinds: Any) -> Panel:
    scale = PIXELS / side_m

    def pixels(spots: Any) -> Any:
        return PIXELS / 2 - (spots[:, 1::-1] - centre[::-1]) * scale

    marks = []
    for i, (x, y) in enumerate(pixels(objects.boxes).round(1)):
        length, width = (objects.boxes[i, 3:5] * scale).round(1)
        degrees, text = round(-90 - np.degrees(objects.boxes[i, 6]), 1), f"{objects.names[i]:.40}, {kinds[i]}"
        text += "" if kinds[i] in ("label", "missing") else f", score {objects.scores[i]:.2f}"
        marks.append(Mark(x=x, y=y, length=length, width=width, degrees=degrees, kind=kinds[i], text=text))
    image = np.zeros((PIXELS, PIXELS), np.uint8)
    for number, points in enumerate(sight.clouds):
        spots = pixels(points)
        is_in = ((spots >= 0) & (spots < PIXELS)).all(axis=1)
        shades = np.where(_is_standing(points), *((3, 2) if number else (4, 1)))[is_in].astype(np.uint8)
        np.maximum.at(image, tuple(spots[is_in, ::-1].astype(int).T), shades)
    sensor = pixels(np.zeros((1, 2)))[0].round(1)
    return Panel(title=sight.title, png=_png(image), pixels_per_m=scale, sensor=tuple(sensor), marks=marks)


def _is_standing(points: Cloud) -> Any:
    from leade_ray.perception.detectors.ground import heights_above_ground

    return heights_above_ground(points) > STANDING_M


def _png(image: Any) -> str:
    standing = image * (image >= 3)  # drawn two pixels wide, to survive a small screen
    image[1:] = np.maximum(image[1:], standing[:-1])
    image[:, 1:] = np.maximum(image[:, 1:], standing[:, :-1])
    picture, file = Image.fromarray(image), io.BytesIO()
    picture.putpalette(bytes.fromhex("".join(COLOURS)))
    picture.save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
