"""Catches a total that leaves out rows which fit the question as well as those it adds."""

import re
from collections.abc import Sequence
from functools import lru_cache

from agent.check.values.evidence import Stated
from agent.check.values.periods import find_periods, is_in_period
from agent.check.values.tables import Row
from agent.evidence.language import is_function_word, stem
from agent.evidence.stop_words import FRAMING_WORDS

_WORD = re.compile(r"[^\W\d]+(?:-?\d+)?")
TOTAL_ROW = re.compile(r"\W*(?:(?:sub|grand )?totals?|summe|gesamt|итого|всего|[合总]计)\b", re.I)
# The rows are picked in a way that code cannot repeat.
_PICKS = re.compile(
    r"\b(?:subtotal|top|first|last|(?:larg|bigg|small|high|low|lat|earli)est|recent|except|exclud\w+"
    r"|without|not|other|before|after|since|until|between|over|under|above|below|than|these|those)\b",
    re.I,
)


def stems(text: str) -> set[str]:
    words = (w for w in _WORD.findall(text.lower()) if not is_function_word(w, "en"))
    return {stem(word, "en") for word in words if word not in FRAMING_WORDS}


@lru_cache(maxsize=256)
def named_columns(row: Row, wording: str) -> frozenset[str]:
    """Those whose cell the wording names, as "Keel Dental" in the column "Customer"."""
    words = stems(wording)
    named = (column for column, text in row.cells.items() if set() < stems(text) <= words)
    return frozenset(column for column in named if column)


def rows_left_out(
    added: Sequence[Stated], evidence: Sequence[Stated], claim: str, question: str
) -> list[Stated]:
    """The cells that a total of `added` should have had too, where code is sure."""
    first, rows = added[0], {each.row.text: each.row for each in added}
    column = {
        e.row.text: e for e in evidence if (e.source, e.column) == (first.source, first.column)
    }
    is_picked = _PICKS.search(question) or "subtotal" in claim.lower()
    if is_picked or not first.column or any(each.column != first.column for each in added):
        return []
    asked, claimed = (
        frozenset.intersection(*(named_columns(row, text) for row in rows.values()))
        for text in (question, claim)
    )
    # To list the orders that were added does not make them all of the customer's.
    shared = {c for c in claimed if len({row.cells[c] for row in rows.values()}) < len(rows)}
    filters = asked | shared if asked else claimed
    if not filters and len(stems(question) - stems(" ".join([first.source, *first.row.cells]))) > 1:
        return []
    periods = (find_periods(question) or find_periods(claim)).values()
    return [
        each
        for text, each in column.items()
        if text not in rows and each.value.number and not TOTAL_ROW.match(each.row.label)
        if filters <= named_columns(each.row, f"{question} {claim}") and is_in_period(text, periods)
    ]
