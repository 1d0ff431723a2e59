"""Evaluates a program's tree. A name is worked out when it is first used, so what nothing uses does no harm."""

import math
import operator
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from leade_ray.errors import InputError
from leade_ray.formats.avunit import formulas
from leade_ray.formats.avunit.constructors import CONSTRUCTORS, stage
from leade_ray.formats.avunit.formulas import Term, Track, term
from leade_ray.formats.avunit.syntax import parse
from leade_ray.formats.avunit.values import (
    Agent,
    Clock,
    Heading,
    LanePoint,
    Misuse,
    Pair,
    Point,
    Word,
    is_coordinate,
    misfit,
    number,
    position,
)

Choose = Callable[[str, float, float], float]  # a range's name and bounds
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": math.pow}
MAX_STRING_CHARS, MAX_NUMBER = 1000, 1e12


class Interpreter:
    def __init__(self, statements: Sequence[Any], source: str, choose: Choose) -> None:
        self._statements, self._source, self._choose = statements, source, choose
        self._assigned: dict[str, list[int]] = defaultdict(list)
        for index, statement in enumerate(statements):
            if statement.data == "assignment":
                self._assigned[statement.children[0]].append(index)
        self._values: dict[int, Any] = {}
        self._ranges: Counter[str] = Counter()
        self._at = 0

    def statement(self, index: int) -> Any:
        if index not in self._values:
            (name, tree), outer, self._at = self._statements[index].children, self._at, index
            try:
                value = self.value(tree)
                if self._statements[index].data == "assertion":
                    formulas.formula(value)
            except (Misuse, RecursionError) as error:
                cause = error if isinstance(error, Misuse) else "it is nested too deeply"
                raise InputError(f"{self._source}, line {name.line}: {cause}") from None
            for agent in value if isinstance(value, list) else [value]:
                if isinstance(agent, Agent) and not agent.line:
                    agent.name, agent.line = str(name) if agent is value else "", name.line
            self._values[index], self._at = value, outer
        return self._values[index]

    def value(self, tree: Any) -> Any:
        return None if tree is None else getattr(self, f"_{tree.data}")(*tree.children)

    def _name(self, name: str) -> Any:
        """The latest assignment above."""
        places = self._assigned.get(name, ())
        above = bisect_left(places, self._at)
        return self.statement(places[above - 1]) if above else Word(str(name))

    def _number(self, text: str) -> float:
        return _bounded(float(text))

    def _string(self, text: str) -> str:
        return text[1:-1]

    def _clock(self, text: str) -> Clock:
        hour, minute = map(int, text.split(":"))
        if minute > 59 or hour + minute / 60 > 24:
            raise Misuse(f"{text} is no time of day")
        return Clock(hour + minute / 60)

    def _times_pi(self, factor: Any = None) -> float:
        return math.pi * (1.0 if factor is None else number(self.value(factor)))

    def _items(self, trees: Sequence[Any]) -> tuple[Any, ...]:
        items = list(map(self.value, trees))
        while items and items[-1] is None:
            items.pop()
        return tuple(items)

    def _group(self, *trees: Any) -> Any:
        items = self._items(trees)
        return items[0] if len(items) == 1 else items

    def _bag(self, *trees: Any) -> list[Any]:
        return [self.value(tree) for tree in trees if tree is not None]

    def _pair(self, key: str, tree: Any) -> Pair:
        return Pair(str(key), self.value(tree))

    def _scenario(self, parts: Any) -> Any:
        return stage(self.value(parts))

    def _call(self, name: str, group: Any) -> Any:
        if name.lower() not in CONSTRUCTORS:
            raise Misuse(f"{name:.60}(...) is not supported")
        return CONSTRUCTORS[name.lower()](*self._items(group.children))

    def _range(self, group: Any) -> float:
        bounds = sorted(map(number, self._items(group.children)))
        if len(bounds) != 2 or not self._statements:
            raise Misuse("a range has two bounds" if self._statements else "a range belongs in an AVUnit file")
        if bounds[0] == bounds[1]:
            return bounds[0]
        name = str(self._statements[self._at].children[0])
        self._ranges[name] += 1
        return self._choose(name if self._ranges[name] == 1 else f"{name}.{self._ranges[name]}", *bounds)

    def _spread(self, centre: Any, across: Any, along: Any) -> Point:
        if not isinstance(point := position(self.value(centre)), Point):
            raise Misuse('a range along a lane is written "lane"->range(a, b)')
        return Point(point.spot + complex(self._range(across), self._range(along)), point.is_from_ego)

    def _framed(self, frame: Any, tree: Any) -> Any:
        name, value = frame.children[0], self.value(tree)
        if name == "WGS84":
            raise Misuse("WGS84 is not supported; give the map's own coordinates, or a lane")
        if isinstance(value, str) or isinstance(point := position(value), LanePoint):
            return value
        return Point(point.spot, name == "IMU" or point.is_from_ego)

    def _heading(self, tree: Any, unit: Any, related: Any) -> Heading:
        angle, reference = number(self.value(tree), "an angle"), self.value(related)
        if isinstance(reference, Word) and reference.text.lower() == formulas.EGO:
            reference = formulas.EGO
        elif not isinstance(reference, LanePoint | Agent | None):
            raise misfit(reference, "EGO, a road user or a point of a lane")
        return Heading(math.radians(angle) if unit.children[0] == "deg" else angle, reference)

    def _arrow(self, left: Any, right: Any) -> Any:
        before, after = self.value(left), self.value(right)
        if isinstance(after, float) or isinstance(before, str):
            lane = before.text if isinstance(before, Word) else before
            if not isinstance(lane, str):
                raise misfit(before, "a lane's id")
            return LanePoint(lane, number(after, "a distance along the lane"))
        return term("->", before, after)

    def _sum(self, first: Any, *rest: Any) -> Any:
        value = self.value(first)
        for sign, tree in zip(rest[::2], rest[1::2], strict=True):
            value = _calculated(sign[-1], value, self.value(tree))
        return value

    _product = _sum

    def _signed(self, sign: str, tree: Any) -> Any:
        return _calculated("*", -1.0 if sign[-1] == "-" else 1.0, self.value(tree))

    def _power(self, base: Any, exponent: Any) -> float:
        return _calculated("^", number(self.value(base)), number(self.value(exponent)))

    def _track(self, _: str, *keys: str) -> Track:
        kind = keys[0].lower()
        if (kind, len(keys)) == (formulas.EGO, 1):
            return Track(formulas.EGO)
        if (kind, len(keys)) != ("truth", 2):
            raise Misuse(f"[{keys[0]:.40}] is not supported: a trace has [ego] and [truth][NAME]")
        return formulas.track(self._name(keys[1]))

    def _comparison(self, left: Any, sign: str, right: Any) -> Term:
        return term(str(sign), self.value(left), self.value(right))

    def _window(self, start: Any, end: Any) -> tuple[float, float]:
        return number(self.value(start)), number(self.value(end))

    def _prefixed(self, prefix: Any, window: Any, tree: Any) -> Term:
        return term(prefix.children[0].replace("!", "~"), self.value(tree), window_s=self.value(window))

    def _until(self, left: Any, window: Any, right: Any) -> Term:
        return term("U", self.value(left), self.value(right), window_s=self.value(window))

    def _both(self, *trees: Any) -> Term:
        return term("&", *map(self.value, trees))

    def _either(self, *trees: Any) -> Term:
        return term("|", *map(self.value, trees))


def _bounded(value: float) -> float:
    if not abs(value) <= MAX_NUMBER:
        raise Misuse(f"a number is past the limit of {MAX_NUMBER:g}")
    return value


def _calculated(sign: str, left: Any, right: Any) -> Any:
    if isinstance(left, float) and isinstance(right, float):
        try:
            return _bounded(OPERATORS[sign](left, right))
        except (ArithmeticError, ValueError):
            raise Misuse(f"{left:g} {sign} {right:g} has no value") from None
    if isinstance(left, str) and isinstance(right, str) and sign == "+":
        if len(left) + len(right) > MAX_STRING_CHARS:
            raise Misuse(f"a string is past the limit of {MAX_STRING_CHARS} characters")
        return left + right
    if isinstance(left, Point):
        return Point(complex(*_calculated(sign, (left.spot.real, left.spot.imag), right)), left.is_from_ego)
    if is_coordinate(left) or is_coordinate(right):
        sides = (side[:2] if is_coordinate(side) else (number(side),) * 2 for side in (left, right))
        return tuple(_calculated(sign, *parts) for parts in zip(*sides, strict=True))
    return term(sign, left, right)


@lru_cache(1024)
def formula_of(text: str, source: str = "assertion") -> Term:
    """One assertion by itself, in which an actor may be called by its bare name."""
    try:
        return formulas.formula(Interpreter((), source, lambda *_: 0.0).value(parse(text, source, "entry")))
    except (Misuse, RecursionError) as error:
        raise InputError(f"{source}: {error if isinstance(error, Misuse) else 'it is nested too deeply'}") from None
