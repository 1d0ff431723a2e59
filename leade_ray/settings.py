"""The base of every model that users write by hand."""

import difflib
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from leade_ray.errors import InputError


class Settings(BaseModel):
    """Frozen, finite, and refusing unknown keys by name."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}; {suggest(str(key), list(cls.model_fields))}")
        return data

    @classmethod
    def checked(cls, data: Any, source: str) -> Self:
        """Validates `data`, or raises an InputError that names `source` and the first bad field."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] not in ("value_error", "missing") and isinstance(first["input"], str | int | float):
                cause += f", not {first['input']!r:.60}"
            raise InputError(": ".join(filter(None, [source, place.lstrip("."), cause]))) from None


def suggest(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(known)}"
