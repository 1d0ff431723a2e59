"""Apollo HD map files: which one in a folder, the part of their schema that we read, and decoding."""

from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.roads.protos import Schema

APOLLO_SUFFIXES = (".bin", ".txt")
MAP_FILES = ("base_map.bin", "base_map.txt", "sim_map.bin", "sim_map.txt")  # best first; a sim_map is thinned out
MAX_COORDINATE_M = 1e8

# Names and numbers are Apollo 11's. Ids are strings there, but proto2 does not promise that they are UTF-8.
SCHEMA = Schema(
    {
        "apollo.common": {"PointENU": "x=1:double y=2:double"},
        "apollo.hdmap": {
            "Map": """crosswalk=2:*Crosswalk junction=3:*Junction lane=4:*Lane stop_sign=5:*StopSign signal=6:*Signal
                yield=7:*YieldSign overlap=8:*Overlap road=11:*Road""",
            "Id": "id=1:bytes",
            "Polygon": "point=1:*apollo.common.PointENU",
            "LineSegment": "point=1:*apollo.common.PointENU",
            "CurveSegment": "line_segment=1:LineSegment",
            "Curve": "segment=1:*CurveSegment",
            "Lane": """id=1:Id central_curve=2:Curve left_boundary=3:LaneBoundary right_boundary=4:LaneBoundary
                speed_limit=6:double predecessor_id=8:*Id successor_id=9:*Id left_neighbor_forward_lane_id=10:*Id
                right_neighbor_forward_lane_id=11:*Id type=12:Lane.LaneType left_neighbor_reverse_lane_id=14:*Id
                right_neighbor_reverse_lane_id=15:*Id junction_id=16:Id left_sample=17:*LaneSampleAssociation
                right_sample=18:*LaneSampleAssociation""",
            "Lane.LaneType": "NONE=1 CITY_DRIVING=2 BIKING=3 SIDEWALK=4 PARKING=5 SHOULDER=6 SHARED=7",
            "LaneBoundary": "curve=1:Curve",
            "LaneSampleAssociation": "s=1:double width=2:double",
            "Road": "section=2:*RoadSection junction_id=3:Id",
            "RoadSection": "lane_id=2:*Id",
            "Junction": "id=1:Id polygon=2:Polygon",
            "Crosswalk": "id=1:Id polygon=2:Polygon",
            "Signal": "id=1:Id stop_line=6:*Curve",
            "StopSign": "id=1:Id stop_line=2:*Curve",
            "YieldSign": "id=1:Id stop_line=2:*Curve",
            "Overlap": "object=2:*ObjectOverlapInfo",
            "ObjectOverlapInfo": """id=1:Id lane_overlap_info=3:LaneOverlapInfo signal_overlap_info=4:SignalOverlapInfo
                stop_sign_overlap_info=5:StopSignOverlapInfo crosswalk_overlap_info=6:CrosswalkOverlapInfo
                junction_overlap_info=7:JunctionOverlapInfo yield_sign_overlap_info=8:YieldOverlapInfo""",
            "LaneOverlapInfo": "start_s=1:double end_s=2:double",
            "SignalOverlapInfo": "",
            "StopSignOverlapInfo": "",
            "CrosswalkOverlapInfo": "",
            "JunctionOverlapInfo": "",
            "YieldOverlapInfo": "",
        },
    }
)


def map_file_in(folder: Path) -> Path:
    for name in MAP_FILES:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder}: a folder with no Apollo map (base_map.bin or base_map.txt); name the map file")


def map_name(file: Path) -> str:
    """Apollo's files all have the same names, so a map goes by its folder's."""
    return file.absolute().parent.name if file.name in MAP_FILES else file.stem


def decode_map(data: bytes, path: Path) -> Any:
    """The `apollo.hdmap.Map` in a .txt file, or in a binary one. Fields outside our subset are skipped."""
    if path.stem.lower() == "routing_map":
        raise InputError(f"{path}: this is Apollo's routing graph, not the map; give base_map.bin or its folder")
    hd_map = SCHEMA["apollo.hdmap.Map"]()
    try:
        if path.suffix.lower() == ".txt":
            text_format.Merge(str(charset_normalizer.from_bytes(data).best() or ""), hd_map, allow_unknown_field=True)
        else:
            hd_map.ParseFromString(data)
    except DecodeError:
        raise InputError(f"{path}: not a binary Apollo HD map, or one that is cut short or damaged") from None
    except (text_format.ParseError, ValueError) as error:
        # The parser quotes the whole line, and a file may be one line.
        words = " ".join(str(error).split())
        cause = words if len(words) < 200 else f"{words[:80]} ... {words[-100:]}"
        raise InputError(f"{path}: not an Apollo HD map in text format: {cause}") from None
    except RecursionError:
        raise InputError(f"{path}: not an Apollo HD map in text format: it is nested too deeply") from None
    return hd_map


def name_of(identifier: Any) -> str:
    return identifier.id.decode(errors="backslashreplace")


def points_of(*parts: Any) -> Floats:
    """The points of polygons or line segments, N x 2. None at all if any of them is not a place on Earth."""
    points = np.array([value for part in parts for point in part.point for value in (point.x, point.y)]).reshape(-1, 2)
    return points if (np.abs(points) < MAX_COORDINATE_M).all() else points[:0]


def curve_points(curve: Any) -> Floats:
    return points_of(*(segment.line_segment for segment in curve.segment))
