"""Box geometry against shapely."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from leade_ray.scenario.boxes import NO_CONTACT, Box, between, blocks, first_contact, gap_m, time_to_collision_s
from tests.verdict.staging import outline

spots, speeds = st.floats(-12, 12), st.floats(-15, 15)
boxes = st.builds(
    lambda x, y, heading, length, width: Box(x, y, math.cos(heading), math.sin(heading), length, width),
    spots, spots, st.floats(-4, 4), st.floats(0.2, 6), st.floats(0.2, 1.5),
)  # fmt: skip


def shape(box):
    size = (2 * box.half_length_m, 2 * box.half_width_m)
    return outline(complex(box.x_m, box.y_m), math.atan2(box.sin, box.cos), size)


def moved(box, dx, dy, turn=0.0):
    heading = math.atan2(box.sin, box.cos) + turn
    return box._replace(x_m=box.x_m + dx, y_m=box.y_m + dy, cos=math.cos(heading), sin=math.sin(heading))


@given(boxes, boxes)
def test_gap(a, b):
    assert gap_m(a, b) == pytest.approx(shape(a).distance(shape(b)), abs=1e-6)


@given(boxes, spots, spots, spots, spots)
def test_line_of_sight(box, x0, y0, x1, y1):
    line = shapely.LineString([(x0, y0), (x1, y1)])
    assume(line.length > 0.1 and shape(box).buffer(1e-6).intersects(line) == shape(box).buffer(-1e-6).intersects(line))
    assert blocks(box, x0, y0, x1, y1) == shape(box).intersects(line)


@given(boxes, boxes, st.floats(-0.5, 0.5), st.floats(0.5, 2), st.floats(-3, 3))
def test_first_contact_agrees_with_fine_sampling(a, b, turn, reach, aside):
    a1, b1 = moved(a, 0.5, 0, turn), moved(b, reach * (a.x_m - b.x_m), reach * (a.y_m - b.y_m) + aside)
    shares = np.linspace(0, 1, 101)
    gaps = np.array([shape(between(a, a1, s)).buffer(-0.01).distance(shape(between(b, b1, s))) for s in shares])
    found = first_contact(a, a1, b, b1)
    if found != NO_CONTACT:
        assert shape(between(a, a1, found)).distance(shape(between(b, b1, found))) < 1e-6
    assert (gaps[shares < (2 if found == NO_CONTACT else found)] > 0).all()


@given(boxes, boxes, speeds, speeds)
def test_time_to_collision_is_when_they_first_touch(a, b, vx, vy):
    ttc = time_to_collision_s(a, b, vx, vy)
    swept = shapely.union(shape(b), shape(moved(b, vx * min(ttc, 50) * 0.999, vy * min(ttc, 50) * 0.999))).convex_hull
    assert ttc == 0 or swept.intersection(shape(a)).area < 1e-6
    assert ttc > 50 or shape(moved(b, vx * ttc, vy * ttc)).distance(shape(a)) < 1e-6
