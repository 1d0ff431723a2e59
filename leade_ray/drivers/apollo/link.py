"""What both Apollo rigs do over the bridge: start a route, and watch the plans."""

import math
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field

from leade_ray.drivers.api import Task
from leade_ray.drivers.apollo import routing, symptoms
from leade_ray.drivers.apollo.bridge import Bridge
from leade_ray.drivers.apollo.plans import decision_of, message_note, planning_note, prediction_notes
from leade_ray.drivers.apollo.schema import PLAN, PLANNING_PAD, PREDICTION, ROUTE, ROUTE_REQUEST, Channel, schema_of
from leade_ray.scenario.trace import STEPS_PER_S
from leade_ray.settings import Settings

RESEND_S = 3.0  # what a new writer sends before Cyber has matched it to its readers is lost
STEPS_PER_NOTE = 5
VERSION_PATTERN = r"^[vV]?([0-9]{1,3})([^0-9].*)?$"


class LinkOptions(Settings):
    version: str = Field("9", pattern=VERSION_PATTERN, description="Apollo's, then whatever names your build.")
    timeout_s: float = Field(20.0, gt=0, le=3600, description="For any one answer.")
    messages_every_s: float = Field(1.0, ge=0, le=3600, description="Between those that are kept whole; 0 for none.")

    @property
    def major_version(self) -> int:
        return int(re.sub(VERSION_PATTERN, r"\1", self.version))


class Link:
    """A `tick` lets 0.1 s pass for Apollo, and returns a plan if there is a new one."""

    def __init__(
        self, address: str, options: LinkOptions, writes: Sequence[Channel], reads: Sequence[Channel] = ()
    ) -> None:
        self._options, self._clears = options, options.major_version >= 9
        writes = [*writes, ROUTE_REQUEST, *[PLANNING_PAD] * self._clears]
        schema = schema_of(options.major_version)
        self.bridge = Bridge(address, schema, writes, [*reads, PLAN, PREDICTION, ROUTE], options.timeout_s)
        self._decision: tuple[str, str] | None = None

    def await_plan(self, tick: Callable[[], Any]) -> Any:
        """Any plan at all, which shows that prediction and planning run and that our messages reach them."""
        self.bridge.take(PLAN)
        self.bridge.take(PREDICTION)
        deadline = time.monotonic() + self._options.timeout_s
        while (plan := tick()) is None:
            if time.monotonic() > deadline:
                raise self.silence(self._options.timeout_s)
        return plan

    def start_route(self, task: Task, tick: Callable[[], Any]) -> Any:
        """Returns the first plan along the new route, which also makes planning drop what it knew."""
        plan, self._decision = self.await_plan(tick), None
        old_route = plan.routing_header
        if self._clears:
            self.bridge.publish(PLANNING_PAD, plan.header.timestamp_sec, action="CLEAR_PLANNING")
            for _ in range(2):  # it must be read before the new route is, or it would clear that
                plan = self.await_plan(tick)
        self._request_route(task, tick, plan.header.timestamp_sec)
        deadline = time.monotonic() + self._options.timeout_s
        while True:
            plan = self.await_plan(tick)
            if plan.routing_header != old_route and plan.trajectory_point and decision_of(plan)[0] != "not_ready":
                return plan
            if time.monotonic() > deadline:
                raise symptoms.unusable(plan)

    def notes(self, step: int, plan: Any, first_id: int) -> dict[str, Any] | None:
        """Twice a second, whenever the main decision changes, and with the messages that are kept whole."""
        before, self._decision = self._decision, decision_of(plan)
        every = math.ceil(self._options.messages_every_s * STEPS_PER_S - 1e-6)
        keeps_messages = every and step % every == 0
        if step % STEPS_PER_NOTE and before == self._decision and not keeps_messages:
            return None
        notes, messages = {"planning": planning_note(plan, first_id)}, {PLAN: plan}
        if (prediction := self.bridge.take(PREDICTION)) is not None:
            notes |= prediction_notes(prediction, first_id)
            messages[PREDICTION] = prediction
        for channel, message in messages.items() if keeps_messages else ():
            notes |= message_note(channel, message)
        return notes

    def silence(self, waited_s: float) -> Exception:
        return symptoms.no_plans(self.bridge.take(PREDICTION) is not None, waited_s)

    def _request_route(self, task: Task, tick: Callable[[], Any], now_s: float) -> None:
        self.bridge.take(ROUTE)
        deadline, resend_at = time.monotonic() + self._options.timeout_s, 0.0
        while (response := self.bridge.take(ROUTE)) is None:
            if time.monotonic() > deadline:
                raise symptoms.no_route(task, self._options.major_version, self._options.timeout_s)
            if time.monotonic() > resend_at:
                self.bridge.publish(ROUTE_REQUEST, now_s, waypoint=routing.waypoints(task))
                resend_at = time.monotonic() + RESEND_S
            tick()
        routing.check_route(response, task)
