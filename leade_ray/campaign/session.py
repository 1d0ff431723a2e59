"""One sitting of a campaign: from a recovered store until the budget, the time limit or a signal."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import ray

from leade_ray.actors import launcher
from leade_ray.actors.conductor import Conductor, searchers_for
from leade_ray.actors.events import Events
from leade_ray.campaign import sizing
from leade_ray.campaign.prepare import Campaign
from leade_ray.campaign.progress import Progress, State, described
from leade_ray.campaign.settings import MAX_BUDGET
from leade_ray.errors import InputError
from leade_ray.storage.folder import StoreError
from leade_ray.storage.history import save_tally, tally_of
from leade_ray.storage.writer import StoreWriter

REPORT_S = 0.5
SURVEY_S = 60.0
START_UP_S = 600.0  # a time limit counts from the first results, or from this long after the start
DRAIN_S = 5.0  # for running calls to finish after a signal


class Session:
    def __init__(
        self,
        campaign: Campaign,
        budget: int | None,
        report: Callable[[Progress], object],
        notice: Callable[[str], None],
    ) -> None:
        self.is_failing = False
        self._campaign, self._budget, self._report, self._notice = campaign, budget, report, notice
        self._events = Events()
        self._state: State = "running"
        self._signal: int | None = None
        self._must_stop = self._was_cut_short = False
        self._started = time.monotonic()
        self._first_results: tuple[float, int] | None = None
        self._said: set[str] = set()
        self._local_room = None if ray.is_initialized() else self._room_on_this_machine()

    def run(self, writer: StoreWriter) -> None:
        self._writer = writer
        self._tally, done = tally_of(writer.folder, self._budget or math.inf)
        self._stored_before, self._left = self._tally.scenarios, (self._budget or MAX_BUDGET) - done
        self._latest = self._progress()
        if not self._left:
            self._state = "already complete"
            return
        if self._stored_before:
            self._notice(f"Continuing {writer.folder}, which holds {self._stored_before:,} scenarios.")
        if unhosted := writer.manifest["unhosted"]:
            label, reason = next(iter(unhosted.items()))
            others = (
                f" (and {len(unhosted) - 1:,} more, which `leade status --json` lists)" if len(unhosted) > 1 else ""
            )
            self._notice(f"Not tested: {reason if label in reason else f'{label}: {reason}'}{others}")
        if self._budget:
            sizing.warn_of_disk(self._campaign, writer.folder, self._left, self._notice)
        if self._local_room is None and not launcher.is_private():
            self._notice("A node that has not run this version before first compiles it, for a minute or so.")
        settings = self._campaign.settings
        rigs = sizing.rigs_wanted(self._campaign, self._left, self._local_room or math.inf)
        cpus = rigs * settings.rig.cpus + searchers_for(rigs, self._campaign.spec)
        with launcher.connected(settings.address, cpus, [Conductor.__module__], not self._campaign.spec.built_in):
            self._conduct(rigs)

    def summary(self) -> Progress:
        """Once the store is closed."""
        if self._was_cut_short:  # a rig may have published after the last reply
            self._tally, _ = tally_of(self._writer.folder)
        save_tally(self._writer.folder, self._tally)
        now, then = self._progress(), self._latest
        return replace(now, scenarios_per_s=then.scenarios_per_s, rigs=then.rigs, rigs_lost=then.rigs_lost)

    def raise_if_interrupted(self) -> None:
        if self._signal:
            raise KeyboardInterrupt if self._signal == signal.SIGINT else SystemExit(128 + self._signal)

    def _room_on_this_machine(self) -> int | None:
        """How many rigs a private Ray would run; None on a cluster."""
        settings = self._campaign.settings
        if launcher.cluster_address(settings.address):
            return None
        machine = {"CPU": float(launcher.local_cpus()), "GPU": launcher.local_gpus() if settings.rig.gpus else 0}
        if lacking := [name for name, amount in sizing.needs(settings.rig).items() if machine.get(name, 0) < amount]:
            raise InputError(
                f"rig: each rig needs more {lacking[0]} than this machine offers; lower it, or use --address"
            )
        return sizing.capacity(settings.rig, [machine])

    def _conduct(self, rigs: int) -> None:
        campaign, writer, events = self._campaign, self._writer, self._events
        settings = campaign.settings
        job = campaign.job(writer.folder)
        conductor = Conductor(events, campaign.plan, job, writer, self._budget or MAX_BUDGET, self._tally, self._notice)
        with self._stopping_on_signals(), closing(conductor):
            room = self._survey()
            if launcher.is_private():
                rigs = sizing.rigs_wanted(campaign, self._left, max(1, room))
            else:
                events.every(SURVEY_S, self._survey)
                job.keeper = conductor.keeper.actor
            resources = {
                "num_cpus": settings.rig.cpus,
                "num_gpus": settings.rig.gpus,
                "resources": settings.rig.resources,
            }
            conductor.start(rigs, min(rigs, room), sizing.limits(campaign), resources)
            self._conductor = conductor
            events.every(REPORT_S, self._tick)
            if settings.time:
                events.after(settings.time + START_UP_S, lambda: self._wind_down("time is up"))
            events.run_until(lambda: conductor.simulated or self._is_over())
            self._first_results = time.monotonic(), conductor.simulated
            if settings.time:
                events.after(settings.time, lambda: self._wind_down("time is up"))
            self._tick()
            events.run_until(self._is_over)
            self._tick()
            self.is_failing, self._was_cut_short = conductor.is_failing, conductor.pool.running > 0
            if conductor.is_complete:
                self._state = "complete"

    def _is_over(self) -> bool:
        conductor = self._conductor
        is_drained = conductor.pool.is_paused and not conductor.pool.running
        return conductor.is_complete or conductor.is_failing or self._must_stop or is_drained

    def _survey(self) -> int:
        """How many rigs fit now. Says what holds the campaign back, once."""
        rig = self._campaign.settings.rig
        room = self._local_room or sizing.capacity(rig, [node["Resources"] for node in ray.nodes() if node["Alive"]])
        wanted = ", ".join(f"{amount:g} {name}" for name, amount in sizing.needs(rig).items())
        advice = sizing.starvation(self._campaign, room) if room else f"Waiting for a node with {wanted}."
        if advice and advice not in self._said:
            self._said.add(advice)
            self._notice(advice)
        return room

    def _tick(self) -> None:
        if self._writer.lease.is_lost:
            raise StoreError(f"{self._writer.folder}: another run has taken over this store")
        pool, simulated = self._conductor.pool, self._conductor.simulated
        now = self._progress()
        rate, time_limit_s = None, self._campaign.settings.time
        if self._first_results and simulated > self._first_results[1]:
            rate = (simulated - self._first_results[1]) / (time.monotonic() - self._first_results[0])
        ends_s = [(self._left - simulated) / rate] if rate and self._budget else []
        if time_limit_s and self._first_results:
            ends_s.append(max(0.0, self._first_results[0] + time_limit_s - time.monotonic()))
        is_replaying = self._stored_before and not simulated
        self._latest = replace(
            now, replayed=min(self._conductor.folded, self._stored_before) if is_replaying else None,
            state="running", scenarios_per_s=rate, left_s=min(ends_s, default=None),
            rigs=pool.workers, busy_rigs=pool.busy_workers, rigs_lost=pool.lost_workers,
        )  # fmt: skip
        self._writer.lease.progress = vars(self._latest)
        self._report(self._latest)

    def _progress(self) -> Progress:
        tally, manifest = self._tally, self._writer.manifest
        return Progress(
            str(self._writer.folder), manifest["campaign_id"], self._state, self._budget,
            tally.scenarios, tally.failed, tally.findings, len(tally.finding_types),
            simulated=tally.scenarios - self._stored_before,
            elapsed_s=time.monotonic() - self._started,
            **described(manifest),
        )  # fmt: skip

    def _wind_down(self, state: State) -> None:
        self._state = "interrupted" if self._signal else state
        self._conductor.pool.is_paused = True

    def _interrupt(self, number: int) -> None:
        if self._signal:
            self._must_stop = True
            return
        self._signal = number
        self._wind_down("interrupted")
        self._events.after(DRAIN_S, lambda: self._interrupt(number))

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        is_main = threading.current_thread() is threading.main_thread()
        before = {
            number: signal.signal(number, lambda caught, _: self._events.soon(lambda: self._interrupt(caught)))
            for number in ((signal.SIGINT, signal.SIGTERM) if is_main else ())
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)
