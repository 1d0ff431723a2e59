"""Apollo's modules as their source describes them, behind the bridge double.

Run as a module with a port and a map, it serves as Apollo 9 on the mock clock.
"""

import cmath
import math
import sys
import threading
import time
from itertools import pairwise

from leade_ray import load_map
from leade_ray.drivers.apollo import schema
from leade_ray.drivers.apollo.schema import (
    CHASSIS,
    CLOCK,
    CONTROL_PAD,
    LIGHTS,
    OBSTACLES,
    PLAN,
    PLANNING_PAD,
    POSE,
    PREDICTION,
    ROUTE,
    ROUTE_REQUEST,
    Channel,
)
from leade_ray.roads.protos import Schema
from tests.apollo.bridge_double import BridgeDouble
from tests.apollo.planner_double import WHEELBASE_M, Planner, lanes_through, snapped

CONTROL, FULL_LOCK_RAD = Channel("/apollo/control", "apollo.control.ControlCommand"), 0.5127
WITH_CONTROL = Schema(
    schema.PACKAGES | {"apollo.control": {"ControlCommand": "steering_target=7:double acceleration=10:double"}}
)
READ = {one.name: one for one in (CLOCK, POSE, CHASSIS, OBSTACLES, LIGHTS, ROUTE_REQUEST, PLANNING_PAD, CONTROL_PAD)}


class ApolloDouble(BridgeDouble):
    """`faults` may hold: no prediction, no planning, no router, no _vrf, no lights, estop, NaN, blind, extra signal,
    Sim Control, deaf to RESET. They may change while it runs.

    `on_step(run, step)` is called before it plans along a route; both count from 0. True keeps it silent.
    """

    def __init__(self, network, version=9, mock=True, faults=(), port=0):
        self.network, self.version, self.mock, self.faults = network, version, mock, set(faults)
        self.on_step, self.complaints, self.is_latched, self.plans = lambda run, step: None, [], False, []
        self._planner, self._newest, self._route_header, self._routes = Planner(network), {}, None, 0
        self._clock_ns, self._frame_s, self._steps, self._spots = 0, 0.0, 0, {}
        super().__init__(port)

    @property
    def now_s(self):
        return self._clock_ns / 1e9 if self.mock else time.time()

    def messages(self, channel):
        return [schema.SCHEMA[channel.type].FromString(data) for data in self.received[channel.name]]

    def on_message(self, name, data):
        channel = READ[name]
        known = schema.schema_of(self.version) if channel == CONTROL_PAD else schema.SCHEMA
        message = self._newest[channel] = known[channel.type].FromString(data)
        if channel == CLOCK:
            self.complaints += ["the clock went back"] * (message.clock <= self._clock_ns)
            self._clock_ns = message.clock
        elif not (message.header.module_name and message.header.sequence_num):
            self.complaints.append(f"{name} has no header")
        elif channel == ROUTE_REQUEST and "no router" not in self.faults:
            self._route(message)
        elif channel == PLANNING_PAD and self.version >= 9 and message.action == 6:
            self._route_header = None
        elif channel == CONTROL_PAD and message.action == 2 and "deaf to RESET" not in self.faults:
            self.is_latched = False
        elif channel == POSE and "Sim Control" in self.faults:
            self._say(POSE, header={"module_name": "SimControl"})
        elif channel == POSE and "no _vrf" in self.faults:
            message.pose.ClearField("angular_velocity_vrf")
        elif channel == LIGHTS and "no lights" in self.faults:
            del self._newest[LIGHTS]
        elif channel == OBSTACLES and POSE in self._newest and "no prediction" not in self.faults:
            self._steps += 1
            if not (self._route_header and self.on_step(self._routes - 1, self._steps - 1)):
                self._predict(message)

    def _say(self, channel, **fields):
        message = channel.new(**fields)
        message.header.timestamp_sec = self.now_s
        self.emit(channel.name, message.SerializeToString())
        return message

    def _route(self, request):
        places = [(one.id, one.s) for one in request.waypoint]
        if self.version >= 9:  # the adapter drops the first waypoint, and aborts at one with no pose
            self.complaints += ["a waypoint has no pose" for one in request.waypoint[1:] if not one.HasField("pose")]
            ego = self._newest[POSE].pose
            poses = [(ego.position, ego.heading), *((one.pose, one.heading) for one in request.waypoint[1:])]
            places = [snapped(self.network, spot.x, spot.y, heading) for spot, heading in poses]
        names, lanes = lanes_through(self.network, [name for name, _ in places]), self.network.lanes
        if not names:
            if self.version < 9:
                self._say(ROUTE, status={"error_code": 8000, "msg": b"Initialization failed!"})
            return
        passages = [[]]
        for name, following in pairwise([*names, None]):
            passages[-1].append({"id": name, "end_s": lanes[name].length_m if following else places[-1][1]})
            passages += [[]] * (following in lanes[name].left + lanes[name].right)
        self._routes, self._steps = self._routes + 1, 0
        road = [{"passage": [{"segment": segments} for segments in passages]}]
        self._route_header = self._say(ROUTE, road=road, header={"sequence_num": self._routes}).header
        self._planner.follow(names, places[-1][1])
        print(f"route {self._routes}: {len(names)} lanes", flush=True)

    def _predict(self, frame):
        obstacles, frame_s = frame.perception_obstacle, frame.header.timestamp_sec
        self.complaints += ["an obstacle frame is not newer than the last"] * (-10 < frame_s - self._frame_s <= 0)
        self.complaints += [
            "an obstacle is malformed" for one in obstacles if one.id < 0 or not one.length * one.height
        ]
        spots = {one.id: one.position.SerializeToString() for one in obstacles if abs(one.velocity.x) > 1}
        self.complaints += ["a moving obstacle stays in place"] * bool(spots.items() & self._spots.items())
        self._frame_s, self._spots = frame_s, spots
        self._say(PREDICTION, prediction_obstacle=[_predicted(one) for one in obstacles])
        if "no planning" not in self.faults:
            self.plans.append(PLAN.new(**(fields := self._plan(frame))))
            self._control(self._say(PLAN, **fields))

    def _plan(self, frame):
        pose = self._newest[POSE].pose
        if self._route_header is None:
            return _not_ready("planning_command not ready" if self.version >= 9 else "routing not ready")
        stamps = {"routing_header": self._route_header, "header": {"lidar_timestamp": frame.header.lidar_timestamp}}
        if not (pose.HasField("linear_acceleration_vrf") and pose.HasField("angular_velocity_vrf")):
            return stamps | _not_ready("Update VehicleStateProvider failed or the vehicle state is out dated.")
        colours = {one.id: one.color for one in self._newest.get(LIGHTS, LIGHTS.new()).traffic_light}
        if self._newest[CHASSIS].driving_mode != 1:
            self._planner.forget()
        seen = [] if "blind" in self.faults else frame.perception_obstacle
        points, main = self._planner.plan(self.now_s, pose, self._newest[CHASSIS].speed_mps, seen, colours)
        if "NaN" in self.faults:
            points[0]["v"] = math.nan
        if "extra signal" in self.faults:
            main = {"stop": {"reason": b"stop by TL_signal_99"}}
        heeded = [
            {"id": f"{one.id}_0", "perception_id": one.id, "object_decision": [{"yield": {}}]} for one in seen[:1]
        ]
        decision = {"main_decision": main, "object_decision": {"decision": heeded}}
        estop = {"is_estop": "estop" in self.faults}
        return stamps | {"trajectory_point": points, "decision": decision, "estop": estop, "gear": "GEAR_DRIVE"}

    def _control(self, plan):
        points = plan.trajectory_point
        self.is_latched = not points or (self.is_latched and self.version < 9)
        accel, steer = -5.5, 0.0
        if not self.is_latched:
            pose, soon = self._newest[POSE].pose, points[min(3, len(points) - 1)]
            accel = max(-5.5, min(1.9, (soon.v - self._newest[CHASSIS].speed_mps) / max(soon.relative_time, 0.1)))
            for point in points:
                aim = complex(point.path_point.x - pose.position.x, point.path_point.y - pose.position.y)
                if abs(aim) > 4:
                    steer = math.atan(2 * WHEELBASE_M * (aim / cmath.rect(1, pose.heading)).imag / abs(aim) ** 2)
                    break
        command = WITH_CONTROL[CONTROL.type](acceleration=accel, steering_target=100 * steer / FULL_LOCK_RAD)
        self.emit(CONTROL.name, command.SerializeToString())


def _not_ready(reason):
    return {"decision": {"main_decision": {"not_ready": {"reason": reason.encode()}}}}


def _predicted(one):
    (x, y), (vx, vy) = (one.position.x, one.position.y), (one.velocity.x, one.velocity.y)
    points = [{"relative_time": t, "path_point": {"x": x + t * vx, "y": y + t * vy}} for t in (0, 4, 8)]
    return {"perception_obstacle": one, "trajectory": [{"probability": 1, "trajectory_point": points}]}


if __name__ == "__main__":
    ApolloDouble(load_map(sys.argv[2]), port=int(sys.argv[1]))
    threading.Event().wait()
