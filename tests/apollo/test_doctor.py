"""`leade doctor`."""

import json
import socket

import pytest
import yaml
from typer.testing import CliRunner

from leade_ray import Control, Trajectory
from leade_ray.campaign.doctor import examine
from leade_ray.cli.app import app
from tests.apollo.helpers import apollo_double, apollo_options
from tests.rigs.helpers import town

STEPS = ["settings", "map", "requirements", "driver", "endpoint", "run"]


@pytest.fixture
def campaign(tmp_path):
    def write(**settings):
        (tmp_path / "plain.yaml").write_text("- {road: straight, ego: follow_lane, participants: []}")
        (tmp_path / "campaign.yaml").write_text(yaml.safe_dump({"requirements": "plain.yaml"} | settings))
        return tmp_path / "campaign.yaml"

    return write


def doctor(file):
    result = CliRunner().invoke(app, ["doctor", str(file), "--json"])
    return result.exit_code, {
        check["step"]: (check["status"], check["detail"]) for check in json.loads(result.stdout)["checks"]
    }


def test_a_sound_campaign_passes_every_step(campaign):
    result = CliRunner().invoke(app, ["doctor", str(campaign())])
    assert result.exit_code == 0 and "the ego arrives" in result.stdout
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [["ok", step] for step in STEPS]


def test_bad_input_skips_the_rest(campaign):
    code, checks = doctor(campaign(map="nowhere.xodr"))
    assert code == 2 and [status for status, _ in checks.values()] == ["ok", "failed", *["skipped"] * 4]


def test_every_dead_endpoint_is_named(campaign):
    with apollo_double(town()) as double, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{unused.getsockname()[1]}"
        options = apollo_options(double, instances={"endpoints": [double.address, dead]})
        code, checks = doctor(campaign(driver="apollo", driver_options=options))
    assert code == 3 and checks["driver"][0] == "warning" and checks["run"][0] == "skipped"
    assert dead in checks["endpoint"][1] and double.address not in checks["endpoint"][1]


@pytest.mark.parametrize(
    ("faults", "code", "words"),
    [
        ([], 0, "the ego arrives"),
        (["extra signal"], 3, "runs another map"),
        (["estop"], 3, '"decision": "estop"'),
    ],
)
def test_apollo_is_taken_for_a_drive(campaign, faults, code, words):
    with apollo_double(town(), faults=faults) as double:
        options = apollo_options(double)
        found, checks = doctor(campaign(driver="apollo", driver_options=options))
    assert found == code and words in checks["run"][1] and "base64" not in checks["run"][1]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda seen: Control(-1, 0, debug={"state": "no fix"}), 'never asks to accelerate\nlast state: "no fix"'),
        (lambda seen: Trajectory([], [], []), "every trajectory from the driver is empty"),
        (lambda seen: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_python_driver_that_never_moves_is_explained(campaign, answer, words):
    class Still:
        def reset(self, task):
            pass

        def step(self, observation):
            return answer(observation)

    *_, last = examine(campaign(), driver=Still)
    assert last.status == "failed" and words in last.detail
