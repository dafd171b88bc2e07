"""A typed value, and how far two of them agree."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum
from itertools import takewhile
from typing import Literal, NamedTuple

from agent.check.values.units import Unit

_PLURAL = re.compile("[a-z]+[^sui]s")


class Period(NamedTuple):
    """A date, or as much of one as was written. What was not is 0."""

    year: int = 0
    month: int = 0
    day: int = 0
    quarter: int = 0

    def contradicts(self, other: "Period") -> bool:
        return any(a and b and a != b for a, b in zip(self, other, strict=True))


@dataclass(frozen=True, slots=True)
class Value:
    start: int
    end: int
    text: str
    kind: Literal["number", "time", "date", "year", "code", "label"] = "number"
    """A `label`, as the 2 of "Q2" or of a list, measures nothing."""
    number: Decimal = Decimal(0)
    """With its scale and sign. Of a clock time, the minutes since midnight."""
    figure: str = ""
    """The start of `text`: the number with its currency sign and scale, but not its unit."""
    scale: int = 1
    step: Decimal = Decimal(1)
    """The worth of the last digit that was written."""
    unit: Unit | None = None
    noun: str = ""
    """The word after the number, unless that is a known unit."""
    period: Period = Period()  # noqa: RUF009
    hedge: Literal["", "about", "bound"] = ""
    doubtful: bool = False
    """The words often are no value: "one of", "second", "half", "June"."""
    also: tuple["Value", ...] = ()
    """Other ways to read it: 03/05/2024 in the other order, or "5 pounds" as money."""

    @property
    def readings(self) -> tuple["Value", ...]:
        return (self, *self.also)

    @property
    def dimension(self) -> str:
        return self.unit.dimension if self.unit else "date" if any(self.period) else self.kind

    @property
    def is_money(self) -> bool:
        return self.dimension.isupper()

    def scaled(self, by: int) -> "Value":
        number, step = self.number * by, self.step * by
        return replace(self, kind="number", number=number, step=step, scale=by, also=())

    def or_else(self, *others: "Value") -> "Value":
        return replace(self, also=(*self.also, *(r for other in others for r in other.readings)))


class Agreement(IntEnum):
    NONE = 0
    UNSURE = 1
    """The numbers agree. Whether the words around them do is a matter of meaning."""
    ROUNDED = 2
    EXACT = 3


def compare(claimed: Value, stated: Value) -> Agreement:
    """How far `stated` bears out `claimed`, which may be the less precise of the two."""
    return max(_compare(one, other) for one in claimed.readings for other in stated.readings)


def differ(one: Value, other: Value) -> bool:
    """Whether they measure the same kind of thing, and surely are different values."""
    if one.doubtful or other.doubtful:
        return False
    if one.dimension == other.dimension == "date":
        return all(a.period.contradicts(b.period) for a in one.readings for b in other.readings)
    return _are_alike(one, other) and not _agree(one, other)


def order(one: Value, other: Value) -> int:
    """-1 if `one` is surely the earlier or smaller, 1 if the later or larger, and else 0."""
    signs = {_order(a, b) for a in one.readings for b in other.readings if _have_order(a, b)}
    return signs.pop() if len(signs) == 1 else 0


def _agree(one: Value, other: Value) -> bool:
    return bool(compare(one, other) or compare(other, one))


def _are_alike(one: Value, other: Value) -> bool:
    is_named = one.unit or one.dimension == "date"
    return one.dimension == other.dimension and bool(is_named or same_noun(one, other))


def _have_order(one: Value, other: Value) -> bool:
    """Codes have none, nor have working days beside calendar days."""
    variants = {value.unit.variant for value in (one, other) if value.unit}
    return _are_alike(one, other) and one.kind not in ("code", "label") and len(variants) < 2


def _order(one: Value, other: Value) -> int:
    if one.dimension == "date":
        # A date with no year has no order, and May 2020 has none beside 2020.
        parts = takewhile(all, zip(one.period[:3], other.period[:3], strict=True))
        return next((1 if a > b else -1 for a, b in parts if a != b), 0)
    if _agree(one, other):  # 30 days are about a month.
        return 0
    a, b = (value.number * (value.unit.factor if value.unit else 1) for value in (one, other))
    return (a > b) - (a < b)


def same_noun(one: Value, other: Value) -> bool:
    return one.noun.removesuffix("s") == other.noun.removesuffix("s")


def _compare(claimed: Value, stated: Value) -> Agreement:
    match claimed.kind, stated.kind:
        case "date" | "year", "date":
            pairs = zip(claimed.period, stated.period, strict=True)
            return Agreement.EXACT if all(a in (0, b) for a, b in pairs) else Agreement.NONE
        case "time", "time" if claimed.number == stated.number:
            return Agreement.EXACT
        case "code", "code" if claimed.text.lower() == stated.text.lower():
            return Agreement.EXACT
        case "time", "number" if not stated.unit and claimed.number % 720 == stated.number * 60:
            return Agreement.UNSURE  # "Open from 9 to 5."
        case "number", "time" | "date" | "label" if not claimed.unit:
            named = stated.number / 60 if stated.kind == "time" else stated.period.day
            return (
                Agreement.UNSURE if claimed.number == (named or stated.number) else Agreement.NONE
            )
        case "number" | "year", "number" | "year":
            units = _compare_units(claimed, stated)
            return units and min(units, _compare_numbers(claimed, stated))
    return Agreement.NONE


def _compare_units(claimed: Value, stated: Value) -> Agreement:
    one, other = claimed.unit, stated.unit
    if one and other:
        variants = {one.variant, other.variant}
        if one.dimension != other.dimension or len(variants - {""}) > 1:
            return Agreement.NONE
        if variants == {"working", ""} and one.factor != other.factor:
            return Agreement.NONE
        return Agreement.EXACT if len(variants) == 1 or claimed.is_money else Agreement.UNSURE
    if one or other:
        noun = stated.noun if one else claimed.noun
        if claimed.dimension == "ratio" and (noun or stated.step > claimed.step):
            return Agreement.NONE  # A table may leave out the % sign, but then it has the decimals.
        # An English plural names what is counted, and the table has every name of a known unit.
        return (
            Agreement.NONE
            if _PLURAL.fullmatch(noun)
            else Agreement.UNSURE
            if noun or one
            else Agreement.EXACT
        )
    is_clear = claimed.kind == "year" or same_noun(claimed, stated)
    return Agreement.EXACT if is_clear or not (claimed.noun and stated.noun) else Agreement.UNSURE


def _compare_numbers(claimed: Value, stated: Value) -> Agreement:
    said, actual = abs(claimed.number), abs(stated.number)
    if claimed.unit and stated.unit:
        actual = actual * stated.unit.factor / claimed.unit.factor
    error, step = actual - said, claimed.step
    hedge = "" if stated.hedge else claimed.hedge
    if hedge and said:  # After "about" or "over", the zeros of 1,200 say nothing.
        step = max(step, Decimal(1).scaleb(int(said.normalize().as_tuple().exponent)))
    is_near = abs(error) < step if hedge == "bound" else abs(error) <= step / 2
    if error and (not is_near or abs(error) > actual / 4 or "year" in (claimed.kind, stated.kind)):
        return Agreement.NONE
    if claimed.number * stated.number < 0:  # Words may carry the sign: "a loss of 5".
        return (
            Agreement.NONE if claimed.dimension in ("celsius", "fahrenheit") else Agreement.UNSURE
        )
    if not error:
        return Agreement.EXACT
    is_coarse = abs(error) > actual / 20
    if is_coarse and not hedge and stated.unit not in (None, claimed.unit):
        return Agreement.NONE  # Seven weeks are not two months.
    is_bare = not (claimed.unit or claimed.noun or claimed.scale > 1)  # Section 4 is not 4.2.
    return Agreement.UNSURE if hedge == "bound" or is_coarse or is_bare else Agreement.ROUNDED
