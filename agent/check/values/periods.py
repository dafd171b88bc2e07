"""Catches a value that was taken from another period's column."""

import re
from collections.abc import Sequence
from functools import lru_cache

from agent.check.values.evidence import Stated
from agent.check.values.find import find_values
from agent.check.values.value import Period, Value

_FISCAL = re.compile(r"\bFY ?['’]?(\d\d)\b")
_ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th")
_QUARTER = re.compile(
    "|".join(rf"\b(Q{n}|{n}Q|(?:{words})[ -]quarter)\b" for n, words in enumerate(_ORDINALS, 1)),
    re.I,
)
_INTERIM = re.compile(r"\b[QH][1-4]\b|quarter|months|half", re.I)
_RELATIVE = re.compile(
    r"\b(?:earlier|prior|previous\w*|preceding|before|ago|last|next|following|later|from|start|opening"
    r"|beginning|vorjahr\w*|zuvor|ранее|предыдущ\w+)\b|[上去前]一?年",
    re.I,
)
_BINDS = re.compile(r" \(?(?:(?:in|at|for|on|as of|during) (?:\w+ ){0,4}?)?(?:FY ?)?")
_BETWEEN_PARTS = re.compile(r",? (?:of )?(?:fiscal )?(?:year )?(?:FY ?)?")


@lru_cache(maxsize=1024)
def find_periods(text: str) -> Sequence[tuple[int, Period]]:
    """Each with its offset: dates, years, "FY23", "Q2 2024"."""
    dates = [v for v in find_values(text, "other") if v.kind in ("date", "year")]
    found = [(v.start, v.end, Period(v.period.year) if v.also else v.period) for v in dates]
    found += [(*m.span(), Period(2000 + int(m[1]))) for m in _FISCAL.finditer(text)]
    found += [(*m.span(), Period(quarter=m.lastindex or 0)) for m in _QUARTER.finditer(text)]
    periods: list[tuple[int, Period]] = []
    last = 0
    for start, end, period in sorted(found):
        is_next = periods and _BETWEEN_PARTS.fullmatch(text, last, start)
        if (
            is_next
            and {periods[-1][1].year, period.year} > {0}
            and periods[-1][1].quarter + period.quarter
        ):
            at, other = periods.pop()
            start, period = at, Period(*map(max, period, other))
        periods.append((start, period))
        last = end
    return tuple(periods)


def period_of(stated: Stated) -> Period | None:
    """The period that names its column, or else its row."""
    if not stated.cell.is_figure or stated.value.kind != "number":
        return None
    periods = find_periods(stated.cell.column)
    if not periods and len(stated.row.label) < 20:
        periods = find_periods(stated.row.label)
    return periods[0][1] if len(periods) == 1 else None


def wrong_period(
    claimed: Stated,
    matches: Sequence[Stated],
    cited: Sequence[Stated],
    shown: Sequence[Stated],
    question: str,
    context: str,
) -> str | None:
    """The fault, if `claimed` stands only under other periods than the one that is meant.

    `shown` is what the answer's values matched. `context` is the text around the tables.
    """
    claim = claimed.row.text
    bound = _bound_period(claimed.written, claim)
    named = bound or [period for _, period in find_periods(claim) or find_periods(question)]
    if not named or (not bound and _RELATIVE.search(claim)):
        return None
    fault = None
    for match in matches:
        own = period_of(match)
        siblings = {
            each: p for each in cited if _are_siblings(each, match) and (p := period_of(each))
        }
        if own is None or not siblings:
            return None
        latest = max(period.year for period in (own, *siblings.values()))
        # A year that ends in January may be named for the one before, unless the document says.
        lags = not re.search(rf"(?:fiscal (?:year )?|FY ?){latest}", context, re.I)
        leads = bool(_INTERIM.search(f"{claim} {question}"))
        if any(_may_mean(period, own, lags=lags, leads=leads) for period in named):
            return None
        meant = [
            each
            for each, p in siblings.items()
            if any(n.contains(p) or p.contains(n) for n in named)
        ]
        if not meant or (not bound and any(each in shown for each in meant)):
            return None
        fault = (
            f"has {claimed.written.text}, which the evidence gives for {_name(match)};"
            f" for {_name(meant[0])} it has {meant[0].written.text}"
        )
    return fault


def _bound_period(value: Value, claim: str) -> list[Period]:
    """As in "5,140 in 2023", whatever other periods the claim names."""
    following = [(at, period) for at, period in find_periods(claim) if at >= value.end][:1]
    if "respectively" in claim:
        return []
    return [
        period
        for at, period in following
        if _BINDS.fullmatch(claim, value.end, at) and not _RELATIVE.search(claim, value.end, at)
    ]


def _are_siblings(one: Stated, other: Stated) -> bool:
    if one is other or one.source != other.source:
        return False
    if find_periods(other.cell.column):
        return one.row is other.row
    return one.cell.column == other.cell.column != ""


def _may_mean(named: Period, column: Period, *, lags: bool, leads: bool) -> bool:
    if not named.contradicts(column):
        return True
    if named.month or not column.month:
        return False
    shift = named.year - column.year
    return (shift == -1 and lags and column.month <= 3) or (
        shift == 1 and leads and column.month > 2
    )


def _name(stated: Stated) -> str:
    return stated.cell.column if find_periods(stated.cell.column) else stated.row.label
