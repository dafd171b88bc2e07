"""Finds whole dates, so that 2024-03-05 names March and two dates have a distance."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTHS = [
    "jan(?:uary?)?|январ[ьяе]",
    "feb(?:ruary?)?|феврал[ьяе]",
    "mar(?:ch)?|märz|март[ае]?",
    "apr(?:il)?|апрел[ьяе]",
    "ma[yi]|ма[йяе]",
    "jun[ei]?|июн[ьяе]",
    "jul[yi]?|июл[ьяе]",
    "aug(?:ust)?|август[ае]?",
    "sep(?:t|tember)?|сентябр[ьяе]",
    "o[ck]t(?:ober)?|октябр[ьяе]",
    "nov(?:ember)?|ноябр[ьяе]",
    "de[cz](?:ember)?|декабр[ьяе]",
]
_MONTH = re.compile("|".join(f"({month})" for month in _MONTHS), re.IGNORECASE)
_NAMED = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})"
_FORMATS = [
    re.compile(rf"(?<![\da-z]){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR} ?[-/年] ?(?P<month>\d\d?) ?[-/月] ?(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)[./](?P<month>\d\d?)[./]{_YEAR}",
        rf"(?P<month>\d\d?)/(?P<day>\d\d?)/{_YEAR}",
        rf"{_DAY} (?:of )?{_NAMED}(?:,? {_YEAR})?",
        rf"{_NAMED} {_DAY}(?:,? {_YEAR})?",
    )
]
# Stands in where a date names no year.
_ANY_YEAR = 2001


def month_number(word: str) -> int | None:
    match = _MONTH.fullmatch(word)
    return match.lastindex if match else None


def find_dates(text: str) -> Iterator[date]:
    """03/05/2024 comes twice, once in each order."""
    for pattern in _FORMATS:
        for match in pattern.finditer(text):
            month = month_number(match["month"]) or int(match["month"])
            with suppress(ValueError):
                yield date(int(match["year"] or _ANY_YEAR), month, int(match["day"]))
