"""What all islands share: the violation types found so far."""

from leade_ray.arrays import Rows
from leade_ray.search.plan import SearchPlan


class Archive:
    """Its size is bounded by the number of violation types, whatever the budget."""

    def __init__(self, plan: SearchPlan) -> None:
        self.found: dict[int, int] = {}  # type code -> scenarios

    def fold(self, outcomes: Rows) -> None:
        findings = outcomes["finding"]
        for code in findings[(findings >= 0) & (outcomes["status"] == 0)].tolist():
            self.found[code] = self.found.get(code, 0) + 1
