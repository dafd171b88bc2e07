"""Whether a first row of words is a header, or data like the rows under it.

A wrong name is worse than none, and two columns are as often labels with their values as a
table with a header. So two columns need a sign of a header, and more need a sign against one.
"""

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

LONGEST_FORM = 40
"""More rows than this are records, and not labels with their values."""


def is_header(row: Row, body: Sequence[Row], likely: bool) -> bool:
    """`likely` is for spreadsheets and table styles, where a header is the custom."""
    body = [other for other in body if len(other) > 1 and other != row]
    if not body:
        return len(row) > 2 or all_bold(row)
    if (all_bold(row) and not all(map(all_bold, body))) or min(row) > min(map(min, body)):
        return True
    if _has_marked_labels([row, *body]):
        return False
    columns = {column: column_cells(body, column) for column in row}
    if any(_differs(row[column], cells, len(row)) for column, cells in columns.items()):
        return True
    if any(_is_one_of(row[column], cells) for column, cells in columns.items()):
        return False
    return len(body) > LONGEST_FORM or not _may_be_form(row, list(columns.values()), likely)


def _has_marked_labels(rows: Sequence[Row]) -> bool:
    """Bold type or a colon down the first column, and not along the first row."""
    label, value, *_ = [*rows[0].values(), ""]
    labels = [row[min(row)] for row in rows]
    if all(cell.endswith(":") for cell in labels):
        return not value.endswith(":")
    return is_bold(label) and not is_bold(value) and all(map(is_bold, labels))


def _differs(top: str, cells: list[str], width: int) -> bool:
    """Whether the column holds one kind of value, and its top cell is something else."""
    if width > 2 and cells and all(map(is_value, cells)):
        return True
    return usual_kind(cells) not in (None, TEXT, kind_of(top)) or (
        is_value(top) and bool(cells) and all(map(is_value, cells))
    )


def _is_one_of(top: str, cells: list[str]) -> bool:
    return cells.count(top) > 1 or TEXT != kind_of(top) == usual_kind(cells)


def _may_be_form(row: Row, columns: list[list[str]], likely: bool) -> bool:
    if len(row) not in (2, 4) or len(set(columns[0])) < len(columns[0]):
        return False
    if all(_is_mixed(cells, likely) for cells in columns[1::2]):
        return True
    # Two names are about as long as each other, but a value is often longer than its label.
    label, value, *others = row.values()
    return not others and (not likely or len(value.split()) > len(label.split()))


def _is_mixed(cells: list[str], likely: bool) -> bool:
    """Figures of several kinds count too, except where a header is the custom."""
    return bool(cells) and usual_kind(cells) is None and not (likely and all(map(is_value, cells)))
