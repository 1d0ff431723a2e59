"""The pool on a real Ray, with a job whose faults are known by construction."""

import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import ray
from ray import cloudpickle

from leade_ray.actors.events import Events
from leade_ray.actors.launcher import connected
from leade_ray.actors.pool import Limits, Pool
from leade_ray.errors import InfrastructureError

cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with connected("local", cpus=2, show_prints=False):
        yield


@dataclass
class Squares:
    faults: dict = field(default_factory=dict)
    hoard: list = field(default_factory=list)

    def open(self, slot, name):
        self.slot = slot
        if slot in self.faults.get("closed slots", ()):
            raise ConnectionError(f"endpoint {slot} is down")
        self.is_broken = False

    def run(self, payload, items):
        if self.is_broken:
            raise ConnectionError("not connected")
        for fault in filter(None, map(self.faults.get, items)):
            if isinstance(fault, Path) and not fault.exists():
                fault.touch()
                os._exit(1)
            if fault == "crash":
                os._exit(1)
            if fault == "hang":
                time.sleep(600)
            if fault == "raise":
                self.is_broken = True
                raise ValueError("a bad item")
            if fault == "leak":
                self.hoard.append(b"x" * 80_000_000)
            if fault == "disk":
                raise InfrastructureError("the disk is full")
        return [(payload * item**2, os.getpid(), self.slot) for item in items]

    def give_up(self, payload, items, failure):
        return [(failure.kind, os.getpid(), self.slot)]

    def close(self):
        pass


class Collector:
    def __init__(self, call_size):
        self.call_size = lambda workers: call_size
        self.results, self.pids, self.slots, self.notices = {}, set(), set(), []
        self.notice = self.notices.append

    def finished(self, task, result):
        for item, (value, pid, slot) in zip(task.items, result, strict=True):
            assert item not in self.results
            self.results[item] = value
            self.pids.add(pid)
            self.slots.add(slot)

    def salvage(self, worker_name, tasks):
        return {}


def work(faults, count, call_size, size=2, until=None, **limits):
    events, owner = Events(), Collector(call_size)
    limits = Limits(**{"item_s": 10, "calls_per_worker": 2} | limits)
    pool = Pool(events, Squares(faults), owner, size, limits, {"num_cpus": 1})
    events.after(90, lambda: pytest.fail("the pool is stuck"))
    try:
        pool.submit(ray.put(3), range(count))
        events.run_until(lambda: len(owner.results) == count and (not until or until(owner)))
    finally:
        pool.close()
    return owner


def expected(count, **exceptions):
    return {item: 3 * item**2 for item in range(count)} | {item: kind for kind, item in exceptions.items()}


def test_poisonous_items_are_isolated_and_a_passing_crash_is_forgiven(tmp_path):
    owner = work({5: "crash", 21: "raise", 30: tmp_path / "crashed once"}, 48, call_size=16)
    assert (tmp_path / "crashed once").exists()
    assert owner.results == expected(48, crash=5, exception=21)


def test_a_hang_is_ended_and_the_call_queued_behind_it_is_not_blamed():
    owner = work({1: "hang"}, 4, call_size=1, size=1, item_s=0.5, grace_s=0.5)
    assert owner.results == expected(4, hang=1)


def test_a_leaking_worker_is_replaced_between_calls():
    owner = work({2: "leak"}, 8, call_size=1, size=1, max_growth_bytes=50e6)
    assert owner.results == expected(8)
    assert len(owner.pids) == 2


def test_workers_that_do_not_fit_or_cannot_open_do_not_hold_up_the_rest():
    owner = work({"closed slots": [0]}, 6, call_size=1, size=3, until=lambda owner: owner.notices)
    assert owner.results == expected(6)
    assert 0 not in owner.slots
    assert "endpoint 0 is down" in owner.notices[0]


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ({"closed slots": [0]}, "no worker can start: ConnectionError: endpoint 0 is down"),
        (dict.fromkeys(range(1000), "raise"), "every run fails: ValueError: a bad item"),
        ({0: "disk"}, "the disk is full"),
    ],
)
def test_hopeless_work_stops_with_its_cause(faults, cause):
    with pytest.raises(InfrastructureError, match=cause):
        work(faults, 1000, call_size=100, size=1)
