"""Finds where another table starts under the first, so that its rows do not get the wrong names.

A row of words among figures may be a new header or one more row. It is taken for a header on
several signs together. On fewer, the rows from there on get no names.
"""

import re
from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto
from itertools import pairwise, takewhile

from citeloop.readers.blocks import Row
from citeloop.readers.tables.first_row import LONGEST_FORM
from citeloop.readers.tables.header_rows import could_name, is_lower_row
from citeloop.readers.tables.headers import header_start
from citeloop.readers.tables.merged import spread
from citeloop.readers.tables.values import (
    TEXT,
    all_bold,
    column_cells,
    is_missing,
    is_period,
    is_value,
    kind_of,
)

_NEIGHBOURS = 8


class RowRole(Enum):
    DATA = auto()
    DOUBTFUL = auto()
    HEADER = auto()


class StackedTables:
    def __init__(self, rows: Sequence[Row], gaps: Container[int], is_sheet: bool) -> None:
        """`rows` are filled ones, and `gaps` the indexes of those that follow an empty row."""
        self._rows, self._gaps, self._is_sheet = rows, gaps, is_sheet

    def next_table(self, start: int, header: Sequence[Row]) -> tuple[int, RowRole]:
        """Where the body that begins at `start` ends, and what stands there."""
        rows = self._rows
        for at in range(start, len(rows)):
            row = rows[at]
            if header and (row == header[-1] or rows[at : at + len(header)] == header):
                return self._top(at, start), RowRole.HEADER
            if len(row) < 2 or at + 1 == len(rows) or not could_name(row, rows[at + 1]):
                continue
            verdict = self._judge(at, start, header)
            if verdict is RowRole.HEADER:
                return self._top(at, start), verdict
            if verdict is RowRole.DOUBTFUL and header:
                return at, verdict
        return len(rows), RowRole.DATA

    def _top(self, at: int, floor: int) -> int:
        """The first of the upper rows and the titles that go with the header at `at`."""
        rows, gaps = self._rows, self._gaps
        # Upper rows are not past a gap, nor filled in the same columns as the rows before them.
        lowest = at
        while lowest > max(floor, at - _NEIGHBOURS) and lowest not in gaps:
            if lowest - 2 >= floor and rows[lowest - 1].keys() == rows[lowest - 2].keys():
                break
            lowest -= 1
        top = header_start(rows, at, lowest)
        while top > max(floor, at - _NEIGHBOURS) and len(rows[top - 1]) == 1:
            if top in gaps and top - 1 not in gaps:
                break  # It closes the table above, as a total or a note.
            top -= 1
        return top

    def _judge(self, at: int, start: int, header: Sequence[Row]) -> RowRole:
        rows, row = self._rows, self._rows[at]
        is_apart = at in self._gaps or len(rows[at - 1]) == 1
        is_bold = all_bold(row) and not all_bold(rows[at + 1])
        # Most rows of a table of words leave here, and cheaply.
        is_unlike = is_apart and row.keys() != rows[at - 1].keys()
        if not (is_unlike or is_bold or _has_value(rows[at - 1]) or _has_value(rows[at + 1])):
            return RowRole.DATA
        top = self._top(at, start)
        above = [r for r in rows[max(start, top - _NEIGHBOURS) : top] if len(r) > 1][::-1]
        below = [r for r in rows[at + 1 : at + 1 + _NEIGHBOURS] if len(r) > 1]
        if not below or is_lower_row(rows[at + 1], [row], below[1:]):
            return RowRole.DATA
        if _are_periods(row, above, below):
            return RowRole.HEADER
        if not above or not _may_be_names(row, above, below[0]):
            return RowRole.DATA
        is_apart = is_apart or top < at
        has_gap = any(index in self._gaps for index in range(top, at + 1))
        if header and all_bold(header[-1]) and not is_bold and not has_gap:
            return RowRole.DATA
        named = {column for upper in (*header, *above) for column in spread(upper)}
        odd = _words_among_figures(row, above, below)
        is_wider = len(row.keys() - named) > 0 and row.keys() == below[0].keys()
        if (is_bold or has_gap) and (odd or is_wider or (is_bold and is_apart)):
            return RowRole.HEADER
        if odd and header and _is_capitalised(header[-1]) and not _is_capitalised(row):
            return RowRole.DATA
        if odd:
            return self._judge_unmarked(row, odd, above, below, is_apart, at - start)
        is_narrower = has_gap and len(below) > 1 and all(row.keys() == r.keys() for r in below[:2])
        is_narrower = is_narrower and len(above) > 1 and all(len(r) > len(row) for r in above)
        # Where the body opens with a subheading, a later one starts no table.
        is_titled = has_gap and top < at and len(rows[start]) > 1
        return RowRole.DOUBTFUL if is_narrower or is_titled else RowRole.DATA

    def _judge_unmarked(
        self, row: Row, odd: list[int], above: list[Row], below: list[Row], titled: bool, depth: int
    ) -> RowRole:
        """Nothing sets the row off, so it may be a row like `Support | Email | Phone`."""
        shapes = [(_shapes(above, column), _shapes(below, column)) for column in odd]
        changed = any(len(a) != 1 and len(b) > 1 and set(a).isdisjoint(b) for a, b in shapes)
        # A comparison has one column of words, and its figures change shape from row to row.
        has_records = len(row) > len(odd) + 1
        signs = changed + has_records * (1 + changed) + (len(odd) > 1) + titled + self._is_sheet
        if any(_goes_on(column, above, below) for column in row if column not in odd):
            signs = min(signs, 2)
        is_long = depth > LONGEST_FORM
        if len(row) > 2 and signs >= 3 and (len(odd) > 1 or not is_long):
            return RowRole.HEADER
        return RowRole.DATA if is_long else RowRole.DOUBTFUL


def _has_value(row: Row) -> bool:
    return any(map(is_value, row.values()))


def _is_capitalised(row: Row) -> bool:
    return not any(cell[:1].islower() for cell in row.values())


def _are_periods(row: Row, above: list[Row], below: list[Row]) -> bool:
    """Years in a run, such as 2024 and 2023, where the columns hold other figures."""
    periods = {column: cell for column, cell in row.items() if is_period(cell)}
    if len(set(periods.values())) < 2 or len(periods) < len(row) - 1:
        return False
    years = [int(found[0]) for c in periods.values() if (found := re.search(r"\d{4}", c))]
    neighbours = (other.get(column, "") for other in (*above, *below[:1]) for column in periods)
    return all(abs(a - b) <= 1 for a, b in pairwise(years)) and not any(
        is_period(cell) or (len(cell) == 4 and cell.isdecimal()) for cell in neighbours
    )


def _may_be_names(row: Row, above: list[Row], below: Row) -> bool:
    """Names cover the row under them, and are not like what their columns held so far."""
    if any(map(is_missing, row.values())) or not spread(row).keys() >= below.keys() - {min(below)}:
        return False
    for column, cell in row.items():
        others = column_cells([*above, below], column)
        if cell in others or (kind_of(cell) != TEXT and kind_of(cell) in map(kind_of, others)):
            return False
    return len(set(row.values())) == len(row) or _is_cyclic(list(row.values())[1:])


def _is_cyclic(names: list[str]) -> bool:
    """The lower row of a header repeats itself as `Plan, Actual, Plan, Actual`."""
    return len(names) > 3 and all(a != b for a, b in pairwise(names))


def _words_among_figures(row: Row, above: list[Row], below: list[Row]) -> list[int]:
    """The columns in which the row has a word, though figures stand all above or next below."""
    odd = []
    for column, cell in spread(row).items():
        before, after = column_cells(above, column), column_cells(below[:2], column)
        figures = sum(map(is_value, before))
        ends_figures = bool(before) and figures == len(before)
        starts_figures = bool(after) and all(map(is_value, after)) and not figures
        if not is_value(cell) and (ends_figures or starts_figures):
            odd.append(column)
    return odd


def _goes_on(column: int, above: list[Row], below: list[Row]) -> bool:
    """Whether the column has the same words, or codes of the same kind, on both sides."""
    before, after = (
        {cell if kind_of(cell) == TEXT else kind_of(cell) for cell in column_cells(rows, column)}
        for rows in (above, below)
    )
    return not before.isdisjoint(after)


def _shapes(rows: Iterable[Row], column: int) -> list[str]:
    """The nearest run of figures in a column, with their digits masked."""
    return [re.sub(r"\d", "9", cell) for cell in takewhile(is_value, column_cells(rows, column))]
