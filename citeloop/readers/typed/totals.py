"""Finds a table's own total rows, which a sum would count twice.

A word is not enough, since Total is also a company. Nor is adding up, since 30 can follow 10 and
20 by chance. A row goes on two signs, and on one it stays and is reported.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import median_high

from citeloop.readers.blocks import Row
from citeloop.readers.typed.spellings import read_date, read_number

_WORD = (
    r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|average|totale|totaal|suma|(?:gesamt|zwischen)?summe"
    r"|gesamt|insgesamt|итого|всего|[合总小]计)"
)
_ONLY_THE_WORD = re.compile(rf"\W*{_WORD}\W*", re.I)
_HAS_THE_WORD = re.compile(rf"\W*{_WORD}\b|.{{1,60}}\b{_WORD}\W*$", re.I)
_ROWS_TRIED = 50


@dataclass
class TotalRows:
    sure: set[int] = field(default_factory=set)
    doubtful: list[int] = field(default_factory=list)
    """These stay in the table."""
    mismatch: tuple[int, int] | None = None
    """The row and column of a total that the other rows do not add up to."""


def find_totals(rows: Sequence[Row]) -> TotalRows:
    found, (column, figures) = TotalRows(), _figures(rows)
    if column is None:
        return found
    shape = _Shape(rows)
    labelled = {at for at, row in enumerate(rows) if _ONLY_THE_WORD.fullmatch(label_of(row))}
    # The doubtful rows are records in the first of these, and totals in the second.
    kept, without_doubtful = _RunningSum(), _RunningSum()
    unproved = []
    for at, (row, figure) in enumerate(zip(rows, figures, strict=True)):
        added = max(kept.rows_adding_to(figure), without_doubtful.rows_adding_to(figure))
        is_named = len(row) > 1 and bool(_HAS_THE_WORD.match(label_of(row)))
        is_named = is_named or bool(added and any(map(_HAS_THE_WORD.match, row.values())))
        has_sign = is_named or added > 1
        is_proved = (is_named and added) or (has_sign and (shape.is_bare(row) or labelled == {at}))
        if is_proved:
            found.sure.add(at)
            unproved += [at] if not added and figure is not None else []
            _settle_doubts(found, at in labelled, figure, kept, without_doubtful)
        elif has_sign:
            found.doubtful.append(at)
        kept.take(None if is_proved else figure)
        without_doubtful.take(None if has_sign else figure)
    if len(rows) > 2 and 0 not in found.sure and figures[0] and 2 * figures[0] == kept.total:
        found.doubtful.insert(0, 0)
    totals = (at for at in reversed(unproved) if "average" not in label_of(rows[at]).lower())
    found.mismatch = next(((at, column) for at in totals if figures[at] != kept.total), None)
    return found


def label_of(row: Row) -> str:
    return next(iter(row.values()))


class _RunningSum:
    def __init__(self) -> None:
        self.total, self._count = Decimal(0), 0
        self._counts_at_breaks = {self.total: 0}

    def take(self, figure: Decimal | None) -> None:
        """None is a break: a total, or a row with no figure."""
        if figure is None:
            self._counts_at_breaks.setdefault(self.total, self._count)
        else:
            self.total, self._count = self.total + figure, self._count + 1

    def rows_adding_to(self, figure: Decimal | None) -> int:
        """How many, from the top or from a break. 0 if they do not."""
        start = self._counts_at_breaks.get(self.total - figure) if figure else None
        return 0 if start is None else self._count - start


def _settle_doubts(
    found: TotalRows, is_plain: bool, figure: Decimal | None, kept: _RunningSum, fewer: _RunningSum
) -> None:
    """A grand total tells whether the rows in doubt are among those that it adds."""
    if is_plain and figure == kept.total:
        found.doubtful.clear()
    elif is_plain and figure == fewer.total:
        found.sure.update(found.doubtful)
        found.doubtful.clear()
        kept.total = fewer.total


class _Shape:
    """What the table's records look like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._first = min(min(row) for row in rows[:_ROWS_TRIED])
        self._words = median_high(map(_words, rows[:_ROWS_TRIED]))

    def is_bare(self, row: Row) -> bool:
        """It has a label at most, where records have more words, and no number or date as a key."""
        key = row.get(self._first, "")
        is_keyed = read_number(key) or read_date(key)
        return not is_keyed and _words(row) < min(self._words, 2)


def _figures(rows: Sequence[Row]) -> tuple[int | None, list[Decimal | None]]:
    """Of the last column of numbers, in the one reading that fits more of them."""
    sample = rows[:_ROWS_TRIED]
    readings = [
        (c, found) for row in sample for c, cell in row.items() if (found := read_number(cell))
    ]
    counts = Counter(column for column, _ in readings)
    column = max((c for c, count in counts.items() if 2 * count >= len(sample)), default=None)
    way = max((0, 1), key=lambda way: sum(bool(found[way]) for c, found in readings if c == column))
    read = (read_number(row.get(column, "")) for row in rows) if column is not None else ()
    return column, [Decimal(text) if found and (text := found[way]) else None for found in read]


def _words(row: Row) -> int:
    return sum(read_number(cell) is None for cell in row.values())
