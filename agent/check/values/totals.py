"""Catches a total that leaves out rows which fit the question as well as those it adds."""

import re
from collections.abc import Sequence
from functools import lru_cache

from agent.check.values.evidence import Stated
from agent.check.values.find import find_values
from agent.check.values.periods import find_periods
from agent.check.values.tables import Row
from agent.check.values.value import Period
from agent.evidence.language import WORD, fold, is_function_word, stem
from agent.evidence.stop_words import FRAMING_WORDS

_TOTAL_ROW = re.compile(
    r"\W*(?:(?:sub|grand )?-?totals?|sum(?:me)?|gesamt|итого|всего|[合总]计)\b", re.I
)
# The rows are picked in a way that code cannot repeat.
_PICKS = re.compile(
    r"\b(?:subtotal|top|first|last|(?:larg|bigg|small|high|low|lat|earli|cheap)est|most|least"
    r"|recent|except|exclud\w+|without|not|other|before|after|since|until|these|those)\b",
    re.I,
)


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    words = (word for word in WORD.findall(text) if not is_function_word(word, "en"))
    return frozenset(stem(word, "en") for word in words if word.lower() not in FRAMING_WORDS)


def is_total_row(row: Row) -> bool:
    return row.is_record and bool(_TOTAL_ROW.match(row.label))


def named_cells(row: Row, wording: str) -> dict[str, str]:
    """By column, the cells that the wording names: "Customer: Keel Dental"."""
    cells = (cell for cell in row.cells if cell.column and not cell.is_figure)
    return {cell.column: cell.text for cell in cells if _is_named(cell.text, wording)}


def rows_left_out(
    operands: Sequence[Stated], evidence: Sequence[Stated], claim: str, question: str
) -> list[Stated]:
    """The values that a total of `operands` should have added too, where code is sure."""
    columns = {(each.source, each.cell.column) for each in operands}
    added = {each.row.text: each.row for each in operands}
    if len(columns) > 1 or len(added) < 2 or not operands[0].cell.column:
        return []
    wording = f"{question} {claim}"
    rows = list(added.values())
    limits = [v for v in find_values(question, "other") if v.kind == "number" and not v.doubtful]
    periods = [period for _, period in find_periods(question) or find_periods(claim)]
    if limits or len(periods) > 1 or _PICKS.search(wording):
        return []
    asked = _shared_names(rows, question)
    # Listing the orders that were added does not make them all of the customer's.
    filters = asked | {
        column
        for column in _shared_names(rows, claim)
        if not asked or len({named_cells(row, claim)[column] for row in rows}) < len(rows)
    }
    names = " ".join([operands[0].source, *(cell.column for cell in rows[0].cells)])
    if not filters and len(stems(question) - stems(names)) > 1:
        return []
    if not all(_is_within(row, periods) for row in rows):
        periods = []
    left_out = {
        each.row.text: each
        for each in evidence
        if (each.source, each.cell.column) in columns and each.cell.is_figure and each.value.number
        if each.row.text not in added and not is_total_row(each.row)
        if filters <= named_cells(each.row, wording).keys() and _is_within(each.row, periods)
    }
    return list(left_out.values())


def _is_named(text: str, wording: str) -> bool:
    pattern = rf"(?<![a-z\d]){re.escape(fold(text))}(?:e?s)?(?![a-z\d])"
    return len(text) > 1 and bool(re.search(pattern, fold(wording)))


def _shared_names(rows: Sequence[Row], wording: str) -> set[str]:
    return set.intersection(*(set(named_cells(row, wording)) for row in rows))


def _is_within(row: Row, periods: Sequence[Period]) -> bool:
    """A row with no date may be of any period."""
    dates = [p._replace(quarter=p.quarter or (p.month + 2) // 3) for _, p in find_periods(row.text)]
    return not dates or all(any(not p.contradicts(date) for date in dates) for p in periods)
