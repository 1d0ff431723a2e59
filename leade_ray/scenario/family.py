"""A family of concrete scenarios that comes from something other than a requirement: a file, or a crash report."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from leade_ray.arrays import Floats
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario


def digest_of(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]


class Dimension(NamedTuple):
    name: str
    categorical: bool = False  # near genes do not mean near scenarios
    levels: int = 0  # how many values it has; 0 for a continuous one

    def level(self, gene: float) -> int:
        return min(int(gene * self.levels), self.levels - 1)


class Family(ABC):
    """It is pickled to every rig, perhaps on another machine, so `scenario` reads no file.

    Its seeds run first, once each. Then it is searched, unless it has no dimensions or is `in_full`.
    """

    label: str  # stored as `requirement`; no two families of a campaign share one
    digest: str  # of all that decides its scenarios, the map aside
    map_path: Path  # the one file, which the store keeps a copy of
    terrain: Terrain  # families on one map share the object
    dimensions: Sequence[Dimension] = ()
    seeds: Sequence[Sequence[float]] | Floats = ()  # genomes
    in_full: bool = False  # the seeds are all there is to run
    file: str | None = None  # the label of its source, if that gives several families
    asserts: bool = False  # its scenarios have assertions
    notes: Sequence[str] = ()  # what was left out in reading it
    criteria = None  # a requirement's margins, of which a family has none

    @property
    def is_searched(self) -> bool:
        return bool(self.dimensions) and not self.in_full

    @abstractmethod
    def scenario(self, genome: Floats) -> Scenario:
        """The same genes, each in [0, 1], always give the same scenario. Its `parameters` say what they came to.

        Raises InputError if they make no sense together, which is stored as that scenario's status.
        """
