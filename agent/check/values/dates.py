"""Finds dates and clock times, with their places in the text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from agent.check.values.spelled import CHINESE_NUMBER, read_chinese
from agent.check.values.value import Period, Value

_MONTHS = (
    "jan(?:uary?)?|январ[ьяе] feb(?:ruary?)?|феврал[ьяе] mar(?:ch)?|märz|март[ае]?"
    " apr(?:il)?|апрел[ьяе] ma[yi]|ма[йяе] jun[ei]?|июн[ьяе] jul[yi]?|июл[ьяе]"
    " aug(?:ust)?|август[ае]? sep(?:t|tember)?|сентябр[ьяе] o[ck]t(?:ober)?|октябр[ьяе]"
    " nov(?:ember)?|ноябр[ьяе] de[cz](?:ember)?|декабр[ьяе]"
)
_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')})\b"
_DAY, _YEAR = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|-?го)?", r"(?P<year>[12]\d{3})"
_TO = r"(?:\s?[–-]\s?|\s(?:to|and|or|until|bis|und|по|и)\s)"
_HAN = rf"(?:\d{{1,4}}|{CHINESE_NUMBER})"
_DATES = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?:(?P<year>{_HAN})\s?年\s?)?(?P<month>{_HAN})\s?月(?:\s?(?P<day>{_HAN})\s?[日号])?",
    rf"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_YEAR}",
    r"(?P<day>\d\d?)(?P<mark>/)(?P<month>\d\d?)/(?P<year>\d\d)",
    rf"{_DAY}\.?[\s-](?:(?:day\s)?of\s)?{_MONTH}(?!\s\d\d?,\s\d{{4}})(?:\.?,?[\s-]{_YEAR})?",
    rf"{_DAY}(?=\.?{_TO}[0-3]?\d\w{{0,2}}\.?\s{_MONTH}(?:,?\s{_YEAR})?)",  # "3 to 5 May"
    rf"{_MONTH}\.?\s(?:the\s)?{_DAY}(?![%:]\d?)(?:,?\s{{1,2}}{_YEAR})?",
    rf"{_MONTH}\.?,?[\s-](?:of\s)?{_YEAR}",
    rf"{_YEAR}-(?P<month>0\d|1[0-2])(?!-)",
    _MONTH,
)
_TIME = re.compile(
    r"(?<![\d.,:+$€£])(?:[上下]午|晚上)?(?P<hour>[01]?\d|2[0-4])"
    r"(?:(?P<mark>[:.])(?P<minute>[0-5]\d)(?::[0-5]\d)?)?(?![\d%])"
    r"(?P<word>\s?(?:[ap]\.m\.|[ap]\.?m\b(?! \d\d?\. )|uhr\b|o['’]clock|noon|утра|вечера|点))?",
    re.I,
)
_AFTERNOON = re.compile(r"p\.?m|noon|вечера|下午|晚上", re.I)
_MORNING = re.compile(r"a\.?m|утра|上午", re.I)


def find_dates(text: str) -> Iterator[Value]:
    """Spans may overlap, and the fuller date comes first."""
    for pattern in _DATES:
        edged = rf"(?i)(?<![\da-zа-я])(?<!\d[.,:]){pattern}(?:(?<!\d)|(?!\d|[.,]\d))"
        for match in re.finditer(edged, text):
            found = match.groupdict()
            year, month, day = (_read_part(found.get(part)) for part in ("year", "month", "day"))
            year += 2000 * (0 < year < 100)
            orders = [(month, day), (day, month)][: 1 + (found.get("mark") in ("/", "-"))]
            periods = [Period(year, m, d) for m, d in orders if 1 <= m <= 12 and d <= 31]
            if periods and (year or match["month"] not in ("may", "march")):
                date = Value(*match.span(), match[0], "date", doubtful=match[0].isalpha())
                first, *others = (replace(date, period=period) for period in periods)
                yield first.or_else(*others)


def find_times(text: str) -> Iterator[Value]:
    for match in _TIME.finditer(text):
        if not match["word"] and match["mark"] != ":":
            continue
        hour = int(match["hour"])
        if _AFTERNOON.search(match[0]) or (_MORNING.search(match[0]) and hour <= 12):
            hours = [hour % 12 + 12 * bool(_AFTERNOON.search(match[0]))]
        else:
            hours = [hour, hour + 12] if hour < 12 and match["hour"][0] != "0" else [hour % 24]
        time = Value(*match.span(), match[0], "time")
        minutes = (Decimal(hour * 60 + int(match["minute"] or 0)) for hour in hours)
        first, *others = (replace(time, number=number) for number in minutes)
        yield first.or_else(*others)


def _read_part(part: str | None) -> int:
    if not part or part.isdecimal():
        return int(part or 0)
    named = (n for n, month in enumerate(_MONTHS.split(), 1) if re.fullmatch(month, part, re.I))
    return next(named, 0) or read_chinese(part)
