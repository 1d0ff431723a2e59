"""What all islands share: how often each violation type has been found, and how often nearly."""

from collections import Counter

import numpy as np

from leade_ray.arrays import Rows
from leade_ray.search.plan import SearchPlan

CLOSE_M = 1.5


class Archive:
    """Counts of scenarios by type code. Its size is bounded by the number of types, whatever the budget."""

    def __init__(self, plan: SearchPlan) -> None:
        self.found: Counter[int] = Counter()  # the ego's fault
        self.approached: Counter[int] = Counter()  # came within CLOSE_M of being that collision, or was

    def fold(self, outcomes: Rows) -> None:
        plain = np.asarray(outcomes)
        findings, ran = plain["finding"], plain["status"] == 0
        self.found.update(findings[ran & (findings >= 0)].tolist())
        self.approached.update(plain["nearest_type"][ran & (plain["min_distance_m"] < CLOSE_M)].tolist())
