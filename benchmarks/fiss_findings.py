"""What fiss-planner fails at, and whether the ego did as it planned.

leade run --driver fiss --map Town10HD.xodr --budget 200 --out runs/fiss
python benchmarks/fiss_findings.py runs/fiss:7,193 --plot fiss.png
"""

import argparse
import json
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from leade_ray import open_store
from leade_ray.analysis.picture import draw_run
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.storage.recall import recall_traces
from leade_ray.storage.store import Store

FINDINGS = (
    "SELECT scenario_id, violation, violation_type, violation_t_s, violation_actor FROM scenarios WHERE fault = 'ego'"
)


def notes_of(store: Store, scenario_id: int, name: str) -> dict[int, Any]:
    """By step."""
    rows = store.rows("notes", [scenario_id]).to_pylist()
    return {round(row["t_s"] * STEPS_PER_S): json.loads(row["value"]) for row in rows if row["name"] == name}


def worst_miss_m(store: Store, scenario_id: int, until_s: float) -> float:
    """Between where a stored plan has the ego one step on, and where it then is."""
    trace = store.trace(scenario_id).to_pydict()
    ego = np.array([trace["x_m"], trace["y_m"]]).T[np.array(trace["actor"]) == 0]
    misses_m = [
        np.hypot(*(ego[step + 1] - [np.interp((step + 1) * STEP_S, plan["t_s"], plan[key]) for key in ("x_m", "y_m")]))
        for step, plan in notes_of(store, scenario_id, "trajectory").items()
        if plan["t_s"] and step * STEP_S <= until_s
    ]
    return float(max(misses_m, default=0))


def summarise(store: Store) -> None:
    by_violation = defaultdict(list)
    for row in store.query(FINDINGS).to_pylist():
        by_violation[row["violation"]].append(row)
    statuses = store.query("SELECT status, count(*) FROM scenarios GROUP BY ALL").to_pylist()
    print(f"\n{store.network.name}: {[tuple(row.values()) for row in statuses]}\n")
    print("| Violation | Findings | Types | Planner in emergency | Worst miss (m) | Ids |\n|---|---|---|---|---|---|")
    for violation, rows in sorted(by_violation.items()):
        ids = sorted(row["scenario_id"] for row in rows)
        alarmed = sum("emergency" in notes_of(store, key, "mode").values() for key in ids)
        miss_m = max(worst_miss_m(store, row["scenario_id"], row["violation_t_s"]) for row in rows)
        types = len({row["violation_type"] for row in rows})
        print(f"| {violation} | {len(rows)} | {types} | {alarmed} | {miss_m:.2f} | {' '.join(map(str, ids[:12]))} |")


def plot(examples: list[tuple[Store, int]], path: str) -> None:
    figure = Figure(figsize=(3.6 * len(examples), 6), layout="constrained")
    panels = figure.subplots(2, len(examples), height_ratios=[3, 2], squeeze=False).T
    for (store, key), (above, below) in zip(examples, panels, strict=True):
        (row,), terrain = store.rows("scenarios", [key]).to_pylist(), Terrain(store.network)
        traces = recall_traces(store, terrain, [key])
        draw_run(above, terrain, traces, until_s=row["violation_t_s"] + STEP_S, reach_m=22)
        above.set(title=f"{store.network.name} {key}: {row['violation']}", xticks=[], yticks=[], xlabel="", ylabel="")
        speeds = traces.motion.speed_mps.reshape(-1, traces.runs["steps"][0])
        t_s = np.arange(speeds.shape[1]) * STEP_S
        for step, plan in notes_of(store, key, "trajectory").items():
            if step % STEPS_PER_S == 0:
                below.plot(plan["t_s"], plan["speed_mps"], "#1565c0", linewidth=0.5, label="_" * bool(step) + "plans")
        below.plot(t_s, speeds[0], "#1565c0", linewidth=2, label="ego")
        if row["violation_actor"]:
            below.plot(t_s, speeds[row["violation_actor"]], "black", linewidth=2, label="other party")
        modes = notes_of(store, key, "mode")
        alarmed = [modes.get(step) == "emergency" for step in range(len(t_s))]
        below.fill_between(t_s, speeds.max(), where=alarmed, color="0.88", zorder=0, label="emergency")
        below.set(xlabel="time (s)", ylabel="speed (m/s)", xlim=(0, t_s[-1] + 1), ylim=0)
    panels[0, 1].legend(fontsize=7)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="+", metavar="STORE[:ID,ID...]", help="with the scenarios to draw")
    parser.add_argument("--plot", metavar="FILE.png")
    arguments = parser.parse_args()
    examples = []
    for text in arguments.stores:
        folder, _, ids = text.partition(":")
        summarise(store := open_store(folder))
        examples += [(store, int(key)) for key in ids.split(",") if key]
    if arguments.plot:
        plot(examples, arguments.plot)


if __name__ == "__main__":
    main()
