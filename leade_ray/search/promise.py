"""`leade`'s fitness: how likely a scenario's children are to be of a type that nobody has found yet."""

from functools import cache
from typing import Any

import numpy as np

from leade_ray.arrays import Floats, Rows
from leade_ray.search.archive import Archive
from leade_ray.verdict.types import OTHER_FAULT, unpack

# Worths are relative to a run in which nothing came near.
FINDING, OTHERS_FAULT, FRESH = 12.0, 5.0, 1.5
GAP_GAIN, GAP_SCALE_M, TTC_GAIN, TTC_SCALE_S = 2.2, 0.5, 0.5, 0.5
# The counts at which a worth has halved: findings of its type, close approaches of its type, and its own children.
FOUND_HALF, APPROACHED_HALF, TRIES_HALF = 8, 100, 60
GREED = 3  # children go by this power of the worth, so most go to the best few


def near_miss_worths(outcomes: Rows) -> Floats:
    """A measure that does not apply is NaN."""
    gap_m, ttc_s = (np.fmin(outcomes[name], np.inf) for name in ("min_distance_m", "min_ttc_s"))
    worths = np.exp(GAP_GAIN * np.exp(-gap_m / GAP_SCALE_M) + TTC_GAIN * np.exp(-ttc_s / TTC_SCALE_S))
    return np.where((gap_m <= 0) & (outcomes["fault"] == OTHER_FAULT), OTHERS_FAULT, worths)


@cache
def liability(code: int) -> float:
    """How readily a near miss of this type becomes the ego's fault."""
    kind = unpack(max(code, 0))
    has_left_lane = kind.ego in ("change_left", "change_right", "wrong_way")
    is_on_foot = kind.other_class == "pedestrian"  # who stops at once, so a small gap says less
    return (1.5 if has_left_lane else 1) * (0.6 if is_on_foot else 1) * (0.45 if kind.side == "rear" else 1)


def worth_left(member: Any) -> float:
    return member.worth / (1 + member.tries / TRIES_HALF)


def rarity(member: Any, archive: Archive) -> float:
    if member.is_finding:  # a rare type borders on others
        return 1 / (1 + archive.found.get(member.code, 0) / FOUND_HALF)
    return 1 / (1 + archive.approached.get(member.code, 0) / APPROACHED_HALF)
