"""A comparison's picture: types as the search goes on, and where each seed ended."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from leade_ray.analysis.compare_measures import Run, by_algorithm

COLOURS = {
    "leade": "#0057a8",
    "random": "#6b7280",
    "av-fuzzer": "#d55e00",
    "mosat": "#009e73",
    "behavexplor": "#cc79a7",
}
POINTS = 200


def plot_comparison(runs: Sequence[Run], path: Path) -> None:
    figure = Figure(figsize=(15, 4.5), layout="constrained")
    by_count, by_time, finals = figure.subplots(1, 3, sharey=True)
    groups = by_algorithm(runs)
    for place, (algorithm, group) in enumerate(groups.items()):
        colour = COLOURS.get(algorithm)
        counts = np.linspace(0, min(run.scenarios for run in group), POINTS)
        types = [np.searchsorted(run.discoveries, counts, side="right") for run in group]
        low, median, high = np.quantile(types, [0.25, 0.5, 0.75], axis=0)
        seconds = np.median([run.seconds_at(counts) for run in group], axis=0)
        for axes, along in ((by_count, counts), (by_time, seconds)):
            axes.plot(along, median, color=colour, label=algorithm)
            axes.fill_between(along, low, high, color=colour, alpha=0.15, linewidth=0)
        across = place + (np.arange(len(group)) - (len(group) - 1) / 2) * 0.4 / len(group)
        finals.scatter(across, [len(run.types) for run in group], color=colour)
    by_count.set(xlabel="Scenarios", ylabel="Ego-fault violation types", title="Median and quartiles of the seeds")
    by_count.set_ylim(bottom=0)
    by_count.legend(frameon=False)
    by_time.set(xlabel="Seconds", title="The same, by time")
    finals.set(xticks=range(len(groups)), xticklabels=list(groups), title="Each seed at its end")
    figure.savefig(path, dpi=110)
