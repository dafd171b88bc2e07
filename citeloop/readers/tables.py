"""Writes each row of a table as one line that carries its column names.

A chunk may hold any few rows, so each must make sense alone. A wrong name is worse than none:
a table whose first row looks like data is written without names.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from citeloop.readers.draft import one_line

Row = dict[int, str]
"""The filled cells by column, in order. Empty columns cost nothing, however many there are."""

_VALUE = re.compile(
    r"[-+−(]?(?:[$€£¥]|[A-Z]{3} )? ?[-+]?\.?\d[\d.,:/'’ TE+-]*(?:%|[$€£]|[A-Z]{3})?\)?"
)
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}|\d\d?[./]\d\d?[./]\d{2,4}")
_NO_VALUE = re.compile(r"\W*|#.*|n/?a|nan|null|none|nil|tb[acd]|unknown|pending", re.I)
_UNIT = re.compile(r"\(\D{1,12}\)|\[\D{1,12}\]|[$€£¥%]|°[CF]|[A-Z]{3}|(?!n/?a)[a-zµμ/²³]{1,5}")
_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 80
_LONGEST_HEADER_CELL = 250


def as_row(cells: Iterable[str]) -> Row:
    return {column: text for column, cell in enumerate(cells) if cell and (text := one_line(cell))}


def table_lines(rows: Iterable[Row], header: bool | None = None) -> Iterator[str]:
    """`header` says whether the table has one, where the file tells."""
    filled = [row for row in rows if row]
    at = None if header is False else _find_header(filled, certain=bool(header))
    if at is None:
        yield from (_line(row, {}) for row in filled)
        return
    names, titles, body = filled[at], filled[:at], filled[at + 1 :]
    # A printed table repeats its header on every page.
    body = [row for row in body if row != names]
    if titles and _groups(titles[-1], names):
        names = _grouped_names(titles.pop(), names)
    elif len(body) > 1 and _divides(body[0], names, body[1]):
        lower = body[0]
        names, body = _grouped_names(names, lower), [row for row in body if row != lower]
    if len(body) > 1 and _gives_units(body[0], names, body[1]):
        names = names | {c: f"{names[c]} ({unit.strip('()[]')})" for c, unit in body.pop(0).items()}
    yield from (_line(row, {}) for row in titles)
    used = {column for row in body if not _is_caption(row, names) for column in row}
    if untold := [n for c, n in names.items() if c not in used or len(n) > _LONGEST_NAME]:
        yield " | ".join(untold)
    labels = {column: f"{name[:_LONGEST_NAME].rstrip(': ')}: " for column, name in names.items()}
    for row in body:
        yield _line(row, {} if _is_caption(row, names) else labels)


def stacked_tables(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The tables of a sheet. Empty rows part two only when a new header follows them."""
    table: list[Row] = []
    titles: list[Row] = []
    for filled, group in groupby(rows, key=bool):
        if not filled:
            continue
        block = list(group)
        if table and len(block) == len(block[0]) == 1:
            titles += block
            continue
        if table and (_starts_table(block, table[-1]) or _is_title_of(table, block)):
            yield table
            table = []
        table += titles + block
        titles = []
    yield table + titles


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _line(row: Row, labels: Row) -> str:
    return " | ".join(labels.get(column, "") + cell for column, cell in row.items())


def _is_caption(row: Row, names: Row) -> bool:
    """A note or a subheading across the table, which belongs to no column."""
    return len(row) == 1 and len(names) > 2 and len(row.get(min(names), "").split()) > 5


def _find_header(rows: Sequence[Row], certain: bool) -> int | None:
    """The header is the first row as wide as the table. Narrower ones above it are titles."""
    sample = [row for row in rows[: _MOST_TITLE_ROWS + 100] if len(row) > 1]
    counts = Counter(column for row in sample for column in row)
    columns = sorted(column for column, count in counts.items() if 2 * count >= len(sample))
    for at, row in enumerate(rows[: min(_MOST_TITLE_ROWS, len(rows) - 1)] if sample else ()):
        below, further = rows[at + 1], rows[at + 2] if at + 2 < len(rows) else {}
        # The corner above a column of row labels is often blank.
        covers = all(column in row for column in columns[1:]) and (len(row) > 1 or len(columns) > 1)
        if further and not covers and _groups(row, below) and _could_name(below, further):
            return at + 1
        if certain and len(row) > 1:
            return at
        if _is_dateline(row, below, further):
            continue
        if not covers and len(below) > len(row) and _heads_figures(below, further):
            continue
        if covers:
            return at if _could_name(row, below) else None
        if len(row) > max(2, len(columns) // 2) and _could_name(row, below):
            return at
    return None


def _is_dateline(row: Row, below: Row, further: Row) -> bool:
    """Such as `Exported, 2024-03-01`, which is as wide as a table of two columns."""
    if len(row) != 2 or not (_is_labelled(row) or _PERIOD.fullmatch(row[max(row)])):
        return False
    return _heads_figures(below, further) or (_is_labelled(row) and _is_labelled(below))


def _heads_figures(row: Row, below: Row) -> bool:
    """Whether a row of words has figures right under it."""
    words = not any(is_value(cell) or _NO_VALUE.fullmatch(cell) for cell in row.values())
    figures = {column for column, cell in below.items() if is_value(cell)}
    return words and bool(figures) and figures <= row.keys()


def _gives_units(row: Row, names: Row, below: Row) -> bool:
    return min(names) not in row and all(
        _UNIT.fullmatch(cell) and column in names and is_value(below.get(column, ""))
        for column, cell in row.items()
    )


def _is_labelled(row: Row) -> bool:
    return len(row) == 2 and row[min(row)].endswith(":")


def _could_name(row: Row, below: Row) -> bool:
    """Years and dates can name columns, unless the column goes on with more of them."""
    if _is_labelled(row) and not row[max(row)].endswith(":"):
        return False
    periods = [column for column, cell in row.items() if _PERIOD.fullmatch(cell)]
    if periods and all(_PERIOD.fullmatch(below.get(column, "")) for column in periods):
        return False
    others = (cell for column, cell in row.items() if column not in periods)
    return not any(len(cell) > _LONGEST_HEADER_CELL or is_value(cell) for cell in others)


def _groups(above: Row, names: Row) -> bool:
    """Whether `above` is the upper line of a header, whose cells span several columns each."""
    repeats = len(set(names.values())) < len(names)
    interlocks = bool(above.keys() - names.keys()) and len(names.keys() - above.keys()) > 0
    spans = len(above) > 1 and len(names) > 1 and max(names) > max(above)
    return spans and (repeats or interlocks) and _could_name(above, {})


def _divides(row: Row, names: Row, below: Row) -> bool:
    """Whether `row` is the lower line of a header, which parts a name into several columns.

    Such a name is repeated over its columns, or stands over the first of them alone.
    """
    spanned = [c for c in row if c - 1 in row and c - 1 in names and c not in names]
    repeated = [c for c in row if c - 1 in row and c in names and names[c] == names.get(c - 1)]
    if not _could_name(row, below) or _gives_units(row, names, below):
        return False
    if any(
        is_value(below.get(c, "")) and not _NO_VALUE.fullmatch(row[c]) for c in spanned + repeated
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


def _starts_table(block: Sequence[Row], last: Row) -> bool:
    """Words above figures, where the rows so far had figures or no cells at all."""
    if (at := _find_header(block, certain=False)) is None:
        return False
    names, first = block[at], block[at + 1]
    if any(map(_NO_VALUE.fullmatch, names.values())) or not any(map(is_value, first.values())):
        return False
    return any(is_value(last.get(c, "")) and not is_value(name) for c, name in names.items()) or (
        at > 0 and names.keys() != last.keys()
    )


def _is_title_of(above: Sequence[Row], block: Sequence[Row]) -> bool:
    """Whether a line set apart above a block is a title with commas, rather than its header."""
    if len(block) < 2 or len(above) > _MOST_TITLE_ROWS or sum(len(r) > 1 for r in above) != 1:
        return False
    wider = max(block[0]) > max(max(row) for row in above)
    return _heads_figures(block[0], block[1]) or (wider and _could_name(block[0], block[1]))
