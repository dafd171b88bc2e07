"""Finds dates and clock times, with their places in the text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache

from agent.check.values.spelled import CHINESE_NUMERAL, read_chinese
from agent.check.values.value import Period, Value

_MONTHS = (
    "jan(?:uary?|vier)?|январ[ьяе]|enero",
    "feb(?:ruary?|rero)?|феврал[ьяе]|février",
    "mar(?:ch|s|zo)?|märz|март[ае]?",
    "apr(?:il)?|апрел[ьяе]|a[bv]ril",
    "ma[yi]|ма[йяе]|mayo",
    "jun(?:e|io?)?|июн[ьяе]|juin",
    "jul(?:y|io?)?|июл[ьяе]|juillet",
    "aug(?:ust)?|август[ае]?|août|agosto",
    "sep(?:t|tember|ti?embre)?|сентябр[ьяе]",
    "o[ck]t(?:ober|[ou]bre)?|октябр[ьяе]",
    "nov(?:ember|i?embre)?|ноябр[ьяе]",
    "de[cz](?:ember)?|декабр[ьяе]|d[éi]ci?embre",
)
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_NTH = r"(?:st|nd|rd|th|er|-?го)?"
_DAY = rf"(?P<day>[0-3]?\d){_NTH}"
_YEAR = r"(?P<year>[12]\d{3})"
_AND = r"(?:\s?[–—-]\s?|\s(?:to|and|or|until|through|bis(?:\szum)?|und|по|и)\s)"
_HAN = rf"(?:\d\d?|{CHINESE_NUMERAL})"
_DATES = (
    rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    rf"(?:(?P<year>\d{{4}}|[〇零一二三四五六七八九]{{4}})\s?年\s?)?(?P<month>{_HAN})\s?月"
    rf"(?:\s?(?P<day>{_HAN})\s?[日号])?",
    r"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>[12]\d{3})",
    r"(?P<day>\d\d?)(?P<mark>/)(?P<month>\d\d?)/(?P<year>\d\d)",
    rf"(?P<day>\d\d?)-{_MONTH}-(?P<year>\d\d(?:\d\d)?)",
    rf"(?:(?P<other>[0-3]?\d){_NTH}\.?{_AND})?{_DAY}\.?\s(?:(?:day\s)?of\s|de\s)?{_MONTH}"
    rf"(?!\s\d\d?{_NTH},\s\d{{4}})(?:\.?,?\s(?:de\s)?{_YEAR})?",
    rf"{_MONTH}\.?\s(?:the\s)?{_DAY}(?:{_AND}(?P<other>[0-3]?\d){_NTH}(?!\s?[^\W\d]{{3}}))?"
    rf"(?:,?\s{{1,2}}{_YEAR}|,(?=\s(?!\d))|)(?![%:]\d?)(?<!,)",
    rf"{_MONTH}\.?,?[\s-](?:of\s|de\s)?{_YEAR}",
    rf"{_YEAR}-(?P<month>0\d|1[0-2])(?!-)",
    _MONTH,
)
_TIME = re.compile(
    r"(?<![\d.,:+$€£])(?P<before>[上下中]午|晚上|早上|凌晨)?(?P<hour>[0-2]?\d)"
    r"(?:(?P<mark>[:.])(?P<minute>[0-5]\d)(?::[0-5]\d)?)?(?![\d%])"
    r"(?:\s?(?P<after>[ap]\.m\.|[ap]\.?m\b|uhr\b|o['’]clock|noon|midnight|утра|вечера|点半?"
    r"|in the (?:morning|afternoon|evening)))?|\b(?P<word>noon|midday|midnight)\b",
    re.I,
)
_AFTERNOON = re.compile(r"p\.?m|noon|midday|evening|вечера|[下中]午|晚上", re.I)
_MORNING = re.compile(r"a\.?m|midnight|morning|утра|上午|早上|凌晨", re.I)


def find_dates(text: str) -> Iterator[Value]:
    """Spans may overlap, and the fuller date comes first."""
    for pattern in _patterns():
        for match in pattern.finditer(text):
            yield from _read_date(match)


def find_times(text: str, *, is_german: bool) -> Iterator[Value]:
    for match in _TIME.finditer(text):
        words = "".join(filter(None, match.group("before", "after", "word")))
        end = match.end()
        if is_german and words == "am":  # A preposition.
            words, end = "", match.start("after") - 1
        hour, minute = int(match["hour"] or 12), int(match["minute"] or 30 * ("半" in words))
        if hour > 24 or not (words or match["mark"] == ":"):
            continue
        if _AFTERNOON.search(words) or (_MORNING.search(words) and hour <= 12):
            hours = [hour % 12 + 12 * bool(_AFTERNOON.search(words))]
        elif hour < 12 and not match["hour"].startswith("0") and "uhr" not in words.lower():
            hours = [hour, hour + 12]
        else:
            hours = [hour % 24]
        time = Value(match.start(), end, text[match.start() : end], "time")
        first, *others = (replace(time, number=Decimal(h * 60 + minute)) for h in hours)
        yield replace(first, also=tuple(others), doubtful=bool(match["word"]) or words == "点")


@cache
def _patterns() -> list[re.Pattern[str]]:
    edges = r"(?<![\da-zа-я])(?<!\d[.,:]){}(?:(?<!\d)|(?!\d|[.,]\d))"
    return [re.compile(edges.format(pattern), re.I) for pattern in _DATES]


def _read_date(match: re.Match[str]) -> Iterator[Value]:
    found = match.groupdict()
    year, month, day = (_read_part(found.get(part)) for part in ("year", "month", "day"))
    name = match["month"]
    if name in ("may", "march", "mar", "mars") and not year:
        return
    if not (year or day) and name.isascii() and name.isalpha() and not name.istitle():
        return
    year += 2000 if 0 < year < 70 else 1900 if 0 < year < 100 else 0
    orders = [(month, day)]
    if found.get("mark") in ("/", "-") and match.start("day") < match.start("year"):
        orders.append((day, month))
    periods = [Period(year, m, d) for m, d in orders if 1 <= m <= 12 and d <= 31]
    if not periods:
        return
    start, end = match.span()
    spans = [(start, end, periods)]
    if other := found.get("other"):  # "3 to 5 May" and "May 3-5" are two dates.
        rest = [Period(year, month, int(other))]
        if match.start("other") == start:
            spans = [(start, match.end("other"), rest), (match.start("day"), end, periods)]
        else:
            spans = [(start, match.end("day"), periods), (match.start("other"), end, rest)]
    for start, end, readings in spans:
        date = Value(start, end, match.string[start:end], "date", doubtful=not (year or day))
        first, *others = (replace(date, period=period) for period in readings)
        yield replace(first, also=tuple(others))


def _read_part(part: str | None) -> int:
    if not part or part.isdecimal():
        return int(part or 0)
    named = (n for n, month in enumerate(_MONTHS, 1) if re.fullmatch(month, part, re.I))
    return next(named, 0) or read_chinese(part)
