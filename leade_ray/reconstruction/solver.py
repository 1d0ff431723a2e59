"""Solves a crash record's constraints at one site.

The discrete choices (arm, lane and way through the junction) are searched nearest to the report first. For each, the
free shapes and speeds are drawn within their bounds, and the two courses are solved for every pair of places at which
the parties touch. Those on the reported sides are kept, and time is worked backwards from there.
"""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from leade_ray.arrays import rows
from leade_ray.reconstruction.company import with_company
from leade_ray.reconstruction.contacts import TOUCH, find_touches
from leade_ray.reconstruction.courses import SPACING_M, NoRoomError, size_of
from leade_ray.reconstruction.ground import Site, Way
from leade_ray.reconstruction.layouts import Layouts
from leade_ray.reconstruction.staging import Staging, fidelity
from leade_ray.reconstruction.tracks import as_poses, impact_speeds, timed

DRAWS, PLACES_TRIED, MOST_TOUCHES, COMPANY_TRIES = 10, 3, 600, 6
LONGEST_RUN_UP_S, SHORTEST_RUN_UP_S = 7.0, 3.0
CLOSING_MPS, SLOWEST_PACE = 0.4, 0.15


def solve(layouts: Layouts, site: Site, rng: np.random.Generator) -> Staging | None:
    choices = layouts.at(site)
    # The nearer a layout is to the report, the more draws it gets before the next is tried.
    order = sorted(product(range(len(choices)), range(DRAWS)), key=lambda one: 3 * one[0] + one[1])
    pairs = (staging for index, _ in order for staging in _draw(layouts, site, choices[index], rng))
    return next(filter(None, (with_company(layouts, pair, rng) for pair in islice(pairs, COMPANY_TRIES))), None)


def _draw(layouts: Layouts, site: Site, ways: tuple[Way, ...], rng: np.random.Generator) -> Iterator[Staging]:
    pair, impact = layouts.pair, layouts.record.impacts[0]
    try:
        courses = [layouts.course(site, pair[who], ways[who], ways[layouts.lead], rng) for who in (0, 1)]
    except NoRoomError:
        return
    speeds = [layouts.speeds(courses[who], pair[who], ways[who], rng) for who in (0, 1)]
    spans = [slice(int(course.window[0] / SPACING_M), int(course.window[1] / SPACING_M) + 2) for course in courses]
    first, second = (as_poses(courses[who].spots[spans[who]], courses[who].headings_rad[spans[who]]) for who in (0, 1))
    first_mps, second_mps = (impact_speeds(speeds[who], pair[who])[spans[who]] for who in (0, 1))
    touches = rows(MOST_TOUCHES, TOUCH)
    count = find_touches(first, second, first_mps, second_mps, np.array([size_of(party) for party in pair]), touches)
    touches = touches.view(np.ndarray)[:count]
    merit = fidelity(touches, impact) * (touches["closing_mps"] > CLOSING_MPS)
    for index in np.argsort(-merit - rng.random(count))[: min(PLACES_TRIED, np.count_nonzero(merit))]:
        places_m = [(spans[who].start + touches["at"][index, who]) * SPACING_M for who in (0, 1)]
        tracks = [timed(courses[who], pair[who], speeds[who], places_m[who]) for who in (0, 1)]
        pace = min(track.lead_s for track in tracks) / (SHORTEST_RUN_UP_S + 0.6)
        if SLOWEST_PACE < pace < 1:  # the roads that lead here are too short for these speeds
            tracks = [timed(courses[who], pair[who], speeds[who], places_m[who], pace) for who in (0, 1)]
        crash_s = float(np.floor(min(LONGEST_RUN_UP_S, *(track.lead_s for track in tracks)) * 2) / 2)
        staging = Staging(site, list(pair), list(ways), tracks, crash_s)
        if crash_s >= SHORTEST_RUN_UP_S and staging.gives(impact):
            yield staging
