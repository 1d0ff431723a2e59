"""A still picture of one run, from above."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from leade_ray.errors import InputError
from leade_ray.roads.atlas import pose_at
from leade_ray.roads.plot import draw_network
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.requirement import ActorType
from leade_ray.scenario.trace import STEPS_PER_S, Traces

_COLOURS = ("#1565c0", "#d84315", "#2e7d32", "#6a1b9a", "#f9a825", "#00838f", "#ad1457", "#4e342e")
_CORNERS = np.array([[1, 1], [1.12, 0], [1, -1], [-1, -1], [-1, 1]])  # with a nose, to show the heading


def draw_run(
    axes: Axes, terrain: Terrain, trace: Traces, until_s: float | None = None, reach_m: float | None = None
) -> None:
    """Everyone once a second, fading into the past. With `reach_m`, only that much round the ego's last pose."""
    actors, steps = trace.batch.actors, int(trace.runs["steps"][0])
    last = steps - 1 if until_s is None else min(steps - 1, round(until_s * STEPS_PER_S))
    x, y, heading, speed = (column.reshape(len(actors), steps)[:, : last + 1] for column in trace.motion)
    centre = np.array([x[0].min() + x[0].max(), y[0].min() + y[0].max()]) / 2
    if reach_m is None:
        reach_m = max(np.ptp(x[0]), np.ptp(y[0])) / 2 + 25
    else:
        centre = np.array([x[0, -1], y[0, -1]])
    draw_network(axes, terrain.network, (*(centre - reach_m), *(centre + reach_m)))
    lines = []
    shown = np.arange(last, -1, -STEPS_PER_S)[::-1]
    for index, actor in enumerate(actors):
        colour = _COLOURS[index and 1 + (index - 1) % (len(_COLOURS) - 1)]
        outline = (_CORNERS * [actor.length_m / 2, actor.width_m / 2]) @ np.array([1, 1j])
        boxes = (x + 1j * y)[index, shown, None] + outline * np.exp(1j * heading[index, shown, None])
        corners = np.stack([boxes.real, boxes.imag], axis=-1)
        axes.add_collection(PolyCollection(list(corners), facecolors="none", edgecolors=colour, alpha=0.45, zorder=5))
        axes.add_collection(PolyCollection([corners[-1]], facecolors=colour, zorder=6))
        name = f"{index} {list(ActorType)[actor.type]}" if index else "ego"
        lines += axes.plot(
            x[index], y[index], color=colour, linewidth=0.7, label=f"{name}, {speed[index, -1]:.1f} m/s", zorder=5
        )
    goal = pose_at(terrain.atlas, actors[0].destination_lane, actors[0].destination_dist_m, 0.0)
    axes.plot(*goal[:2], "*", color=_COLOURS[0], markersize=12, zorder=7)
    axes.set(xlim=(centre[0] - reach_m, centre[0] + reach_m), ylim=(centre[1] - reach_m, centre[1] + reach_m))
    axes.legend(handles=lines, fontsize=7, loc="upper left", framealpha=0.7)


def plot_run(terrain: Terrain, trace: Traces, title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 9), layout="constrained")
    axes = figure.subplots()
    draw_run(axes, terrain, trace)
    axes.set_title(title, wrap=True, parse_math=False)
    try:
        figure.savefig(path, dpi=120)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot write: {getattr(error, 'strerror', None) or error}") from None
