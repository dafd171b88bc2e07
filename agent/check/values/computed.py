"""How a value may be computed when there is no formula.

A few numbers can be combined into almost any other, so code never searches for a sum that fits.
The operands are those that the answer shows, all of a kind, or the only two of their kind. The
operation is one that the wording names. A word that is missing here costs a rewrite, no more.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from agent.check.values import arithmetic
from agent.check.values.arithmetic import Working, amount, divide, multiply, rate_of, subtract
from agent.check.values.evidence import Stated
from agent.check.values.periods import find_periods, period_of
from agent.check.values.totals import is_total_row, named_cells, stems
from agent.check.values.value import Value


def _cue(words: str, signs: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b|{signs}", re.I)


_SUM = _cue(
    r"\w*total\w*|sum\w*|combined?|\w*together|overall|in all|plus|add\w*|both|across|between them"
    r"|another|how (?:much|many)|\w*gesamt\w*|zusammen|всего|итого|вместе|сумм\w+|общ\w+",
    r"\+|共|合计|总",
)
_DIFFERENCE = _cue(
    r"differ\w*|more|less|fewer|than|\w+er by|(?:high|low|long|short|cheap|old|earli|lat|bigg)er"
    r"|gap|minus|left|remain\w*|(?:in|de)creas\w+|r[io]se|f[ae]ll|gr[eo]w\w*|drop\w*|declin\w+"
    r"|reduc\w+|cut|sav\w+|chang\w+|up|down|over|under|exceed\w*|short|extra|other|aged?|old"
    r"|mehr|weniger|unterschied|stieg|sank|больше|меньше|разниц\w+|вырос\w*",
    r" [-−] |比|差|增|减",
)
_MEAN = _cue(r"averag\w+|mean|durchschnitt\w*|средн\w+", "平均")
_QUOTIENT = _cue(r"times|ratio|per|each|divided|average|\w*mal|pro|раза?", r"[÷/]|倍|每|\dx\b")
_SHARE = _cue(r"percent\w*|share|proportion|margin|rate|of|anteil|prozent|дол[яю]", "占|百分")
_CONCLUSION = _cue(r"so|thus|therefore|mak(?:es|ing)|giv(?:es|ing)|comes? to|now|somit", "=|所以")
_MOST_ROWS = 2


def fixed_workings(
    claimed: Stated,
    shown: Sequence[Sequence[Stated]],
    cited: Sequence[Stated],
    asked: Sequence[Stated],
    wording: str,
) -> Iterator[Working]:
    """`shown` has the values that the answer states and that hold, in runs of its order."""
    concludes = bool(_CONCLUSION.search(wording))

    def calls_for(cue: re.Pattern[str]) -> bool:
        return bool(cue.search(wording))

    for run in shown:
        for alike in _group(run, _kind):
            yield from _totals(alike, lambda cue: calls_for(cue) or (concludes and cue is _SUM))
            for a, b in pairwise(alike):
                yield from _of_two(a, b, lambda cue: calls_for(cue) or concludes or cue is _SHARE)
        for a, b in pairwise(run):
            yield from _of_unlike(a, b, calls_for)
    cited = [each for each in cited if _is_operand(each)]
    for alike in _columns(cited, wording):
        yield from _totals(alike, calls_for)
    for alike in (*_group(cited, _kind), *_columns(cited, wording), *_rows(cited, wording)):
        if len(alike) == 2:
            yield from _of_two(alike[0], alike[1], calls_for)
    for alike in _rows(cited, wording):
        yield from _totals(alike, calls_for)
    only = [
        alike[0] for alike in _group(cited, lambda s: (_kind(s), rate_of(s))) if len(alike) == 1
    ]
    for stated in only:
        yield from _at_another_rate(stated, claimed)
        for given in filter(_is_operand, asked):
            is_alike = _kind(given) == _kind(stated)
            yield from (_of_two if is_alike else _of_unlike)(given, stated, calls_for)


def _is_operand(stated: Stated) -> bool:
    value = stated.value
    is_in_name = not stated.cell.is_figure and stated.row.is_record and value.kind == "number"
    return value.kind not in ("code", "label") and not (value.doubtful or value.parts or is_in_name)


def _kind(stated: Stated) -> str:
    value = stated.value
    return "date" if value.kind in ("date", "year") else value.dimension


def _group(stated: Iterable[Stated], key: Callable[[Stated], Hashable]) -> list[list[Stated]]:
    groups = defaultdict(list)
    for each in stated:
        groups[key(each)].append(each)
    return list(groups.values())


def _columns(cited: Sequence[Stated], wording: str) -> Iterator[list[Stated]]:
    """All of a kind, and all of a column. In prose, the words before a value name its column."""

    def column(stated: Stated) -> Hashable:
        before = stated.row.text[: stated.written.start - stated.row.start]
        return stated.cell.column or tuple(before.lower().split()[-3:]), _kind(stated)

    rows = [each for each in cited if not is_total_row(each.row)]
    yield from _group(rows, _kind)
    yield from _group((each for each in rows if each.value.noun), lambda each: each.value.noun)
    for alike in _group(rows, column):
        yield alike
        named = _group(alike, lambda stated: frozenset(named_cells(stated.row, wording).items()))
        yield from (group for group in named if named_cells(group[0].row, wording))


def _rows(cited: Sequence[Stated], wording: str) -> Iterator[list[Stated]]:
    """The values of a kind in the sentences or rows that have the most of the wording."""
    words, periods = stems(wording), find_periods(wording)

    def closeness(row: Sequence[Stated]) -> tuple[int, int]:
        own = stems(row[0].row.text)
        return len(words & own), -len(own - words)

    rows = [row for row in _group(cited, lambda stated: stated.row) if len(row) > 1]
    for row in sorted(rows, key=closeness, reverse=True)[:_MOST_ROWS]:
        for alike in _group(
            row, lambda s: "cell" if s.cell.is_figure and period_of(s) else _kind(s)
        ):
            yield alike
            dated = [(each, period) for each in alike if (period := period_of(each))]
            yield [each for each, own in dated if any(p.contains(own) for _, p in periods)]
            yield [each for each, _ in sorted(dated, key=lambda pair: pair[1])[-2:]]


def _totals(alike: Sequence[Stated], calls_for: Callable[[re.Pattern[str]], bool]) -> list[Working]:
    workings = []
    if len(alike) > 1 and alike[0].value.kind == "number":
        names = " and ".join(each.written.text for each in alike) if len(alike) < 5 else "these"
        with suppress(ArithmeticError):
            total = arithmetic.total([each.value for each in alike])
            if calls_for(_SUM):
                workings.append(Working(total, alike, f"The total of {names} is", is_total=True))
            if calls_for(_MEAN):
                mean = amount(total.number / len(alike), total.unit)
                workings.append(Working(mean, alike, f"The average of {names} is", is_total=True))
    return workings


def _of_two(a: Stated, b: Stated, calls_for: Callable[[re.Pattern[str]], bool]) -> list[Working]:
    """Of two values of one kind."""
    workings = _totals((a, b), calls_for)

    def note(result: Value, sentence: str) -> None:
        workings.append(Working(result, (a, b), sentence))

    with suppress(ArithmeticError):
        gap = subtract(b.value, a.value)
        if a.value.kind != "number":
            note(gap, f"From {a.written.text} to {b.written.text} is")
            return workings
        if calls_for(_DIFFERENCE):
            note(gap, f"The difference between {a.written.text} and {b.written.text} is")
        for part, whole in ((a, b), (b, a)):
            one, other = part.written.text, whole.written.text
            if calls_for(_DIFFERENCE):
                way = "increase" if part.value.number > whole.value.number else "decrease"
                note(divide(gap, whole.value), f"The {way} from {other} to {one} is")
            if calls_for(_SHARE) or calls_for(_QUOTIENT):
                note(divide(part.value, whole.value), f"As a share of {other}, {one} is")
    return workings


def _of_unlike(a: Stated, b: Stated, calls_for: Callable[[re.Pattern[str]], bool]) -> list[Working]:
    """A quantity at a rate, a share of an amount, or a date and a length of time."""
    workings = []
    for one, other in ((a, b), (b, a)) if _kind(a) != _kind(b) else ():
        x, y, results = one.value, other.value, {}
        with suppress(ArithmeticError):
            if x.kind != "number" or (y.is_ratio and x.kind == "number"):
                results = {"plus": arithmetic.add(x, y), "less": subtract(x, y)}
            if x.kind == y.kind == "number" and (y.is_money or y.is_ratio or rate_of(other)):
                results["at"] = multiply(_in_periods(x, other), y)
            if x.kind == y.kind == "number" and not y.is_ratio and calls_for(_QUOTIENT):
                results["divided by"] = divide(x, y)
        for word, result in results.items():
            sentence = f"{one.written.text} {word} {other.written.text} is"
            workings.append(Working(result, (a, b), sentence))
    return workings


def _in_periods(quantity: Value, rate: Stated) -> Value:
    """Two weeks at a daily rate are 14."""
    if quantity.unit is None or quantity.dimension != "time":
        return quantity
    if per := rate_of(rate):
        return amount(quantity.number * arithmetic.times_in(quantity.unit, per))
    raise ArithmeticError


def _at_another_rate(stated: Stated, claimed: Stated) -> Iterator[Working]:
    one, other = rate_of(stated), rate_of(claimed)
    if one and other and one != other and stated.value.kind == "number":
        times = arithmetic.times_in(other, one)
        result = amount(stated.value.number * times, stated.value.unit)
        yield Working(result, (stated,), f"Over that time, {stated.written.text} comes to")
