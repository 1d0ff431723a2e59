"""Pictures of a road network. Each layer is one Matplotlib collection, so a city draws quickly."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.roads.model import Lane, RoadKind, RoadNetwork

Bounds = tuple[float, float, float, float]  # least x, least y, greatest x, greatest y

ROAD, JUNCTION, EDGE, ARROW, CROSSWALK = "#d9dce1", "#e6e8ec", "#8a919c", "#59616e", "#56b4e9"
STOP_LINES = {
    "signal": ("Signal", "#009e73"),
    "stop_sign": ("Stop sign", "#d62728"),
    "give_way": ("Give way", "#e69f00"),
}
PLACES = {
    RoadKind.INTERSECTION: ("Intersection", "s", "#0057a8"),
    RoadKind.T_JUNCTION: ("T-junction", "v", "#8e44ad"),
    RoadKind.ROUNDABOUT: ("Roundabout", "o", "#b35900"),
    RoadKind.MERGE: ("Merge", "D", "#222222"),
}
SUFFIXES = (".png", ".svg", ".pdf")
FIGURE_INCHES = 12.0
MARGIN_M = 15.0
ARROWS_ACROSS = 14  # along a lane that spans the whole view


def draw_network(axes: Axes, network: RoadNetwork, bounds: Bounds | None = None) -> None:
    """Draws what lies within `bounds` (default: everything) and shows that area. Later drawing goes on top."""
    bounds = bounds or _extent(network)
    lanes = {name: lane for name, lane in network.lanes.items() if _is_in_view(lane.centerline, bounds)}
    roads = [lane for lane in lanes.values() if not lane.junction]
    turns = [lane for lane in lanes.values() if lane.junction]
    view_m = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    weight = float(np.clip(200 / view_m, 0.25, 0.8))  # thinner lines from further away, or they would hide the lanes

    def layer(collection: Any, shapes: list[Floats], **style: Any) -> None:
        if shapes:
            axes.add_collection(collection(shapes, zorder=0, **style), autolim=False)

    road_edges = [_edges(lane) for lane in roads]
    for edges, color in (([_edges(lane) for lane in turns], JUNCTION), (road_edges, ROAD)):
        layer(PolyCollection, [np.vstack([left, right[::-1]]) for left, right in edges], color=color, linewidth=0.2)
    layer(LineCollection, [edge for pair in road_edges for edge in pair], color=EDGE, linewidth=weight)
    layer(LineCollection, [lane.centerline for lane in turns], color=EDGE, linewidth=0.6 * weight, alpha=0.7)
    arrows = [arrow for lane in roads for arrow in _arrows(lane, max(view_m / ARROWS_ACROSS, 15.0))]
    layer(LineCollection, arrows, color=ARROW, linewidth=1.5 * weight)
    outlines = [crosswalk.outline for crosswalk in network.crosswalks if _is_in_view(crosswalk.outline, bounds)]
    layer(PolyCollection, outlines, color=CROSSWALK, alpha=0.55, linewidth=0, label="Crosswalk")
    for kind, (label, color) in STOP_LINES.items():
        held = dict.fromkeys((s.lane, s.dist_m) for s in network.stop_lines if s.kind == kind and s.lane in lanes)
        bars = [_bar(lanes[lane], dist_m) for lane, dist_m in held]
        layer(LineCollection, bars, color=color, linewidth=1 + 2 * weight, label=label)

    axes.set(xlim=bounds[0::2], ylim=bounds[1::2], aspect="equal")
    axes.ticklabel_format(useOffset=False, style="plain")  # UTM coordinates stay readable


def plot_map(network: RoadNetwork, path: Path | str) -> None:
    """Writes the whole map, with its places marked, in the format that the suffix names."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(SUFFIXES)}")
    bounds = _extent(network)
    size_m = np.subtract(bounds[2:], bounds[:2])
    figure = Figure(figsize=tuple(np.maximum(FIGURE_INCHES * size_m / size_m.max(), 3.0)))
    axes = figure.add_subplot()
    draw_network(axes, network, bounds)
    for kind, (label, marker, color) in PLACES.items():
        if centers := [place.center for place in network.places if place.kind == kind]:
            style: dict[str, Any] = {"marker": marker, "color": color, "markersize": 4, "linestyle": "none"}
            axes.plot(*np.transpose(centers), label=f"{label} ({len(centers)})", **style)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0, frameon=False)
    length_km = sum(lane.length_m for lane in network.lanes.values()) / 1000
    axes.set_title(f"{network.name}: {len(network.lanes):,} lanes, {length_km:.1f} km", loc="left", parse_math=False)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    try:
        figure.savefig(path, dpi=220, bbox_inches="tight")
    except OSError as error:
        raise InputError(f"{path}: cannot write the plot: {error.strerror}") from None


def _extent(network: RoadNetwork) -> Bounds:
    points = np.vstack([lane.centerline for lane in network.lanes.values()])
    (left, bottom), (right, top) = points.min(axis=0) - MARGIN_M, points.max(axis=0) + MARGIN_M
    return left, bottom, right, top


def _is_in_view(points: Floats, bounds: Bounds) -> bool:
    (left, bottom), (right, top) = points.min(axis=0) - MARGIN_M, points.max(axis=0) + MARGIN_M
    return left < bounds[2] and right > bounds[0] and bottom < bounds[3] and top > bounds[1]


def _xy(points: Any) -> Floats:
    """Geometry here is in complex numbers, x + iy, where multiplying by i turns left."""
    return np.stack([points.real, points.imag], axis=-1)


def _edges(lane: Lane) -> tuple[Floats, Floats]:
    points = lane.centerline @ [1, 1j]
    ahead = np.exp(1j * np.angle(np.diff(points)))
    between = np.concatenate([ahead[:1], ahead[:-1] + ahead[1:], ahead[-1:]])
    to_left = 1j * np.exp(1j * np.angle(between)) * lane.widths_m / 2
    return _xy(points + to_left), _xy(points - to_left)


def _placed(lane: Lane, dists_m: Floats, shape: list[complex]) -> Floats:
    """Copies of a shape, given in lane widths ahead and to the left, at distances along the lane."""
    points = lane.centerline @ [1, 1j]
    after = np.searchsorted(lane.distances_m, dists_m).clip(1, len(points) - 1)
    scales = np.exp(1j * np.angle(points[after] - points[after - 1])) * lane.widths_m[after]
    return _xy(np.interp(dists_m, lane.distances_m, points)[:, None] + np.outer(scales, shape))


def _arrows(lane: Lane, spacing_m: float) -> Floats:
    count = int(lane.length_m / spacing_m + 0.8)
    dists_m = (np.arange(count) + 0.5) * lane.length_m / max(count, 1)
    return _placed(lane, dists_m, [-0.25 + 0.25j, 0.25, -0.25 - 0.25j])


def _bar(lane: Lane, dist_m: float) -> Floats:
    return _placed(lane, np.array([dist_m]), [0.5j, -0.5j])[0]
