"""Finds the numbers in a text, however they are spelt, with their units."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from agent.check.spelled_numbers import find_spelled
from agent.evidence.language import UNSPACED, Language, is_function_word, stem

_DIGITS = re.compile(
    r"(?P<clock>(?<![\d:])[0-2]?\d:[0-5]\d)(?!\d)"
    r"|(?P<grouped>(?<![\d.])[1-9]\d{0,2}(?P<mark>[,.'’ \u00a0\u202f\u2009])"
    r"\d{3}(?:(?P=mark)\d{3}){0,6})"
    r"(?!\d|(?P=mark)\d{1,3}\.\d)(?:(?!(?P=mark))[.,](?P<cents>\d{1,12}))?"
    r"|(?P<plain>\d{1,24})(?:(?<!\d\.\d)(?<!\d\.\d\d)(?P<point>[.,])(?P<decimals>\d{1,12})"
    r"(?!\d|\.\d))?"
    r"(?: ?(?P<fraction>[¼½¾]))?"
)
_SCALES = {
    10**2: "hundred|百(?!分)",
    10**3: "thousand|tausend|тыс(?:яч[аи]?|\\.)?|千(?![米克瓦万])",
    10**4: "万",
    10**6: "millions?|millionen|mio\\.?|mn|млн\\.?|миллион(?:а|ов)?|百万",
    10**7: "千万",
    10**8: "亿",
    10**9: "billions?|milliarden?|mrd\\.?|bn|млрд\\.?|миллиард(?:а|ов)?",
    10**12: "trillions?|billionen|万亿",
}
_SCALE = re.compile(
    "[ \u00a0-]?(?:{})(?![a-zа-я])".format("|".join(f"({_SCALES[n]})" for n in reversed(_SCALES))),
    re.IGNORECASE,
)
_SCALE_LETTERS = {"k": 10**3, "m": 10**6, "b": 10**9}
_SCALE_LETTER = re.compile(r"[kKmMbB](?![\w²³/])")

# Two figures in different units of this table are different facts, whatever their digits.
_UNITS = {
    "percent": "%|％|per ?cent(?:age)?|prozent|процент\\w*",
    "dollar": "\\$|dollars?|usd|доллар\\w*|美元",
    "euro": "€|euros?|eur|евро|欧元",
    "pound": "£|pounds?|gbp|lbs?|pfund|英镑",
    "minute": "minutes?|mins?|minuten|минут\\w*|分钟",
    "hour": "hours?|hrs?|stunden?|час(?:а|ов)?|个?小时",
    "day": "(?:(?:working|business|calendar) )?days?|tag(?:en?)?|день|дн(?:я|ей)|天",
    "week": "weeks?|wochen?|недел\\w+|周",
    "month": "months?|monat(?:en?)?|месяц\\w*|个月",
    "year": "years?|jahr(?:en?)?|лет|года?|年",
    "kilometre": "km|kilomet(?:re|er)[sn]?|км|公里",
    "metre": "met(?:re|er)[sn]?|米",
    "mile": "miles?|meilen|英里",
    "foot": "feet|foot|ft|英尺",
    "kilogram": "kg|kilo(?:gram)?s?|кг|公斤",
    "gram": "grams?",
    "milligram": "mg|milligrams?",
    "megabyte": "mb|megabytes?",
    "gigabyte": "gb|gigabytes?",
    "terabyte": "tb|terabytes?",
}
UNIT_NAMES = list(_UNITS)
_UNIT = re.compile(
    "(?:{})(?![a-zа-я])".format("|".join(f"({pattern})" for pattern in _UNITS.values())),
    re.IGNORECASE,
)
_CURRENCY_BEFORE = re.compile(r"([$€£]|\b(?:USD|EUR|GBP)) ?$")
_NEXT_WORD = re.compile(rf"(?:st|nd|rd|th)?[ \u00a0-]?([{UNSPACED}%％$€£]|[^\W\d_{UNSPACED}]+)")
_HALF = re.compile(r"\b(?:half|Hälfte|половин\w)\b")
_COLUMN = re.compile(r"([^\W\d_]+): $")
_IN_CODE = re.compile(r"(?<!US)(?<!EU)(?<!GB)[A-Z]-?$")
_AFTERNOON = re.compile(r" ?p\.?m\b", re.IGNORECASE)
_RANGE_OF_YEARS = re.compile(r"\b(\d\d)\d\d[–/-]$")


@dataclass(frozen=True)
class Figure:
    value: Decimal
    start: int
    end: int
    also: frozenset[Decimal] = frozenset()
    """Other ways to read it: 17:00 is 5, and 1.200 is 1200 in German."""
    scale: int = 1
    unit: str = ""
    """One of `UNIT_NAMES`, or else the stem of the next word, or of its column."""
    doubtful: bool = False

    @property
    def readings(self) -> frozenset[Decimal]:
        return self.also | {self.value}

    @property
    def keys(self) -> frozenset[str]:
        """Its readings, in the form in which terms are compared."""
        return frozenset(f"#{reading.normalize():f}" for reading in self.readings)

    @property
    def is_year(self) -> bool:
        return self.end - self.start == 4 and 1000 <= self.value <= 2100 and self.scale == 1

    def equals(self, other: "Figure") -> bool:
        if self.unit != other.unit and self.unit in _UNITS and other.unit in _UNITS:
            return False
        return not self.readings.isdisjoint(other.readings)


def find_figures(text: str, language: Language) -> list[Figure]:
    figures = list(_find_digits(text, language))
    taken = {offset for figure in figures for offset in range(figure.start, figure.end)}
    figures += [
        Figure(Decimal(number.value), number.start, number.end, doubtful=number.doubtful)
        for number in find_spelled(text, language)
        if number.start not in taken
    ]
    figures = [replace(figure, unit=_unit_of(text, figure, language)) for figure in figures]
    figures += [
        Figure(Decimal(50), *half.span(), unit="percent", doubtful=True)
        for half in _HALF.finditer(text)
    ]
    return sorted(figures, key=lambda figure: figure.start)


def unit_name(word: str) -> str | None:
    match = _UNIT.fullmatch(word)
    return UNIT_NAMES[(match.lastindex or 1) - 1] if match else None


def _find_digits(text: str, language: Language) -> Iterator[Figure]:
    for match in _DIGITS.finditer(text):
        value, *also = _read_digits(match, language)
        before = text[max(0, match.start() - 6) : match.start()]
        scale, end = _scale_after(text, match.end(), money=bool(_CURRENCY_BEFORE.search(before)))
        if _AFTERNOON.match(text, end):
            also.append(value + 12)
        if len(match.group()) == 2 and (years := _RANGE_OF_YEARS.search(before)):
            also.append(int(years[1]) * 100 + value)
        in_code = bool(_IN_CODE.search(before))
        others = frozenset(reading * scale for reading in also)
        yield Figure(value * scale, match.start(), end, others, scale, doubtful=in_code)


def _read_digits(match: re.Match[str], language: Language) -> list[Decimal]:
    """The likeliest reading first."""
    if match["clock"]:
        hour = Decimal(match["clock"].replace(":", "."))
        return [hour, hour - 12] if hour >= 13 else [hour]
    if match["grouped"]:
        groups = match["grouped"].split(match["mark"])
        whole = Decimal("".join(groups) + (f".{match['cents']}" if match["cents"] else ""))
        if match["mark"] == "." and len(groups) == 2 and not match["cents"]:
            decimal = Decimal(match["grouped"])
            return [whole, decimal] if language in ("de", "other") else [decimal, whole]
        # English sets two numbers side by side more often than it groups digits with a space.
        apart = match["mark"] == " " and language == "en"
        return [whole, *(Decimal(group) for group in groups if apart)]
    value = Decimal(match["plain"] + (f".{match['decimals']}" if match["decimals"] else ""))
    if match["fraction"]:
        return [value + Decimal(unicodedata.numeric(match["fraction"]))]
    if match["point"] == "," and language in ("en", "zh"):
        return [value, Decimal(match["plain"]), Decimal(match["decimals"])]
    return [value]


def _scale_after(text: str, end: int, *, money: bool) -> tuple[int, int]:
    if word := _SCALE.match(text, end):
        return list(_SCALES)[-(word.lastindex or 1)], word.end()
    letter = _SCALE_LETTER.match(text, end)
    # Without a currency, 5m is metres and 5B is a room.
    if letter and (money or letter.group() in "kKM"):
        return _SCALE_LETTERS[letter.group().lower()], letter.end()
    return 1, end


def _unit_of(text: str, figure: Figure, language: Language) -> str:
    before = text[max(0, figure.start - 5) : figure.start]
    if currency := _CURRENCY_BEFORE.search(before):
        return unit_name(currency[1]) or ""
    if before.endswith("百分之"):
        return "percent"
    following = _NEXT_WORD.match(text, figure.end)
    if following is None:
        column = _COLUMN.search(text, max(0, figure.start - 30), figure.start)
        return stem(column[1], language) if column else ""
    if unit := _UNIT.match(text, following.start(1)):
        return UNIT_NAMES[(unit.lastindex or 1) - 1]
    return "" if is_function_word(following[1], language) else stem(following[1], language)
