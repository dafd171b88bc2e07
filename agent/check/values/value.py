"""A typed value, and how far two of them agree."""

from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from typing import Literal, NamedTuple

from agent.check.values.units import PERCENT, Unit

Kind = Literal["number", "time", "date", "year", "code", "label"]
Hedge = Literal["", "about", "over", "under"]

# Rounding that moves a value by more than this share of it needs a word such as "about".
_PLAIN_ROUNDING = Decimal("0.05")
_HEDGED_ROUNDING = Decimal("0.25")
_TEMPERATURES = ("celsius", "fahrenheit")


class Period(NamedTuple):
    """A date, or as much of one as was written. What was not is 0."""

    year: int = 0
    month: int = 0
    day: int = 0
    quarter: int = 0

    def contradicts(self, other: "Period") -> bool:
        return any(a and b and a != b for a, b in zip(self, other, strict=True))

    def contains(self, other: "Period") -> bool:
        return all(a in (0, b) for a, b in zip(self, other, strict=True))


@dataclass(frozen=True, slots=True)
class Value:
    start: int
    end: int
    text: str
    kind: Kind = "number"
    """A `number` may have a unit. A `label`, as the 2 of "Q2" or of a list, measures nothing."""
    number: Decimal = Decimal(0)
    """With its scale and sign. Of a clock time, the minutes since midnight."""
    figure: str = ""
    """The start of `text`: the number with its currency sign and scale, but not its unit."""
    scale: int = 1
    step: Decimal = Decimal(1)
    """The worth of the last digit that was written."""
    unit: Unit | None = None
    noun: str = ""
    """The word after a number that has no known unit."""
    period: Period = Period()  # noqa: RUF009
    hedge: Hedge = ""
    doubtful: bool = False
    """The words often are no value: "one of", "second", "half", "June"."""
    also: tuple["Value", ...] = ()
    """Other ways to read it: 03/05/2024 in the other order, or "5 pounds" as money."""
    parts: tuple["Value", ...] = ()
    """What it is made of, if it may be several values: "1 hour and 30 minutes", "688 671"."""

    @property
    def readings(self) -> tuple["Value", ...]:
        return (self, *self.also)

    @property
    def is_money(self) -> bool:
        return self.unit is not None and self.unit.is_money

    @property
    def is_ratio(self) -> bool:
        return self.dimension == PERCENT.dimension

    @property
    def dimension(self) -> str:
        """Values of one dimension can be compared and added."""
        return self.unit.dimension if self.unit else f"({self.kind})"


class Match(IntEnum):
    NONE = 0
    UNSURE = 1
    """The numbers agree. Whether the words around them do is a matter of meaning."""
    ROUNDED = 2
    EXACT = 3


def compare(claimed: Value, stated: Value) -> Match:
    """How far `stated` bears out `claimed`, which may be the less precise of the two."""
    return max(_compare(one, other) for one in claimed.readings for other in stated.readings)


def differ(one: Value, other: Value) -> bool:
    """Whether they measure the same kind of thing, and surely are different values."""
    if one.doubtful or other.doubtful or one.kind == "label":
        return False
    if one.kind in ("date", "year") and other.kind in ("date", "year"):
        return all(a.period.contradicts(b.period) for a in one.readings for b in other.readings)
    alike = one.dimension == other.dimension or (one.is_money and other.is_money)
    if not alike or (one.kind == "number" and not one.unit and not same_noun(one, other)):
        return False
    if one.kind == "code" and _letters(one.text) != _letters(other.text):
        return False
    return not (compare(one, other) or compare(other, one))


def same_noun(one: Value, other: Value) -> bool:
    return one.noun.removesuffix("s") == other.noun.removesuffix("s")


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _compare(claimed: Value, stated: Value) -> Match:
    match claimed.kind, stated.kind:
        case "code", "code":
            return Match.EXACT if claimed.text.lower() == stated.text.lower() else Match.NONE
        case "date" | "year", "date":
            return Match.EXACT if claimed.period.contains(stated.period) else Match.NONE
        case "time", "time":
            return Match.EXACT if claimed.number == stated.number else Match.NONE
        case "time", "number" if not stated.unit:  # "Open from 9 to 5."
            return Match.UNSURE if claimed.number % 720 == stated.number * 60 else Match.NONE
        case "number", "time" | "date" | "label" if not claimed.unit:
            named = stated.number / 60 if stated.kind == "time" else stated.period.day
            return Match.UNSURE if claimed.number == (named or stated.number) else Match.NONE
        case "number" | "year", "number" | "year":
            return min(_compare_units(claimed, stated), _compare_numbers(claimed, stated))
    return Match.NONE


def _compare_units(claimed: Value, stated: Value) -> Match:
    one, other = claimed.unit, stated.unit
    if one and other:
        if one.dimension != other.dimension:
            return Match.NONE
        if one.variant == other.variant:
            return Match.EXACT
        if one.variant and other.variant:
            return Match.NONE
        if "working" in (one.variant, other.variant) and one.factor != other.factor:
            return Match.NONE
        return Match.EXACT if one.is_money else Match.UNSURE
    if one or other:
        noun = claimed.noun or stated.noun
        # An English plural names what is counted, and the table has every name of a known unit.
        if noun.isascii() and noun.endswith("s") and not noun.endswith(("ss", "us", "is")):
            return Match.NONE
        return Match.UNSURE if noun or one else Match.EXACT
    is_clear = claimed.kind == "year" or same_noun(claimed, stated)
    return Match.EXACT if is_clear or not (claimed.noun and stated.noun) else Match.UNSURE


def _compare_numbers(claimed: Value, stated: Value) -> Match:
    said, actual = abs(claimed.number), abs(stated.number)
    if claimed.unit and stated.unit:
        actual = actual * stated.unit.factor / claimed.unit.factor
    if said == actual:
        match = Match.EXACT
    elif "year" in (claimed.kind, stated.kind) or bool(claimed.unit) < stated.is_ratio:
        return Match.NONE
    else:
        match = _compare_rounded(claimed, said, actual, "" if stated.hedge else claimed.hedge)
    if claimed.number * stated.number >= 0:
        return match
    # Words may carry the sign: "a loss of 5", "fell by 3%".
    return Match.NONE if claimed.dimension in _TEMPERATURES else min(match, Match.UNSURE)


def _compare_rounded(claimed: Value, said: Decimal, actual: Decimal, hedge: Hedge) -> Match:
    error = actual - said
    if hedge and said:
        step = max(claimed.step, Decimal(1).scaleb(int(said.normalize().as_tuple().exponent)))
        low, high = {"about": (-step / 2, step / 2), "over": (0, step), "under": (-step, 0)}[hedge]
        if low <= error <= high and abs(error) < min(step, actual * _HEDGED_ROUNDING):
            return Match.ROUNDED
    if not -claimed.step / 2 <= error < claimed.step / 2:
        return Match.NONE
    if abs(error) <= actual * _PLAIN_ROUNDING:
        return Match.ROUNDED
    return Match.UNSURE if abs(error) <= actual * _HEDGED_ROUNDING else Match.NONE
