"""Parameter variation files."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from leade_ray.errors import InputError
from leade_ray.formats.openscenario.files import Xml, beside, kind_of, load_xml
from leade_ray.formats.openscenario.nodes import Node, as_text

Values = dict[str, str]
EDGE = 1e-9  # keeps the quantiles of unbounded distributions finite


@dataclass(frozen=True)
class Dimension:
    """One distribution. It has `count` values, or is continuous."""

    names: tuple[str, ...]
    count: int | None
    categorical: bool  # its values have no order
    _pick: Callable[[Any], Values]  # by index, or by quantile if it is continuous

    def value(self, index: int) -> Values:
        return self._pick(index)

    def at(self, share: float) -> Values:
        """A uniform `share` in [0, 1] gives its distribution."""
        if self.count is None:
            return self._pick(min(max(share, EDGE), 1 - EDGE))
        return self._pick(min(int(share * self.count), self.count - 1))


@dataclass(frozen=True)
class Variation:
    """Indexed, it gives every combination in turn, or the draws of a stochastic one."""

    scenario_path: Path
    dimensions: tuple[Dimension, ...]
    runs: int | None = None  # if stochastic
    seed: int = 0

    def __len__(self) -> int:
        return self.runs if self.runs is not None else math.prod(one.count or 1 for one in self.dimensions)

    def __getitem__(self, index: int) -> Values:
        return self.at(self.genes(index))

    def genes(self, index: int) -> list[float]:
        """The last dimension varies fastest."""
        if not 0 <= index < len(self):
            raise IndexError(index)
        if self.runs is not None:
            return np.random.default_rng([self.seed, index]).random(len(self.dimensions)).tolist()
        genes = []
        for count in (one.count or 1 for one in reversed(self.dimensions)):
            index, level = divmod(index, count)
            genes.append((level + 0.5) / count)
        return genes[::-1]

    def at(self, genes: Sequence[float]) -> Values:
        chosen = (dimension.at(gene) for dimension, gene in zip(self.dimensions, genes, strict=True))
        return {name: value for values in chosen for name, value in values.items()}


def read_variation(path: str | Path, *, root: Xml = None) -> Variation:
    root = load_xml(path) if root is None else root
    if kind_of(root) != "variation":
        raise InputError(f"{path}: this is a {kind_of(root)} file, with no ParameterValueDistribution")
    node = Node(root, Path(path), {}).child("ParameterValueDistribution")
    scenario_path = beside(Path(path), node.child("ScenarioFile").text("filepath"))
    if stochastic := node.find("Stochastic"):
        runs, seed = stochastic.whole("numberOfTestRuns"), abs(int(stochastic.number("randomSeed", 0.0)))
        if runs < 1:
            raise stochastic.error("numberOfTestRuns must be 1 or more")
        return Variation(scenario_path, tuple(map(_stochastic, stochastic.children())), runs, seed)
    dimensions = tuple(map(_deterministic, node.child("Deterministic").children()))
    if math.prod(one.count or 1 for one in dimensions) > 10**18:
        raise node.error("it has more than the limit of 10^18 combinations")
    return Variation(scenario_path, dimensions)


def _written(node: Node, name: str) -> str:
    """An expression is left for the scenario, whose parameters it may use."""
    return node.xml.get(name) if node.has(name) else node.text(name)


def _deterministic(node: Node) -> Dimension:
    kind = node.child()
    if kind.tag == "ValueSetDistribution":
        sets = [
            {_written(one, "parameterRef").removeprefix("$"): _written(one, "value") for one in values.children()}
            for values in kind.children()
        ]
    elif kind.tag == "DistributionSet":
        sets = [{_name(node): _written(one, "value")} for one in kind.children()]
    elif kind.tag == "DistributionRange":
        (low, high), step = _range(kind.child("Range")), kind.number("stepWidth")
        if step <= 0 or (high - low) / step > 1e9:
            raise kind.error("stepWidth must be above 0, and give at most a billion steps")
        return Dimension(
            (_name(node),), int((high - low) / step + 1e-9) + 1, False, partial(_step, _name(node), low, step)
        )
    else:
        raise kind.unsupported()
    if not sets:
        raise kind.error("it is empty")
    return Dimension(tuple({name: None for one in sets for name in one}), len(sets), True, sets.__getitem__)


def _stochastic(node: Node) -> Dimension:
    name, kind = _name(node), node.child()
    limits = kind.find("Range")
    quantile: Callable[[float], Any]
    if kind.tag == "UniformDistribution":
        quantile = partial(_weighted, [_range(kind.child("Range"))], _shares(kind, [1.0]))
    elif kind.tag in ("Histogram", "ProbabilityDistributionSet"):
        parts = list(kind.children())
        choices = [_range(one.child("Range")) if one.tag == "Bin" else _written(one, "value") for one in parts]
        quantile = partial(_weighted, choices, _shares(kind, [one.number("weight") for one in parts]))
    elif kind.tag in ("NormalDistribution", "LogNormalDistribution"):
        is_log, variance = kind.tag.startswith("Log"), kind.number("variance")
        if variance <= 0 or (is_log and abs(kind.number("expectedValue")) + 7 * variance**0.5 > 30):
            raise kind.error("variance must be above 0, and its values of a usable size")
        normal, ends = NormalDist(kind.number("expectedValue"), math.sqrt(variance)), _range(limits) if limits else None
        quantile = partial(_normal, normal, is_log, ends)
    else:
        raise kind.unsupported()
    return Dimension((name,), None, kind.tag == "ProbabilityDistributionSet", partial(_draw, name, quantile))


def _name(node: Node) -> str:
    return _written(node, "parameterName").removeprefix("$")


def _range(node: Node) -> tuple[float, float]:
    low, high = node.number("lowerLimit"), node.number("upperLimit")
    if low > high:
        raise node.error("lowerLimit is above upperLimit")
    return low, high


def _shares(node: Node, weights: list[float]) -> list[float]:
    if not weights or min(weights) < 0 or not sum(weights):
        raise node.error("it needs weights, none negative and not all zero")
    return [0.0, *(np.cumsum(weights) / sum(weights)).tolist()]


def _step(name: str, low: float, step: float, index: int) -> Values:
    return {name: as_text(round(low + index * step, 10))}


def _draw(name: str, quantile: Callable[[float], Any], share: float) -> Values:
    value = quantile(share)
    return {name: value if isinstance(value, str) else as_text(float(f"{value:.8g}"))}


def _weighted(choices: list[Any], shares: list[float], share: float) -> Any:
    index = int(np.searchsorted(shares, share, "right")) - 1
    choice = choices[index]
    return choice if isinstance(choice, str) else np.interp(share, shares[index : index + 2], choice)


def _normal(normal: NormalDist, is_log: bool, ends: tuple[float, float] | None, share: float) -> float:
    low, high = [normal.cdf(math.log(max(end, 1e-300)) if is_log else end) for end in ends] if ends else (0.0, 1.0)
    value = normal.inv_cdf(min(max(low + share * (high - low), EDGE), 1 - EDGE))
    value = math.exp(value) if is_log else value
    return min(max(value, ends[0]), ends[1]) if ends else value
