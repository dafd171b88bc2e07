"""Finds every value in a text: codes, dates, clock times, and numbers with their units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import chain

from agent.check.values.dates import find_dates, find_times
from agent.check.values.numbers import find_numbers
from agent.check.values.units import PERCENT, units_at
from agent.check.values.value import Period, Value
from agent.evidence.language import Language

_FILE_TYPES = (
    "pdf|docx?|xlsx?|pptx?|od[tsp]|[ct]sv|txt|md|rtf|html?|xml|json|ya?ml|toml|eml|msg|epub|zip"
    "|png|jpe?g|py|sh|sql|log|ini|conf|exe|com|org|net|edu|gov|io|de|ru|cn|uk|example"
)
_ADDRESS = re.compile(
    r"(?<![\w@/.-])(?:https?://[^\s<>)\]\"']{0,2000}[\w/]"
    r"|[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64}){1,8}"
    rf"|[\w/-]{{2,200}}(?:\.[\w-]{{1,60}}){{0,5}}\.(?:{_FILE_TYPES})\b(?:/[\w./-]{{0,200}}\w)?)",
    re.ASCII,
)
_IDENTIFIER = re.compile(
    r"(?<![\w.-])(?!(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|FY|CY|[QH][1-4])[\d-])"
    r"(?:v?\d{1,3}(?:\.\d{1,3}){1,2}\.(?!\d{3}\b)\d{1,3}\b(?!\.\d)|\d{1,3}(?:\.\d{1,3}){2}\.\d{1,2}\b"
    r"|[A-Z]{1,4}(?:-[A-Z]{1,12}){0,3}-[A-Z]{0,4}\d[A-Z\d]{0,40}(?:-[A-Z\d]{1,40}){0,8}\b(?!\.\d)"
    r"|[A-Z]{1,12}[-_]?\d{3}[A-Z\d]{0,40}(?:-[A-Z\d]{1,40}){0,8}\b)",
    re.ASCII,
)
_PARTS = {"hal": 2, "häl": 2, "пол": 2, "一半": 2, "thi": 3, "qua": 4, "fif": 5, "ten": 10}
_COUNTS = {"two": 2, "three": 3, "four": 4, "nine": 9}
_SHARE = re.compile(
    r"\b(?:(?P<count>a|one|two|three|four|nine)[ -](?=(?:thirds?|quarters?|fifths?|tenths?) of\b"
    r"|(?<=-)))(?P<part>third|quarter|fifth|tenth)s?\b|\b(?P<half>half|hälfte|половин\w)\b|一半",
    re.I,
)
_ONE_UNIT = re.compile(
    r"\b(?:(?P<half>half an?)|(?:(?<=within )|(?<=after )|(?<=than )|(?<=for )|(?<=least )"
    r"|(?<=up to )|(?<=takes )|(?<=about ))an?) (?=[a-z]{3})",
    re.I,
)
_TO = re.compile(r" ?[–—~～至到-] ?| (?:to|or|bis|до) ")
_AND = re.compile(r" (?:and|und|и) ")
_BETWEEN = re.compile(r"(?:between|zwischen|между) $", re.I)


@lru_cache(maxsize=256)
def find_values(text: str, language: Language) -> Sequence[Value]:
    """In the order of the text. No two overlap."""
    candidates = chain(
        (Value(*match.span(), match[0], "code") for match in _ADDRESS.finditer(text)),
        _find_identifiers(text),
        find_dates(text),
        find_times(text, is_german=language == "de"),
        _find_shares(text),
        find_numbers(text, language),
    )
    taken = bytearray(len(text))
    found = []
    for value in candidates:
        if not any(taken[value.start : value.end]):
            taken[value.start : value.end] = b"\1" * (value.end - value.start)
            found.append(value)
    values: list[Value] = []
    for value in sorted(found, key=lambda value: value.start):
        values[-1:] = _read_together(values[-1], value, text) if values else [value]
    return tuple(values)


def _find_identifiers(text: str) -> Iterator[Value]:
    dates = {date.start for date in find_dates(text) if date.period.day}
    for match in _IDENTIFIER.finditer(text):
        if match.start() not in dates:
            yield Value(*match.span(), match[0], "code")


def _find_shares(text: str) -> Iterator[Value]:
    """Values with no numeral: "half an hour", "within a week", "two thirds of"."""
    for match in _ONE_UNIT.finditer(text):
        units, end = units_at(text, match.end())
        if units:
            number = Decimal("0.5" if match["half"] else 1)
            value = Value(match.start(), end, text[match.start() : end], number=number)
            yield replace(value, unit=units[0], step=Decimal("0.1"), doubtful=not match["half"])
    for match in _SHARE.finditer(text):
        if not text.endswith(("and a ", "and-a-"), 0, match.start()):
            parts = _PARTS[(match["part"] or match[0]).lower()[:3]]
            number = Decimal(100 * _COUNTS.get((match["count"] or "").lower(), 1)) / parts
            yield Value(
                *match.span(), match[0], number=round(number, 0), unit=PERCENT, doubtful=True
            )


def _read_together(first: Value, second: Value, text: str) -> list[Value]:
    between = text[first.end : second.start]
    if len(between) > 5:
        return [first, second]
    if first.kind == "year" and between in ("–", "-", "/") and len(second.text) == 2:
        year = first.period.year // 100 * 100 + int(abs(second.number))
        full = replace(second, kind="year", number=Decimal(year), period=Period(year))
        return [first, replace(full, also=(second,))]
    if first.kind != "number" or second.kind != "number":
        return [first, second]
    if between in (" ", " and ", " und ") and first.unit and second.unit:
        rest = second.number * second.unit.factor / first.unit.factor
        if first.dimension == second.dimension in ("time", "length", "mass") and 0 < rest < 1:
            number = first.number * first.unit.factor / second.unit.factor + second.number
            whole = Value(first.start, second.end, text[first.start : second.end], number=number)
            return [replace(whole, unit=second.unit, parts=(first, second))]
    opens = _BETWEEN.search(text, max(0, first.start - 9), first.start)
    if _TO.fullmatch(between) or (opens and _AND.fullmatch(between)):
        return _read_range(first, second)
    return [first, second]


def _read_range(low: Value, high: Value) -> list[Value]:
    """The ends share what only one of them says: "$5 to 6 million"."""
    shared = replace(low, unit=low.unit or high.unit, noun=low.noun or high.noun)
    if low.scale == 1 < high.scale and low.number * high.scale < high.number * 10:
        scale = high.scale
        shared = replace(shared, number=low.number * scale, step=low.step * scale, scale=scale)
        shared = replace(shared, also=(low,) if low.is_money else ())
    if low.is_money and not high.unit:
        high = replace(high, unit=low.unit, noun="", also=high.readings)
    return [shared, high]
