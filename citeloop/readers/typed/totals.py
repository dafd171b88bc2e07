"""Finds a table's own total rows, which a sum would count twice.

A word is not enough: Total is also a company. The row must add up, or be shaped like a total.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from statistics import median_low
from typing import NamedTuple

from citeloop.readers.blocks import Row
from citeloop.readers.typed.spellings import read_number

_WORD = (
    r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|average|totale|totaal|suma|(?:gesamt|zwischen)?summe"
    r"|gesamt|insgesamt|итого|всего|[合总小]计)"
)
_ONLY_THE_WORD = re.compile(rf"\W*{_WORD}\W*", re.I)
_HAS_THE_WORD = re.compile(rf"\W*{_WORD}\b|.{{1,60}}\b{_WORD}\W*$", re.I)
_ROWS_TRIED = 50
_FEWEST_ADDED = 3


class TotalRows(NamedTuple):
    sure: set[int]
    doubtful: list[int]
    """These stay in the table."""


def find_totals(rows: Sequence[Row]) -> TotalRows:
    named = {
        at for at, row in enumerate(rows) if len(row) > 1 and _HAS_THE_WORD.match(label_of(row))
    }
    plain = {at for at in named if _ONLY_THE_WORD.fullmatch(label_of(rows[at]))}
    candidates = {
        at: column
        for at in {*named, len(rows) - 1}
        if (column := _last_figure(rows[at])) is not None
    }
    usual_words = median_low(map(_words, rows[:_ROWS_TRIED]))
    sums = [_RunningSum(column, way) for column in {*candidates.values()} for way in (0, 1)]
    found = TotalRows(set(), [])
    for at, row in enumerate(rows if candidates else ()):
        is_total = False
        if at in candidates:
            adds_up = any(s.equals(row) for s in sums if s.column == candidates[at])
            is_bare = _words(row) <= 1 and _words(row) < usual_words
            if at in named:
                is_total = adds_up or is_bare or plain == {at}
            else:
                adds_up &= at >= _FEWEST_ADDED - is_bare
                is_total = adds_up and is_bare
            if is_total:
                found.sure.add(at)
            elif at in named or adds_up:
                found.doubtful.append(at)
        for running in sums:
            running.take(row, is_total)
    return found


def label_of(row: Row) -> str:
    return next(iter(row.values()))


class _RunningSum:
    """Of one column, in one of the two readings of its numbers."""

    def __init__(self, column: int, way: int) -> None:
        self.column, self._way = column, way
        self._sum = Decimal(0)
        self._at_breaks = {self._sum}

    def take(self, row: Row, is_total: bool) -> None:
        if is_total or (value := self._value(row)) is None:
            self._at_breaks.add(self._sum)
        else:
            self._sum += value

    def equals(self, row: Row) -> bool:
        """Whether it is the sum since the top, an earlier total, or a row with no figure."""
        value = self._value(row)
        return bool(value and self._sum - value in self._at_breaks)

    def _value(self, row: Row) -> Decimal | None:
        found = read_number(row.get(self.column, ""))
        return Decimal(text) if found and (text := found[self._way]) else None


def _last_figure(row: Row) -> int | None:
    return next((column for column, cell in reversed(row.items()) if read_number(cell)), None)


def _words(row: Row) -> int:
    return sum(read_number(cell) is None for cell in row.values())
