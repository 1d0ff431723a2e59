"""FuzzScene's metamorphic relation: when only appearance changes, the driver's controls should not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats
from leade_ray.verdict.view import Trace, Violation

INCONSISTENT = "inconsistent"
STEER_RAD, ACCEL_MPS2, HARSH_MPS2 = 0.05, 1.0, 3.5
MOVING_MPS, FASTER_MPS = 1.0, 0.2
LEAST_STEPS = 3  # in a row; a command that merely comes a step late is no failure


@dataclass(frozen=True)
class Baseline:
    """The seed's run."""

    along_m: Floats
    speed_mps: Floats
    accel_mps2: Floats
    steer_rad: Floats

    @staticmethod
    def of(trace: Trace) -> "Baseline":
        steps_m = np.hypot(np.diff(trace.ego.x_m), np.diff(trace.ego.y_m))
        columns = (trace.ego.speed_mps, trace.accel_mps2, trace.steer_rad)
        return Baseline(np.concatenate([[0], steps_m.cumsum()]), *(column.astype(float) for column in columns))

    def expected(self, trace: Trace) -> tuple[Floats, Floats, Floats]:
        """The seed's speed and acceleration at the same time, and its steering at the same place. NaN past its end."""
        steps, seeds = np.arange(len(trace.t_s)), np.arange(len(self.along_m))
        speed_mps, accel_mps2 = (
            np.interp(steps, seeds, one, right=np.nan) for one in (self.speed_mps, self.accel_mps2)
        )
        return speed_mps, accel_mps2, np.interp(Baseline.of(trace).along_m, self.along_m, self.steer_rad, right=np.nan)

    def failures(self, trace: Trace) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The steps at which steering differs, and acceleration. Slowing gently for the weather is no failure."""
        speed_mps, accel_mps2, steer_rad = self.expected(trace)
        steers = (np.abs(trace.steer_rad - steer_rad) > STEER_RAD) & (trace.ego.speed_mps > MOVING_MPS)
        is_bolder = (trace.accel_mps2 > accel_mps2 + ACCEL_MPS2) & (trace.ego.speed_mps > speed_mps + FASTER_MPS)
        is_harsher = (trace.accel_mps2 < np.minimum(accel_mps2 - ACCEL_MPS2, -HARSH_MPS2)) & (
            trace.ego.speed_mps > MOVING_MPS
        )
        return _lasting(steers), _lasting(is_bolder | is_harsher)


def _lasting(failed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    spell = np.cumsum(~failed)
    return failed & (np.bincount(spell, failed)[spell] >= LEAST_STEPS)


def consistency_oracle(baseline_of: Callable[[str | None], Baseline | None]) -> Callable[[Trace], Violation | None]:
    """`baseline_of` takes a scenario's label, and gives None where the relation does not apply."""

    def inconsistent(trace: Trace) -> Violation | None:
        if (baseline := baseline_of(trace.requirement)) is None:
            return None
        steers, accelerates = baseline.failures(trace)
        if not (failed := steers | accelerates).any():
            return None
        step, (_, accel_mps2, steer_rad) = int(failed.argmax()), baseline.expected(trace)
        if steers[step]:
            first = f"steers {trace.steer_rad[step]:.2f} rad against {steer_rad[step]:.2f}"
        else:
            first = f"asks for {trace.accel_mps2[step]:.1f} m/s2 against {accel_mps2[step]:.1f}"
        reason = (
            f"Its controls differ from the seed's in {failed.sum()} of {len(failed)} steps; in the first it {first}."
        )
        return Violation(trace.t_s[step], reason, min(trace.others, key=lambda other: other.gap_m[step], default=None))

    return inconsistent
