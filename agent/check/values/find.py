"""Finds every value in a text: codes, dates, clock times, and numbers with their units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import chain

from agent.check.values.dates import find_dates, find_times
from agent.check.values.numbers import find_numbers
from agent.check.values.value import Period, Value
from agent.evidence.language import Language

_CODE = re.compile(
    r"(?<![\w@/.-])(?:https?://[^\s<>)\]\"']{0,2000}[\w/]"
    r"|[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64}){1,8}"
    r"|[\w/-]{2,200}(?:\.[\w-]{1,60}){0,5}\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|[ct]sv|txt|md|rtf|html?"
    r"|xml|json|ya?ml|eml|msg|epub|zip|png|jpe?g|com|org|net|edu|gov|io|de|ru|cn|uk|example)\b"
    r"|v?\d{1,3}(?:\.\d{1,3}){1,2}\.\d{1,2}\b(?!\.\d)"
    r"|(?!(?:USD|EUR|GBP|CHF|JPY|CNY|INR|[FC]Y|[QH][1-4])[\d-])"
    r"(?:[A-Z]{1,4}(?:-[A-Z]{1,12}){0,3}-[A-Z]{0,4}\d|[A-Z]{1,12}[-_]?\d{3})"
    r"[A-Z\d]{0,40}(?:-[A-Z\d]{1,40}){0,8}\b)",
    re.ASCII,
)
# Values with no numeral, and how each is written with one. They often are figures of speech.
_PHRASES = {
    r"half an? (hour|day|year)": r"0.5 \1",
    r"(?:(?<=within )|(?<=after )|(?<=than )|(?<=for )|(?<=least )|(?<=takes ))an? (\w+)": r"1 \1",
    "(?<!and a )half": "50%",
    "a quarter(?= of)": "25%",
    "noon|midday": "12 pm",
    "midnight": "12 am",
    "twice": "2",
    "a dozen": "12",
    "annually|yearly": "12 months",
    "quarterly": "3 months",
}
_RANGE = re.compile(r" ?[–—~至到-] ?| (?:to|or|bis|до) ")


@lru_cache(maxsize=256)
def find_values(text: str, language: Language) -> Sequence[Value]:
    """In the order of the text. No two overlap."""
    codes = (Value(*match.span(), match[0], "code") for match in _CODE.finditer(text))
    numbers = chain(find_numbers(text, language), _find_phrases(text))
    taken, found = bytearray(len(text)), []
    for value in chain(codes, find_dates(text), find_times(text), numbers):
        if not any(taken[value.start : value.end]):
            taken[value.start : value.end] = b"\1" * (value.end - value.start)
            found.append(value)
    values: list[Value] = []
    for value in sorted(found, key=lambda value: value.start):
        values[-1:] = _read_together(values[-1], value, text) if values else [value]
    return tuple(values)


def find_code(code: str, text: str) -> re.Match[str] | None:
    """Where the text has it, whatever stands between its parts: "FIN 22" is FIN-22."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^(?:https?://)?(?:www\.|v(?=\d))?", "", code))
    between = r"\." if all(map(str.isdigit, parts)) else r"[\W_]{0,3}"
    return re.search(rf"(?<![a-z\d])v?{between.join(parts)}(?![a-z\d])", text, re.I)


def _find_phrases(text: str) -> Iterator[Value]:
    for phrase, spelling in _PHRASES.items():
        for match in re.finditer(rf"(?i)\b(?:{phrase})\b", text):
            written = match.expand(spelling)
            value = next(chain(find_times(written), find_numbers(written, "en")))
            if value.unit or not match.groups():
                start, end = match.span()
                yield replace(value, start=start, end=end, text=match[0], figure="", doubtful=True)


def _read_together(low: Value, high: Value, text: str) -> list[Value]:
    between = text[low.end : high.start]
    if low.kind == "year" and between in ("–", "-", "/") and len(high.text) == 2:
        year = low.period.year // 100 * 100 + int(high.number)
        high = replace(high, kind="year", number=Decimal(year), period=Period(year)).or_else(high)
    if low.kind == "date" and high.kind == "number" and between in ("–", "-"):  # "May 3-5"
        high = replace(high, kind="date", period=low.period._replace(day=int(high.number)))
    if low.kind != "number" or high.kind != "number":
        return [low, high]
    if (
        between in (" ", " and ")
        and low.unit
        and high.unit
        and low.unit[0] == high.unit[0] == "duration"
    ):
        first = low.number * low.unit.factor / high.unit.factor
        if first > high.number and low.unit != high.unit:  # "1 hour and 30 minutes"
            whole = Value(low.start, high.end, text[low.start : high.end], unit=high.unit)
            return [replace(whole, number=first + high.number)]
    is_between = between == " and " and text[max(0, low.start - 7) : low.start] == "etween "
    if is_between or _RANGE.fullmatch(between):  # Its ends share what one says: "$5 to 6 million".
        if low.scale == 1 < high.scale and low.number * high.scale < high.number:
            low = low.scaled(high.scale).or_else(*[low] * low.is_money)
        if low.is_money and not high.unit:
            high = replace(high, unit=low.unit).or_else(high)
        low = replace(low, unit=low.unit or high.unit, noun=low.noun or high.noun)
    return [low, high]
