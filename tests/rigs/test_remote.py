"""Drivers and simulators over real sockets on loopback."""

import json
import shutil
import signal
import socket
import subprocess
from contextlib import closing

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from leade_ray import InfrastructureError, InputError
from leade_ray.drivers.remote.connection import read_tls
from leade_ray.rigs.server import Services, serving
from leade_ray.rigs.spec import rig_spec
from tests.rigs.helpers import ROOT, SAMPLES, STARTER, VEHICLE, leade_serve, run, served, statuses
from tests.rigs.test_stepped import watched

QUICKLY = {"connect_timeout_s": 0.2}


def test_the_compiled_schema_is_the_proto_file(tmp_path):
    protoc, folder = pytest.importorskip("grpc_tools.protoc"), ROOT / "leade_ray" / "drivers" / "remote"
    assert protoc.main(["", f"-I{folder}", f"--descriptor_set_out={tmp_path}/fresh", "leade.proto"]) == 0
    fresh, shipped = (
        FileDescriptorSet.FromString(p.read_bytes()) for p in (tmp_path / "fresh", folder / "leade.binpb")
    )
    assert fresh == shipped


@pytest.mark.parametrize(("name", "options"), [("Curious", {"perception": "sensed"}), ("Planner", {"exact": True})])
def test_a_driver_gives_the_same_trace_in_process_and_over_grpc(batch, name, options):
    batch = batch.take([0, 1])
    here = run(f"{SAMPLES}:{name}", batch, **options)
    assert statuses(here) == ["ok", "ok"]
    with served(f"{SAMPLES}:{name}") as url:
        for address in (url, f"{url}/simulator"):
            there = run(address, batch, **options)
            assert there.hashes() == here.hashes()
            assert there.runs.tolist() == here.runs.tolist()
            assert all(list(there.notes[key]) == list(here.notes[key]) for key in batch.ids)


@pytest.mark.parametrize(
    ("path", "fault", "status", "said"),
    [
        ("", "exception", "driver_error", "lambda: 1 / 0"),
        ("", "nan", "driver_error", "accel_mps2=nan"),
        ("", "tuple", "driver_error", "must return a Control"),
        ("", "infrastructure", "simulator_error", "the bridge is down"),
        ("", "sleep", "timeout", "no answer in 0.5 s"),
        ("/simulator", "exception", "driver_error", "lambda: 1 / 0"),
        ("/simulator", "sleep", "timeout", "deadline"),
    ],
)
def test_a_remote_failure_is_one_scenarios_status(batch, path, fault, status, said, monkeypatch):
    monkeypatch.setattr("leade_ray.rigs.server.GRACE_S", 0)
    batch = batch.take([0, 1])
    batch.scenes["time_limit_s"] = 2.0
    sound, runs = watched(batch)
    options = {"faults": {str(runs[0][0].seed): fault}, "step_timeout_s": 0.5, "scenario_timeout_s": 1.5}
    with served(f"{SAMPLES}:Faulty") as url:
        traces = run(url + path, batch, **options)
    assert statuses(traces) == [status, "ok"]
    assert said in traces.details[batch.ids[0]]
    assert traces.hashes()[1] == sound.hashes()[1]


@pytest.mark.parametrize("path", ["", "/simulator"])
def test_a_restart_is_survived_but_another_build_is_refused(terrain, batch, path):
    one = batch.take([0])
    one.scenes["time_limit_s"] = 1.0
    with served(STARTER) as url:
        spec = rig_spec(url + path, {"connect_timeout_s": 0.5}, VEHICLE)
        rig, port = spec.open(terrain, 0), int(url.rpartition(":")[2])
        first = rig.run(one)
    with closing(rig):
        with served(STARTER, port=port):
            assert rig.run(one).hashes() == first.hashes()
        with served(f"{SAMPLES}:Planner", port=port), pytest.raises(InfrastructureError, match="now version"):
            rig.run(one)
    assert "127.0.0.1" not in json.dumps(spec.identity())


def test_several_addresses_share_the_rigs_and_must_be_one_build():
    with served(STARTER) as one, served(STARTER) as two, served(f"{SAMPLES}:Planner") as other:
        assert rig_spec(one, {}, VEHICLE).max_rigs == 1
        assert rig_spec(f"{one}, {two.removeprefix('grpc://')}", {}, VEHICLE).max_rigs == 2
        with pytest.raises(InputError, match="not one build"):
            rig_spec(f"{one},{other.removeprefix('grpc://')}", {}, VEHICLE)


def test_trouble_with_a_server_is_named_before_a_campaign_starts(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InfrastructureError, match=r"no answer in 0.2 s.*refused"):
            rig_spec(f"grpc://127.0.0.1:{unused.getsockname()[1]}", QUICKLY, VEHICLE)
    with served("idm") as url:
        with pytest.raises(InfrastructureError, match="add /simulator"):
            rig_spec(url, {}, VEHICLE)
        with pytest.raises(InfrastructureError, match="port is taken"), served("idm", port=int(url.split(":")[2])):
            pass
    with monkeypatch.context() as patch:
        patch.setattr("grpc_health.v1.health._health_pb2.HealthCheckResponse.SERVING", 2)
        with served(STARTER) as url:
            patch.undo()
            with pytest.raises(InfrastructureError, match="NOT_SERVING"):
                rig_spec(url, {}, VEHICLE)


@pytest.mark.parametrize("url", ["grpc://localhost", "grpc://localhost:99999", "http://localhost:1", "grpc://:1/x"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(InputError, match="expected grpc://HOST:PORT"):
        rig_spec(url, {}, VEHICLE)


def test_a_proxy_is_ignored_for_loopback(monkeypatch):
    with socket.socket() as dead_proxy, served(STARTER) as url:
        dead_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{dead_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "none.invalid")
        assert rig_spec(url, QUICKLY, VEHICLE).identity()["name"] == "driver:MyDriver"


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda trace: trace.tracks.pop(), "tracks for"),
        (lambda trace: trace.tracks[1].y_m.pop(), "y_m does not have"),
        (lambda trace: trace.tracks[0].speed_mps.__setitem__(3, float("nan")), "NaN"),
        (lambda trace: trace.tracks[0].y_m.__setitem__(0, 1e5), "map's frame"),
        (lambda trace: setattr(trace, "ending", "arrived"), "the ego arrives"),
        (lambda trace: setattr(trace, "ending", "contact"), "contact_actor"),
        (lambda trace: setattr(trace, "ending", "done"), "its ending is 'done'"),
    ],
)
def test_a_simulators_bad_trace_is_never_judged(batch, spoil, said):
    class Spoiling(Services):
        def simulate(self, request, context):
            response = super().simulate(request, context)
            if response.HasField("trace"):
                spoil(response.trace)
            return response

    one = batch.take([0])
    one.scenes["time_limit_s"] = 1.0
    with serving(Spoiling(STARTER), "127.0.0.1", 0) as port:
        traces = run(f"grpc://127.0.0.1:{port}/simulator", one)
    assert statuses(traces) == ["simulator_error"] and said in traces.details[one.ids[0]]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_with_client_certificates(tmp_path, batch):
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "cert.pem")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    files = {"tls_ca": certificate, "tls_cert": certificate, "tls_key": key}
    with served(STARTER, read_tls(certificate, key, certificate)) as url:
        assert run(url, batch.take([0]), **files).hashes() == run(STARTER, batch.take([0])).hashes()
        spec = rig_spec(url, files, VEHICLE)
        assert "PRIVATE" not in repr(spec) and "pem" not in json.dumps(spec.identity())
        with pytest.raises(InfrastructureError, match="no answer"):
            rig_spec(url, {"tls_ca": certificate} | QUICKLY, VEHICLE)
        with pytest.raises(InputError, match="write grpcs"):
            rig_spec(url.replace("grpcs", "grpc"), files, VEHICLE)
        with pytest.raises(InputError, match="not its contents"):
            rig_spec(url, files | {"tls_key": (tmp_path / "key.pem").read_text()}, VEHICLE)


def test_leade_serve_listens_on_loopback_and_stops_on_a_signal(batch):
    with leade_serve("--driver", STARTER) as (process, about):
        assert about["driver"] == f"grpc://127.0.0.1:{about['port']}" and about["version"].startswith("1+")
        assert run(about["driver"], batch.take([0])).hashes() == run(STARTER, batch.take([0])).hashes()
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 0
