"""A map, a few scenarios on it, and ways to start servers."""

import json
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import pytest

from leade_ray import data, load_map
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.server import Services, serving
from leade_ray.rigs.spec import rig_spec
from leade_ray.rigs.stepped import SteppedRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.trace import Status
from leade_ray.scenario.vehicle import Vehicle

ROOT = Path(__file__).parents[2]
VEHICLE = Vehicle()
STARTER = f"{ROOT}/leade_ray/data/starter/driver.py:MyDriver"
SAMPLES = f"{ROOT}/tests/rigs/sample_drivers.py"
NODE_EXAMPLE = ROOT / "examples" / "node_driver"


@cache
def town():
    return Terrain(load_map(data.TOWN))


@cache
def sampled(count):
    return Generator(town(), load_requirements([data.LIBRARY]), VEHICLE, 2).sample(count, 1)


def alone(batch):
    """The same scenarios with nobody but the ego."""
    egos = batch.scenes["actor_count"].cumsum() - batch.scenes["actor_count"]
    scenes = batch.scenes.copy()
    scenes["actor_count"], scenes["waypoint_count"] = 1, 0
    return type(batch)(scenes, batch.actors[egos], batch.actions[egos], batch.waypoints[:0])


@pytest.fixture
def terrain():
    return town()


@pytest.fixture
def batch():
    return sampled(60).take(range(0, 60, 15))


def run(driver, batch, **options):
    with closing(rig_spec(driver, options, VEHICLE).open(town(), 0)) as rig:
        return rig.run(batch)


def run_here(build, batch, **settings):
    """With no copy of the class, so that a test can look at what its driver saw."""
    with closing(SteppedRig(town(), VEHICLE, build, **settings)) as rig:
        return rig.run(batch)


def statuses(traces):
    return [list(Status)[status].value for status in traces.runs["status"]]


@contextmanager
def served(driver, tls=None, port=0):
    with serving(Services(driver), "127.0.0.1", port, tls) as port:
        yield f"grpc{'s' if tls else ''}://127.0.0.1:{port}"


@contextmanager
def started(*command, **options):
    """A server's process, and the first line that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def leade_serve(*arguments):
    with started(sys.executable, "-m", "leade_ray", "serve", "--port", "0", "--json", *arguments) as (process, line):
        yield process, json.loads(line)


@contextmanager
def node_example():
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("Node.js is not installed")
    if not (NODE_EXAMPLE / "node_modules" / "@grpc" / "grpc-js").is_dir():
        command = ["npm", "install", "--ignore-scripts", "--fetch-retries=0", "--fetch-timeout=20000"]
        if subprocess.run(command, cwd=NODE_EXAMPLE, capture_output=True).returncode:
            pytest.skip("npm could not install the example's packages")
    with started("node", "driver.js", "0", cwd=NODE_EXAMPLE) as (_, url):
        yield url
