"""Writes each row as one line with its column names, since a chunk may hold any few rows."""

from collections.abc import Iterable, Iterator

from citeloop.readers.blocks import Row
from citeloop.readers.tables.headers import name_columns

_LONGEST_NAME = 80


def table_lines(rows: Iterable[Row], header_rows: int | None = None) -> Iterator[str]:
    titles, names, body = name_columns(rows, None if header_rows is None else bool(header_rows))
    yield from (_line(row, {}) for row in titles)
    used = {column for row in body if not _is_caption(row, names) for column in row}
    if unwritten := [n for c, n in names.items() if c not in used or len(n) > _LONGEST_NAME]:
        yield " | ".join(unwritten)
    labels = {column: f"{name[:_LONGEST_NAME].rstrip(': ')}: " for column, name in names.items()}
    for row in body:
        yield _line(row, {} if _is_caption(row, names) else labels)


def _line(row: Row, labels: Row) -> str:
    return " | ".join(labels.get(column, "") + cell for column, cell in row.items())


def _is_caption(row: Row, names: Row) -> bool:
    """A note or a subheading across the table, which belongs to no column."""
    return len(row) == 1 and len(names) > 2 and len(row.get(min(names), "").split()) > 5
