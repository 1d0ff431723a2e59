"""Two oracles of your own. Each public function here is one, and its name is its kind of violation.

leade judge STORE --oracle examples/oracle.py
"""

import numpy as np

from leade_ray import Violation

CLEARANCE_M, PASSING_SPEED_MPS = 1.0, 3.0
SIDEWAYS_MPS2 = 4.0


def close_pass(trace):
    """The ego gives people on foot or on a bicycle a metre, unless it is crawling."""
    for other in trace.others:
        if other.type in ("pedestrian", "bicycle"):
            broken = (other.gap_m < CLEARANCE_M) & (trace.ego.speed_mps > PASSING_SPEED_MPS)
            if broken.any():
                step = broken.argmax()
                reason = f"The ego passed the {other.type} at {trace.ego.speed_mps[step]:.1f} m/s, under a metre away."
                return Violation(trace.t_s[step], reason, actor=other)
    return None


def hard_cornering(trace):
    """Sideways acceleration, taken over half a second, stays comfortable."""
    heading_rad = np.unwrap(trace.ego.heading_rad)
    sideways_mps2 = np.abs(heading_rad[5:] - heading_rad[:-5]) / 0.5 * trace.ego.speed_mps[5:]
    if (sideways_mps2 > SIDEWAYS_MPS2).any():
        step = sideways_mps2.argmax()
        return Violation(trace.t_s[step + 5], f"The ego cornered at {sideways_mps2[step]:.1f} m/s2.")
    return None
