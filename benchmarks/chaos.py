"""Kills parts of a campaign on a two-node cluster at random, then compares its store with an undisturbed run's.

Usage: python benchmarks/chaos.py [--kills 8] [--seed 0]      The full benchmark is --kills 50.

Needs root, for namespaces in which it sees no other process and no network. Every kill is SIGKILL. Every other worker
node cannot see the store, and publishes through the head.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil
from processes import role_of

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.campaign import nodes
from tests.campaign.helpers import LEADE, contents, in_namespaces, wait_for

VICTIMS = ["rigs", "search", "coordinator", "node", "rigs", "keeper", "search", "rigs"]
ENDLESS = 10**9
CALM_END = 1000  # scenarios after the last kill
PROMPT_SHARE = 0.3  # of kills, which come without waiting for recovery from the last


class Chaos:
    def __init__(self, store: Path, seed: int) -> None:
        self.store, self.random = store, random.Random(seed)
        self.kills: Counter[str] = Counter()
        self.published: dict[Path, int] = {}
        store.mkdir()
        self.head, self.node = nodes.start_head(cpus=1), nodes.add_node()
        self.coordinator = start(store, ENDLESS, nodes.ADDRESS)

    def strike(self, victim: str) -> None:
        if self.random.random() > PROMPT_SHARE or not self.published:
            self.read_what_is_new()
            wait_for(self.read_what_is_new, timeout_s=600)
        time.sleep(self.random.uniform(0, 0.3))
        assert self.coordinator.poll() is None, "the campaign gave up"
        if victim == "coordinator":
            self.stop()
            self.coordinator = start(self.store, ENDLESS, nodes.ADDRESS)
        elif victim == "node":
            wait_for(lambda: self.actors([self.node], "rigs"), timeout_s=600)
            nodes.kill_node(self.node)
            self.node = nodes.add_node(None if self.kills["node"] % 2 else self.store)
        else:
            wait_for(lambda: self.kill_one(victim), timeout_s=600)
        self.kills[victim] += 1
        self.read_what_is_new()
        print(f"{self.kills.total()}: {victim}, at {len(self.published)} shards", file=sys.stderr, flush=True)

    def stop(self) -> None:
        self.coordinator.kill()
        self.coordinator.wait()

    def kill_one(self, role: str) -> bool:
        with suppress(IndexError, psutil.NoSuchProcess):
            self.random.choice(self.actors([self.head, self.node], role)).kill()
            return True
        return False

    def actors(self, hosts: list[psutil.Popen], role: str) -> list[psutil.Process]:
        found = []
        for process in (child for host in hosts for child in host.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                found += [process] if role_of(process) == role and process.status() != psutil.STATUS_ZOMBIE else []
        return found

    def read_what_is_new(self) -> bool:
        """As an analyst would in the middle of it all: each file must be whole, and each row must have its trace."""
        assert self.coordinator.poll() in (None, -9), "the campaign gave up"
        new = [file for file in self.store.glob("scenarios/0*.parquet") if file not in self.published]
        if new:
            rows, traces = ([str(self.store / table / file.name) for file in new] for table in ("scenarios", "traces"))
            sql = "SELECT scenario_id FROM read_parquet(?) EXCEPT SELECT scenario_id FROM read_parquet(?)"
            assert not duckdb.execute(sql, [rows, traces]).fetchall()
            self.published |= {file: file.stat().st_mtime_ns for file in new}
        return bool(new)


def start(store: Path, budget: int, address: str) -> subprocess.Popen[bytes]:
    command = [*LEADE, "run", "--workers=2", f"--budget={budget}", f"--address={address}", f"--out={store}"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def play(scratch: Path, kills: int, seed: int) -> None:
    chaos = Chaos(scratch / "chaos", seed)
    for victim in chaos.random.sample((VICTIMS * kills)[:kills], kills):
        chaos.strike(victim)
    chaos.read_what_is_new()
    wait_for(chaos.read_what_is_new, timeout_s=600)
    chaos.coordinator.terminate()
    chaos.coordinator.wait()
    budget = max(int(file.name.split("-")[1]) for file in chaos.store.glob("scenarios/0*")) + CALM_END
    assert start(chaos.store, budget, nodes.ADDRESS).wait() == start(scratch / "calm", budget, "local").wait() == 0

    print("Killed:", ", ".join(f"{victim} {count}" for victim, count in chaos.kills.most_common()))
    print("\n| Table | Rows | Undisturbed | Checksums |\n|---|---|---|---|")
    found, wanted = contents(chaos.store), contents(scratch / "calm")
    for table, (rows, checksum) in found.items():
        print(
            f"| {table} | {rows:,} | {wanted[table][0]:,} | {'equal' if checksum == wanted[table][1] else 'DIFFER'} |"
        )
    kept = sum(file.exists() and file.stat().st_mtime_ns == written for file, written in chaos.published.items())
    print(f"\n{kept:,} of the {len(chaos.published):,} shards read during the run are still there, untouched.")
    sys.exit(found != wanted or kept != len(chaos.published))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--kills", type=int, default=len(VICTIMS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.inside:
        return play(args.inside, args.kills, args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, Path(__file__).absolute(), *sys.argv[1:], "--inside", scratch]
        in_namespaces(command, Path(scratch), timeout_s=None)


if __name__ == "__main__":
    main()
