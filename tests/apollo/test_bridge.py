"""The bridge client, over real sockets."""

import random
import socket
import struct
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from leade_ray.drivers.apollo import plans
from leade_ray.drivers.apollo.bridge import Bridge
from leade_ray.drivers.apollo.schema import CLOCK, PLAN, POSE, PREDICTION, SCHEMA
from leade_ray.drivers.notes import plain
from leade_ray.errors import InfrastructureError
from tests.apollo.bridge_double import BridgeDouble, frame, wait_for

POINTS = [{"relative_time": step / 10, "v": 3, "path_point": {"x": step, "y": 1}} for step in range(12)]
HEEDED = {"decision": [{"id": "7_0", "perception_id": 7, "object_decision": [{"stop": {}}]}]}
A_PLAN = PLAN.new(
    header={"timestamp_sec": 5},
    trajectory_point=POINTS,
    decision={"main_decision": {"stop": {"reason": b"stop by 7_0"}}, "object_decision": HEEDED},
).SerializeToString()
A_PREDICTION = PREDICTION.new(
    prediction_obstacle=[{"perception_obstacle": {"id": 7}, "trajectory": [{"trajectory_point": POINTS}]}]
).SerializeToString()


@contextmanager
def connected():
    """A client, and the other end of its socket."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        bridge = Bridge(f"127.0.0.1:{server.getsockname()[1]}", SCHEMA, [CLOCK], [PLAN, PREDICTION], 30)
        with closing(bridge), server.accept()[0] as peer:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            yield bridge, peer


def test_a_message_is_an_op_and_two_blobs():
    with connected() as (bridge, peer):
        bridge.publish(CLOCK, 0, clock=1)
        bridge.close()
        sent = peer.makefile("rb").read()
    assert sent.startswith(b"\1") and sent.endswith(
        bytes.fromhex("04 06000000") + b"/clock" + bytes.fromhex("02000000 0801")
    )


def test_schemas_go_first_or_the_bridge_would_drop_the_channel():
    with BridgeDouble() as double:
        with socket.create_connection(("127.0.0.1", double.port)) as careless:
            careless.sendall(b"\3" + frame(POSE.name, POSE.type.encode())[1:] + frame(POSE.name, b""))
            wait_for(lambda: double.dropped)
        with closing(Bridge(double.address, SCHEMA, [POSE], [], 30)) as bridge:
            for now_s in (1.0, 2.0):
                bridge.publish(POSE, now_s)
            wait_for(lambda: len(double.received[POSE.name]) == 2)
    headers = [SCHEMA[POSE.type].FromString(data).header for data in double.received[POSE.name]]
    assert [(header.timestamp_sec, header.sequence_num) for header in headers] == [(1, 1), (2, 2)]
    assert double.dropped == 1


def test_frames_may_be_split_joined_or_large():
    large = PLAN.new(trajectory_point=POINTS * 8000).SerializeToString()
    with connected() as (bridge, peer):
        for byte in frame(PLAN.name, A_PLAN):
            peer.sendall(bytes([byte]))
        assert bridge.take(PLAN, 30).SerializeToString() == A_PLAN and bridge.take(PLAN) is None
        peer.sendall(
            frame(PLAN.name, A_PLAN) + frame("/other", b"?") + frame(PLAN.name, large) + frame(PREDICTION.name, b"")
        )
        assert bridge.take(PREDICTION, 30) is not None
        assert len(large) > 3e6 and bridge.take(PLAN).SerializeToString() == large  # the newest


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"HTTP/1.1 400 Bad Request", "is that the bridge's port"),
        (b"\4" + struct.pack("<I", 2**32 - 1), "past the limit"),
        (frame(PLAN.name, b"")[:-4] + struct.pack("<I", 2**31), "past the limit"),
        (frame(PLAN.name, A_PLAN)[:-1], "it was closed"),
    ],
)
def test_a_broken_stream_is_a_lost_connection(sent, words):
    with connected() as (bridge, peer):
        peer.sendall(sent)
        with suppress(OSError):  # the client may have hung up already
            peer.shutdown(socket.SHUT_WR)
        with pytest.raises(InfrastructureError, match=words):
            bridge.take(PLAN, 30)
        with pytest.raises(InfrastructureError, match=words):
            for _ in range(2):  # the socket is closed a moment after it is given up
                wait_for(lambda: bridge.publish(CLOCK, 0, clock=1))


def test_nobody_listening_is_explained():
    with socket.socket() as unused, pytest.raises(InfrastructureError, match="is cyber_bridge running"):
        unused.bind(("127.0.0.1", 0))
        Bridge(f"127.0.0.1:{unused.getsockname()[1]}", SCHEMA, [], [], 30)


def damaged(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 2, 8])):
        at = draw.randrange(len(data))
        data[at : at + draw.choice([0, 1, 1, 1, 8])] = draw.choice([b"", b"\xff", b"\xff" * 8, draw.randbytes(1)])
    return bytes(data)


def test_fuzzed_frames_give_a_plan_or_a_named_error():
    draw, outcomes, threads = random.Random(0), set(), threading.active_count()
    for _ in range(300):
        payloads = {PREDICTION.name: A_PREDICTION, PLAN.name: A_PLAN}
        if draw.random() < 0.7:
            stream = b"".join(frame(name, damaged(data, draw)) for name, data in payloads.items())
        else:
            stream = damaged(b"".join(frame(*item) for item in payloads.items()), draw)
        with connected() as (bridge, peer):
            peer.sendall(stream)
            try:
                if (plan := bridge.take(PLAN, 0.05)) is not None:
                    points = plans.plan_points(plan, 0.0, 1.4)
                    assert (points[0, 1:] > points[0, :-1]).all()
                    plain(plans.planning_note(plan, 0) | plans.message_note(PLAN, plan))
                    with suppress(AttributeError):  # if it was lost
                        plain(plans.prediction_notes(bridge.take(PREDICTION), 0))
                    outcomes.add("read")
            except InfrastructureError as error:
                outcomes.add("garbled" if "is not an" in str(error) else "lost")
            except ValueError as error:
                outcomes.add(str(error))
    assert outcomes == {"read", "garbled", "lost", "Apollo's plan holds NaN or infinity"}
    wait_for(lambda: threading.active_count() <= threads)
