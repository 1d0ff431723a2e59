"""A reconstruction, and the check that decides whether it counts."""

from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Rows, rows
from leade_ray.formats.reports.record import Impact, Party, Side
from leade_ray.reconstruction.contacts import TOUCH, first_touch
from leade_ray.reconstruction.courses import size_of
from leade_ray.reconstruction.ground import Site, Way
from leade_ray.reconstruction.tracks import Track, as_poses
from leade_ray.scenario.trace import STEP_S


class Staging(NamedTuple):
    """The striker comes first and the victim second."""

    site: Site
    parties: list[Party]
    ways: list[Way]
    tracks: list[Track]
    crash_s: float

    @property
    def sizes_m(self) -> Floats:
        return np.array([size_of(party) for party in self.parties])

    def joined_by(self, party: Party, way: Way, track: Track) -> "Staging":
        return Staging(self.site, [*self.parties, party], [*self.ways, way], [*self.tracks, track], self.crash_s)

    def gives(self, impact: Impact, poses: Rows | None = None) -> bool:
        """Whether the first contact of all is the reported one. `poses` are a trace's; by default, the tracks'."""
        if poses is None:
            t_s = np.arange(round(self.crash_s / STEP_S) + 4) * STEP_S - self.crash_s
            poses = as_poses(*map(np.array, zip(*(track.poses(t_s) for track in self.tracks), strict=True)))
        touches = rows(1, TOUCH)
        if not first_touch(poses, self.sizes_m, STEP_S, touches):
            return False
        [touch] = touches.view(np.ndarray)
        is_on_time = abs(touch["at"][0] * STEP_S - self.crash_s) < 0.25
        return bool((touch["first"], touch["second"]) == (0, 1) and is_on_time and fidelity(touches, impact)[0] > 0)


def fidelity(touches: Rows, impact: Impact) -> Any:
    """Zero for a touch that is not on the reported sides, and highest where they are beyond doubt.

    At a corner, a side counts if it looks at the other party or meets its motion, or if the report names that corner.
    """
    touches, fits, merit = touches.view(np.ndarray), True, 0
    reported = ((impact.striker_side, impact.striker_corner), (impact.victim_side, impact.victim_corner))
    for index, (fact, corner) in enumerate(reported):
        assert fact
        wanted, wanted_corner = list(Side).index(fact.value), list(Side).index(corner) if corner else -1
        side, face, second = (touches[name][:, index] for name in ("side", "face", "second_side"))
        on_named_corner = (touches["on_corner"][:, index] > 0) & (side == wanted_corner) & (second == wanted)
        fits = fits & ((side == wanted) | (face == wanted) | on_named_corner)
        merit = merit + 2 * (side == wanted) + 2 * (face == wanted) + (second == wanted_corner) + 1
    return fits * merit
