"""The life of stories, acts, manoeuvre groups, manoeuvres, events and actions."""

from collections.abc import Callable

from leade_ray.scenario.storyboard.model import Element
from leade_ray.sim.storyboard.cast import Cast, Job
from leade_ray.sim.storyboard.triggers import Alert, Clock

STANDBY, RUNNING, COMPLETE = "standby", "running", "complete"


class Node:
    """`update` returns whether anything changed, in which case others may have to be asked again."""

    def __init__(self, element: Element, parent: "Node | None", cast: Cast, clock: Clock) -> None:
        self.element, self.parent, self._cast, self._clock = element, parent, cast, clock
        self.children = [Node(child, self, cast, clock) for child in element.children]
        self.start: Alert | None = None
        self.stop: Alert | None = None
        self.state, self.is_watched, self._runs = STANDBY, False, 0
        self._passed: dict[str, int] = {}  # the last step of each transition
        self._jobs: list[Job] = []

    def test(self, state: str) -> Callable[[], bool]:
        self.is_watched = True
        if state in (STANDBY, RUNNING, COMPLETE):
            return lambda: self.state == state
        return lambda: self._passed.get(state) == self._clock.step

    def update(self) -> bool:
        changed = False
        if self.state == STANDBY:
            if (self.start and not self.start.fires()) or not self._begin():
                return False
            changed = True
        if self.stop and self.stop.fires():
            self.halt()
            return True
        is_over = True
        for child in self.children:
            if child.state != COMPLETE:
                changed |= child.update()
                is_over &= child.state == COMPLETE
        if self._jobs:
            if any(job.interrupted for job in self._jobs):
                self.halt()
                return True
            is_over = all(job.is_over for job in self._jobs)
        if is_over:
            self._pass("end", STANDBY if self._runs < self.element.runs else COMPLETE)
        return changed or is_over

    def halt(self) -> None:
        for child in self.children:
            if child.state != COMPLETE:
                child.halt()
        for job in self._jobs:
            self._cast.cancel(job)
        self._pass("stop", COMPLETE)

    def _begin(self) -> bool:
        """An element starts at most once in a step, and not if it has to give way."""
        if self._clock.step in (self._passed.get("start"), self._passed.get("skip")):
            self._clock.alarms.add(self._clock.step + 1)
            return False
        priority = self.element.priority
        if priority != "parallel" and self.parent:
            rivals = [node for node in self.parent.children if node.state == RUNNING]
            if rivals and priority == "skip":
                self._pass("skip", STANDBY)
                self._clock.alarms.add(self._clock.step + 1)
                return False
            for rival in rivals:
                rival.halt()
        if self._runs:
            for child in self.children:
                child._rewind()
            if self.stop:
                self.stop.reset()
        self._runs += 1
        self._pass("start", RUNNING)
        self._jobs = [self._cast.begin(command) for command in self.element.commands]
        return True

    def _rewind(self) -> None:
        self.state, self._runs = STANDBY, 0
        for alert in (self.start, self.stop):
            if alert:
                alert.reset()
        for child in self.children:
            child._rewind()

    def _pass(self, transition: str, state: str) -> None:
        self._passed[transition], self.state = self._clock.step, state
        if self.is_watched:
            self._clock.alarms.add(self._clock.step + 1)
        if transition == "end" and state == STANDBY and self.start:
            self.start.reset()
