"""Numbers and ranges with units, as people write them, in SI."""

import re
from typing import NamedTuple

_UNITS = {  # in the order tried: m/s2 before m/s before m
    r"m\s?/\s?s\s?(?:\^|\*\*)?2|m/s/s|mps2|m\s?s\^?-2"
    r"|met(?:er|re)s? per second squared|米[每/](?:二次方|平方)秒|米[每/]秒(?:2|的?平方)": (
        "accel",
        1.0,
    ),
    r"km\s?/\s?hr?|km[ _]?p?h|kph|kilomet(?:er|re)s? (?:per|an) hour|(?:公里|千米)[每/]小?时|码|迈": ("speed", 1 / 3.6),
    r"mph|mi/h|miles? (?:per|an) hour|英里[每/]小?时": ("speed", 0.44704),
    r"m\s?/\s?s(?:ec)?|mps|met(?:er|re)s? (?:per|a) second|米[每/]秒": ("speed", 1.0),
    r"ms|milliseconds?|毫秒": ("time", 0.001),
    r"seconds?|secs?|s|秒钟?": ("time", 1.0),
    r"cm|centimet(?:er|re)s?|厘米": ("length", 0.01),
    r"km|公里|千米": ("length", 1000.0),
    r"met(?:er|re)s?|m|米": ("length", 1.0),
    r"ft|feet|foot": ("length", 0.3048),
    r"yards?|yds?": ("length", 0.9144),
    r"g": ("accel", 9.81),
}
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = (
    {word: number for number, word in enumerate([*_ONES.split(), "seventeen", "eighteen", "nineteen"])}
    | {word: 20 + 10 * number for number, word in enumerate(_TENS.split())}
    | {word: number for number, word in enumerate("零一二三四五六七八九")}
    | {"两": 2}
)
_SCALES = {"十": 10, "百": 100, "hundred": 100}
_ENGLISH = "|".join(sorted((word for word in [*NUMBER_WORDS, "hundred"] if word.isascii()), key=len, reverse=True))
HAN_NUMBER = "[零一二两三四五六七八九十百]{1,6}"
_DIGITS = r"[0-9]{1,9}(?:[.,][0-9]{1,17})?(?:e[-+]?0?[0-9])?|\.[0-9]{1,17}"
_NUMBER = rf"{_DIGITS}|(?:{_ENGLISH})(?:[ -](?:{_ENGLISH})){{0,3}}|half an?|半|{HAN_NUMBER}(?:点{HAN_NUMBER})?"
_UNIT = rf"(?:{'|'.join(_UNITS)})(?![a-z])"
_THROUGH = r"\.\.+|[-–—~〜]{1,2}|to|至|到|±|\+/?-"
_AMOUNT = (
    rf"(?P<lead>between\s|from\s|时速为?约?|每小时)?\s?(?P<minus>(?<![a-z0-9])[-−])?(?P<low>{_NUMBER})"
    rf"(?:\s?(?P<low_unit>{_UNIT})?\s?(?P<through>{_THROUGH}|(?(lead)and|(?!)))\s?[-−]?(?P<high>{_NUMBER}))?"
)
QUANTITY = rf"{_AMOUNT}[\s-]?(?P<unit>{_UNIT})"
_WHOLE = re.compile(rf"{_AMOUNT}[\s-]?(?P<unit>{_UNIT})?", re.IGNORECASE)
_UNIT_AT_END = re.compile(rf"(?<![a-z/])[(\[]?(?:in )?({_UNIT})[)\]]?\s*$", re.IGNORECASE)
_UNIT_PATTERNS = [(re.compile(pattern, re.IGNORECASE), meaning) for pattern, meaning in _UNITS.items()]


class Quantity(NamedTuple):
    """`first` and `second` are in the order written, and equal for one number."""

    dimension: str  # speed, length, time or accel; empty where the two ends disagree or a comma is ambiguous
    first: float
    second: float


def unit_meaning(unit: str) -> tuple[str, float]:
    return next((meaning for pattern, meaning in _UNIT_PATTERNS if pattern.fullmatch(unit)), ("", 1.0))


def split_unit(heading: str) -> tuple[str, str]:
    """`Speed (km/h)` is `Speed ` and `km/h`."""
    found = _UNIT_AT_END.search(heading)
    return (heading[: found.start()], found[1]) if found and found.start() else (heading, "")


def number(text: str) -> float:
    text = text.lower()
    if text[-1].isdigit():
        return float(text.replace(",", "."))
    if text.startswith(("half", "半")):
        return 0.5
    whole, _, decimals = text.partition("点")
    total = part = 0
    for word in re.findall(r"[a-z]+|[^\s-]", whole):
        if word in _SCALES:
            total, part = total + (part or 1) * _SCALES[word], 0
        else:
            part += NUMBER_WORDS.get(word, 0)
    return total + part + float("0." + "".join(str(NUMBER_WORDS.get(digit, 0)) for digit in decimals))


def quantity(match: re.Match[str], default_unit: str = "") -> Quantity:
    dimension, scale = unit_meaning(match["unit"] or default_unit)
    if scale == 1000 and (match["lead"] or "").startswith(("时速", "每小时")):
        dimension, scale = "speed", 1 / 3.6
    low_dimension, low_scale = unit_meaning(match["low_unit"]) if match["low_unit"] else (dimension, scale)
    first = number(match["low"]) * low_scale
    second = number(match["high"]) * scale if match["high"] else first
    if match["through"] in ("±", "+-", "+/-"):
        first, second = max(first - second, 0), first + second
    if match["minus"] and dimension == "accel":
        first, second = sorted((first, second))
    elif match["minus"] or low_dimension != dimension or re.search(r"[1-9][0-9]*,[0-9]{3}(?![0-9])", match[0]):
        dimension = ""
    return Quantity(dimension, round(first, 4), round(second, 4))


def whole_quantity(text: str, default_unit: str) -> Quantity | None:
    """Reads a text that is one number or range and nothing else."""
    match = _WHOLE.fullmatch(text)
    return quantity(match, default_unit) if match else None
