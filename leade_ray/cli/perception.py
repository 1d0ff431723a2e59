"""`leade lidar`, `v2x`, `render`, `train` and `retrain`."""

import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.cli.rerun_options import parsed_options

LINE_S = 5.0


def _option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Source = Annotated[str, typer.Argument(metavar="FRAMES_OR_STORE", help="Point clouds, or a campaign's store.")]
Out = Annotated[str, _option("The store; a rerun continues it.", "STORE")]
Model = Annotated[Path, _option("The model to write.", "MODEL.npz")]
Detector = Annotated[str, typer.Option(help="geometric, bev, MODEL.npz, MODEL.onnx or FILE.py:Class.")]
DetectorOptions = Annotated[list[str] | None, _option("For its constructor; may be repeated.", "KEY=VALUE")]
Operators = Annotated[list[str] | None, _option("May be repeated. Default: all.", "NAME[=LEVEL,...]")]
Frames = Annotated[int | None, _option("At most this many. Default: all of a folder's, or 100 of a store's.", "N")]
Scenarios = Annotated[list[int] | None, _option("Of a store; may be repeated. Default: its findings.", "ID")]
Scenery = Annotated[bool, typer.Option(help="Line a store's roads with buildings, trees and parked cars.")]
Range = Annotated[str | None, _option("Where the detector looks, in metres.", "XMIN,YMIN,XMAX,YMAX", "--range")]
MinScore = Annotated[float | None, _option("Weaker detections count for AP only. Default: 0.3.", "S")]
Seed = Annotated[int | None, _option("Default: 0.", "N")]
Workers = Annotated[int | None, _option("0 runs in this process. Default: as many as fit.", "N")]
Address = Annotated[str | None, _option("A Ray cluster's HOST:PORT, auto or local.", "RAY")]
Gpus = Annotated[float | None, _option("For each worker.", "N")]
Timeout = Annotated[float | None, _option("For all of a frame's trials on a worker. Default: 600.", "SECONDS")]


def lidar(
    source: Source, out: Out, detector: Detector = "geometric", detector_option: DetectorOptions = None,
    operator: Operators = None,
    sample: Annotated[bool, _option("One random level of each operator for each frame.", None, "--sample")] = False,
    export: Annotated[Path | None, _option("Also write the transformed frames, in KITTI's layout.", "DIR")] = None,
    frames: Frames = None, scenario: Scenarios = None, scenery: Scenery = True, range_m: Range = None,
    min_score: MinScore = None, seed: Seed = None, workers: Workers = None, address: Address = None, gpus: Gpus = None,
    frame_timeout: Timeout = None, as_json: AsJson = False,
) -> None:  # fmt: skip
    """Test a LiDAR detector with LiRTest: move each cloud or add weather, and count what changes."""
    _test("lidar", **locals())


def v2x(
    source: Source, out: Out,
    budget: Annotated[int | None, _option("Trials that guidance keeps for each fusion. Default: 15%.", "N")] = None,
    fusion: Annotated[list[str] | None, _option("May be repeated. Default: all.", "early|late|feature")] = None,
    detector: Detector = "bev", detector_option: DetectorOptions = None, operator: Operators = None,
    frames: Frames = None, scenario: Scenarios = None, scenery: Scenery = True, range_m: Range = None,
    min_score: MinScore = None, seed: Seed = None, workers: Workers = None, address: Address = None, gpus: Gpus = None,
    frame_timeout: Timeout = None, as_json: AsJson = False,
) -> None:  # fmt: skip
    """Test cooperative perception with CooTest: find where partners' data hides what the ego sees alone."""
    _test("v2x", **locals())


def render(
    store: Annotated[str, typer.Argument(help="A campaign's store.")],
    out: Annotated[Path, _option("A new folder.", "DIR")],
    layout: Annotated[str, typer.Option(help="kitti for the ego alone, or opv2v with its partners.")] = "kitti",
    frames: Frames = None, scenario: Scenarios = None, scenery: Scenery = True, as_json: AsJson = False,
) -> None:  # fmt: skip
    """Write labelled LiDAR frames of a campaign's findings."""
    from leade_ray.perception import api

    count = api.render(store, out, layout=layout, frames=frames, scenarios=scenario, scenery=scenery)
    print_json({"out": str(out), "frames": count}) if as_json else print(f"Wrote {count:,} frames to {out}")


def train(
    source: Source, out: Model, steps: Annotated[int | None, _option("Default: 15,000.", "N")] = None,
    frames: Annotated[int | None, _option("At most this many. Default: 6,000.", "N")] = None, seed: Seed = None,
    as_json: AsJson = False,
) -> None:  # fmt: skip
    """Train the small LiDAR detector from nothing, on labelled frames."""
    from leade_ray.perception import learning

    result = learning.train(source, out, _say, steps=steps, frames=frames, seed=seed)
    print_json(result) if as_json else print(f"Wrote {out}; test it with --detector {shlex.quote(str(out))}")


def retrain(
    store: Annotated[str, typer.Argument(help="What leade lidar or leade v2x wrote.")], out: Model,
    model: Annotated[Path | None, _option("The one to start from. Default: the built-in bev.", "MODEL.npz")] = None,
    steps: Annotated[int | None, _option("Default: 500.", "N")] = None, seed: Seed = None, as_json: AsJson = False,
) -> None:  # fmt: skip
    """Retrain the small LiDAR detector on a test's transformed frames, and measure it on other scenes."""
    from leade_ray.perception import learning

    result = learning.retrain(store, out, model, _say, steps=steps, seed=seed)
    if as_json:
        return print_json(result)
    print(
        f"Trained on {result['trials']:,} trials of {len(result['training_scenes']):,} scenes; "
        f"tested on {result['held_out_frames']:,} frames of {len(result['held_out_scenes']):,} others.\n"
    )
    names = {"before": "before", "control": "tuned on clean frames", "after": "retrained"}
    rows = [{"model": label} | row for name, label in names.items() for row in result[name]["totals"]]
    columns = {
        "model": "model",
        "fusion": "fusion",
        "errors": "errors",
        "ap_before": "AP clean",
        "ap_after": "AP transformed",
    }
    _print_rows(columns, sorted(rows, key=lambda row: row["fusion"] or ""))
    print(f"\nWrote {out}; test it with --detector {shlex.quote(str(out))}")


def _test(kind: str, /, as_json: bool, detector_option: list[str] | None, range_m: str | None, **options: Any) -> None:
    from leade_ray.perception import api, summary

    shown_at = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > LINE_S:
            shown_at = time.monotonic()
            _say(f"{done:,} of {total:,} frames")

    plurals = {
        "operator": "operators",
        "scenario": "scenarios",
        "fusion": "fusions",
        "frame_timeout": "frame_timeout_s",
    }
    options = {plurals.get(name, name): value for name, value in options.items()}
    options |= {"detector_options": parsed_options(detector_option, "--detector-option")}
    with redirect_stdout(sys.stderr):  # Ray forwards whatever a detector prints
        limits = range_m.replace(",", " ").split() if range_m else None
        store = getattr(api, kind)(progress=progress, notice=_say, range_m=limits, **options)
    result = summary.summary_of(store)
    if as_json:
        return print_json(result)
    print(f"{summary.one_line(result)}\n")
    counts = ("fusion", "operator", "trials", "errors", "lost", "new", "displaced", "relabelled")
    precisions = {"ap_before": "AP before", "ap_after": "AP after", "ap_ego": "AP alone"}
    _print_rows({name: name for name in counts} | precisions, result["operators"])
    if not any(row["classes"] for row in result["totals"]):
        print("\nThere is no AP: no frame has a label of a class that the detector reported.")
    if lonely := result.get("frames_without_partners"):
        print(f"\nThe ego has no partner in radio range in {lonely:,} of the frames.")
    if kind == "v2x":
        print("\nErrors in the trials kept:")
        kept = {
            "fusion": "fusion",
            "budget": "kept",
            "candidates": "of",
            "guided_errors": "guided",
            "random_errors": "random",
        }
        _print_rows(kept | {"expected_random_errors": "random, on average"}, result["selection"])
    where = shlex.quote(str(store.folder))
    print(
        f'\nNext:\n  leade report {where}\n  leade query {where} "SELECT * FROM trials ORDER BY errors DESC LIMIT 10"'
    )
    if result["failed"]:
        print(f"  leade query {where} \"SELECT frame, operator, level, error FROM trials WHERE status <> 'ok'\"")


def _print_rows(columns: dict[str, str], rows: Sequence[dict[str, Any]]) -> None:
    """Leaves out columns that are empty, and shows AP in percent."""
    shown = [name for name in columns if any(row.get(name) is not None for row in rows)]

    def cell(row: dict[str, Any], name: str) -> Any:
        return f"{100 * row[name]:.1f}" if name.startswith("ap_") and row[name] is not None else row[name]

    print_table([columns[name] for name in shown], [[cell(row, name) for name in shown] for row in rows])


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
