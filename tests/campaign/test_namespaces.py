"""What needs a network of its own: the quiet start, S3, a really full disk, and a cluster with no shared disk.

A test that needs several processes calls this file as a script inside the namespaces.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import ray
from pyarrow import fs

import leade_ray
from leade_ray.campaign.status import status_of
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.storage import lease
from leade_ray.storage.folder import Folder
from tests.campaign import nodes
from tests.campaign.helpers import QUIETENING, RUN_SMALL, SMALL, contents, in_namespaces, run_faulty, wait_for

pytestmark = pytest.mark.root
BUDGET = 320
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_local_run_speaks_only_to_loopback(tmp_path):
    home, log = tmp_path / "empty home", tmp_path / "calls"
    home.mkdir()
    unaided = ["env", *(f"--unset={name}" for name in QUIETENING), f"HOME={home}"]
    strace = ["strace", "-f", "--seccomp-bpf", "-o", log, "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg"]
    run = [*RUN_SMALL[:4], "--budget", 100, "--out", tmp_path / "store"]
    in_namespaces([*unaided, *strace, *run], tmp_path)
    calls = [line for line in log.read_text().splitlines() if "sa_family=AF_INET" in line]
    addresses = {re.search(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', line)[1] for line in calls}
    assert len(calls) > 10
    assert addresses <= LOOPBACK
    assert not [line for line in calls if "htons(53)" in line]
    assert not list(home.iterdir())


@pytest.mark.parametrize("story", ["on_s3", "on_a_full_disk", "on_a_cluster_that_grows_and_shrinks"])
def test_the_store_is_the_same(story, calm, tmp_path):
    in_namespaces([sys.executable, "-m", "tests.campaign.test_namespaces", story, tmp_path], tmp_path)
    assert contents(tmp_path / "store") == contents(calm, below=BUDGET)


def on_s3(scratch):
    lease.BEAT_S = 1.0
    subprocess.Popen([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", "9000"], stderr=subprocess.DEVNULL)
    wait_for(lambda: nodes.listening(9000))
    uri = "s3://key:hush@bucket/a?endpoint_override=127.0.0.1:9000&scheme=http&region=us-east-1"
    s3, root = fs.FileSystem.from_uri(uri + "&allow_bucket_creation=true")
    s3.create_dir("bucket")

    def refuse_a_second_writer(report):
        if report.scenarios and not refusals:
            with pytest.raises(InputError) as refusal:
                lease.Lease(Folder(uri))
            refusals.append(refusal)

    refusals = []
    faults = {70: "die after publishing", 140: "die before committing"}
    run_faulty(scratch, faults, budget=203, out=uri, progress=refuse_a_second_writer)
    assert refusals[0].match("another run is writing")
    assert "hush" not in str(refusals[0].value)

    killed = subprocess.Popen([*RUN_SMALL, "--budget", str(BUDGET), "--out", uri])
    wait_for(lambda: lease.last_beat(Folder(uri)))
    killed.kill()
    killed.wait()
    assert status_of(leade_ray.open_store(uri)).state != "running"
    leade_ray.run(**SMALL, budget=BUDGET, workers=1, out=uri)

    store = leade_ray.open_store(uri)
    assert store.query("SELECT count(DISTINCT scenario_id) FROM traces")[0][0].as_py() == BUDGET
    assert len(store.trace(300))
    assert store.network.lanes
    (scratch / "store").mkdir()
    fs.copy_files(root, str(scratch / "store"), source_filesystem=s3)
    assert "hush" not in (scratch / "store" / "campaign.json").read_text()


def on_a_full_disk(scratch):
    disk = scratch / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "disk", disk], check=True)
    options, notices = SMALL | {"workers": 1, "out": disk / "store"}, []
    leade_ray.run(**options, budget=40)
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 60_000))
    with pytest.raises(InfrastructureError, match="No space left on device"):
        leade_ray.run(**options, budget=BUDGET, notice=notices.append)
    assert any("GB free" in notice for notice in notices)
    assert len(leade_ray.open_store(disk / "store").table("scenarios")) >= 40
    (disk / "ballast").unlink()
    leade_ray.run(**options, budget=BUDGET)
    shutil.copytree(disk / "store", scratch / "store")


def on_a_cluster_that_grows_and_shrinks(scratch):
    nodes.start_head(cpus=0)
    (scratch / "store").mkdir()
    added, notices = [], []

    def direct(report):
        if len(added) == 1 and report.scenarios >= 60:
            nodes.kill_node(added[0])
        elif added:
            return
        added.append(nodes.add_node(hidden_store=scratch / "store"))

    options = {"address": nodes.ADDRESS, "budget": BUDGET, "workers": 2, "slow": True, "pause_s": 0.01}
    run_faulty(scratch, progress=direct, notice=notices.append, **options)
    assert len(added) == 2
    assert "Waiting for a node with 1 CPU." in notices
    assert not ray.is_initialized()


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
