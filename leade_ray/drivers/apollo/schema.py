"""The part of Apollo's messages that we use, and their channels. Names and numbers hold for Apollo 7 to 11."""

from typing import Any, NamedTuple

from leade_ray.roads.protos import Schema

_HEADER, _POINT, _PLACE = "apollo.common.Header", "apollo.common.Point3D", "apollo.common.PointENU"
_COMMON = {
    "StatusPb": "error_code=1:int32 msg=2:bytes",  # an enum, whose hundreds of values we need not list
    "Header": "timestamp_sec=1:double module_name=2:string sequence_num=3:uint32 lidar_timestamp=4:uint64 "
    "status=8:StatusPb",
    "PointENU": "x=1:double y=2:double z=3:double",
    "Point3D": "x=1:double y=2:double z=3:double",
    "Quaternion": "qx=1:double qy=2:double qz=3:double qw=4:double",
    "PathPoint": "x=1:double y=2:double theta=4:double",
    "TrajectoryPoint": "path_point=1:PathPoint v=2:double a=3:double relative_time=4:double",
}
OBJECT_DECISIONS = ("ignore", "stop", "follow", "yield", "overtake", "nudge", "avoid", "side_pass")
PACKAGES = {
    "apollo.common": _COMMON,
    "apollo.cyber.proto": {"Clock": "clock=1:uint64"},
    "apollo.localization": {
        "Pose": f"""position=1:{_PLACE} orientation=2:apollo.common.Quaternion linear_velocity=3:{_POINT}
            linear_acceleration=4:{_POINT} angular_velocity=5:{_POINT} heading=6:double
            linear_acceleration_vrf=7:{_POINT} angular_velocity_vrf=8:{_POINT}""",
        "LocalizationEstimate": f"header=1:{_HEADER} pose=2:Pose measurement_time=4:double",
    },
    "apollo.canbus": {
        "Chassis": f"""engine_started=3:bool speed_mps=5:float steering_percentage=11:float
            driving_mode=21:Chassis.DrivingMode gear_location=23:Chassis.GearPosition header=25:{_HEADER}""",
        "Chassis.DrivingMode": "COMPLETE_MANUAL=0 COMPLETE_AUTO_DRIVE=1",
        "Chassis.GearPosition": "GEAR_NEUTRAL=0 GEAR_DRIVE=1 GEAR_REVERSE=2 GEAR_PARKING=3",
    },
    "apollo.perception": {
        "PerceptionObstacle": f"""id=1:int32 position=2:{_POINT} theta=3:double velocity=4:{_POINT} length=5:double
            width=6:double height=7:double polygon_point=8:*{_POINT} tracking_time=9:double
            type=10:PerceptionObstacle.Type timestamp=11:double acceleration=16:{_POINT}""",
        "PerceptionObstacle.Type": "UNKNOWN=0 UNKNOWN_MOVABLE=1 UNKNOWN_UNMOVABLE=2 PEDESTRIAN=3 BICYCLE=4 VEHICLE=5",
        "PerceptionObstacles": f"perception_obstacle=1:*PerceptionObstacle header=2:{_HEADER}",
        "TrafficLight": "color=1:TrafficLight.Color id=2:string confidence=3:double",
        "TrafficLight.Color": "UNKNOWN=0 RED=1 YELLOW=2 GREEN=3 BLACK=4",
        "TrafficLightDetection": f"traffic_light=1:*TrafficLight header=2:{_HEADER} contain_lights=4:bool",
    },
    "apollo.prediction": {
        "Trajectory": "probability=1:double trajectory_point=2:*apollo.common.TrajectoryPoint",
        "PredictionObstacle": """perception_obstacle=1:apollo.perception.PerceptionObstacle trajectory=4:*Trajectory
            is_static=7:bool""",
        "PredictionObstacles": f"header=1:{_HEADER} prediction_obstacle=2:*PredictionObstacle",
    },
    "apollo.routing": {
        "LaneWaypoint": f"id=1:string s=2:double pose=3:{_PLACE} heading=4:double",
        "RoutingRequest": f"header=1:{_HEADER} waypoint=2:*LaneWaypoint",
        "LaneSegment": "id=1:string start_s=2:double end_s=3:double",
        "Passage": "segment=1:*LaneSegment",
        "RoadSegment": "passage=2:*Passage",
        "RoutingResponse": f"header=1:{_HEADER} road=2:*RoadSegment status=6:apollo.common.StatusPb",
    },
    "apollo.planning": {
        "Unread": "",  # stands for any message of which only the presence matters
        "EStop": "is_estop=1:bool reason=2:bytes",
        "MainStop": "reason=2:bytes",
        "MainNotReady": "reason=1:bytes",
        "MainDecision": """cruise=1:Unread stop=2:MainStop estop=3:Unread change_lane=4:Unread
            mission_complete=6:Unread not_ready=7:MainNotReady parking=8:Unread""",
        "ObjectDecisionType": " ".join(f"{name}={number}:Unread" for number, name in enumerate(OBJECT_DECISIONS, 1)),
        "ObjectDecision": "id=1:string perception_id=2:int32 object_decision=3:*ObjectDecisionType",
        "ObjectDecisions": "decision=1:*ObjectDecision",
        "DecisionResult": "main_decision=1:MainDecision object_decision=2:ObjectDecisions",
        "ADCTrajectory": f"""header=1:{_HEADER} estop=6:EStop is_replan=9:bool
            gear=10:apollo.canbus.Chassis.GearPosition trajectory_point=12:*apollo.common.TrajectoryPoint
            decision=14:DecisionResult routing_header=16:{_HEADER}""",
        "PadMessage": f"header=1:{_HEADER} action=2:PadMessage.DrivingAction",
        "PadMessage.DrivingAction": "FOLLOW=0 CLEAR_PLANNING=6",
    },
}


def _with_control_pad(action_number: int) -> Schema:
    pad = {"DrivingAction": "START=1 RESET=2", "PadMessage": f"header=1:{_HEADER} action={action_number}:DrivingAction"}
    return Schema(PACKAGES | {"apollo.control": pad})


_OLDER, SCHEMA = _with_control_pad(3), _with_control_pad(2)


def schema_of(major_version: int) -> Schema:
    """They differ in one field's number."""
    return SCHEMA if major_version >= 9 else _OLDER


class Channel(NamedTuple):
    name: str
    type: str

    def new(self, **fields: Any) -> Any:
        return SCHEMA[self.type](**fields)


CLOCK = Channel("/clock", "apollo.cyber.proto.Clock")
POSE = Channel("/apollo/localization/pose", "apollo.localization.LocalizationEstimate")
CHASSIS = Channel("/apollo/canbus/chassis", "apollo.canbus.Chassis")
OBSTACLES = Channel("/apollo/perception/obstacles", "apollo.perception.PerceptionObstacles")
LIGHTS = Channel("/apollo/perception/traffic_light", "apollo.perception.TrafficLightDetection")
PREDICTION = Channel("/apollo/prediction", "apollo.prediction.PredictionObstacles")
ROUTE_REQUEST = Channel("/apollo/routing_request", "apollo.routing.RoutingRequest")
ROUTE = Channel("/apollo/routing_response", "apollo.routing.RoutingResponse")
PLAN = Channel("/apollo/planning", "apollo.planning.ADCTrajectory")
PLANNING_PAD = Channel("/apollo/planning/pad", "apollo.planning.PadMessage")
CONTROL_PAD = Channel("/apollo/control/pad", "apollo.control.PadMessage")
