"""Signals, signs and crosswalks."""

import cmath
from dataclasses import dataclass, field

import numpy as np

from leade_ray.roads.model import Crosswalk, Problem, StopLine
from leade_ray.roads.opendrive.elements import BrokenElement, Element, number, speed_mps
from leade_ray.roads.opendrive.road import Road, Strip

# Codes of the German catalogue, which the standard borrows, and of the US MUTCD.
SIGN_KINDS = {"206": "stop_sign", "r1-1": "stop_sign", "stop": "stop_sign", "205": "give_way", "r1-2": "give_way"}
SPEED_SIGN_UNITS = {"274": "km/h", "274.1": "km/h", "r2-1": "mph"}
LIGHTS_FOR_OTHERS = {"1000002", "1000007", "1000013"}  # pedestrians, both, cyclists
PAINTED_STOP_LINE = "294"
PAINTED_CROSSWALK = "1000003"
PAINTED_LINE_REACH_M = 20.0


@dataclass
class Furniture:
    stop_lines: list[StopLine] = field(default_factory=list)
    crosswalks: list[Crosswalk] = field(default_factory=list)
    speed_signs: dict[str, list[tuple[float, float]]] = field(default_factory=dict)  # lane: (distance, limit)
    problems: list[Problem] = field(default_factory=list)


def read_furniture(roads: list[Road]) -> Furniture:
    signals = {signal.get("id"): signal for road in roads for signal in road.element.iterfind("signals/signal")}
    found = Furniture()
    for road in roads:
        painted: dict[str, float] = {}
        held: list[StopLine] = []
        for group in road.element.iterchildren("signals", "objects"):
            for record in group.iterchildren("signal", "signalReference", "object"):
                try:
                    if record.tag == "object":
                        if record.get("type", "").lower() == "crosswalk":
                            found.crosswalks.append(_crosswalk(road, record))
                    elif (signal := record if record.tag == "signal" else signals.get(record.get("id"))) is None:
                        raise BrokenElement(f"line {record.sourceline}: it refers to no signal")
                    else:
                        _read_signal(road, record, signal, found, held, painted)
                except BrokenElement as error:
                    found.problems.append(Problem(f"{record.tag} {record.get('id')}", f"left out: {error}"))
        for line in held:
            on_paint = abs(painted.get(line.lane, np.inf) - line.dist_m) < PAINTED_LINE_REACH_M
            found.stop_lines.append(StopLine(line.id, line.kind, line.lane, painted[line.lane]) if on_paint else line)
    found.stop_lines = list(dict.fromkeys(found.stop_lines))
    return found


def _read_signal(
    road: Road, record: Element, signal: Element, found: Furniture, held: list[StopLine], painted: dict[str, float]
) -> None:
    code = signal.get("type", "").strip().lower()
    is_light = signal.get("dynamic", "").lower() in ("yes", "true") and code not in LIGHTS_FOR_OTHERS
    if code in SPEED_SIGN_UNITS:
        if limit := speed_mps(signal, "value", SPEED_SIGN_UNITS[code]):
            for strip, dist_m in _governed(road, record):
                found.speed_signs.setdefault(strip.id, []).append((dist_m, limit))
    elif kind := SIGN_KINDS.get(code, "signal" if is_light else None):
        governed = _governed(road, record)
        if road.junction is None and all(_just_entered(road, strip, record) for strip, _ in governed):
            # Some exporters write the side of the road as the orientation. Nobody is held as they leave a junction.
            governed = _governed(road, record, turned=True) or governed
        held += [StopLine(signal.get("id", ""), kind, strip.id, dist_m) for strip, dist_m in governed]
    elif code == PAINTED_STOP_LINE:
        painted.update((strip.id, dist_m) for strip, dist_m in _governed(road, record))
    elif code == PAINTED_CROSSWALK:
        found.crosswalks += _painted_crosswalk(road, record)


def _strips_at(road: Road, s: float) -> list[Strip]:
    usable = [section for section in road.sections if any(strip.drivable for strip in section.strips.values())]
    if not usable:
        return []
    section = min(usable, key=lambda section: max(section.start_m - s, s - section.end_m))
    return [strip for strip in section.strips.values() if strip.drivable]


def _just_entered(road: Road, strip: Strip, record: Element) -> bool:
    s = number(record, "s")
    return (s if strip.forward else road.line.length_m - s) < 1


def _governed(road: Road, record: Element, turned: bool = False) -> list[tuple[Strip, float]]:
    """Lanes named by a validity record win over the orientation, which RoadRunner writes back to front."""
    s = number(record, "s")
    strips = _strips_at(road, s)
    spans = [sorted((number(v, "fromLane"), number(v, "toLane"))) for v in record.iterchildren("validity")]
    if spans:
        strips = [strip for strip in strips if any(low <= strip.number <= high for low, high in spans)]
    orientation = record.get("orientation")
    if orientation in ("+", "-") and (not spans or len({strip.forward for strip in strips}) > 1):
        strips = [strip for strip in strips if strip.forward == (orientation == "+") ^ turned]
    return [(strip, strip.distance_m(s)) for strip in strips]


def _place(road: Road, s: float, t: float) -> tuple[complex, complex]:
    on_road = min(max(s, 0.0), road.line.length_m)
    points, tangents = road.line.poses(np.array([on_road]))
    return complex(points[0] + tangents[0] * complex(s - on_road, t)), complex(tangents[0])


def _outline(record: Element, corners: list[complex]) -> Crosswalk:
    if len(corners) > 3 and abs(corners[0] - corners[-1]) < 1e-6:
        corners.pop()
    if not 0.5 < max(abs(corner - corners[0]) for corner in corners) < 500:
        raise BrokenElement(f"line {record.sourceline}: the crosswalk has no plausible size")
    return Crosswalk(record.get("id", ""), np.array([(corner.real, corner.imag) for corner in corners]))


def _crosswalk(road: Road, record: Element) -> Crosswalk:
    outline = next(record.iter("outline"), record)
    corners = [_place(road, number(c, "s"), number(c, "t"))[0] for c in outline.iterchildren("cornerRoad")]
    if len(corners) < 3:
        local = [complex(number(c, "u"), number(c, "v")) for c in outline.iterchildren("cornerLocal")]
        if len(local) < 3:
            half = complex(number(record, "length"), number(record, "width")) / 2
            local = [half, -half.conjugate(), -half, half.conjugate()]
        centre, tangent = _place(road, number(record, "s"), number(record, "t", 0.0))
        corners = [centre + corner * tangent * cmath.rect(1, number(record, "hdg", 0.0)) for corner in local]
    return _outline(record, corners)


def _painted_crosswalk(road: Road, record: Element) -> list[Crosswalk]:
    """A marking across all driving lanes, which starts at s and is `value` metres deep."""
    s, depth_m = number(record, "s"), number(record, "value", 0.0)
    depth_m = (depth_m if depth_m > 0 else 4.0) * (-1 if record.get("orientation") == "-" else 1)
    origin, tangent = _place(road, s, 0.0)
    edges = [
        ((np.interp(s, strip.s, strip.points) - origin) / tangent).imag + side * np.interp(s, strip.s, strip.widths_m)
        for strip in _strips_at(road, s)
        for side in (-0.5, 0.5)
    ]
    if not edges:
        return []
    local = [(0, min(edges)), (depth_m, min(edges)), (depth_m, max(edges)), (0, max(edges))]
    return [_outline(record, [origin + tangent * complex(*corner) for corner in local])]
