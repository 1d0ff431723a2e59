"""Times `load_map` beside pyxodr, and on ever larger tilings of one map. All times are CPU seconds.

    python benchmarks/maps.py FOLDER_OF_XODR [--tile Town04.xodr]

pyxodr is made to compute the centre line of every driving lane, at its default resolution. It reads no signals and
works out no junctions, both of which `load_map` does. Imports are left out for both.
"""

import argparse
import copy
import gc
import math
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lxml import etree

from leade_ray.roads.load import load_map

TARGET_LANES, TARGET_LANE_KM = 15_000, 1_100
TILE_SPACING_M = 5_000
ID_ATTRIBUTES = {
    "road": ("id", "junction"),
    "junction": ("id",),
    "signal": ("id",),
    "signalReference": ("id",),
    "predecessor": ("elementId",),
    "successor": ("elementId",),
    "connection": ("incomingRoad", "connectingRoad", "linkedRoad"),
}


def cpu_seconds(job: Callable[[], object], repeats: int) -> float:
    best = math.inf
    for _ in range(repeats):
        gc.collect()
        start = time.process_time()
        job()
        best = min(best, time.process_time() - start)
    return best


def load_with_pyxodr(path: Path) -> None:
    from pyxodr.road_objects.network import RoadNetwork

    for road in RoadNetwork(str(path)).get_roads():
        for section in road.lane_sections:
            _ = [lane.centre_line for lane in section.lanes if lane.type == "driving"]


def compare(paths: list[Path], repeats: int) -> None:
    print("| map | lanes | ours (s) | pyxodr (s) | ratio |\n|---|---|---|---|---|")
    for path in paths:
        lanes = len(load_map(path).lanes)
        ours = cpu_seconds(partial(load_map, path), repeats)
        try:
            with warnings.catch_warnings(action="ignore"):
                load_with_pyxodr(path)
                theirs = cpu_seconds(partial(load_with_pyxodr, path), repeats)
            verdict = f"{theirs:.3f} | {theirs / ours:.1f}x"
        except ImportError:
            raise SystemExit("This comparison needs pyxodr: pip install pyxodr") from None
        except Exception as error:
            verdict = f"fails ({type(error).__name__}) | "
        print(f"| {path.stem} | {lanes} | {ours:.3f} | {verdict} |")


def tile(source: Path, copies: int, target: Path) -> None:
    original = etree.parse(source).getroot()
    tiled = etree.Element("OpenDRIVE")
    side = math.ceil(math.sqrt(copies))
    for index in range(copies):
        part = copy.deepcopy(original)
        for element in part.iter(*ID_ATTRIBUTES):
            for name in ID_ATTRIBUTES[element.tag]:
                if element.get(name, "-1") != "-1":
                    element.set(name, f"{index}x{element.get(name)}")
        for geometry in part.iter("geometry"):
            for axis, steps in zip("xy", divmod(index, side), strict=True):
                geometry.set(axis, repr(float(geometry.attrib[axis]) + steps * TILE_SPACING_M))
        tiled.extend(part.iterchildren("road", "junction"))
    target.write_bytes(etree.tostring(tiled))


def grow(source: Path) -> None:
    lanes = load_map(source).lanes.values()
    lane_km = sum(lane.length_m for lane in lanes) / 1000
    most = math.ceil(max(TARGET_LANES / len(lanes), TARGET_LANE_KM / lane_km))
    print(f"\n| copies of {source.stem} | lanes | lane-km | load (s) | per copy (s) |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tiled.xodr"
        for copies in sorted({1, math.ceil(most / 8), math.ceil(most / 2), most}):
            tile(source, copies, path)
            seconds = cpu_seconds(partial(load_map, path), 1)
            size = f"{copies} | {copies * len(lanes)} | {copies * lane_km:.0f}"
            print(f"| {size} | {seconds:.2f} | {seconds / copies:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tile", help="the map in that folder to tile; without it, growth is not measured")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    compare(sorted(options.folder.glob("*.xodr")), options.repeats)
    if options.tile:
        grow(options.folder / options.tile)


if __name__ == "__main__":
    main()
