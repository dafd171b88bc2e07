"""Finds the header at the top of a table, and the titles above it."""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import NamedTuple

from citeloop.readers.blocks import Row
from citeloop.readers.tables.captions import is_scale
from citeloop.readers.tables.first_row import is_header
from citeloop.readers.tables.header_rows import (
    MOST_HEADER_ROWS,
    could_name,
    is_labelled,
    is_lower_row,
    is_note_row,
    is_upper_row,
)
from citeloop.readers.tables.merged import spread
from citeloop.readers.tables.values import all_bold, is_period, is_value, is_word

MOST_TITLE_ROWS = 20
SAMPLE_ROWS = 120
"""How many rows from the top `find_header` needs to see."""


class Header(NamedTuple):
    titles: Sequence[Row] = ()
    rows: Sequence[Row] = ()
    length: int = 0  # The body starts after this many rows.


def find_header(rows: Sequence[Row], gaps: Container[int], likely: bool) -> Header:
    """`rows` are filled ones, and `gaps` the indexes of those that follow an empty row.

    With no sure header, the result has only the titles.
    """
    rows = _first_table(rows, gaps)
    skipped = _title_with_commas(rows, gaps)
    if (at := _widest_row(rows[skipped:])) is not None:
        at += skipped
        start, end = header_start(rows, at, skipped), _header_end(rows, at)
        if end - start > 1 or is_header(rows[at], rows[end:], likely):
            return _header(rows[:start], rows[start:end])
    titles = next((n for n, row in enumerate(rows[:MOST_TITLE_ROWS]) if len(row) > 1), 0)
    return Header(rows[:titles], (), titles)


def stated_header(rows: Sequence[Row], count: int) -> Header:
    """The header that a file marks. Its mark may take in titles, or miss a lower row."""
    first = min(map(min, rows))
    start = next((n for n in range(count) if rows[n].keys() != {first}), None)
    if start is None:
        return find_header(rows, (), likely=True)
    return _header(rows[:start], rows[start : _header_end(rows, count - 1, start)])


def header_start(rows: Sequence[Row], at: int, floor: int = 0) -> int:
    """The top row of the header that has the row `at`."""
    start = at
    for above in range(at - 1, max(floor, at - MOST_HEADER_ROWS + 1) - 1, -1):
        if is_note_row(rows[above]):
            continue
        if not is_upper_row(rows[above], rows[start]):
            break
        start = above
    return start


def _heads_figures(row: Row, below: Row) -> bool:
    """Whether a row of words has figures right under it."""
    if not all(map(is_word, row.values())):
        return False
    figures = {column for column, cell in below.items() if is_value(cell)}
    return bool(figures) and figures <= spread(row).keys()


def _first_table(rows: Sequence[Row], gaps: Container[int]) -> Sequence[Row]:
    """Without a later table that is plainly set apart, whose columns would confuse the search."""
    heads = (
        at
        for at, (row, below) in enumerate(pairwise(rows))
        if len(row) > 1 and _heads_figures(row, below)
    )
    first = next(heads, 0)
    for at in heads:
        if len(rows[at]) > len(rows[first]):
            # Two rows above a wider table are more likely notes about it.
            return rows[:at] if at - first > 2 else rows
        if at in gaps or len(rows[at - 1]) == 1:
            return rows[:at]
    return rows


def _title_with_commas(rows: Sequence[Row], gaps: Container[int]) -> int:
    """Where the table starts, if its seeming header is one line set apart above the real one."""
    wide = [at for at, row in enumerate(rows[:MOST_TITLE_ROWS]) if len(row) > 1][:3]
    if len(wide) < 3 or not any(at in gaps for at in range(wide[0] + 1, wide[1] + 1)):
        return 0
    title, names, below = (rows[at] for at in wide)
    is_wider = max(names) > max(spread(title)) and could_name(names, below)
    is_real = (is_wider or _heads_figures(names, below)) and not is_upper_row(title, names)
    return wide[0] + 1 if is_real else 0


def _header_end(rows: Sequence[Row], at: int, start: int | None = None) -> int:
    header, end = list(rows[at if start is None else start : at + 1]), at + 1
    while end < min(len(rows) - 1, at + MOST_HEADER_ROWS):
        if not is_note_row(rows[end]):
            if not is_lower_row(rows[end], header, rows[end + 1 : end + 1 + MOST_HEADER_ROWS]):
                break
            header.append(rows[end])
        end += 1
    return end


def _header(titles: Sequence[Row], rows: Sequence[Row]) -> Header:
    """A scale in the corner, or in a row of its own, is a title and names no column."""
    notes, kept = [], []
    for row in rows:
        corner = min(row)
        if is_note_row(row) or (corner == min(map(min, rows)) and _is_corner_scale(row)):
            notes.append({corner: row[corner]})
            row = {column: cell for column, cell in row.items() if column != corner}
        if row:
            kept.append(row)
    notes = [note for n, note in enumerate(notes) if note not in notes[:n]]
    return Header([*titles, *notes], kept, len(titles) + len(rows))


def _is_corner_scale(row: Row) -> bool:
    first, *others = row.values()
    return is_scale(first) and not any(map(is_scale, others))


def _widest_row(rows: Sequence[Row]) -> int | None:
    """The first row as wide as the table, if it could be names. Narrower ones above are titles."""
    sample = [row for row in rows if len(row) > 1]
    counts = Counter(column for row in sample for column in row)
    columns = sorted(column for column, count in counts.items() if 2 * count >= len(sample))
    for at, row in enumerate(rows[: min(MOST_TITLE_ROWS, len(rows) - 1)] if sample else ()):
        below, further = rows[at + 1], rows[at + 2] if at + 2 < len(rows) else {}
        if len(row) == 1 and (len(columns) < 2 or min(row) <= columns[0] or is_note_row(row)):
            continue
        # The corner above a column of row labels is often blank.
        covers = spread(row).keys() >= set(columns[1:])
        if further and not covers and is_upper_row(row, below) and could_name(below, further):
            return at + 1
        if _is_dateline(row, below, further):
            continue
        if covers:
            return at if could_name(row, below) else None
        if len(below) > len(row) and _heads_figures(below, further):
            continue
        is_marked = all_bold(row) and not all_bold(below) and row.keys() == below.keys()
        if (is_marked or len(row) > max(2, len(columns) // 2)) and could_name(row, below):
            return at
    return None


def _is_dateline(row: Row, below: Row, further: Row) -> bool:
    """Such as `Exported, 2024-03-01`, which is as wide as a table of two columns."""
    if len(row) != 2 or not (is_labelled(row) or is_period(row[max(row)])):
        return False
    if is_period(row[min(row)]):
        return False
    return (_heads_figures(below, further) and not is_labelled(below)) or (
        is_labelled(row) and is_labelled(below)
    )
