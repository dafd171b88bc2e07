"""Arithmetic on typed values. What makes no sense, such as pounds plus days, raises."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from agent.check.values.evidence import Stated
from agent.check.values.units import DAY, MINUTE, MONTH, RATIO, YEAR, Unit, units_at
from agent.check.values.value import Period, Value, compare

NONSENSE = (ArithmeticError, ValueError)
_PER = re.compile(r" ?/ ?|(?: \w+)? (?:per|an?|each|every|pro|im|в) ")
_EVERY = {
    DAY: "daily|a night|per night|täglich",
    MONTH: "monthly|monatlich",
    YEAR: "annu|yearly|jährlich",
}


class Working(NamedTuple):
    """How a value was computed."""

    result: Value
    operands: Sequence[Stated]
    sentence: str
    """For a model to read. The value, as it was claimed, completes it."""
    is_total: bool = False

    def gives(self, claimed: Value) -> bool:
        if self.result.unit == RATIO and not claimed.unit:  # "1.5 times"
            return bool(compare(claimed, replace(self.result, unit=None)))
        needs_unit = claimed.dimension == RATIO.dimension or (claimed.noun and self.result.unit)
        is_alike = claimed.dimension == self.result.dimension or not needs_unit
        return is_alike and bool(compare(claimed, self.result))


def amount(number: Decimal | int, unit: Unit | None = None) -> Value:
    return Value(0, 0, "", number=Decimal(number), unit=unit)


def add(a: Value, b: Value) -> Value:
    if a.kind == "time":
        return replace(a, number=(a.number + _in_unit(b, MINUTE) + 1440) % 1440, also=())
    if a.kind == "year" and b.unit == YEAR:
        return replace(a, number=a.number + b.number, also=())
    if a.kind == "date":
        months = int(_in_unit(b, MONTH)) if b.unit in (MONTH, YEAR) else 0
        years, month = divmod(a.period.month - 1 + months, 12)
        period = Period(a.period.year and a.period.year + years, month + 1, a.period.day)
        day = _as_date(period, 0) + timedelta(days=0 if months else int(_in_unit(b, DAY)))
        return replace(a, period=Period(a.period.year and day.year, day.month, day.day), also=())
    if b.dimension == RATIO.dimension != a.dimension:  # "£200 + 20%"
        b = multiply(a, b)
    unit = a.unit or b.unit
    return amount(_in_unit(a, unit) + _in_unit(b, unit), unit)


def subtract(a: Value, b: Value) -> Value:
    if b.kind == "number":
        return add(a, replace(b, number=-b.number))
    if a.kind == b.kind == "time":
        gaps = ((x.number - y.number + 1440) % 1440 for x in a.readings for y in b.readings)
        return amount(min(gaps), MINUTE)
    if a.period.year and b.period.year and not (a.period.month and b.period.month):
        return amount(abs(a.period.year - b.period.year), YEAR)
    early, late = sorted(_as_date(value.period, a.period.year or b.period.year) for value in (a, b))
    days = (late - early).days
    months = (late.year - early.year) * 12 + late.month - early.month - (late.day < early.day)
    # Both ends may count, and an age is rounded down.
    return amount(days, DAY).or_else(
        amount(days + 1, DAY), amount(months, MONTH), amount(months // 12, YEAR)
    )


def multiply(a: Value, b: Value) -> Value:
    if a.is_money and b.is_money:
        raise ArithmeticError
    units = [value.unit for value in (a, b) if value.unit and value.dimension != RATIO.dimension]
    units = [unit for unit in units if len(units) == 1 or unit.dimension.isupper()]
    return amount(
        _plain(a) * _plain(b),
        RATIO if a.dimension == b.dimension == "ratio" else next(iter(units), None),
    )


def divide(a: Value, b: Value) -> Value:
    if a.dimension == b.dimension or (b.is_money and not a.unit):
        return amount(_in_unit(a, b.unit) / _in_unit(b, b.unit), RATIO)
    return amount(_plain(a) / _plain(b), RATIO if a.dimension == RATIO.dimension else a.unit)


def rate_of(stated: Stated) -> Unit | None:
    """The time that a rate is for: the day of "€45 a day", or of "the daily allowance"."""
    text, end = stated.row.text, stated.value.end - stated.row.start
    units = units_at(text, per.end())[0] if (per := _PER.match(text, end)) else []
    near = text[max(0, end - 120) : end + 12].lower()
    units = units or [u for u, words in _EVERY.items() if re.search(words, near)]
    return units[0] if len(units) == 1 and units[0].dimension == "duration" else None


def times_in(longer: Unit, shorter: Unit) -> Decimal:
    """As people reckon: 52 weeks to a year, and 30 days to a month."""
    ratio = longer.factor / shorter.factor
    return Decimal(int(ratio)) if ratio >= 1 else 1 / times_in(shorter, longer)


def _plain(value: Value) -> Decimal:
    return _in_unit(value, RATIO if value.dimension == RATIO.dimension else value.unit)


def _in_unit(value: Value, unit: Unit | None) -> Decimal:
    is_other = value.dimension != unit.dimension and (value.unit or value.noun) if unit else False
    if value.kind not in ("number", "year") or is_other:
        raise ArithmeticError
    return value.number * value.unit.factor / unit.factor if value.unit and unit else value.number


def _as_date(period: Period, year: int) -> date:
    return date(period.year or year or 2001, period.month, period.day or 1)
