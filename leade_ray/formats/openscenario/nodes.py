"""XML elements whose attributes are read through the parameters in force, and whose faults are named by line."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from leade_ray.errors import InputError
from leade_ray.formats.openscenario.expressions import evaluate
from leade_ray.formats.openscenario.files import Xml
from leade_ray.scenario.storyboard.model import Rule, Value, compare
from leade_ray.settings import suggest

Model = TypeVar("Model", bound=BaseModel)
Choice = TypeVar("Choice")
REQUIRED: Any = object()
RULES: dict[str, Rule] = {
    "lessThan": "<", "lessOrEqual": "<=", "equalTo": "==", "notEqualTo": "!=", "greaterOrEqual": ">=",
    "greaterThan": ">",
}  # fmt: skip
WHOLE_TYPES = ("int", "integer", "unsignedInt", "unsignedShort")
TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class ConstraintError(InputError):
    """Parameters are outside the values that their file allows."""


class Node:
    __slots__ = ("path", "values", "xml")

    def __init__(self, xml: Xml, path: Path, values: Mapping[str, Value]) -> None:
        self.xml, self.path, self.values = xml, path, values

    @property
    def tag(self) -> str:
        return self.xml.tag

    def said(self, cause: str) -> str:
        return f"{self.path}: line {self.xml.sourceline}: {self.tag}: {cause}"

    def error(self, cause: str) -> InputError:
        return InputError(self.said(cause))

    def unsupported(self, what: str = "this") -> InputError:
        return self.error(f"{what} is not supported")

    def find(self, path: str) -> Self | None:
        """`path` is tags, separated by slashes."""
        xml = self.xml
        for tag in path.split("/"):
            if (xml := next(xml.iterchildren(tag), None)) is None:
                return None
        return type(self)(xml, self.path, self.values)

    def child(self, path: str = "*") -> Self:
        if found := self.find(path):
            return found
        raise self.error("it is empty" if path == "*" else f"it has no {path.removesuffix('/*')}")

    def children(self, tag: str = "*") -> Iterator[Self]:
        return (type(self)(xml, self.path, self.values) for xml in self.xml.iterchildren(tag))

    def has(self, name: str) -> bool:
        return self.xml.get(name) is not None

    def value(self, name: str, default: Any = REQUIRED) -> Any:
        text = self.xml.get(name)
        if text is None:
            if default is REQUIRED:
                raise self.error(f"{name} is missing")
            return default
        if "$" not in text or not (text := text.strip()).startswith("$"):
            return text
        try:
            if text.startswith("${") and text.endswith("}"):
                return evaluate(text[2:-1], self.values)
            return self.values[text[1:]]
        except KeyError:
            raise self.error(f"{name}: there is no parameter {text:.60}") from None
        except ValueError as error:
            raise self.error(f"{name}: {text:.80}: {error}") from None

    def text(self, name: str, default: Any = REQUIRED) -> str:
        value = self.value(name, default)
        return value if value is default else as_text(value)

    def number(self, name: str, default: Any = REQUIRED) -> float:
        value = self.value(name, default)
        return value if value is default else self.typed(value, "double", name)

    def whole(self, name: str, default: Any = REQUIRED) -> int:
        value = self.value(name, default)
        return value if value is default else int(self.typed(value, "int", name))

    def flag(self, name: str, default: Any = REQUIRED) -> bool:
        value = self.value(name, default)
        return value if value is default else self.typed(value, "boolean", name)

    def choice(self, name: str, choices: Mapping[str, Choice], default: Any = REQUIRED) -> Choice:
        word = self.text(name, default).strip()
        if word in choices:
            return choices[word]
        for key, choice in choices.items():
            if key.lower() == word.lower():
                return choice
        raise self.error(f"{name} {word!r:.40} is not supported; {suggest(word, list(choices))}")

    def typed(self, value: Any, kind: str, name: str) -> Any:
        """As a parameter or variable of that type holds it."""
        if kind == "double" or kind in WHOLE_TYPES:
            try:
                number = float(value)
            except (ValueError, OverflowError):
                number = math.nan
            if abs(number) < 1e15 and (kind == "double" or number.is_integer()):
                return number
            raise self.error(f"{name} is {value!r:.40}, not a {'number' if kind == 'double' else 'whole number'}")
        if kind == "boolean" and (word := as_text(value).strip().lower()) not in TRUTHS:
            raise self.error(f"{name} is {value!r:.40}, not true or false")
        return TRUTHS[word] if kind == "boolean" else as_text(value)

    def build(self, model: type[Model], **fields: Any) -> Model:
        try:
            return model(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"{part}: " for part in first["loc"][:1])
            raise self.error(place + first["msg"].removeprefix("Value error, ")) from None

    def scoped(self, given: Mapping[str, Any] | None = None) -> Self:
        """With its own parameters declared, and `given` in place of their defaults."""
        declared = self.find("ParameterDeclarations")
        if not declared and not given:
            return self
        values, unused = dict(self.values), dict(given or {})
        declarations = list(type(self)(declared.xml, self.path, values).children()) if declared else []
        for one in declarations:
            name = one.xml.get("name", "").removeprefix("$")
            value = unused.pop(name) if name in unused else one.value("value")
            if isinstance(value, str) and value.startswith("$"):  # a variation may give an expression
                value = type(self)(one.xml.makeelement(one.tag, value=value), self.path, values).value("value")
            values[name] = one.typed(value, one.xml.get("parameterType", "string"), name)
        for name in unused:
            hint = suggest(name, [one.xml.get("name", "") for one in declarations]) if declarations else "it has none"
            raise self.error(f"there is no parameter {name!r:.60} to set; {hint:.300}")
        for one in declarations:
            if len(one.xml):
                one._check_constraints()
        return type(self)(self.xml, self.path, values)

    def _check_constraints(self) -> None:
        name = self.xml.get("name", "").removeprefix("$")
        value, groups = self.values[name], list(self.children("ConstraintGroup"))
        if groups and not any(all(one._allows(value) for one in group.children()) for group in groups):
            raise ConstraintError(self.said(f"{name} is {as_text(value):.40}, which its constraints do not allow"))

    def _allows(self, value: Value) -> bool:
        rule = self.choice("rule", RULES)
        if isinstance(value, str) and rule not in ("==", "!="):  # lane numbers are often declared as text
            value = self.typed(value, "double", "the parameter")
        return compare(value, rule, self.like(value, "value"))

    def like(self, sample: Value, name: str) -> Value:
        kind = "boolean" if isinstance(sample, bool) else "string" if isinstance(sample, str) else "double"
        return self.typed(self.value(name), kind, name)


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
