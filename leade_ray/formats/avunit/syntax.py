"""From text to a tree."""

from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, UnexpectedInput, UnexpectedToken

from leade_ray.errors import InputError

MAX_CHARS = 10_000_000
_TYPOGRAPHY = str.maketrans("“”‘’，；（）：＝", "\"\"'',;():=")  # as word processors and Chinese keyboards give them


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["program", "entry"], maybe_placeholders=True)


def parse(text: str, source: str, start: str = "program") -> Any:
    if len(text) > MAX_CHARS:
        raise InputError(f"{source}: it is past the limit of {MAX_CHARS:,} characters")
    try:
        return _parser().parse(text.translate(_TYPOGRAPHY), start=start)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise InputError(f"{source}, line {error.line}: it ends in the middle; is a bracket left open?") from None
        found = text[error.pos_in_stream or 0 :].partition("\n")[0]
        raise InputError(f"{source}, line {error.line}, column {error.column}: did not expect {found!r:.40}") from None
