import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import jsonschema
import pytest
from typer.testing import CliRunner

from leade_ray.cli.app import app
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.formats.language_model import ATTEMPTS, LanguageModel
from leade_ray.formats.reports.by_model import extract_with
from leade_ray.formats.reports.files import read_reports

KEY = "sk-not-a-real-key"
TEXT = "The limit was 50 km/h. The first car ran into the back of the second."
ANSWER = {
    "kind": "crash", **dict.fromkeys(("road", "control", "weather", "surface", "light", "lane_count")),
    "speed_limit": {"sentence": 1, "value": 50}, "speed_unit": "km/h",
    "parties": [{"id": name, "type": None, "heading": None, "lane": None, "actions": []} for name in ("V1", "V2")],
    "impact": {"sentence": 2, "striker": "V1", "victim": "V2", "striker_side": None, "victim_side": "rear"},
}  # fmt: skip


class Endpoint(BaseHTTPRequestHandler):
    """Gives each of the server's `answers` in turn, and the last for ever. A number is an HTTP status."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        answer = self.server.answers[min(len(self.server.asked), len(self.server.answers)) - 1]
        content = answer if isinstance(answer, str) else json.dumps(answer)
        reply = (
            {"error": self.headers["Authorization"]}
            if isinstance(answer, int)
            else {"choices": [{"message": {"content": content}}]}
        )
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("LEADE_LLM_API_KEY", KEY)
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_answer_is_checked_quoted_and_cached_without_the_key(server, tmp_path):
    astray = ANSWER | {"speed_limit": {"sentence": 7, "value": 50}}
    server.answers = [503, "Sure!", astray, f"```json\n{json.dumps(ANSWER)}\n```"]
    record = extract_with(LanguageModel(server.url, "small"), TEXT, "a.txt")
    assert dict(record.speed_limit_mps) == {"value": 13.89, "quote": "The limit was 50 km/h.", "default": False}
    assert (record.impacts[0].striker_side.value, record.impacts[0].striker_side.default) == ("front", True)
    path, authorization, body = server.asked[-1]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert "no sentence 7" in body["messages"][-1]["content"]
    jsonschema.validate(ANSWER, body["response_format"]["json_schema"]["schema"])

    assert extract_with(LanguageModel(server.url, "small"), TEXT, "a.txt") == record
    assert len(server.asked) == 4
    [kept] = (tmp_path / "cache").rglob("*.json")
    assert KEY not in kept.read_text()
    extract_with(LanguageModel(server.url, "large"), TEXT, "a.txt")
    assert len(server.asked) == 5


def test_retries_are_bounded_and_the_batch_goes_on(server, tmp_path):
    server.answers = [*[ANSWER | {"parties": []}] * ATTEMPTS, ANSWER]
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(TEXT)
    first, second = read_reports([tmp_path], LanguageModel(server.url, "small"))
    assert "a.txt: small gave no usable answer in 3 attempts" in first.error
    assert second.record.impacts


@pytest.mark.parametrize("status", [401, 307])
def test_a_refusal_or_redirect_stops_the_run_without_showing_the_key(server, status):
    server.answers = [status]
    with pytest.raises(InfrastructureError, match=f"answered {status}") as error:
        extract_with(LanguageModel(server.url, "small"), TEXT, "a.txt")
    assert KEY not in str(error.value)
    assert len(server.asked) == 1


def test_a_key_in_the_url_is_refused_unseen(server):
    with pytest.raises(InputError, match="LEADE_LLM_API_KEY") as error:
        LanguageModel(f"{server.url}?key={KEY}", "small")
    assert KEY not in str(error.value)


def test_requirements_are_sent_only_when_an_endpoint_is_named(server, tmp_path):
    lorry = {"type": "truck", "position": "front", "behaviours": ["brake"], "gap_m": 20}
    server.answers = [{"road": "curve", "ego": "follow_lane", "participants": [lorry], "weather": "fog"}]
    (tmp_path / "needs.txt").write_text("REQ-1: A lorry 20 m ahead brakes on a foggy bend.")
    command = ["requirements", str(tmp_path / "needs.txt"), "--json"]
    [offline] = json.loads(CliRunner().invoke(app, command).stdout)
    assert not server.asked
    [read] = json.loads(CliRunner().invoke(app, [*command, "--llm", server.url, "--llm-model", "small"]).stdout)
    assert len(server.asked) == 1
    assert read == offline
