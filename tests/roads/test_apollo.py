import random
from pathlib import Path

import numpy as np
import pytest

from leade_ray.errors import InputError
from leade_ray.roads.apollo import read_apollo
from leade_ray.roads.apollo_file import decode_map, map_file_in
from leade_ray.roads.load import load_map
from leade_ray.roads.model import StopLine

TEXT, BINARY = Path("base_map.txt"), Path("base_map.bin")


def points(*pairs):
    return " ".join(f"point {{ x: {x} y: {y} z: 0 }}" for x, y in pairs)


def curve(*pairs):
    return f"{{ segment {{ line_segment {{ {points(*pairs)} }} s: 0 }} }}"


def ref(field, name):
    return f'{field} {{ id: "{name}" }} '


def lane(name, *pairs, more=""):
    return f"lane {{ {ref('id', name)} central_curve {curve(*pairs)} {more} }}\n"


def overlap(lane_id, start_m, end_m, name, mark):
    span = f"lane_overlap_info {{ start_s: {start_m} end_s: {end_m} }}"
    return f"overlap {{ object {{ {ref('id', lane_id)} {span} }} object {{ {ref('id', name)} {mark} {{}} }} }}\n"


def read(text):
    return read_apollo(text.encode(), TEXT)


# A road east through a junction from x = 50 to 60, and the way back.
ROAD = (
    lane("in", (0, 0), (50, 0), more=ref("successor_id", "across"))
    + lane("across", (50, 0), (60, 0))
    + lane("out", (60, 0), (99, 0), more=ref("predecessor_id", "across"))
    + lane("back", (60, 4), (50, 4), more=ref("successor_id", "away"))
    + lane("away", (50, 4), (0, 4))
)
JUNCTION = f"junction {{ {ref('id', 'J')} polygon {{ {points((49, -3), (61, -3), (61, 7), (49, 7))} }} }}\n"
SIGN = f"stop_sign {{ {ref('id', 'S')} stop_line {curve((47, -2), (47, 6))} }}\n"


# Counted with Apollo's own schema. hdmap_test also has two cycle lanes, which make up 0.1 km.
@pytest.mark.parametrize(
    ("name", "lanes", "junctions", "signals", "stop_signs", "crosswalks", "length_km"),
    [
        ("borregas_ave", 60, 2, 15, 2, 6, 2.7),
        ("cube_town", 18, 2, 3, 3, 0, 1.1),
        ("san_francisco", 1524, 91, 201, 9, 43, 109.5),
        ("shalun", 235, 17, 28, 23, 28, 3.6),
        ("autonomou_stuff", 65, 5, 0, 0, 0, 1.5),
        ("single_lane_road", 2, 0, 0, 0, 0, 0.5),
        ("straight_1_lane_pedestrian_crosswalk", 3, 0, 0, 0, 1, 0.1),
        ("garage_demo", 1, 0, 0, 1, 0, 0.2),
        ("hdmap_test", 9, 1, 1, 1, 1, 0.4),
    ],
)
def test_real_maps(shared_data, name, lanes, junctions, signals, stop_signs, crosswalks, length_km):
    network = load_map(shared_data / "maps" / "apollo" / name)
    assert network.name == name
    assert len(network.lanes) == lanes
    assert len({lane.junction for lane in network.lanes.values()} - {None}) == junctions
    assert len({line.id for line in network.stop_lines if line.kind == "signal"}) == signals
    assert len({line.id for line in network.stop_lines if line.kind == "stop_sign"}) == stop_signs
    assert len(network.crosswalks) == crosswalks
    assert round(sum(lane.length_m for lane in network.lanes.values()) / 1000, 1) == length_km
    assert not network.problems
    assert not network.left_hand_traffic


def test_geometry_alone_finds_what_a_real_map_states(shared_data):
    data = (shared_data / "maps" / "apollo" / "cube_town" / "base_map.bin").read_bytes()
    bare = decode_map(data, BINARY)
    bare.ClearField("overlap")
    bare.ClearField("road")

    def summary(survey):
        held = [(line.id, survey.lanes[line.lane]) for line in survey.stop_lines]
        approaches = {(name, lane.predecessors[0] if lane.junction else lane.id) for name, lane in held}
        return approaches, {lane.id: lane.junction for lane in survey.lanes.values()}

    assert summary(read_apollo(bare.SerializeToString(), BINARY)) == summary(read_apollo(data, BINARY))


def test_a_link_stated_on_one_side_holds_on_both():
    across = read(ROAD).lanes["across"]
    assert (across.predecessors, across.successors) == (["in"], ["out"])


def test_widths_come_from_samples_then_boundaries_then_the_default():
    samples = "left_sample { s: 0 width: 1 } left_sample { s: 10 width: 2 }"
    boundary = f"right_boundary {{ curve {curve((0, -1.25), (10, -1.25))} }}"
    line = (0, 0), (5, 0), (5, 0), (10, 0)
    lanes = read(lane("a", *line, more=samples + boundary) + lane("b", *line)).lanes
    assert lanes["a"].widths_m == pytest.approx([2.25, 2.75, 3.25])
    assert lanes["b"].widths_m == pytest.approx([3.5] * 3)


@pytest.mark.parametrize(("field", "kmh"), [("speed_limit: 10", 36), ("speed_limit: 0", 50), ("", 50)])
def test_speed_limits(field, kmh):
    assert read(lane("a", (0, 0), (9, 0), more=field)).lanes["a"].speed_limit_mps == pytest.approx(kmh / 3.6)


def test_a_cycle_lane_is_no_neighbour_and_no_problem():
    beside = ref("left_neighbor_forward_lane_id", "b") + ref("right_neighbor_forward_lane_id", "c")
    others = lane("b", (0, 3), (9, 3)) + lane("c", (0, -2), (9, -2), more="type: BIKING")
    survey = read(lane("a", (0, 0), (9, 0), more=beside) + others)
    assert (survey.lanes["a"].left, survey.lanes["a"].right, survey.problems) == (["b"], [], [])


def test_oncoming_traffic_on_the_right_means_left_hand_traffic():
    assert read(lane("a", (0, 0), (9, 0), more=ref("right_neighbor_reverse_lane_id", "b"))).left_hand_traffic


def test_a_lane_that_only_touches_a_junction_is_outside_it():
    mark = "junction_overlap_info"
    lanes = read(ROAD + JUNCTION + overlap("in", 49, 50, "J", mark) + overlap("across", 0, 10, "J", mark)).lanes
    assert (lanes["in"].junction, lanes["across"].junction) == (None, "J")


def test_a_drawn_stop_line_holds_only_the_arriving_lane():
    assert read(ROAD + JUNCTION + SIGN).stop_lines == [StopLine("S", "stop_sign", "in", pytest.approx(47))]


def test_overlaps_tell_a_signal_from_a_sign_with_the_same_id():
    stated = overlap("in", 45, 46, "S", "stop_sign_overlap_info") + overlap("out", 3, 4, "S", "signal_overlap_info")
    survey = read(ROAD + SIGN + f"signal {{ {ref('id', 'S')} }}" + stated)
    assert survey.stop_lines == [StopLine("S", "signal", "out", 3), StopLine("S", "stop_sign", "in", 45)]


def test_broken_parts_are_named_and_the_rest_is_usable():
    broken = (
        lane("dot", (1, 1), (1, 1))
        + lane("nan", (0, 0), ("nan", 1))
        + lane("in", (5, 5), (6, 6))
        + lane("far", (0, 9), (9, 9), more=ref("successor_id", "out") + ref("successor_id", "ghost"))
        + f"yield {{ {ref('id', 'Y')} }} crosswalk {{ {ref('id', 'C')} }}"
    )
    survey = read(ROAD + broken)
    named = ["lane dot", "lane nan", "lane in", "lane far", "lane far", "give way Y", "crosswalk C"]
    assert [problem.element for problem in survey.problems] == named
    assert list(survey.lanes) == ["in", "across", "out", "back", "away", "far"]
    assert (survey.lanes["in"].length_m, survey.lanes["far"].successors) == (50, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_editors_save_it(encoding):
    text = '# a comment\nheader { vendor: "x" }\nnew_thing { a: 1 b { c: D } }\n' + lane("车道", (0, 0), (3, 4))
    assert read_apollo(text.replace("\n", "\r\n").encode(encoding), TEXT).lanes["车道"].length_m == 5


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("routing_map.bin", b"\n\x011", "routing graph"),
        ("empty.bin", b"", "no usable driving lane"),
        ("picture.bin", b"\x89PNG\r\n\x1a\n" * 9, "not a binary Apollo HD map"),
        ("short.bin", decode_map(ROAD.encode(), TEXT).SerializeToString()[:-3], "cut short"),
        ("short.txt", ROAD[:-30].encode(), "text format: 5:"),
        ("notes.txt", b"Dear all,\nthe map is attached.", "text format: 1:"),
        ("deep.txt", b"a { " * 5000, "text format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_map_gets_one_line(name, data, cause):
    with pytest.raises(InputError, match=f"^{name}: [^\n]*{cause}[^\n]*$"):
        read_apollo(data, Path(name))


def test_a_folder_gives_its_base_map_before_its_sim_map(tmp_path):
    with pytest.raises(InputError, match="no Apollo map"):
        map_file_in(tmp_path)
    for name in ("sim_map.bin", "base_map.txt", "base_map.bin"):
        (tmp_path / name).touch()
        assert map_file_in(tmp_path).name == name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", [TEXT, BINARY], ids=str)
def test_a_mutated_map_is_sound_or_refused(path):
    whole = (ROAD + JUNCTION + SIGN + overlap("in", 45, 46, "S", "stop_sign_overlap_info")).encode()
    whole = whole if path == TEXT else decode_map(whole, TEXT).SerializeToString()
    rng, loaded = random.Random(1), 0
    for _ in range(300):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice(b'09e-{}" x') if path == TEXT else rng.randrange(256)
        try:
            survey = read_apollo(bytes(data), path)
        except InputError as error:
            assert "\n" not in str(error)
            continue
        loaded += 1
        for lane in survey.lanes.values():
            assert np.isfinite(lane.length_m) and (np.diff(lane.distances_m) > 0).all() and (lane.widths_m > 0).all()
            assert all(lane.id in survey.lanes[other].predecessors for other in lane.successors)
        assert all(0 <= line.dist_m <= survey.lanes[line.lane].length_m for line in survey.stop_lines)
    assert 20 < loaded < 280
