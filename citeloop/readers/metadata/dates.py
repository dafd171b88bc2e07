"""Reads a whole date as people and programs write it. One that could mean two days is none."""

import re
from collections import defaultdict
from datetime import date
from functools import cache

from citeloop.readers.typed.spellings import read_date

_LANGUAGES = "de de_AT fr es it pt nl sv da nb fi pl cs ro hu tr el ru uk id"
_WORD = r"[^\W\d_]{3,12}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[.º°])?"
_MONTH, _YEAR = rf"(?P<month>{_WORD})\.?", r"(?P<year>[12]\d{3})(?: ?(?:года|р\.|[гr]\.?)(?!\w))?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_SPELLINGS = [
    re.compile(rf"{_WEEKDAY}{spelling}(?!\d)", re.I)
    for spelling in (
        rf"(?:the )?{_DAY}(?: day of | of | de |[ -]){_MONTH}(?:,? | del? |-){_YEAR}",
        rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}",
        rf"{_YEAR}\. {_MONTH} {_DAY}",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
        r"(?P<figures>[12]\d{3}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.][12]\d{3})",
    )
]


def leading_date(text: str) -> tuple[date | None, str] | None:
    """If the text starts as a date does: the day, unless that is in doubt, and the rest."""
    for spelling in _SPELLINGS:
        if not (found := spelling.match(text)):
            continue
        rest = text[found.end() :]
        if figures := found.groupdict().get("figures"):
            days = set(filter(None, (read_date(figures) or ())[:2]))
            return date.fromisoformat(days.pop()) if len(days) == 1 else None, rest
        if month := _month(found["month"]):
            return calendar_day(found["year"], month, found["day"]), rest
    return None


def stated_date(value: str | None) -> date | None:
    """The day in a field that holds a date, and perhaps a time. It is the writer's own day."""
    found = leading_date((value or "").strip())
    return found[0] if found else None


def calendar_day(year: str | bytes, month: str | bytes | int, day: str | bytes) -> date | None:
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        return None


def _month(name: str) -> int | None:
    if name.isdecimal():
        return int(name)
    from dateutil.parser import parserinfo

    # English is asked alone first, which spares most files the loading of the others.
    return parserinfo().month(name) or _foreign_months().get(name.casefold())


@cache
def _foreign_months() -> dict[str, int]:
    from babel import Locale

    numbers = defaultdict(set)
    for language in _LANGUAGES.split():
        for widths in Locale.parse(language).months.values():
            for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                numbers[name.rstrip(".").casefold()].add(number)
    return {name: found.pop() for name, found in numbers.items() if len(found) == 1}
