"""Crash reports: extraction against NHTSA's coded labels, and reconstruction on maps.

    python benchmarks/reports.py [--third held-out] [--sites N] [--llm URL --llm-model NAME]

Every third report by name is the held-out third. The others were read while the extractor was written.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leade_ray.cli.model_options import model_of
from leade_ray.data import TOWN
from leade_ray.formats.reports.files import Report, read_reports
from leade_ray.formats.reports.record import Record
from leade_ray.reconstruction.reconstruct import Reconstructor
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain

DATA = Path(__file__).absolute().parents[2] / "shared" / "data"
MAPS = [DATA / "maps/opendrive/Town10HD.xodr", DATA / "maps/apollo/san_francisco", TOWN]
COUNTS = ("one", "two", "three", "four", "five", "six", "seven")
# Our value for a coded one: the first pattern that matches it. A cloudy sky is mostly coded as no adverse weather.
CODES = {
    "weather": {"snow": "snow|sleet", "rain": "rain", "fog": "fog", "clear": "clear|cloudy"},
    "surface": {"snow": "snow|ice|slush", "wet": "wet|water", "dry": "dry"},
    "light": {"dark_lit": "but lighted|dark - lighted", "dark": "dark", "dusk": "dusk|dawn", "daylight": "daylight"},
    "control": {"signal": "control signal", "stop_sign": "stop sign", "none": "no control"},
    "type": {
        "motorcycle": "motorcycle", "bicycle": "cyclist|non-motorist: other", "pedestrian": "pedestrian", "bus": "bus",
        "car": "pickup|van|sedan|hatchback|utility|wagon|car|suv|convertible|automobile", "truck": "truck|tractor",
    },
    "movement": {
        "reversing": "backing", "still": "stopped|parked", "u_turn": "u-turn", "turn_left": "left turn|turning left",
        "turn_right": "right turn|turning right",
        "sideways": "changing lanes|merging|over the lane line|off the edge|wrong way", "straight": ".",
    },
}  # fmt: skip
Comparison = tuple[str, Any, bool, set[Any]]  # the field, our value, whether the text states it, and the coded values


def coded(kind: str, *labels: Any) -> set[Any]:
    found = (
        next((ours for ours, pattern in CODES[kind].items() if re.search(pattern, str(label), re.I)), None)
        for label in labels
        if label
    )
    return set(found) - {None}


def compared(name: str, fact: Any, wanted: set[Any]) -> Comparison:
    value = fact and {"cloudy": "clear"}.get(fact.value, fact.value)
    return name, value, bool(fact) and not fact.default, wanted


def side_of(record: Record, party: str) -> Any:
    for impact in record.impacts[:1]:
        return {impact.striker: impact.striker_side, impact.victim: impact.victim_side}.get(party)


def sides(area: str) -> set[str]:
    return set(re.findall("front|left|right|rear", area.lower().replace("back", "rear")))


def movement_of(record: Record, name: str, label: str) -> Comparison:
    actions = next((party.actions for party in record.parties if party.id == name), ())
    moves = [action.value for action in actions]
    kinds = {"stop": "still", "parked": "still"} if moves[-1:] in (["stop"], ["parked"]) else {}
    kinds |= {turn: turn for turn in ("u_turn", "turn_left", "turn_right")}
    kinds |= dict.fromkeys(("change_left", "change_right", "wrong_way", "enter_road", "leave_road"), "sideways")
    move = next((move for move in kinds if move in moves), None)
    deciding = actions[moves.index(move)] if move else actions[-1] if actions else None
    return "movement", kinds.get(move, "straight"), bool(deciding) and not deciding.default, coded("movement", label)


def nmvccs(record: Record, labels: dict[str, Any]) -> Iterator[Comparison]:
    """The setting is coded for each vehicle, and ours is right if it is either's."""
    vehicles, event = labels["vehicles"], labels["events"][0]

    def every(key: str) -> list[Any]:
        return [vehicle[key] for vehicle in vehicles.values() if vehicle[key]]

    plain = {"curve" if "Curve" in alignment else "straight" for alignment in every("alignment")}
    yield compared("road", record.road, plain if labels["road_class"] == "straight" else {labels["road_class"]})
    for field, key in (
        ("weather", "weather"),
        ("surface", "surface"),
        ("light", "lighting"),
        ("control", "traffic_controls"),
    ):
        yield compared(field, getattr(record, field), coded(field, *every(key)))
    yield limit_of(record, [limit for limit in every("speed_limit_kmh") if not isinstance(limit, str)])
    lanes = set()
    for vehicle in vehicles.values():
        count = next(
            (n for n, word in enumerate(COUNTS, 1) if str(vehicle["travel_lanes"]).lower().startswith(word)), 0
        )
        lanes |= (
            {count, 2 * count} if re.match("Divided", str(vehicle["trafficway_flow"])) else {count}
        )  # one side is coded
    yield compared("lane count", record.lane_count, lanes - {0})
    yield (
        "vehicle count",
        sum(party.type.value != "obstacle" for party in record.parties),
        True,
        {labels["vehicle_count"]},
    )
    parties = {party.id: party for party in record.parties}
    for name, vehicle in vehicles.items():
        party = parties.get(name)
        yield compared("type", party and party.type, coded("type", vehicle["body_type"]))
        lane = {n for n, word in enumerate(COUNTS, 1) if str(vehicle["travel_lane"]).lower().startswith(f"lane {word}")}
        yield compared("lane", party and party.lane, lane)
        if vehicle["critical_event"]:
            # The coded movement is the one before the critical event, which may be the vehicle's own turn or drift.
            own = re.match("Turning|Over the lane|Off the edge", vehicle["critical_event"])
            typed = re.search(r"\(Turning \w+\)|Lateral Move \(Left", vehicle["crash_type"])
            before = vehicle["pre_event_movement"]
            before = "straight" if "Stopped" in before and "Rear-end" not in vehicle["crash_type"] else before
            label = vehicle["critical_event"] if own else typed[0].replace("Lateral", "merging") if typed else before
            yield movement_of(record, name, label)
    if event["other"] in vehicles:
        pair = frozenset(name for impact in record.impacts[:1] for name in (impact.striker, impact.victim))
        yield "pair", pair, True, {frozenset((event["vehicle"], event["other"]))}
    for name, area in ((event["vehicle"], event["vehicle_damage_area"]), (event["other"], event["other_damage_area"])):
        yield compared("side", side_of(record, name), sides(area))


def limit_of(record: Record, limits_kmh: list[float]) -> Comparison:
    ours = record.speed_limit_mps and round(record.speed_limit_mps.value * 3.6)
    return "speed limit", ours, bool(ours), {round(limit) + slack for limit in limits_kmh for slack in (-1, 0, 1)}


def sgo(record: Record, labels: dict[str, Any]) -> Iterator[Comparison]:
    """The automated vehicle is V1. A coded corner allows either of its sides."""
    roads = {"Intersection": {"intersection", "t_junction"}, "Traffic Circle": {"roundabout"}, "Parking Lot": set()}
    yield compared("road", record.road, roads.get(labels["roadway_type"], {"straight", "curve", "merge"}))
    for field, key in (("weather", "weather"), ("surface", "surface"), ("light", "lighting")):
        yield compared(field, getattr(record, field), coded(field, labels[key]))
    yield limit_of(record, [1.609344 * limit for limit in [labels["speed_limit_mph"]] if limit])
    yield compared(
        "type", next((p.type for p in record.parties if p.id == "V2"), None), coded("type", labels["crash_with"])
    )
    vehicles = {"V1": labels["subject_vehicle"], "V2": labels["crash_partner"]}
    is_outside = labels["roadway_type"] == "Parking Lot" or any(
        re.match("Backing|Parking", str(v["movement"])) for v in vehicles.values()
    )
    yield "in scope", not record.out_of_scope, True, {not is_outside}
    for name, vehicle in vehicles.items():
        yield compared("side", side_of(record, name), sides(" ".join(vehicle["contact_areas"])))
        if not is_outside and not re.match("None|Unknown|Other", str(vehicle["movement"])):
            yield movement_of(record, name, vehicle["movement"])


def comparisons(report: Report) -> list[Comparison]:
    """A report that could not be read counts as one of defaults alone."""
    path = report.file.with_suffix(".labels.json")
    if not path.exists():
        return []
    labels, record = json.loads(path.read_text()), report.record or Record.model_validate({"out_of_scope": "unread"})
    return [one for one in (nmvccs if "vehicles" in labels else sgo)(record, labels) if one[3]]


def print_extraction(reports: list[Report], shows_misses: bool) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for report in reports:
        for field, value, is_stated, wanted in comparisons(report):
            for name in (field, "all"):
                counts[name].update(
                    coded=1, right=value in wanted, stated=is_stated, stated_right=is_stated and value in wanted
                )
            if shows_misses and value not in wanted:
                print(f"{report.name}: {field} is {value}{'' if is_stated else ' by default'}, coded {wanted}")
    print("| Field | Right where read from the text | Right with defaults too |\n|---|---|---|")
    for field, count in sorted(counts.items(), key=lambda item: item[0] == "all"):
        print(f"| {field} | {count['stated_right']} of {count['stated']} | {count['right']} of {count['coded']} |")
    print(f"\n{sum(bool(report.error) for report in reports)} of {len(reports)} reports gave no record.\n")


def print_reconstruction(reports: list[Report], maps: list[Path], most_sites: int, shows_misses: bool) -> None:
    in_scope = [report for report in reports if report.record and not report.record.out_of_scope]
    print(
        "| Map | In scope | Reconstructed | With no repair | Sites staged, of those asked | CPU for a site |\n"
        + "|---" * 6
        + "|"
    )
    for path in maps:
        reconstructor = Reconstructor(Terrain(load_map(path)))
        for report in in_scope[:1]:
            reconstructor.reconstruct(report.record, 1)  # loads the kernels
        started = time.process_time()
        found = [reconstructor.reconstruct(report.record, most_sites) for report in in_scope]
        done, staged = [one for one in found if one.stagings], sum(len(one.stagings) for one in found)
        asked = sum(min(one.fitting_sites, most_sites) for one in done)
        print(
            f"| {reconstructor.ground.terrain.network.name} | {len(in_scope)} | {len(done)} | "
            f"{sum(not one.repairs for one in done)} | {staged} of {asked} | "
            f"{1000 * (time.process_time() - started) / max(staged, 1):.0f} ms |",
            flush=True,
        )
        for report, one in zip(in_scope, found, strict=True):
            if shows_misses and (one.failure or one.repairs):
                print(f"{report.name}: {one.failure or one.repairs}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--third", choices=("read", "held-out", "both"), default="both")
    parser.add_argument("--maps", nargs="*", type=Path, default=MAPS)
    parser.add_argument("--sites", type=int, default=5)
    parser.add_argument("--misses", action="store_true", help="name each")
    parser.add_argument("--llm")
    parser.add_argument("--llm-model")
    args = parser.parse_args()
    files = sorted((DATA / "reports").glob("*.txt"))
    thirds = {"read": [file for index, file in enumerate(files) if index % 3 != 2], "held-out": files[2::3]}
    for third, chosen in thirds.items():
        if args.third in (third, "both"):
            started = time.process_time()
            reports = read_reports(chosen, model_of(args.llm, args.llm_model))
            print(f"\n{len(reports)} {third} reports, read in {time.process_time() - started:.2f} s of CPU\n")
            print_extraction(reports, args.misses)
            print_reconstruction(reports, args.maps, args.sites, args.misses)


if __name__ == "__main__":
    main()
