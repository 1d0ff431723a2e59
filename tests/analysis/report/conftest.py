"""Small stores, made in this process, and a headless browser."""

import os
import shutil
from dataclasses import replace

import pytest
import yaml

from leade_ray import open_store
from leade_ray.analysis.report.build import write_report
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.scenario.trace import Note, Traces
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.storage.folder import Folder
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.writer import StoreWriter

MARKUP = "</script><img src=x onerror=document.title='run'>{{7*7}}"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"  # noqa: E501


def requirement(road, ego, position, behaviour, **rest):
    return {
        "road": road,
        "ego": ego,
        "participants": [{"type": "car", "position": position, "behaviours": [behaviour]}],
        **rest,
    }


REQUIREMENTS = [
    requirement(
        "intersection", "turn_left", "opposite", "cross", id="R1", name=MARKUP, tags=[MARKUP], control="signal"
    ),
    requirement("intersection", "cross", "left_arm", "cross", id="R2", name="=1+1 路口", tags=["@a", "b"]),
    requirement(
        "straight", "follow_lane", "front", "follow_lane", name="wide berth", criteria={"min_clearance_m": 500}
    ),
    {"name": "alone", "road": "straight", "ego": "follow_lane"},
    {"name": "nowhere", "road": "roundabout", "ego": "cross", "control": "signal"},
]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    path = tmp_path_factory.mktemp("requirements") / "requirements.yaml"
    path.write_text(yaml.safe_dump(REQUIREMENTS))
    return prepare(load_settings(requirements=[path], driver="idm", search={"extra_participants": 0}))


@pytest.fixture(scope="session")
def shards(campaign):
    """120 runs of a driver that keeps notes and can hardly brake, then 4 that fail."""
    batch = campaign.plan.generator.sample(124, 1)
    batch.scenes["scenario_id"] = range(124)
    traces = CompiledRig(campaign.terrain, Vehicle(max_decel_mps2=1.0), "idm").run(batch.take(range(120)))
    notes = {key: notes_of(traces.take([key])) for key in range(120)}
    failed = Traces.failed(batch.take(range(120, 124)), "driver_error", f"Traceback\nValueError: {MARKUP}\n")
    return [campaign.recorder().record(part.batch, part) for part in (replace(traces, notes=notes), failed)]


def notes_of(run):
    last = int(run.runs["steps"][0])
    plan = {"x_m": run.motion.x_m[:last:10].tolist(), "y_m": run.motion.y_m[:last:10].tolist()}
    odd = [Note(0.0, MARKUP, MARKUP), Note(0.0, "nan", float("nan")), Note(0.0, "bent", {"x_m": [1], "y_m": "no"})]
    return [Note(0.0, "trajectory", plan), Note(0.0, "log", f"first\n{MARKUP}"), *odd] + [
        Note(step / 10, "step", step) for step in range(0, last, 10)
    ]


@pytest.fixture(scope="session")
def writer_at(campaign):
    return lambda folder: StoreWriter(Folder(folder), campaign.manifest, SCHEMAS, campaign.map_path)


@pytest.fixture(scope="session")
def store(tmp_path_factory, writer_at, shards):
    folder = tmp_path_factory.mktemp("report") / "it's a $store"
    with writer_at(folder) as writer:
        for tables in shards:
            writer.write(tables)
    return open_store(folder)


@pytest.fixture(scope="session")
def written(tmp_path_factory, store):
    return write_report(store, tmp_path_factory.mktemp("page") / "report.html")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        is_root = os.geteuid() == 0  # Chromium's sandbox cannot start as root
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split(), chromium_sandbox=not is_root)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page logs anything, throws, or asks for another file."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(15_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def opened(path, link=""):
        page.goto(path.as_uri() + link)
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    page.close()
    assert not trouble
