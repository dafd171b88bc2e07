"""Sorts a table's rows into records and the rest, and says what a sum over them might get wrong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.tables.lines import is_subheading
from citeloop.readers.tables.values import is_period
from citeloop.readers.typed.spellings import read_number
from citeloop.readers.typed.totals import find_totals, label_of

_DECORATION = re.compile(r"\W*|[(\[]\D*[)\]]")
_REMARK = re.compile(r"\D{1,30}: |[*†]")
_DIGIT = re.compile(r"\d")
_LABELS_NAMED = 3
_ROWS_TRIED = 50
_TRAILING_ROWS = 5


class Records(NamedTuple):
    names: Row
    rows: list[Row]
    notes: list[str]


def find_records(names: Row, body: Sequence[Row]) -> Records:
    rows = list(_without_repeats(row for row in body if _is_data(row, names)))
    if not names and _opens_with_names(rows):
        names = rows.pop(0)
    if not rows:
        return Records(names, [], [])
    totals = find_totals(rows)
    remarks = {at for at, row in enumerate(rows) if len(row) == 1 and _REMARK.match(label_of(row))}
    last = max(totals.sure | remarks, default=0)
    trailing = range(last + 1, len(rows)) if 0 < last >= len(rows) - _TRAILING_ROWS else ()
    notes = [
        note.format(_labels(rows, places))
        for places, note in (
            (sorted(totals.sure), "Its own totals are left out: {}."),
            (totals.doubtful, "These rows are kept, and may be totals: {}."),
            (trailing, "These rows are kept, and stand below a total or a note: {}."),
        )
        if places
    ]
    if totals.mismatch:
        at, column = totals.mismatch
        notes.append(
            f"Its rows do not add up to its own {label_of(rows[at])[:60]!r} of {rows[at][column]}. "
            "Some may be subtotals, parts of others, or rounded."
        )
    kept = (
        _beside(row, names) if at in totals.sure else row
        for at, row in enumerate(rows)
        if at not in remarks
    )
    return Records(names, list(filter(None, kept)), notes)


def _is_data(row: Row, names: Row) -> bool:
    """A subheading, a rule of dashes and a row of units in brackets would each count as a row."""
    return not is_subheading(row, names) and not all(map(_DECORATION.fullmatch, row.values()))


def _without_repeats(rows: Iterable[Row]) -> Iterator[Row]:
    """A merged cell stands in each of its rows. A label should, but an amount counts once."""
    above: Row = {}
    for row in rows:
        repeated = [
            column
            for column, cell in row.items()
            if isinstance(cell, Cell) and cell.rows > 1 and cell is above.get(column)
            if column > min(row) and read_number(cell) and not is_period(cell)
        ]
        yield {c: cell for c, cell in row.items() if c not in repeated} if repeated else row
        above = row


def _opens_with_names(rows: Sequence[Row]) -> bool:
    """The reader's doubt ends where a row of words stands above a column of figures."""
    if len(rows) < 2 or len(rows[0]) < 2 or any(map(_DIGIT.search, rows[0].values())):
        return False
    below = rows[1:_ROWS_TRIED]
    return any(all(_DIGIT.search(row.get(at, "")) for row in below) for at in rows[0])


def _beside(total: Row, names: Row) -> Row:
    """What a total's row holds of another table, which stands beyond an empty column."""
    for column, cell in total.items():
        is_apart = column > min(total) and column in names and column - 1 not in names
        if is_apart and not read_number(cell):
            return {c: text for c, text in total.items() if c >= column}
    return {}


def _labels(rows: Sequence[Row], places: Iterable[int]) -> str:
    labels = list(dict.fromkeys(repr(label_of(rows[at])[:60]) for at in places))
    return ", ".join(labels[:_LABELS_NAMED] + ["and others"] * (len(labels) > _LABELS_NAMED))
