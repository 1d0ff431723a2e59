"""SVL's API and the classic Dreamview, as their source describes them, on loopback websockets."""

import cmath
import json
import math
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import shapely
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from leade_ray.drivers.api import Ego, Obstacle
from leade_ray.drivers.apollo import inputs
from leade_ray.drivers.apollo.bridge import Bridge
from leade_ray.drivers.apollo.routing import waypoint
from leade_ray.drivers.apollo.schema import CHASSIS, CLOCK, LIGHTS, OBSTACLES, POSE
from leade_ray.errors import InfrastructureError
from leade_ray.scenario.vehicle import Vehicle
from tests.apollo.apollo_double import CONTROL, FULL_LOCK_RAD, WITH_CONTROL
from tests.apollo.planner_double import CENTRE_AHEAD_M, WHEELBASE_M

FRAME_S, GROUND_M, BOX_AHEAD_M, MKZ = 0.01, -3.0, 0.2, Vehicle()
MODELS = {
    "MKZ": ("car", 4.7, 2.06), "Sedan": ("car", 4.5, 1.9), "Hatchback": ("car", 3.9, 1.8), "BoxTruck": ("car", 7, 2.4),
    "SchoolBus": ("car", 10, 2.5), "Bicyclist": ("bicycle", 1.8, 0.6), "Bob": ("pedestrian", 0.5, 0.5),
}  # fmt: skip


class WebDouble:
    def __init__(self):
        self._server = serve(self._guarded, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _guarded(self, socket):
        with suppress(ConnectionClosed):
            self.serve(socket)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()


class DreamviewDouble(WebDouble):
    def __init__(self):
        names = ["Localization", "Transform", "Routing", "Prediction", "Planning", "Control", "Perception"]
        self.status = {
            "modes": ["Mkz Standard Debug"], "maps": ["Sunnyvale", "Town", "By Hand"],
            "vehicles": ["Lincoln2017MKZ LGSVL"], "currentMap": "Sunnyvale", "modules": dict.fromkeys(names, False),
        }  # fmt: skip
        self.sim_control = True
        super().__init__()

    def serve(self, socket):
        socket.send(json.dumps({"type": "SimControlStatus", "enabled": self.sim_control}))
        socket.send(json.dumps({"type": "HMIStatus", "data": self.status}))
        for message in map(json.loads, socket):
            if message["type"] == "ToggleSimControl":
                self.sim_control = message["enable"]
            elif message["action"] == "START_MODULE":
                self.status["modules"][message["value"]] = True
            elif message["value"] in self.status[(kind := message["action"].removeprefix("CHANGE_").lower()) + "s"]:
                self.status[f"current{kind.capitalize()}"] = message["value"]


class SvlDouble(WebDouble):
    """Unity's +z is east and its -x north, from `origin`. Agents are kept in the map's frame, at their models' origins.

    `shift` moves its roads, and with `stuck_lights` its signals stay red. `on_run(ego, t_s)`, once participants are
    there, may move the ego and return what it has hit.
    """

    patience_s = 20.0  # for control's answer to each step, so that a busy machine changes nothing

    def __init__(self, network, shift=0j, stuck_lights=False):
        self.network, self.shift, self.stuck_lights, self.origin = network, shift, stuck_lights, 250 - 130j
        self.scene, self.loads, self.agents, self.environment, self.on_run = None, 0, {}, {}, lambda ego, t_s: []
        self._frames, self._epoch_s, self._bridge, self._turn = 0, time.time(), None, threading.Lock()
        self._roads = shapely.MultiLineString([lane.centerline for lane in network.lanes.values()])
        self._lines = {line.id: line for line in network.stop_lines if line.kind == "signal"}
        self.colours = dict.fromkeys(self._lines, "red")
        super().__init__()

    def serve(self, socket):
        if not self._turn.acquire(timeout=5):  # a second client is closed
            return
        try:
            for request in map(json.loads, socket):
                try:
                    reply = {"result": getattr(self, request["command"].replace("/", "_"))(**request["arguments"])}
                except (AttributeError, KeyError, TypeError) as error:
                    reply = {"error": repr(error)}
                socket.send(json.dumps(reply))
        finally:
            self._turn.release()

    def simulator_current_scene(self):
        return self.scene and "A name, not the id"

    def simulator_current_scene_id(self):
        return self.scene

    def simulator_current_time(self):
        return self._frames * FRAME_S

    def simulator_load_scene(self, scene, seed):
        self.scene, self.loads = scene, self.loads + 1

    def simulator_reset(self):
        if self._bridge:
            self._bridge.close()
        self.agents, self._bridge, self._control, self._watched = {}, None, (0.0, 0.0), None

    def environment_weather_set(self, rain, fog, wetness, cloudiness, damage):
        self.environment |= {"rain": rain, "fog": fog}

    def environment_time_set(self, time, fixed):
        self.environment["hour"] = time

    def map_to_gps(self, transform):
        spot = self.origin + _from_unity(transform["position"])
        return {"easting": spot.real, "northing": spot.imag, "orientation": -transform["rotation"]["y"]}

    def map_point_on_lane(self, point):
        spot = self.origin + _from_unity(point) - self.shift
        nearest = shapely.shortest_line(self._roads, shapely.Point(spot.real, spot.imag)).coords[0]
        return self._transform(complex(*nearest) + self.shift, 0.0)

    def simulator_add_agent(self, name, type, state, color):
        kind, length_m, width_m = MODELS[name]
        if (type == 3) != (kind == "pedestrian") or (type == 1) != (name == "MKZ"):
            raise KeyError(f"no agent {name} of type {type}")
        uid, self._first_frame = f"agent {len(self.agents)}", self._frames
        self.agents[uid] = SimpleNamespace(kind=kind, length_m=length_m, width_m=width_m)
        self.agent_state_set(uid, state)
        return uid

    def agent_bounding_box_get(self, uid):
        x, z = self.agents[uid].width_m / 2, self.agents[uid].length_m / 2
        return {"min": {"x": -x, "y": 0, "z": BOX_AHEAD_M - z}, "max": {"x": x, "y": 1.5, "z": BOX_AHEAD_M + z}}

    def agent_state_set(self, uid, state):
        agent, transform = self.agents[uid], state["transform"]
        if abs(transform["position"]["y"] - GROUND_M) > 0.01:
            raise KeyError("the agent is not on the ground")
        agent.spot, agent.velocity = self.origin + _from_unity(transform["position"]), _from_unity(state["velocity"])
        agent.heading = -math.radians(transform["rotation"]["y"])

    def agent_state_get(self, uid):
        agent = self.agents[uid]
        return {"transform": self._transform(agent.spot, agent.heading), "velocity": _to_unity(agent.velocity)}

    def agent_on_collision(self, uid):
        self._watched = uid

    def vehicle_bridge_connect(self, uid, address, port):
        with suppress(InfrastructureError):
            sensors = [CLOCK, POSE, CHASSIS, LIGHTS, OBSTACLES]
            self._bridge = Bridge(f"{address}:{port}", WITH_CONTROL, sensors, [CONTROL], 5)

    def vehicle_bridge_connected(self, uid):
        return self._bridge is not None

    def controllable_get_all(self, type, control_type):
        heads = []
        for number, line in enumerate(self._lines.values()):
            place = waypoint(self.network.lanes[line.lane], line.dist_m)
            spot = complex(place["pose"]["x"], place["pose"]["y"]) + cmath.rect(20, place["heading"])  # on the far side
            heads.append({"uid": str(number), "type": "signal", **self._transform(spot, place["heading"] + math.pi)})
        return heads

    def controllable_control_policy_set(self, uid, control_policy):
        if not self.stuck_lights:
            self.colours[list(self._lines)[int(uid)]] = control_policy.partition("=")[0]

    def simulator_run(self, time_limit, time_scale):
        frames = int(time_limit / FRAME_S)
        self._frames += frames
        ego, *others = self.agents.values()
        for other in others:
            other.spot += other.velocity * frames * FRAME_S
        for _ in range(frames):
            self._drive(ego)
        with suppress(InfrastructureError):
            self._sense(ego, others)
        hit = self.on_run(ego, (self._frames - self._first_frame) * FRAME_S) if others and self._watched else None
        events = [{"type": "collision", "agent": self._watched, "other": other, "contact": None} for other in hit or []]
        return {"events": events} if events else None

    def simulator_continue(self):
        return None

    def _drive(self, ego):
        accel, steer = self._control
        speed = max(0.0, abs(ego.velocity) + accel * FRAME_S)
        axle = ego.spot + cmath.rect(BOX_AHEAD_M - CENTRE_AHEAD_M + speed * FRAME_S, ego.heading)
        ego.heading += speed * FRAME_S * math.tan(steer) / WHEELBASE_M
        ego.spot = axle + cmath.rect(CENTRE_AHEAD_M - BOX_AHEAD_M, ego.heading)
        ego.velocity = cmath.rect(speed, ego.heading)

    def _sense(self, ego, others):
        def motion(agent):
            centre = agent.spot + cmath.rect(BOX_AHEAD_M, agent.heading)
            return centre.real, centre.imag, agent.heading, abs(agent.velocity)

        now_s, publish = self._epoch_s + self.simulator_current_time(), self._bridge.publish
        state = Ego(*motion(ego), self._control[0] * bool(ego.velocity), self._control[1])
        seen = [
            Obstacle(n, one.kind, *motion(one), 0, one.length_m, one.width_m, 0, 0) for n, one in enumerate(others, 1)
        ]
        publish(CLOCK, now_s, clock=inputs.nanoseconds(now_s))
        publish(POSE, now_s, **inputs.pose(state, MKZ, now_s))
        publish(CHASSIS, now_s, **inputs.chassis(state, MKZ))
        publish(LIGHTS, now_s, **inputs.lights(self.colours))
        publish(OBSTACLES, now_s, **inputs.obstacles(seen, 0, now_s, 0))
        if control := self._bridge.take(CONTROL, self.patience_s):
            self._control = control.acceleration, control.steering_target / 100 * FULL_LOCK_RAD

    def _transform(self, spot, heading):
        rotation = {"x": 0, "y": -math.degrees(heading) % 360, "z": 0}
        return {"position": _to_unity(spot - self.origin) | {"y": GROUND_M}, "rotation": rotation}


def _from_unity(vector):
    return complex(vector["z"], -vector["x"])


def _to_unity(vector):
    return {"x": -vector.imag, "y": 0, "z": vector.real}
