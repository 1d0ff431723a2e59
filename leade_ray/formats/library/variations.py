"""OpenSCENARIO's parameter variation files as families."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.formats.library.maps import Maps
from leade_ray.formats.openscenario import (
    Files,
    Variation,
    meets_constraints,
    read_openscenario,
    read_variation,
    survey,
)
from leade_ray.formats.reading import Reading
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.family import Dimension, Family, digest_of

MAX_COMBINATIONS = 1_000_000
TOO_FEW_TO_SEARCH = 256
QUANTILES, REDRAWS = 1000, 200


def read_whole(path: Path, parameters: dict[str, str], ego: str | None, map: Path | None, files: Files) -> Reading:
    """The error lists all that is unsupported, a line each."""
    try:
        return read_openscenario(path, parameters, ego, map=map, files=files)
    except InputError as error:
        raise InputError("\n".join(survey(path, parameters, ego, map=map, files=files).unsupported) or error) from None


class Varied(Family):
    """A variation file, or the part of it that is on one map."""

    def __init__(self, variation: Variation, ego: str | None, given_map: Path | None, files: Files) -> None:
        self._variation, self._ego, self._given_map, self._files = variation, ego, given_map, files
        self.dimensions = [
            Dimension(" ".join(one.names), one.categorical, one.count or 0) for one in variation.dimensions
        ]
        self._pinned: tuple[int, Sequence[float]] | None = None

    def pin(self, dimension: int, genes: Sequence[float]) -> None:
        """Narrows a dimension to these of its values."""
        self._pinned, name = (dimension, genes), self.dimensions[dimension].name
        self.dimensions = [
            *self.dimensions[:dimension],
            Dimension(name, True, len(genes)),
            *self.dimensions[dimension + 1 :],
        ]

    def settle(self, label: str, maps: Maps) -> "Varied":
        first = self._values(np.asarray(self.seeds[0]) if self.in_full else np.full(len(self.dimensions), 0.5))
        reading = read_whole(self._variation.scenario_path, first, self._ego, self._given_map, self._files)
        self.map_path, self.terrain = maps.adopt(reading.map_path, reading.terrain)
        self.label, self.notes = label, reading.notes
        self.digest = digest_of(self._files.digest, repr((self._ego, self.in_full)))
        return self

    def scenario(self, genome: Floats) -> Scenario:
        path, values = self._variation.scenario_path, self._values(genome)
        try:
            return read_openscenario(
                path, values, self._ego, map=self._given_map, files=self._files, terrain=self.terrain
            ).scenario
        except InputError as error:
            raise InputError(f"{error} (with {json.dumps(values)})") from None

    def _values(self, genome: Floats) -> dict[str, str]:
        """Where the file's constraints forbid a genome, one gene after another is drawn again."""
        genes, rng = genome.copy(), np.random.default_rng(zlib.crc32(genome.tobytes()))
        for _ in range(REDRAWS):
            meant = genes.tolist()
            if self._pinned:
                dimension, pool = self._pinned
                meant[dimension] = pool[self.dimensions[dimension].level(meant[dimension])]
            values = self._variation.at(meant)
            if self.in_full or meets_constraints(self._variation.scenario_path, values, files=self._files):
                break
            genes[rng.integers(len(genes))] = rng.random()
        return values


def varied_families(
    path: Path, label: str, files: Files, maps: Maps, ego: str | None, given_map: Path | None,
    is_searched: bool,
) -> Iterator[Varied]:  # fmt: skip
    variation = read_variation(path, root=files.xml(path))
    logic = files.xml(variation.scenario_path).find("RoadNetwork/LogicFile")
    road = "" if logic is None or given_map else logic.get("filepath", "").strip()
    road = road[1:] if road.startswith("$") else ""  # the parameter that names the map
    parts: dict[str, list] = defaultdict(list)
    in_full = not is_searched or (variation.runs is None and len(variation) <= TOO_FEW_TO_SEARCH)
    at = next((index for index, one in enumerate(variation.dimensions) if road in one.names), None)
    if in_full:
        if len(variation) > MAX_COMBINATIONS:
            raise InputError(
                f"{path}: its {len(variation):,} combinations are past the limit of {MAX_COMBINATIONS:,} that can be "
                "run in full; use --variations search"
            )
        for genes in map(variation.genes, range(len(variation))):
            if meets_constraints(variation.scenario_path, values := variation.at(genes), files=files):
                parts[values.get(road, "")].append(genes)
        if not parts:
            raise InputError(
                f"{path}: the constraints of {variation.scenario_path.name} allow none of its combinations"
            )
    elif at is None:
        parts[""] = []
    else:
        count = min(variation.dimensions[at].count or QUANTILES, QUANTILES)
        for gene in ((np.arange(count) + 0.5) / count).tolist():
            parts[variation.dimensions[at].at(gene).get(road, "")].append(gene)
    for name, genes in parts.items():
        family = Varied(variation, ego, given_map, files)
        if in_full:
            family.in_full, family.seeds = True, np.array(genes)
        elif at is not None:
            family.pin(at, genes)
        is_plain = len({Path(one).stem for one in parts}) == len(parts)
        family.settle(label if len(parts) == 1 else f"{label} on {Path(name).stem if is_plain else name}", maps)
        family.file = label
        if forbidden := in_full * (len(variation) - sum(map(len, parts.values()))):
            remark = f"{path}: its scenario's constraints forbid {forbidden:,} of {len(variation):,} combinations"
            family.notes = [*family.notes, remark]
        yield family
