"""The expressions that OpenSCENARIO writes as ${...}."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

LONGEST, DEEPEST = 4000, 50
Values = Mapping[str, Any]
Term = Callable[[Values], float | bool]

_TOKEN = re.compile(r"\s*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(\$?[A-Za-z_]\w*|\S))", re.ASCII)
_CONSTANTS = {"pi": math.pi, "true": True, "false": False}
_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(math, name) for name in ("floor", "ceil", "sqrt", "pow", "sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan")},
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
    "sign": lambda x: (x > 0) - (x < 0),
    "abs": abs, "min": min, "max": max,
}  # fmt: skip
_BINARY: dict[str, tuple[int, Any]] = {
    "or": (1, lambda a, b: bool(a or b)), "and": (2, lambda a, b: bool(a and b)),
    "+": (4, operator.add), "-": (4, operator.sub),
    "*": (5, operator.mul), "/": (5, operator.truediv), "%": (5, math.fmod),
}  # fmt: skip
_UNARY: dict[str, tuple[int, Any]] = {"not": (3, operator.not_), "-": (6, operator.neg), "+": (6, operator.pos)}


def evaluate(text: str, values: Values) -> float | bool:
    """Raises ValueError with the cause."""
    try:
        result = _parse(text)(values)
    except KeyError as error:
        raise ValueError(f"there is no parameter ${error.args[0]}") from None
    except (ArithmeticError, TypeError) as error:
        raise ValueError(str(error)) from None
    if not math.isfinite(result):
        raise ValueError("its value is not a finite number")
    return result if isinstance(result, bool) else float(result)


@lru_cache(maxsize=4096)
def _parse(text: str) -> Term:
    if len(text) > LONGEST:
        raise ValueError(f"an expression may be at most {LONGEST} characters long")
    tokens = [None, *(float(number) if number else word for number, word in reversed(_TOKEN.findall(text)))]
    term = _term(tokens, 0, 0)
    _expect(tokens, None)
    return term


def _expect(tokens: list[Any], wanted: str | None) -> None:
    if (found := tokens.pop()) != wanted:
        raise ValueError(f"expected {wanted or 'the end'}, not {'the end' if found is None else found}")


def _term(tokens: list[Any], binding: int, depth: int) -> Term:
    if depth > DEEPEST:
        raise ValueError(f"an expression may nest at most {DEEPEST} deep")
    first, rest = _operand(tokens, depth), []
    while tokens[-1] in _BINARY and _BINARY[tokens[-1]][0] > binding:
        strength, function = _BINARY[tokens.pop()]
        rest.append((function, _term(tokens, strength, depth + 1)))

    def chain(values: Values) -> float | bool:
        result = first(values)
        for function, term in rest:
            result = function(result, term(values))
        return result

    return chain if rest else first


def _operand(tokens: list[Any], depth: int) -> Term:
    token = tokens.pop()
    if isinstance(token, float) or token in _CONSTANTS:
        constant = _CONSTANTS.get(token, token)
        return lambda values: constant
    if token in _UNARY:
        strength, unary = _UNARY[token]
        inner = _term(tokens, strength, depth + 1)
        return lambda values: unary(inner(values))
    if token == "(":
        inner = _term(tokens, 0, depth + 1)
        _expect(tokens, ")")
        return inner
    if token in _FUNCTIONS:
        _expect(tokens, "(")
        function, arguments = _FUNCTIONS[token], [_term(tokens, 0, depth + 1)]
        if token in ("pow", "min", "max"):
            _expect(tokens, ",")
            arguments.append(_term(tokens, 0, depth + 1))
        _expect(tokens, ")")
        return lambda values: float(function(*(argument(values) for argument in arguments)))
    if token and token.startswith("$") and (name := token[1:]):
        return lambda values: value if isinstance(value := values[name], bool) else float(value)
    raise ValueError("it ends too soon" if token is None else f"{token!r:.40} is not a number, parameter or function")
