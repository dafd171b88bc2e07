"""Catches a value that was taken from another period's column."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from agent.check.values.dates import find_dates
from agent.check.values.evidence import Stated
from agent.check.values.value import Period

_YEAR = re.compile(r"(?<![\d$€£.,-])(?:19|20)\d\d(?![.,]?\d)")
_SHORT = re.compile(
    r"\bFY ?'?(?P<year>\d\d)\b|\bQ(?P<quarter>[1-4])\b(?: (?:of )?(?:FY)?(?P<of>\d{4}))?"
)
_INTERIM = re.compile(r"\b[QH][1-4]\b|quarter|months|half", re.I)
_RELATIVE = re.compile(
    r"\b(?:earlier|prior|previous\w*|before|ago|last|next|later|from|start|beginning|respectively"
    r"|vorjahr\w*|ранее)\b|[上去前]一?年",
    re.I,
)
_BINDS = re.compile(r" (?:in|at|for|on|as of) (?:fiscal |FY)?")


@lru_cache(maxsize=1024)
def find_periods(text: str) -> dict[int, Period]:
    """By offset: dates, years, "FY23", "Q2 2024"."""
    periods, taken = {}, set[int]()
    for date in find_dates(text):
        if taken.isdisjoint(span := range(date.start, date.end)):
            periods[date.start] = Period(date.period.year) if date.also else date.period
            taken.update(span)
    periods |= {
        m.start(): Period(int(m[0])) for m in _YEAR.finditer(text) if m.start() not in taken
    }
    for m in _SHORT.finditer(text):
        periods.pop(m.start("of"), None)
        year = 2000 + int(m["year"]) if m["year"] else int(m["of"] or 0)
        periods[m.start()] = Period(year, quarter=int(m["quarter"] or 0))
    return periods


def period_of(stated: Stated) -> Period | None:
    """The one period that names a cell's column, or else its row."""
    if stated.column is None or stated.value.kind != "number":
        return None
    periods = [*(find_periods(stated.column) or find_periods(stated.row.label)).values()]
    return periods[0] if len(periods) == 1 else None


def is_in_period(text: str, named: Collection[Period]) -> bool:
    """Text with no date may be of any period."""
    own = [p._replace(quarter=p.quarter or (p.month + 2) // 3) for p in find_periods(text).values()]
    return not (own and named) or any(not a.contradicts(b) for a in own for b in named)


def bound_period(claimed: Stated) -> Period | None:
    """The 2023 of "5,140 in 2023", whatever other periods the claim names."""
    claim = claimed.row.text
    binds = _BINDS.match(claim, claimed.value.end) if "respectively" not in claim else None
    return find_periods(claim).get(binds.end()) if binds else None


def find_meant_cell(
    claimed: Stated, match: Stated, cited: Sequence[Stated], question: str, evidence: str
) -> Stated | None:
    """The cell beside `match` that is for the period which the claim means, if `match` is not."""
    claim, own, bound = claimed.row.text, period_of(match), bound_period(claimed)
    named = [bound] if bound else [*(find_periods(claim) or find_periods(question)).values()]
    if not own or not all(map(own.contradicts, named)) or (not bound and _RELATIVE.search(claim)):
        return None
    is_across = find_periods(match.column or "")
    line = (e for e in cited if (e.row is match.row if is_across else e.column == match.column))
    cells = {each: period for each in line if (period := period_of(each))}
    # A fiscal year that ends by March may be named for the year before, unless the document
    # says otherwise. A quarter may belong to the next.
    latest = max(period.year for period in cells.values())
    lags = own.month in (1, 2, 3) and not re.search(
        rf"(?i)(fiscal (year )?|FY ?){latest}", evidence
    )
    leads = own.month > 2 and bool(_INTERIM.search(f"{claim} {question}"))
    years = {period.year for period in named if not period.month}
    if (lags and own.year - 1 in years) or (leads and own.year + 1 in years):
        return None
    return next((each for each, p in cells.items() if not all(map(p.contradicts, named))), None)
