"""Whether a first row of words is a header, or data like the rows under it.

A wrong name is worse than none, and two columns are as often labels with their values as a
table with a header. So two columns need a sign of a header, and more need a sign against one.
"""

import operator
from collections.abc import Sequence

from citeloop.readers.blocks import Row
from citeloop.readers.tables.values import (
    TEXT,
    all_bold,
    column_cells,
    is_bold,
    is_value,
    kind_of,
    usual_kind,
)

_MOST_WORDS_IN_NAME = 8

LONGEST_FORM = 40
"""More rows than this are records, and not labels with their values."""


def is_header(row: Row, body: Sequence[Row], likely: bool) -> bool:
    """`likely` is for spreadsheets and table styles, where a header is the custom."""
    body = [other for other in body if len(other) > 1 and other != row]
    if not body:
        return len(row) > 2 or all_bold(row)
    if all_bold(row) and not all(map(all_bold, body)):
        return True
    # Over two columns, a lone cell may be the end of a row from the page before.
    if min(row) > min(map(min, body)):
        return len(row) > 1 or likely or any(map(is_value, column_cells(body, min(row))))
    is_short = len(body) <= LONGEST_FORM
    is_prose = is_short and any(len(cell.split()) > _MOST_WORDS_IN_NAME for cell in row.values())
    is_pair = len(row) == 2 and (is_prose or (is_short and not likely and _ends_in_a_name(row)))
    if is_pair or _has_marked_labels([row, *body]):
        return False
    columns = {column: column_cells(body, column) for column in row}
    if any(_differs(row[column], cells, len(row)) for column, cells in columns.items()):
        return True
    if (is_prose and not likely) or any(_is_one_of(row[c], cells) for c, cells in columns.items()):
        return False
    return not (is_short and _may_be_form(row, list(columns.values()), likely))


def _has_marked_labels(rows: Sequence[Row]) -> bool:
    """Bold type or a colon down the first column, and not along the first row."""
    label, value, *_ = [*rows[0].values(), ""]
    labels = [row[min(row)] for row in rows]
    if all(cell.endswith(":") for cell in labels):
        return not value.endswith(":")
    return is_bold(label) and not is_bold(value) and all(map(is_bold, labels))


def _ends_in_a_name(row: Row) -> bool:
    """Whether its second cell has more capitals than its first, as `Client, Grey Heron` has."""
    label, value = (sum(word[0].isupper() for word in cell.split()) for cell in row.values())
    return value > max(1, label)


def _differs(top: str, cells: list[str], width: int) -> bool:
    """Whether the column holds one kind of value, and its top cell is something else."""
    if cells and all(map(is_value, cells)) and (width > 2 or kind_of(top) != TEXT):
        return True
    return kind_of(top) == TEXT and usual_kind(cells) not in (None, TEXT)


def _is_one_of(top: str, cells: list[str]) -> bool:
    return cells.count(top) > 1 or TEXT != kind_of(top) == usual_kind(cells)


def _may_be_form(row: Row, columns: list[list[str]], likely: bool) -> bool:
    if len(row) not in (2, 4) or len(set(columns[0])) < len(columns[0]):
        return False
    if all(_is_mixed(cells, likely) for cells in columns[1::2]):
        return True
    # Two names are about as long as each other, but a value is often longer than its label.
    words = [len(cell.split()) for cell in row.values()]
    has_longer_values = all(map(operator.lt, words[::2], words[1::2]))
    if len(row) == 2:
        return has_longer_values or not likely
    return has_longer_values and not likely


def _is_mixed(cells: list[str], likely: bool) -> bool:
    """Figures of several kinds count too, except where a header is the custom."""
    return bool(cells) and usual_kind(cells) is None and not (likely and all(map(is_value, cells)))
