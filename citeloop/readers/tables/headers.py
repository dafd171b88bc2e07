"""Finds the names of a table's columns.

A wrong name is worse than none: a table whose first row looks like data gets no names.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from citeloop.readers.blocks import Row

_VALUE = re.compile(
    r"[-+−(]?(?:[$€£¥]|[A-Z]{3} )? ?[-+]?\.?\d[\d.,:/'’ TE+-]*(?:%|[$€£]|[A-Z]{3})?\)?"
)
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}|\d\d?[./]\d\d?[./]\d{2,4}")
NO_VALUE = re.compile(r"\W*|#.*|n/?a|nan|null|none|nil|tb[acd]|unknown|pending", re.I)
_UNIT = re.compile(r"\(\D{1,12}\)|\[\D{1,12}\]|[$€£¥%]|°[CF]|[A-Z]{3}|(?!n/?a)[a-zµμ/²³]{1,5}")
MOST_TITLE_ROWS = 20
_LONGEST_HEADER_CELL = 250


class NamedTable(NamedTuple):
    titles: list[Row]
    names: Row
    body: list[Row]


def name_columns(rows: Iterable[Row], has_header: bool | None = None) -> NamedTable:
    filled = [row for row in rows if row]
    at = None if has_header is False else find_header(filled, certain=bool(has_header))
    if at is None:
        return NamedTable([], {}, filled)
    names, titles, body = filled[at], filled[:at], filled[at + 1 :]
    # A printed table repeats its header on every page.
    body = [row for row in body if row != names]
    if titles and _is_upper_header(titles[-1], names):
        names = _grouped_names(titles.pop(), names)
    elif len(body) > 1 and _is_lower_header(body[0], names, body[1]):
        lower = body[0]
        names, body = _grouped_names(names, lower), [row for row in body if row != lower]
    if len(body) > 1 and _is_unit_row(body[0], names, body[1]):
        names = names | {c: f"{names[c]} ({unit.strip('()[]')})" for c, unit in body.pop(0).items()}
    return NamedTable(titles, names, body)


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def find_header(rows: Sequence[Row], certain: bool) -> int | None:
    """The header is the first row as wide as the table. Narrower ones above it are titles."""
    sample = [row for row in rows[: MOST_TITLE_ROWS + 100] if len(row) > 1]
    counts = Counter(column for row in sample for column in row)
    columns = sorted(column for column, count in counts.items() if 2 * count >= len(sample))
    for at, row in enumerate(rows[: min(MOST_TITLE_ROWS, len(rows) - 1)] if sample else ()):
        below, further = rows[at + 1], rows[at + 2] if at + 2 < len(rows) else {}
        # The corner above a column of row labels is often blank.
        covers = all(column in row for column in columns[1:]) and (len(row) > 1 or len(columns) > 1)
        if further and not covers and _is_upper_header(row, below) and could_name(below, further):
            return at + 1
        if certain and len(row) > 1:
            return at
        if _is_dateline(row, below, further):
            continue
        if not covers and len(below) > len(row) and heads_figures(below, further):
            continue
        if covers:
            return at if could_name(row, below) else None
        if len(row) > max(2, len(columns) // 2) and could_name(row, below):
            return at
    return None


def _is_dateline(row: Row, below: Row, further: Row) -> bool:
    """Such as `Exported, 2024-03-01`, which is as wide as a table of two columns."""
    if len(row) != 2 or not (_is_labelled(row) or _PERIOD.fullmatch(row[max(row)])):
        return False
    return heads_figures(below, further) or (_is_labelled(row) and _is_labelled(below))


def heads_figures(row: Row, below: Row) -> bool:
    """Whether a row of words has figures right under it."""
    words = not any(is_value(cell) or NO_VALUE.fullmatch(cell) for cell in row.values())
    figures = {column for column, cell in below.items() if is_value(cell)}
    return words and bool(figures) and figures <= row.keys()


def _is_unit_row(row: Row, names: Row, below: Row) -> bool:
    return min(names) not in row and all(
        _UNIT.fullmatch(cell) and column in names and is_value(below.get(column, ""))
        for column, cell in row.items()
    )


def _is_labelled(row: Row) -> bool:
    return len(row) == 2 and row[min(row)].endswith(":")


def could_name(row: Row, below: Row) -> bool:
    """Years and dates can name columns, unless the column goes on with more of them."""
    if _is_labelled(row) and not row[max(row)].endswith(":"):
        return False
    periods = [column for column, cell in row.items() if _PERIOD.fullmatch(cell)]
    if periods and all(_PERIOD.fullmatch(below.get(column, "")) for column in periods):
        return False
    others = (cell for column, cell in row.items() if column not in periods)
    return not any(len(cell) > _LONGEST_HEADER_CELL or is_value(cell) for cell in others)


def _is_upper_header(above: Row, names: Row) -> bool:
    """Whether `above` is the upper line of a header, whose cells span several columns each."""
    repeats = len(set(names.values())) < len(names)
    interlocks = bool(above.keys() - names.keys()) and len(names.keys() - above.keys()) > 0
    spans = len(above) > 1 and len(names) > 1 and max(names) > max(above)
    return spans and (repeats or interlocks) and could_name(above, {})


def _is_lower_header(row: Row, names: Row, below: Row) -> bool:
    """Whether `row` is the lower line of a header, which parts a name into several columns.

    Such a name is repeated over its columns, or stands over the first of them alone.
    """
    spanned = [c for c in row if c - 1 in row and c - 1 in names and c not in names]
    repeated = [c for c in row if c - 1 in row and c in names and names[c] == names.get(c - 1)]
    if not could_name(row, below) or _is_unit_row(row, names, below):
        return False
    if any(
        is_value(below.get(c, "")) and not NO_VALUE.fullmatch(row[c]) for c in spanned + repeated
    ):
        return True
    # Above words, only a first name that is merged over both lines tells the row from data.
    first = min(names)
    return bool(spanned) and first in below and row.get(first, names[first]) == names[first]


def _grouped_names(above: Row, names: Row) -> Row:
    grouped, group = {}, ""
    for column in sorted(above.keys() | names.keys()):
        group = above.get(column, group)
        grouped[column] = " ".join(dict.fromkeys(filter(None, (group, names.get(column)))))
    return grouped
