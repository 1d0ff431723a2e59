"""Small maps whose coordinates can be worked out by hand."""

from functools import cache

import numpy as np

from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.model import Lane, StopLine, Survey
from leade_ray.roads.network import build_network
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.environment import ALL_RED_S, GREEN_S, YELLOW_S
from leade_ray.scenario.vehicle import Vehicle

VEHICLE = Vehicle()
LIMIT_MPS = 15.0
ARM_M = 150.0
# The direction in which traffic from each arm travels.
ARMS = {"west": 1, "south": 1j, "east": -1, "north": -1j}
EXITS = {"cross": 1, "left": 1j, "right": -1j}


def lane(name, spots, **links):
    spots = np.asarray(spots, complex)
    return Lane(name, np.column_stack([spots.real, spots.imag]), np.full(len(spots), 3.5), LIMIT_MPS, **links)


def terrain_of(lanes, stop_lines=()):
    by_id = {one.id: one for one in lanes}
    for one in lanes:
        for successor in one.successors:
            by_id[successor].predecessors.append(one.id)
    return Terrain(build_network(Survey(by_id, list(stop_lines)), "by hand", "0"))


@cache
def straight(lanes=2, origin=0j):
    """500 m along +x. `right` is centred on y = 0, `left` on y = 3.5, and `oncoming` on the next 3.5 m."""
    ends = np.array([0, 500]) + origin
    oncoming = lane("oncoming", ends[::-1] + 3.5j * lanes)
    if lanes == 1:
        return terrain_of([lane("right", ends), oncoming])
    return terrain_of([lane("right", ends, left=["left"]), lane("left", ends + 3.5j, right=["right"]), oncoming])


@cache
def crossroads(control="none"):
    """A 20 m box round the origin, one lane each way. Lanes: `west_in`, `west_out`, `west_left` and so on.

    `control` is none, signal, all_stop, or minor_stop (for north and south). Lines are at the box's edge.
    """
    quarter = np.exp(1j * np.linspace(0, np.pi / 2, 19))
    shapes = {
        "cross": np.array([-10 - 1.75j, 10 - 1.75j]),
        "left": -10 + 10j - 11.75j * quarter,
        "right": -10 - 10j + 8.25j * quarter.conj(),
    }
    name_of, lanes, lines = {way: name for name, way in ARMS.items()}, [], []
    for arm, way in ARMS.items():
        approach = np.array([-10 - ARM_M - 1.75j, -10 - 1.75j])
        lanes.append(lane(f"{arm}_in", approach * way, successors=[f"{arm}_{turn}" for turn in EXITS]))
        lanes.append(lane(f"{arm}_out", (approach[::-1] + 3.5j) * way))
        for turn, change in EXITS.items():
            beyond = [f"{name_of[-way * change]}_out"]
            lanes.append(lane(f"{arm}_{turn}", shapes[turn] * way, successors=beyond, junction="box"))
        if control in ("signal", "all_stop") or (control == "minor_stop" and arm in ("north", "south")):
            lines.append(StopLine(arm, "signal" if control == "signal" else "stop_sign", f"{arm}_in", ARM_M))
    return terrain_of(lanes, lines)


def lights(arm, green_at_s):
    """The signal plan under which an arm's light turns green at a given time; it turns red 16 s later."""
    phase = next(m.phase for m in crossroads("signal").network.movements if m.lanes == [f"{arm}_cross"])
    turn_s = GREEN_S + YELLOW_S + ALL_RED_S
    return {"offset_s": (phase * turn_s - green_at_s) % (2 * turn_s)}


def at(position, speed_mps=0.0, **more):
    return {"position": position, "speed_mps": speed_mps, **more}


def batch_of(terrain, start, destination, *participants, vehicle=VEHICLE, **scene):
    scenario = {"ego": {"start": start, "destination": destination}, "participants": participants, **scene}
    return to_batch(terrain, [Scenario.model_validate(scenario)], vehicle)


def simulate(terrain, start, destination, *participants, driver="reference", substeps=1, vehicle=VEHICLE, **scene):
    batch = batch_of(terrain, start, destination, *participants, vehicle=vehicle, **scene)
    return CompiledRig(terrain, vehicle, driver, substeps).run(batch)


def motion_of(traces):
    """x, y, heading and speed of the first run, each indexed by actor and step."""
    count, steps = traces.batch.scenes.actor_count[0], traces.runs.steps[0]
    return [column[: count * steps].reshape(count, steps).astype(float) for column in traces.motion]
