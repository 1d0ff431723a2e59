"""Apollo's modules as their source describes them, behind the bridge double.

Run as a module with a port, it serves the default town on the mock clock.
"""

import cmath
import math
import sys
import threading
import time
from itertools import pairwise

from leade_ray import data, load_map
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
from tests.apollo.bridge_double import BridgeDouble
from tests.apollo.planner_double import WHEELBASE_M, Planner, lanes_through, snapped

# A Clock's one field serves: the acceleration in mm/s2 and the steering angle in mrad, each offset, side by side.
CONTROL, OFFSET = Channel("/double/control", CLOCK.type), 2**15
READ = {one.name: one for one in (CLOCK, POSE, CHASSIS, OBSTACLES, LIGHTS, ROUTE_REQUEST, PLANNING_PAD, CONTROL_PAD)}


class ApolloDouble(BridgeDouble):
    """`faults` may hold: no prediction, no planning, no router, no _vrf, estop, extra signal, deaf to RESET.

    It dies, by `death`, at each obstacle frame whose number is in `dies_at`.
    """

    def __init__(self, network, version=9, mock=True, faults=(), dies_at=(), port=0):
        self.network, self.version, self.mock, self.faults, self.dies_at = network, version, mock, set(faults), dies_at
        self.death, self.frames, self.complaints, self.is_latched = self.drop_clients, 0, [], False
        self._planner, self._newest, self._route_header, self._routes = Planner(network), {}, None, 0
        self._clock_ns, self._frame_s = 0, 0.0
        super().__init__(port)

    @property
    def now_s(self):
        return self._clock_ns / 1e9 if self.mock else time.time()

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
        elif channel == OBSTACLES:
            self.frames += 1
            if self.frames in self.dies_at:
                self.death()
            elif POSE in self._newest and "no prediction" not in self.faults:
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
        self._routes += 1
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
        self._frame_s = frame_s
        self._say(PREDICTION, prediction_obstacle=[_predicted(one) for one in obstacles])
        if "no planning" not in self.faults:
            self._control(self._say(PLAN, **self._plan(frame)))

    def _plan(self, frame):
        pose = self._newest[POSE].pose
        if self._route_header is None:
            return _not_ready("planning_command not ready" if self.version >= 9 else "routing not ready")
        stamps = {"routing_header": self._route_header, "header": {"lidar_timestamp": frame.header.lidar_timestamp}}
        has_vrf = pose.HasField("linear_acceleration_vrf") and pose.HasField("angular_velocity_vrf")
        if not has_vrf or "no _vrf" in self.faults:
            return stamps | _not_ready("Update VehicleStateProvider failed or the vehicle state is out dated.")
        colours = {one.id: one.color for one in self._newest.get(LIGHTS, LIGHTS.new()).traffic_light}
        speed_mps = self._newest[CHASSIS].speed_mps
        points, main = self._planner.plan(self.now_s, pose, speed_mps, frame.perception_obstacle, colours)
        if "extra signal" in self.faults:
            main = {"stop": {"reason": b"stop by TL_signal_99"}}
        heeded = [
            {"id": f"{one.id}_0", "perception_id": one.id, "object_decision": [{"yield": {}}]}
            for one in frame.perception_obstacle[:1]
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
        packed = (round(accel * 1000) + OFFSET) << 16 | (round(steer * 1000) + OFFSET)
        self.emit(CONTROL.name, CONTROL.new(clock=packed).SerializeToString())


def _not_ready(reason):
    return {"decision": {"main_decision": {"not_ready": {"reason": reason.encode()}}}}


def _predicted(one):
    (x, y), (vx, vy) = (one.position.x, one.position.y), (one.velocity.x, one.velocity.y)
    points = [{"relative_time": t, "path_point": {"x": x + t * vx, "y": y + t * vy}} for t in (0, 4, 8)]
    return {"perception_obstacle": one, "trajectory": [{"probability": 1, "trajectory_point": points}]}


if __name__ == "__main__":
    ApolloDouble(load_map(data.TOWN), port=int(sys.argv[1]))
    threading.Event().wait()
