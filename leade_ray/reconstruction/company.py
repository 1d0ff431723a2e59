"""Places the parties outside the first impact: near the crash, and where they touch nobody before it."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from leade_ray.formats.reports.defaults import quarters_between
from leade_ray.formats.reports.record import Party
from leade_ray.reconstruction.courses import SPACING_M, NoRoomError, size_of
from leade_ray.reconstruction.ground import Way
from leade_ray.reconstruction.layouts import QUEUE_GAP_M, Layouts
from leade_ray.reconstruction.staging import Staging
from leade_ray.reconstruction.tracks import Track, starts_at_rest, timed

_SHIFTS_M = (0, -4, 7, -8, 14, -16, 24)  # from the nearest spot to the crash
_FOLLOWING_GAPS_M = (4, 10, 18)


def with_company(layouts: Layouts, staging: Staging, rng: np.random.Generator) -> Staging | None:
    queue = layouts.queue(layouts.pair[1])
    for party in [*queue, *(party for party in layouts.others if party not in queue)]:
        for way, track in (*_in_line(layouts, staging, party, rng), *_near_crash(layouts, staging, party, rng)):
            larger = staging.joined_by(party, way, track)
            if track.lead_s >= staging.crash_s and larger.gives(layouts.record.impacts[0]):
                staging = larger
                break
        else:
            return None
    return staging


def _in_line(layouts: Layouts, staging: Staging, party: Party, rng: np.random.Generator) -> Iterator[tuple[Way, Track]]:
    """Just ahead of one that is pushed into it, or following one that it later runs into."""
    for known, way, track in zip(staging.parties, staging.ways, staging.tracks, strict=True):
        gap_m = (size_of(known)[0] + size_of(party)[0]) / 2 + QUEUE_GAP_M
        is_behind = any(one.striker == party.id and one.victim == known.id for one in layouts.record.impacts)
        shares_lane = quarters_between(party, known) == 0 and (
            party.lane.default or party.lane.value == known.lane.value
        )
        if party in layouts.queue(known)[:1] and party.is_still == known.is_still:
            yield way, track._replace(s_m=track.s_m + gap_m)
        elif is_behind and shares_lane and not party.is_still:
            speeds_mps = layouts.speeds(track.course, party, way, rng)
            for more_m, pace in product(_FOLLOWING_GAPS_M, (1.0, 0.6)):
                yield way, timed(track.course, party, speeds_mps, max(track.along_m(0.0) - gap_m - more_m, 0.0), pace)


def _near_crash(
    layouts: Layouts, staging: Staging, party: Party, rng: np.random.Generator
) -> Iterator[tuple[Way, Track]]:
    crash = staging.tracks[1].poses(np.zeros(1))[0][0]
    for way in sorted(layouts.ways(staging.site, party), key=lambda way: abs(way.lane - party.lane.value))[:3]:
        try:
            course = layouts.course(staging.site, party, way, staging.ways[layouts.lead], rng)
        except NoRoomError:
            continue
        speeds_mps, nearest_m = (
            layouts.speeds(course, party, way, rng),
            np.abs(course.spots - crash).argmin() * SPACING_M,
        )
        nearest_m = min(nearest_m, course.window[1]) if party.is_still else nearest_m
        least_m = course.wait_m if starts_at_rest(party) else SPACING_M
        for shift_m, pace in product(_SHIFTS_M, (1.0, 0.5)):
            if least_m < nearest_m + shift_m < course.s_m[-3]:
                yield way, timed(course, party, speeds_mps, nearest_m + shift_m, pace)
