"""Reads a cell as a number or a date, in both of the ways that its writer may have meant.

`1,200` and `03/04/2025` say nothing alone. Their column, or their document, has to decide.
"""

import re
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

from citeloop.readers.tables.values import CURRENCY

_NUMBER = re.compile(
    rf"(?P<before>[-+−–( ]*)(?P<currency>{CURRENCY})?(?P<inner>[-−–( ]*)"
    r"(?P<digits>\d[\d.,'’ ]*(?<=\d)|[.,]\d+)(?P<exponent>[Ee][-+]\d\d?)?(?P<close> ?\))?"
    rf"(?P<unit> ?%| ?{CURRENCY}| [^\W\d_]{{1,8}})?(?P<after> ?[-)])?[*†‡]*"
)
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|[,'’ ]\d{3})+)(?:\.(\d+))?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,(\d+))?")
_GROUP_MARKS = str.maketrans("", "", ".,'’ ")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_LONGEST = 60

_CLOCK = re.compile(r"[T, ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AP]M|Z)?$", re.I)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th|\.)?", r"[^\W\d_]{3,9}\.?"
_IN_WORDS = re.compile(
    rf"(?:[A-Z][a-z]+, )?(?:{_DAY}[ -]{_MONTH},?[ -](?:\d\d)?\d\d|{_MONTH} {_DAY},? \d{{4}})"
)
_GERMAN_MONTHS = (
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
)


class Readings(NamedTuple):
    """As SQL writes them. One is None where the cell cannot have been meant that way."""

    english: str | None
    """With a decimal point, or the month before the day."""
    continental: str | None
    """With a decimal comma, or the day before the month."""
    unit: str = ""


class _MonthNames(parser.parserinfo):  # type: ignore[misc]
    MONTHS = [  # noqa: RUF012 (the library's own attribute)
        (*english, german, german[:3])
        for english, german in zip(parser.parserinfo.MONTHS, _GERMAN_MONTHS.split(), strict=True)
    ]


def read_number(cell: str) -> Readings | None:
    if cell.isascii() and cell.isdigit():
        return Readings(cell, cell)
    if len(cell) > _LONGEST or not (match := _NUMBER.fullmatch(cell.translate(_FULL_WIDTH))):
        return None
    before, currency, inner, digits, exponent, close, unit, after = match.groups("")
    signs = before + inner + close + after
    if signs.count("(") != signs.count(")") or (currency and unit):
        return None
    sign = "-" if signs.strip("+ ") else ""
    english, continental = (
        _spell(sign, digits, exponent, way) for way in (_WITH_POINT, _WITH_COMMA)
    )
    return (
        Readings(english, continental, currency or unit.strip()) if english or continental else None
    )


def read_date(cell: str) -> Readings | None:
    if len(cell := cell.translate(_FULL_WIDTH)) > _LONGEST:
        return None
    if not (clock := _CLOCK.search(cell)):
        return _read_day(cell)
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if (half := (clock[4] or "").upper()) in ("AM", "PM"):
        hour = hour % 12 + 12 * (half == "PM")
    if hour > 23 or minute > 59 or second > 59 or not (day := _read_day(cell[: clock.start()])):
        return None
    english, continental = (one and f"{one} {time(hour, minute, second)}" for one in day[:2])
    return Readings(english, continental)


def _spell(sign: str, digits: str, exponent: str, way: re.Pattern[str]) -> str | None:
    if not (match := way.fullmatch(digits)):
        return None
    whole = match[1].translate(_GROUP_MARKS) or "0"
    return f"{sign}{whole}.{match[2]}{exponent}" if match[2] else f"{sign}{whole}{exponent}"


@lru_cache(maxsize=65_536)
def _read_day(text: str) -> Readings | None:
    english = continental = None
    if match := _YEAR_FIRST.fullmatch(text):
        english = continental = _day(match[1], match[3], match[4])
    elif match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = match.groups()
        english, continental = _day(year, first, second), _day(year, second, first)
        if mark == ".":  # Only ever written day first. 1.2.10 is a version.
            english = continental = continental if len(text) >= len("1.1.2000") else None
    elif _IN_WORDS.fullmatch(text):
        try:
            english = continental = str(parser.parse(text, _MonthNames(dayfirst=True)).date())
        except ValueError:
            return None
    return Readings(english, continental) if english or continental else None


def _day(year: str, month: str, day: str) -> str | None:
    try:
        full = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year  # noqa: DTZ007
        return str(date(full, int(month), int(day)))
    except ValueError:
        return None
