"""What the baseline searches steer by, beyond the common measures. Computed only when one of them runs."""

import math

import numpy as np

from leade_ray.arrays import Floats, Rows, rows
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, Atlas, beside, norm, offsets_from, wrap_angle
from leade_ray.roads.locate import follow
from leade_ray.scenario.trace import STEP_S, Motion, Traces
from leade_ray.verdict.outcome import FEEDBACK, LOG_SAMPLES

FAR_M, NEVER_S = 130.0, 100.0
CAR_LENGTH_M = 4.6  # AV-Fuzzer's
LOG_STRIDE = 5
LOG_STEP_S = LOG_STRIDE * STEP_S
SPEED_STEP_MPS, HEADING_STEP_RAD = 0.2, math.tau / 256


def feedback_of(atlas: Atlas, traces: Traces) -> Rows:
    """A row for each run; zeros for one that failed."""
    feedback = rows(len(traces), FEEDBACK)
    _measure(atlas, traces.batch.scenes, traces.batch.actors, traces.runs, traces.motion, feedback)
    return feedback


def ego_signals(feedback: Rows) -> tuple[Floats, Floats]:
    """Speed, and heading from the ego's first, every LOG_STEP_S. The last values are held after the run's end."""
    return feedback["speed_log"] * SPEED_STEP_MPS, np.unwrap(feedback["heading_log"] * HEADING_STEP_RAD, axis=1)


@kernel
def _measure(atlas: Atlas, scenes: Rows, actors: Rows, runs: Rows, motion: Motion, feedback: Rows) -> None:
    ego_row = ego = 0
    for i in range(len(scenes)):
        steps, count, out = runs[i].steps, scenes[i].actor_count, feedback[i]
        if steps:
            out.centre_gap_m, out.safety_potential_m, out.ettc_s = FAR_M, FAR_M, NEVER_S
            for other in range(1, count):
                _approach(motion, ego_row, ego_row + other * steps, steps, out)
            _lane_keeping(atlas, motion, ego_row, steps, actors[ego].width_m, out)
            _log(motion, ego_row, steps, out)
        ego_row += steps * count
        ego += count


@inner
def braking_m(speed_mps: float) -> float:
    """AV-Fuzzer's fit of stopping distance."""
    return max(0.0, 0.0467 * speed_mps**2 + 0.4116 * speed_mps - 1.4913)


@inner
def _approach(motion: Motion, ego: int, other: int, steps: int, out: Rows) -> None:
    x, y, heading, speed = motion
    for step in range(steps):
        a, b = ego + step, other + step
        dx, dy = x[b] - x[a], y[b] - y[a]
        gap = norm(dx, dy)
        if not gap < FAR_M:
            continue
        out.centre_gap_m = min(out.centre_gap_m, gap)
        cos, sin = math.cos(heading[a]), math.sin(heading[a])
        ahead, aside = dx * cos + dy * sin, dy * cos - dx * sin
        if abs(aside) < 2 and CAR_LENGTH_M < abs(ahead) < 20:
            is_steering = step > 0 and abs(wrap_angle(heading[a] - heading[a - 1])) > 0.002
            if ahead > 0 or is_steering:
                potential = gap - CAR_LENGTH_M - braking_m(speed[a] if ahead > 0 else speed[b])
                out.safety_potential_m = min(out.safety_potential_m, potential)
        turn = heading[b] - heading[a]
        out.ettc_s = min(out.ettc_s, _ettc_s(ahead, aside, speed[a], speed[b], math.cos(turn), math.sin(turn)))


@inner
def _ettc_s(ahead_m: float, aside_m: float, speed: float, other_speed: float, cos: float, sin: float) -> float:
    """The ego's time to where the two velocity lines meet, if the other party gets there at about that time too."""
    if abs(aside_m) < 2 and abs(sin) < 0.2:  # the lines are one
        closing = speed - other_speed * cos
        return max(ahead_m - CAR_LENGTH_M, 0.0) / closing if ahead_m > 0 and closing > 0.1 else NEVER_S
    if speed < 0.1 or abs(sin) < 0.02:
        return NEVER_S
    other_m = -aside_m / sin
    time_s = (ahead_m + other_m * cos) / speed
    return time_s if time_s >= 0 and abs(other_m - other_speed * time_s) < CAR_LENGTH_M else NEVER_S


@inner
def _lane_keeping(atlas: Atlas, motion: Motion, ego: int, steps: int, width_m: float, out: Rows) -> None:
    points, at = atlas.points, NOWHERE
    total = squares = 0.0
    out.centre_line_m = out.kerb_m = FAR_M
    for row in range(ego, ego + steps):
        x, y, heading = motion.x_m[row], motion.y_m[row], motion.heading_rad[row]
        at = follow(atlas, at, x, y, math.cos(heading), math.sin(heading))
        if at == NOWHERE:
            continue
        aside = offsets_from(points, at, x, y)[1]
        total, squares = total + aside, squares + aside * aside
        for side in (LEFT, RIGHT):
            if beside(points, at, side) == NOWHERE and not atlas.lanes[points[at].lane].in_junction:
                margin, facing = points[at].half_width_m - side * aside - width_m / 2, points[at].oncoming
                if facing != NOWHERE and offsets_from(points, at, points[facing].x_m, points[facing].y_m)[1] * side > 0:
                    out.centre_line_m = min(out.centre_line_m, margin)
                else:
                    out.kerb_m = min(out.kerb_m, margin)
    out.deviation_variance = squares / steps - (total / steps) ** 2


@inner
def _log(motion: Motion, ego: int, steps: int, out: Rows) -> None:
    speed, heading = motion.speed_mps, motion.heading_rad
    total = squares = 0.0
    for row in range(ego + 2, ego + steps):
        jerk = (speed[row] - 2 * speed[row - 1] + speed[row - 2]) / STEP_S**2
        total, squares = total + jerk, squares + jerk * jerk
    samples = max(1, steps - 2)
    out.jerk_variance = squares / samples - (total / samples) ** 2
    out.log_count = min(LOG_SAMPLES, (steps - 1) // LOG_STRIDE + 1)
    for sample in range(LOG_SAMPLES):
        row = ego + min(sample * LOG_STRIDE, steps - 1)
        out.speed_log[sample] = min(255, round(abs(speed[row]) / SPEED_STEP_MPS))
        out.heading_log[sample] = min(127, round(wrap_angle(heading[row] - heading[ego]) / HEADING_STEP_RAD))
