"""The units and scales that code knows. Any other word after a number is left to a model."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: Decimal = Decimal(1)
    variant: str = ""
    """Tells working days from calendar days, and Canadian dollars from Australian ones."""


RATIO, PERCENT = Unit("ratio"), Unit("ratio", Decimal("0.01"))
MINUTE, DAY, MONTH, YEAR = (Unit("duration", Decimal(n)) for n in (1, 1440, 43830, 525960))

# A word must end here. A sign or a Chinese character needs no space after it.
_END = r"(?i:(?<![a-zа-яё])|(?![a-zа-яёäöüß²³&]))"
_START = re.compile(r"[^\s\d.,;:|()]")
_SCALES = {
    10**12: r"trillions?|tn|billionen|трлн\.?|万亿",
    10**9: r"billions?|bn|milliarden?|mrd\.?|млрд\.?|миллиард\w*|十亿",
    10**8: "亿",
    10**7: "crores?|千万",
    10**6: r"million(?:s|en)?|mn|mio\.?|млн\.?|миллион\w*|百万",
    10**5: "lakhs?",
    10**4: "万",
    10**3: r"thousands?|tausend|tsd\.?|тысяч\w*|тыс\.?|千(?![米克瓦])",
}
SCALE = re.compile(f"(?:{'|'.join(f'({words})' for words in _SCALES.values())}){_END}", re.I)
SCALE_LETTERS = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9}


def scale_of(match: re.Match[str]) -> int:
    return list(_SCALES)[(match.lastindex or 1) - 1]


def units_at(text: str, start: int) -> tuple[list[Unit], int]:
    """The units with the longest name at `start`, and where it ends. "pounds" names two."""
    if not _START.match(text, start):
        return [], start
    found = [(unit, m.end()) for unit, name in _names() if (m := name.match(text, start))]
    end = max((end for _, end in found), default=start)
    first = {unit.dimension: unit for unit, stop in reversed(found) if stop == end}
    return list(reversed(first.values())), end


@cache
def _names() -> list[tuple[Unit, re.Pattern[str]]]:
    rows = files(__package__).joinpath("units.txt").read_text("utf-8").splitlines()
    names = []
    for kind, factor, *spellings in (row.split() for row in rows if row[0] != "#"):
        dimension, _, variant = kind.partition(":")
        above, below = Fraction(factor).as_integer_ratio()
        cased = "|".join(s if len(s) == 1 or s != s.lower() else f"(?i:{s})" for s in spellings)
        # Chinese has no spaces, so a wildcard that took its characters would take whole clauses.
        pattern = cased.replace("_", r"[\s-]").replace(r"\w", "[a-zа-яёäöüß]")
        unit = Unit(dimension, Decimal(above) / below, variant)
        names.append((unit, re.compile(f"(?:{pattern}){_END}")))
    return names
