"""Our messages against Apollo's real schemas, and real messages against ours."""

import base64
import math

import numpy as np
import pytest

from leade_ray.drivers.api import Ego, Obstacle
from leade_ray.drivers.apollo import inputs, plans, routing, schema
from leade_ray.drivers.apollo.bridge import Bridge
from leade_ray.drivers.apollo.schema import CHASSIS, CONTROL_PAD, LIGHTS, OBSTACLES, PLAN, POSE, PREDICTION
from leade_ray.roads.load import load_map, map_file
from tests.apollo.bridge_double import BridgeDouble, wait_for
from tests.apollo.helpers import apollo_double, apollo_options, run
from tests.apollo.real_schemas import VERSIONS, decoded, package_pool, read_record
from tests.worlds import VEHICLE, at, batch_of, crossroads

CHANNELS = [one for one in vars(schema).values() if isinstance(one, schema.Channel) and one != schema.CLOCK]
READ_LOOSELY = {("error_code", "int32"), ("msg", "bytes"), ("reason", "bytes")}  # the same on the wire
EAST, NORTH = 587_000.0, 4_141_000.0


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def record(shared_data):
    return read_record(shared_data / "record" / "example.record.00000")


def differences(ours, theirs):
    for field in ours.fields:
        real = theirs.fields_by_name[field.name]
        is_loose = any(
            field.name == name and field.type == getattr(field, f"TYPE_{kind.upper()}") for name, kind in READ_LOOSELY
        )
        if (field.number, field.is_repeated) != (real.number, real.is_repeated) or not (
            is_loose or field.type == real.type
        ):
            yield field.full_name
        if field.enum_type:
            numbers = {value.name: value.number for value in real.enum_type.values}
            yield from (value.name for value in field.enum_type.values if numbers.get(value.name) != value.number)
        if field.message_type:
            yield from differences(field.message_type, real.message_type)


def test_every_field_is_as_in_the_real_schemas(version):
    ours, theirs = schema.schema_of(version).pool, package_pool(version)
    found = [
        difference
        for channel in CHANNELS
        for difference in differences(*(pool.FindMessageTypeByName(channel.type) for pool in (ours, theirs)))
    ]
    assert found == ["CLEAR_PLANNING"] * (version < 9)  # which is sent only to later ones


def test_the_real_schemas_read_all_that_a_run_sends(version):
    pool, terrain = package_pool(version), crossroads("signal")
    walker = {"type": "pedestrian", "start": at("west_in->145", offset_m=-4)}
    with apollo_double(terrain, version=version) as double:
        batch = batch_of(terrain, at("west_in->130", 5.0), "north_out->20", walker, time_limit_s=0.5)
        run("apollo", apollo_options(double), batch, terrain)
    last = {}
    for name in double.received.keys() - {schema.CLOCK.name}:
        for data in double.received[name]:
            message = last[name] = decoded(pool, double.types[name], data)
            message.DiscardUnknownFields()
            assert message.IsInitialized() and message.ByteSize() == len(data), name
    assert len(last) == 5 + (version >= 9)
    assert {light.id for light in last[LIGHTS.name].traffic_light} == {"west", "south", "east", "north"}
    (seen,) = last[OBSTACLES.name].perception_obstacle
    assert (seen.type, seen.position.x, seen.position.y) == (seen.PEDESTRIAN, -15, -5.75)
    waypoints = [
        (one.id, one.s, one.pose.x, one.pose.y, one.heading) for one in last[schema.ROUTE_REQUEST.name].waypoint
    ]
    assert waypoints == [
        ("west_in", pytest.approx(130 - 1.4235), pytest.approx(-30 - 1.4235), -1.75, 0),
        ("north_out", 20, 1.75, 30, math.pi / 2),
        ("north_out", 35, 1.75, 45, math.pi / 2),
    ]


def test_a_left_turn_heading_north_is_in_apollos_frames(version):
    """By hand: at 10 m/s on a 50 m radius, the yaw rate is 0.2 rad/s and the pull to the left is 2 m/s2."""
    ego, pool = Ego(EAST, NORTH, math.pi / 2, 10.0, 1.0, math.atan(2.8448 / 50)), package_pool(version)
    truck = Obstacle(2, "truck", EAST + 0.01, NORTH + 30, math.pi, 4.0, -1.0, 8.0, 2.5, 0.0, 0.0)
    sent = {
        POSE: inputs.pose(ego, VEHICLE, 7.0), CHASSIS: inputs.chassis(ego, VEHICLE),
        OBSTACLES: inputs.obstacles([truck], 1000, 7.0, 0.5), LIGHTS: inputs.lights({"a": "yellow"}),
        CONTROL_PAD: {"action": "RESET"},
    }  # fmt: skip
    with BridgeDouble() as double:
        bridge = Bridge(double.address, schema.schema_of(version), list(sent), [], 30)
        for channel, fields in sent.items():
            bridge.publish(channel, 7.0, **fields)
        wait_for(lambda: CONTROL_PAD.name in double.received)
        bridge.close()
    located, chassis, frame, lights, pad = (decoded(pool, one.type, *double.received[one.name]) for one in sent)

    def xyz(point):
        return pytest.approx((point.x, point.y, point.z), rel=0, abs=1e-6)

    pose, (seen,) = located.pose, frame.perception_obstacle
    assert xyz(pose.position) == (EAST, NORTH - 1.4235, 0) and (pose.orientation.qz, pose.orientation.qw) == (0, 1)
    assert xyz(pose.linear_velocity) == (0, 10, 0) and xyz(pose.linear_acceleration) == (-2, 1, 0)
    assert xyz(pose.linear_acceleration_vrf) == (-2, 1, 0) and xyz(pose.angular_velocity_vrf) == (0, 0, 0.2)
    assert (chassis.driving_mode, chassis.gear_location) == (chassis.COMPLETE_AUTO_DRIVE, chassis.GEAR_DRIVE)
    assert (chassis.speed_mps, chassis.steering_percentage) == (10, pytest.approx(11.085, abs=0.01))
    assert (seen.id, seen.type, frame.header.lidar_timestamp) == (1002, seen.VEHICLE, 7 * 10**9)
    assert xyz(seen.velocity) == (-4, 0, 0) and xyz(seen.polygon_point[0]) == (EAST - 3.99, NORTH + 28.75, 0)
    assert lights.traffic_light[0].color == lights.traffic_light[0].YELLOW
    assert pad.DESCRIPTOR.fields_by_name["action"].enum_type.values_by_number[pad.action].name == "RESET"


def test_a_real_trajectory_is_read_over_the_bridge(record):
    pool, messages = record
    with BridgeDouble() as double:
        bridge = Bridge(double.address, schema.SCHEMA, [], [PLAN, PREDICTION], 30)
        wait_for(lambda: double.is_read(PREDICTION.name))
        for channel in (PLAN, PREDICTION):
            double.emit(channel.name, messages[channel.name])
        plan, prediction = bridge.take(PLAN, 30), bridge.take(PREDICTION, 30)
        bridge.close()
    real = decoded(pool, PLAN.type, messages[PLAN.name])
    t_s, x_m, y_m, speed_mps = plans.plan_points(plan, real.header.timestamp_sec - 2, 1.4235)
    assert len(real.trajectory_point) == len(t_s) == 94 and (np.diff(t_s) > 0).all()
    for index, point in enumerate(real.trajectory_point):
        axle = point.path_point
        centre = axle.x + 1.4235 * math.cos(axle.theta), axle.y + 1.4235 * math.sin(axle.theta)
        expected = pytest.approx((point.relative_time + 2, *centre, point.v), rel=0, abs=1e-6)
        assert (t_s[index], x_m[index], y_m[index], speed_mps[index]) == expected
    assert plans.planning_note(plan, 0)["decision"] == real.decision.main_decision.WhichOneof("task")
    assert plans.prediction_notes(prediction, 0) == {}  # the road was empty

    kept = plans.message_note(PLAN, plan)[PLAN.name]
    assert decoded(pool, kept["type"], base64.b64decode(kept["base64"])) == real


@pytest.mark.parametrize("name", ["borregas_ave", "cube_town", "shalun"])
def test_our_lanes_are_as_long_as_apollos_router_takes_them_to_be(shared_data, name):
    """Or every route would be refused as one on another map."""
    folder = shared_data / "maps" / "apollo" / name
    theirs = decoded(package_pool(9), "apollo.hdmap.Map", map_file(folder).read_bytes()).lane
    ours = load_map(folder).lanes
    assert max(abs(ours[lane.id.id].length_m - lane.length) for lane in theirs) < routing.SAME_LENGTH_M / 2


def test_our_orientation_agrees_with_a_real_pose(record):
    pool, messages = record
    real = decoded(pool, POSE.type, messages[POSE.name]).pose
    ours = inputs.pose(Ego(0, 0, real.heading, 0, 0, 0), VEHICLE, 0)["pose"]["orientation"]
    assert abs(sum(getattr(real.orientation, name) * value for name, value in ours.items())) == pytest.approx(1)
