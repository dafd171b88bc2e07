"""Arithmetic on typed values. What makes no sense, such as pounds plus days, raises."""

import re
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from agent.check.values.evidence import Stated
from agent.check.values.units import (
    DAY,
    HOUR,
    MINUTE,
    MONTH,
    QUARTER,
    RATIO,
    WEEK,
    YEAR,
    Unit,
    units_at,
)
from agent.check.values.value import Period, Value, compare

_PER = re.compile(r"\s?/\s?|(?: \w+)? (?:per|an?|each|every|pro|je|im|в|за) |每")
_EVERY = {
    HOUR: "hourly|stündlich",
    DAY: "daily|täglich|ежедневн|每[天日]",
    WEEK: "weekly|wöchentlich|每周",
    MONTH: "monthly|monatlich|ежемесячн|每月",
    QUARTER: "quarterly|per quarter|a quarter",
    YEAR: "annual|yearly|per annum|jährlich|ежегодн|每年",
}
_LEAP_YEAR, _PLAIN_YEAR = 2004, 2001


class Working(NamedTuple):
    """How a value was computed."""

    result: Value
    operands: Sequence[Stated]
    sentence: str
    """For a model to read. The value, as it was claimed, completes it."""
    is_total: bool = False

    def gives(self, claimed: Value) -> bool:
        result = self.result
        if claimed.is_ratio and not result.is_ratio:
            return False
        if result.unit == RATIO and not claimed.unit:
            result = replace(result, unit=None)
        return bool(compare(claimed, result))


def amount(number: Decimal | int, unit: Unit | None = None) -> Value:
    return Value(0, 0, "", number=Decimal(number), unit=unit)


def add(a: Value, b: Value) -> Value:
    if b.kind != "number":
        a, b = b, a
    if a.kind != "number":
        return _shift(a, b)
    if b.is_ratio and not a.is_ratio:  # "£200 + 20%"
        b = multiply(a, b)
    unit = a.unit or b.unit
    return amount(_in_unit(a, unit) + _in_unit(b, unit), unit)


def total(values: Sequence[Value]) -> Value:
    return reduce(add, values)


def subtract(a: Value, b: Value) -> Value:
    if b.kind == "number":
        return add(a, replace(b, number=-b.number))
    if a.kind == b.kind == "time":
        gaps = ((x.number - y.number + 1440) % 1440 for x in a.readings for y in b.readings)
        return amount(min(gaps), MINUTE)
    if a.period.year and b.period.year and not (a.period.month and b.period.month):
        return amount(a.period.year - b.period.year, YEAR)
    year = a.period.year or b.period.year
    early, late = sorted(_as_date(value.period, year) for value in (a, b))
    days = (late - early).days
    months = (late.year - early.year) * 12 + late.month - early.month - (late.day < early.day)
    # Both ends may count, and an age is rounded down.
    whole = [amount(days + 1, DAY)] if a.period.day else []
    whole += [amount(n, unit) for n, unit in ((months, MONTH), (months // 12, YEAR)) if n]
    return replace(amount(days, DAY), also=tuple(whole))


def multiply(a: Value, b: Value) -> Value:
    units = [value.unit for value in (a, b) if value.unit and not value.is_ratio]
    if len(units) == 2:
        if a.is_money and b.is_money:
            raise ArithmeticError
        units = [unit for unit in units if unit.is_money]
    elif a.is_ratio and b.is_ratio:
        units = [RATIO]
    return amount(_plain(a) * _plain(b), units[0] if units else None)


def divide(a: Value, b: Value) -> Value:
    if a.dimension == b.dimension or (b.unit and not b.is_ratio and not a.unit):
        return amount(_in_unit(a, b.unit) / _in_unit(b, b.unit), RATIO)
    if b.is_money and not a.is_money:
        return amount(_plain(a) / _plain(b))
    return amount(_plain(a) / _plain(b), RATIO if a.is_ratio else a.unit)


def rate_of(stated: Stated) -> Unit | None:
    """The time that a rate is for: the day of "€45 a day", or of "the daily allowance"."""
    text, end = stated.row.text, stated.written.end - stated.row.start
    if per := _PER.match(text, end):
        units = [unit for unit in units_at(text, per.end())[0] if unit.dimension == "time"]
        if units or text.startswith("night", per.end()):
            return units[0] if units else DAY
    named = [unit for unit, words in _EVERY.items() if re.search(words, text[: end + 12], re.I)]
    return named[0] if len(named) == 1 else None


def times_in(longer: Unit, shorter: Unit) -> Decimal:
    """As people reckon: 52 weeks to a year, and 30 days to a month."""
    ratio = longer.factor / shorter.factor
    return Decimal(int(ratio)) if ratio >= 1 else 1 / times_in(shorter, longer)


def _plain(value: Value) -> Decimal:
    return _in_unit(value, RATIO if value.is_ratio else value.unit)


def _in_unit(value: Value, unit: Unit | None) -> Decimal:
    if value.kind != "number" or (value.unit and unit and value.dimension != unit.dimension):
        raise ArithmeticError
    return value.number * value.unit.factor / unit.factor if value.unit and unit else value.number


def _as_date(period: Period, year: int) -> date:
    any_year = _LEAP_YEAR if period[1:3] == (2, 29) else _PLAIN_YEAR
    try:
        return date(period.year or year or any_year, period.month, period.day or 1)
    except ValueError as error:
        raise ArithmeticError from error


def _shift(start: Value, length: Value) -> Value:
    """A date or a clock time, some time later."""
    if length.dimension != "time" or (length.unit and length.unit.variant == "working"):
        raise ArithmeticError
    if start.kind == "time":
        minutes = (start.number + _in_unit(length, MINUTE)) % 1440
        return replace(start, number=(minutes + 1440) % 1440, also=())
    if start.kind == "year":
        year = start.number + _in_unit(length, YEAR)
        return replace(start, number=year, period=Period(int(year)), also=())
    day = _as_date(start.period, 0)
    if length.unit in (MONTH, YEAR):
        years, month = divmod(day.month - 1 + int(_in_unit(length, MONTH)), 12)
        first = _as_date(Period(day.year + years, month + 1), 0)
        day = first.replace(day=min(day.day, monthrange(first.year, first.month)[1]))
    else:
        day += timedelta(days=int(_in_unit(length, DAY)))
    period = Period(start.period.year and day.year, day.month, start.period.day and day.day)
    return replace(start, period=period, also=())
