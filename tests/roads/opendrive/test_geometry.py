import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

curvatures = st.floats(-0.08, 0.08)


def farthest_m(lane, exact):
    return shapely.distance(shapely.points(exact.real, exact.imag), shapely.LineString(lane.centerline)).max()


@given(curvatures, curvatures, st.floats(1, 70), st.floats(-7, 7), st.booleans(), st.sampled_from([0, 5.8e6]))
def test_arcs_and_spirals_follow_a_finely_stepped_integral(xodr, first, last, length, hdg, is_arc, north):
    last = first if is_arc else last
    shape = f'<arc curvature="{first}"/>' if is_arc else f'<spiral curvStart="{first}" curvEnd="{last}"/>'
    lanes = xodr.load(xodr.road(y=north, hdg=hdg, length=length, shape=shape)).lanes
    step = length / 4000
    s = np.arange(1, 4001) * step
    heading = lambda s: hdg + first * s + (last - first) * s**2 / (2 * length)  # noqa: E731
    line = 1j * north + np.cumsum(step * np.exp(1j * heading(s - step / 2)))
    for name, offset in (("1_0_-1", -2), ("1_0_1", 2)):
        assert farthest_m(lanes[name], (line + offset * 1j * np.exp(1j * heading(s)))[::10]) < 0.02
    assert lanes["1_0_-1"].length_m == pytest.approx(length + 2 * (heading(length) - hdg), rel=0.005)


@given(st.floats(-0.01, 0.01), st.floats(-1e-4, 1e-4), st.sampled_from(["poly3", "normalized", "arcLength"]))
def test_one_cubic_written_three_ways_gives_one_lane(xodr, c, d, form):
    u = np.linspace(0, 40, 2001)
    line = u + 1j * (c * u**2 + d * u**3)
    length = np.abs(np.diff(line)).sum()
    k = 40 if form == "normalized" else 40 / length
    shape = f'<paramPoly3 bU="{k}" cV="{c * k**2}" dV="{d * k**3}" pRange="{form}"/>'
    lane = xodr.load(xodr.road(length=length, shape=f'<poly3 c="{c}" d="{d}"/>' if form == "poly3" else shape))
    exact = line - 2j * np.exp(1j * np.arctan(2 * c * u + 3 * d * u**2))
    assert farthest_m(lane.lanes["1_0_-1"], exact[::10]) < 0.02
    assert lane.lanes["1_0_-1"].centerline[-1] == pytest.approx([exact[-1].real, exact[-1].imag], abs=0.01)


def test_a_straight_lane_keeps_two_points(xodr):
    lanes = xodr.load(xodr.road(length=5000)).lanes
    assert lanes["1_0_-1"].centerline == pytest.approx(np.array([[0, -2], [5000, -2]]), abs=1e-3)
    assert lanes["1_0_1"].centerline == pytest.approx(np.array([[5000, 2], [0, 2]]), abs=1e-3)


def test_offsets_and_lanes_of_other_types_take_up_room(xodr):
    right = xodr.lane(-1, 'a="1"', "median") + xodr.lane(-2, 'a="3" b="0.01"') + xodr.lane(-3, kind="parking")
    lanes = xodr.load(xodr.road(sections='<laneOffset s="0" a="0.5"/>' + xodr.section(left="", right=right))).lanes
    assert list(lanes) == ["1_0_-2"]
    assert lanes["1_0_-2"].centerline[:, 1] == pytest.approx([-2, -2.5], abs=1e-3)
    assert lanes["1_0_-2"].widths_m == pytest.approx([3, 4], abs=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_right_hand_borders_may_be_signed_or_not(xodr, sign):
    right = "".join(f'<lane id="{-n}" type="driving"><border a="{sign * 3 * n}"/></lane>' for n in (1, 2))
    lanes = xodr.load(xodr.road(sections=xodr.section(right=right))).lanes
    assert lanes["1_0_-2"].centerline[0, 1] == pytest.approx(-4.5)


def test_a_lane_inside_a_kink_never_runs_backwards(xodr):
    kink = '<line/></geometry><geometry s="10" x="10" y="0" hdg="-0.4" length="10"><line/>'
    steps = np.diff(xodr.load(xodr.road(length=10, shape=kink)).lanes["1_0_-1"].centerline, axis=0)
    assert (steps[:, 0] > 0).all()
