"""How a value may be computed when there is no formula.

A few numbers can be combined into almost any other, so code never searches for a sum that fits.
The operands are those that the answer shows, all of a kind, or the only two of their kind. The
operation is one that the wording names. A word that is missing here costs a rewrite, no more.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import pairwise

from agent.check.values.arithmetic import (
    NONSENSE,
    Working,
    add,
    amount,
    divide,
    multiply,
    rate_of,
    subtract,
    times_in,
)
from agent.check.values.evidence import Stated
from agent.check.values.periods import find_periods, is_in_period, period_of
from agent.check.values.totals import TOTAL_ROW, named_columns, stems
from agent.check.values.units import PERCENT

_SUM = re.compile(
    r"\b(?:\w*total|sums?\b|combine|\w*together|overall|in all\b|plus|add(?:s|ed|ing)?\b|both"
    r"|across|another|mak(?:es|ing)|comes? to|\w*gesamt|zusammen|всего|итого|вместе)|[+=共总]|合计",
    re.I,
)
_DIFFERENCE = re.compile(
    r"\b(?:differ|more|less|fewer|than|(?:high|low|long|short|cheap|bigg|larg)er|minus|left|remain"
    r"|(?:in|de)creas|r[io]se|f[ae]ll|gr[eo]w|drop|declin|reduc|discount|sav|chang|up\b(?! to)|down"
    r"|mehr|weniger|unterschied|больше|меньше|разниц)| [-−] |[比差增减]",
    re.I,
)
_LATER = re.compile(r"\b(?:after|later|until|due|by|end|expir|deadline|bis|nach|до)|后", re.I)
_MEAN = re.compile(r"\b(?:averag|mean\b|durchschnitt|средн)|平均", re.I)
_QUOTIENT = re.compile(
    r"\b(?:times|ratio|per|each|divided|share|pro|раза?)\b|[%÷倍每]|percent", re.I
)


def fixed_workings(
    claimed: Stated,
    shown: Sequence[Sequence[Stated]],
    cited: Sequence[Stated],
    asked: Sequence[Stated],
    wording: str,
) -> Iterator[Working]:
    """`shown` has runs of the values that the answer states and that hold."""
    cited = [each for each in cited if not each.value.doubtful]
    kinds = _group(
        cited, lambda e: (e.value.dimension, "" if e.value.unit else e.value.noun, rate_of(e))
    )
    own = [alike for run in shown for alike in _group(run, lambda each: each.value.dimension)]
    groups = [*own, *kinds, *_columns(cited, wording), *_rows(cited, wording)]
    for alike in groups:
        yield from _of_all(alike, wording)
    only = [alike[0] for alike in kinds if len(alike) == 1]
    pairs = [pair for run in (*own, *shown) for pair in pairwise(run)]
    pairs += [(alike[0], alike[1]) for alike in groups if len(alike) == 2]
    pairs += [(given, each) for given in asked for each in only]
    if len(only) == 2:  # An amount and a percentage, or a date and a term.
        pairs.append((only[0], only[1]))
    for a, b in pairs:
        for one, other in ((a, b), (b, a)):
            with suppress(*NONSENSE):
                yield from _of_two(one, other, wording)
    for each in only:
        if (rate := rate_of(each)) and (wanted := rate_of(claimed)):
            result = amount(each.value.number * times_in(wanted, rate), each.value.unit)
            yield Working(result, [each], f"Over that time, {each.value.text} comes to")


def _group(stated: Iterable[Stated], key: Callable[[Stated], Hashable]) -> list[list[Stated]]:
    groups = defaultdict(list)
    for each in stated:
        groups[key(each)].append(each)
    return list(groups.values())


def _columns(cited: Sequence[Stated], wording: str) -> Iterator[list[Stated]]:
    """Each column, and its rows that the wording names. In prose, the words before name one."""

    def column(each: Stated) -> Hashable:
        at = each.value.start - each.row.start
        before = each.row.text[max(0, at - 40) : at]
        return each.column or tuple(before.lower().split()[-3:]), each.value.dimension

    for alike in _group((each for each in cited if not TOTAL_ROW.match(each.row.label)), column):
        yield alike
        periods = find_periods(wording).values()
        names = {
            e: len(named_columns(e.row, wording))
            for e in alike
            if is_in_period(e.row.text, periods)
        }
        most = max(names.values(), default=0)
        yield [each for each, count in names.items() if count == most]


def _rows(cited: Sequence[Stated], wording: str) -> Iterator[list[Stated]]:
    """Those of a kind in the two rows or sentences that have the most of the wording."""
    words, named = stems(wording), find_periods(wording).values()
    rows = [row for row in _group(cited, lambda each: each.row) if len(row) > 1]
    names = {row[0]: row[0].row.label or row[0].row.text for row in rows}
    rows.sort(
        key=lambda row: (
            -len(words & stems(names[row[0]])),
            names[row[0]].lower() not in wording.lower(),
        )
    )
    for row in rows[:2]:
        for alike in _group(row, lambda each: each.value.dimension):
            dated = {each: period for each in alike if (period := period_of(each))}
            yield alike
            yield [
                each for each, period in dated.items() if not all(map(period.contradicts, named))
            ]
            yield sorted(dated, key=dated.__getitem__)[-2:]


def _of_all(alike: Sequence[Stated], wording: str) -> Iterator[Working]:
    if len(alike) < 2 or any(each.value.kind != "number" for each in alike):
        return
    names = " and ".join(each.value.text for each in alike) if len(alike) < 5 else "these"
    with suppress(*NONSENSE):
        total = reduce(add, (each.value for each in alike))
        # "How much did they spend?" asks for the sum of a table's column.
        if _SUM.search(wording) or (alike[0].column and re.search("(?i)how m", wording)):
            yield Working(total, alike, f"The total of {names} is", is_total=True)
        if _MEAN.search(wording):
            mean = amount(total.number / len(alike), total.unit)
            yield Working(mean, alike, f"The average of {names} is", is_total=True)


def _of_two(one: Stated, other: Stated, wording: str) -> Iterator[Working]:
    a, b, both = one.value, other.value, (one, other)
    if a.kind != "number":
        is_reversed = a.kind == "time" and one.row is other.row and 0 < a.start - b.end < 8
        if b.dimension == "duration" and _LATER.search(wording):
            yield Working(add(a, b), both, f"{b.text} after {a.text} is")
        elif b.kind != "number" and a.period <= b.period and not is_reversed:
            yield Working(subtract(b, a), both, f"From {a.text} to {b.text} is")
        return
    is_price = b.is_money and a.dimension != "duration" and not _SUM.search(other.row.text)
    if a.unit and a.dimension == "duration" and (rate := rate_of(other)):
        yield Working(
            multiply(amount(a.number * times_in(a.unit, rate)), b), both, f"{a.text} at {b.text} is"
        )
    elif a.dimension != b.dimension and (is_price or b.dimension == "ratio"):
        yield Working(multiply(a, b), both, f"{a.text} at {b.text} is")
    if _QUOTIENT.search(wording) and b.dimension != "ratio":
        words = "as a share of" if a.dimension == b.dimension else "divided by"
        yield Working(divide(a, b), both, f"{a.text} {words} {b.text} is")
    if _SUM.search(wording):
        yield Working(add(a, b), both, f"{a.text} plus {b.text} is", is_total=True)
    if _DIFFERENCE.search(wording):
        yield Working(subtract(a, b), both, f"The difference between {a.text} and {b.text} is")
        way = "increase" if b.number > a.number else "decrease"
        change = amount(divide(subtract(b, a), a).number * 100, PERCENT)
        if a.dimension == b.dimension != "ratio":
            yield Working(change, both, f"The {way} from {a.text} to {b.text} is")
