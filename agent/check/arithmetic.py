"""Finds how a figure follows from cited ones.

A few numbers can be combined into almost any other. So an operation is tried only where the
wording calls for it, and only on the figures of the sentences at hand.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations, permutations

from agent.check.figures import UNIT_NAMES, Figure

Result = tuple[Decimal, Sequence[Figure]]
Operation = Callable[[Sequence[Figure]], Iterator[Result]]

_MOST_OPERANDS = 12


def _cue(words: str, unspaced: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b|{unspaced}", re.IGNORECASE)


_SUM = _cue(
    r"total\w*|sum|combined?|together|altogether|overall|in all|plus|add\w*|both|between them"
    r"|insgesamt|zusammen|summe|всего|итого|вместе|сумм\w+",
    r"\+|共|合计|总|加",
)
_DIFFERENCE = _cue(
    r"differen\w+|differs?|more|less|fewer|\w{2,}er than|older|younger|longer|shorter|earlier|later"
    r"|cheaper|higher|lower|apart|gap|between|after|before|ago|since|old|aged?|lasted|took|how long"
    r"|minus|left|remain\w*|over|under|exceed\w*|(?:in|de)creased?|rose|fell|grew|grow"
    r"|dropped|sav\w+"
    r"|changed?|mehr|weniger|unterschied|differenz|später|früher|älter|länger|nach|больше|меньше"
    r"|разниц\w+|позже|раньше|старше|спустя",
    r" [-−] |比|差|后|增|减",
)
_PRODUCT = _cue(r"each|per|times|total\w*|for|pro|mal|кажд\w+|за", r"[×*]|\d ?x ?\d|每|乘")
_RATIO = _cue(r"times|twice|ratio|per|each|divided|average|mal|pro|раза?", r"[÷/]|倍|每")
_AVERAGE = _cue(r"average|mean|durchschnitt\w*|средн\w+", "平均")
_CONCLUSION = _cue(
    r"so|thus|therefore|makes?|making|gives|giving|comes? to|also|somit|итак", "=|所以"
)
# Words that leave no doubt that something is being worked out.
_COMPUTES = _cue(
    r"total\w*|sum|combined?|together|altogether|in all|plus|add\w*|between them|minus|differen\w+"
    r"|than|apart|average|ratio|by how|how (?:much|many \w+|many) (?:more|less|fewer|\w+er)"
    r"|remain\w*"
    r"|how (?:long|old)|how many (?:years|months|weeks|days) (?:after|before|between|ago"
    r"|passed|did)"
    r"|years? (?:old|later|earlier|ago)|(?:in|de)creased?|gr[eo]w|growth|what (?:percent\w*|share)"
    r"|for \d+|insgesamt|zusammen|summe|unterschied|differenz|als|всего|итого|вместе|разниц\w+|чем",
    r"[+×=]|共|合计|比|差|平均",
)
_HEDGE = re.compile(
    r"(?:about|around|roughly|approx\w*\.?|nearly|almost|some|over|under|than|close to|etwa|rund"
    r"|ca\.|knapp|fast|über|около|примерно|почти|более|约|近|超过|[~≈]) ?[$€£]?$",
    re.IGNORECASE,
)
_CONVERSIONS = {
    ("hour", "minute"): 60,
    ("day", "hour"): 24,
    ("week", "day"): 7,
    ("year", "month"): 12,
    ("kilometre", "metre"): 1000,
    ("kilogram", "gram"): 1000,
}


def is_computation(wording: str) -> bool:
    return bool(_COMPUTES.search(wording))


def restate(figure: Figure, text: str, cited: Sequence[Figure]) -> Figure | None:
    """The cited figure that `figure` rounds, or gives in another unit."""
    hedged = _HEDGE.search(text, max(0, figure.start - 16), figure.start)
    for other in cited:
        if _CONVERSIONS.get((other.unit, figure.unit), 0) * other.value == figure.value != 0:
            return other
        if _CONVERSIONS.get((figure.unit, other.unit), 0) * figure.value == other.value != 0:
            return other
        if not _can_add([figure, other]) or figure.is_year or other.is_year:
            continue
        if (hedged or figure.scale > 1) and _rounds_to(other.value, figure, loosely=bool(hedged)):
            return other
    return None


def derive(figure: Figure, operands: Sequence[Figure], wording: str) -> Sequence[Figure] | None:
    """The operands that give `figure`. `wording` is its sentence and the question."""
    operands = operands[:_MOST_OPERANDS]
    concludes = _CONCLUSION.search(wording)
    called_for: dict[Operation, object] = {
        _sums: _SUM.search(wording) or concludes,
        _differences: _DIFFERENCE.search(wording) or concludes,
        _products: _PRODUCT.search(wording) or concludes,
        _percentages: figure.unit == "percent",
        _ratios: _RATIO.search(wording),
        _averages: _AVERAGE.search(wording),
    }
    for operation, is_called_for in called_for.items():
        for value, used in operation(operands) if is_called_for else ():
            divides = operation in (_percentages, _ratios, _averages)
            fits = _rounds_to(value, figure) if divides else value in figure.readings
            if fits and _unit_fits(figure, used, operation):
                return used
    return None


def spans_dates(figure: Figure, dates: Sequence[date], wording: str) -> bool:
    """Whether `figure` is the time between two of the dates."""
    if not _DIFFERENCE.search(wording) and " from " not in wording:
        return False
    for early, late in combinations(sorted(set(dates))[:_MOST_OPERANDS], 2):
        days = (late - early).days
        months = (late.year - early.year) * 12 + late.month - early.month - (late.day < early.day)
        spans = {"day": (days, days + 1), "week": (days // 7,), "month": (months,)}
        if figure.value in spans.get(figure.unit, (months // 12,)):
            return True
    return False


def _unit_fits(figure: Figure, used: Sequence[Figure], operation: Operation) -> bool:
    if all(operand.is_year for operand in used):
        return operation is _differences and figure.unit not in set(UNIT_NAMES) - {"year"}
    if any(operand.is_year for operand in used):
        return figure.is_year and all(op.is_year or op.unit == "year" for op in used)
    return operation not in (_sums, _differences, _averages) or _can_add([figure, *used])


def _can_add(figures: Sequence[Figure]) -> bool:
    return len({figure.unit for figure in figures if figure.unit in UNIT_NAMES}) <= 1


def _groups(operands: Sequence[Figure]) -> Iterator[Sequence[Figure]]:
    for size in (2, 3):
        yield from combinations(operands, size)
    for unit in {operand.unit for operand in operands}:
        alike = [operand for operand in operands if operand.unit == unit and not operand.is_year]
        if len(alike) > 3:
            yield alike


def _sums(operands: Sequence[Figure]) -> Iterator[Result]:
    for group in _groups(operands):
        yield sum((operand.value for operand in group), Decimal()), group


def _averages(operands: Sequence[Figure]) -> Iterator[Result]:
    return ((total / len(group), group) for total, group in _sums(operands))


def _differences(operands: Sequence[Figure]) -> Iterator[Result]:
    return ((abs(a.value - b.value), (a, b)) for a, b in combinations(operands, 2))


def _products(operands: Sequence[Figure]) -> Iterator[Result]:
    for a, b in permutations(operands, 2):
        if b.unit == "percent":
            share = a.value * b.value / 100
            yield from ((value, (a, b)) for value in (share, a.value + share, a.value - share))
        elif a.unit != b.unit and a.unit != "percent":
            yield a.value * b.value, (a, b)
    for a in operands:
        if a.unit in ("dollar", "euro", "pound"):
            yield a.value * 12, (a,)  # A monthly price, for a year.


def _ratios(operands: Sequence[Figure]) -> Iterator[Result]:
    return ((a.value / b.value, (a, b)) for a, b in permutations(operands, 2) if b.value)


def _percentages(operands: Sequence[Figure]) -> Iterator[Result]:
    for ratio, used in _ratios(operands):
        if _can_add(used) and used[0].unit != "percent":
            yield from ((value * 100, used) for value in (ratio, abs(ratio - 1)))


def _rounds_to(value: Decimal, figure: Figure, *, loosely: bool = False) -> bool:
    """To the digits that were written or, after "about", to the last that is not a zero."""
    written = figure.value / figure.scale
    exponent = (written.normalize() if loosely else written).as_tuple().exponent
    step = Decimal(10) ** int(exponent) * figure.scale
    close = abs(value - figure.value) <= abs(value) / (10 if loosely else 30)
    return close and (value / step).to_integral_value(ROUND_HALF_UP) * step == figure.value
