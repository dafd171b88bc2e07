"""Writes each row as one line with its column names, since a chunk may hold any few rows."""

from collections import Counter
from collections.abc import Iterable, Iterator

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.tables.merged import spread, width_of
from citeloop.readers.tables.named import NamedTable
from citeloop.readers.tables.values import is_bold, is_value

_LONGEST_NAME = 100
_MOST_BLANKS = 20


def table_lines(table: NamedTable, scale: str = "") -> Iterator[str]:
    """`scale` ends every row that has figures, so that it is quoted with them."""
    yield from (" | ".join(row.values()) for row in table.titles)
    names = table.names
    if unwritten := _unwritten(names, table.body):
        yield " | ".join(unwritten)
    labels = {column: _shortened(name) for column, name in names.items()}
    columns = [] if names else _shared_columns(table.body)
    for row in table.body:
        if is_subheading(row, names):
            yield row[min(row)]
            continue
        line = " | ".join(_named(row, labels) if names else _with_blanks(row, columns))
        yield f"{line} | ({scale})" if scale and any(map(is_value, row.values())) else line


def _named(row: Row, labels: Row) -> Iterator[str]:
    for column, cell in row.items():
        label = labels.get(column)
        if isinstance(cell, Cell) and cell.columns > 1:
            label = " / ".join(dict.fromkeys(labels[c] for c in _under(column, cell, labels)))
        yield f"{label}: {cell}" if label else cell


def _under(column: int, cell: str, names: Row) -> list[int]:
    """The named columns of a cell. A row's own label has the first alone, however wide it is."""
    width = width_of(cell) if column > next(iter(names)) else 1
    return [covered for covered in range(column, column + width) if covered in names]


def _with_blanks(row: Row, columns: list[int]) -> Iterable[str]:
    """With no names, only its place tells a value's column, so an empty cell keeps its own."""
    blanks = [c for c in columns if c not in row and c < max(row)]
    if not blanks or len(row) < 2:
        return row.values()
    covered = spread(row)
    return [row.get(c, "") for c in sorted({*row, *(c for c in blanks if c not in covered)})]


def _shared_columns(body: list[Row]) -> list[int]:
    counts = Counter(column for row in body if len(row) > 1 for column in row)
    fullest = max(body, key=len, default={})
    shared = [column for column, count in counts.items() if count > 1 or column in fullest]
    return shared if len(shared) <= _MOST_BLANKS else []


def _unwritten(names: Row, body: list[Row]) -> list[str]:
    """The names that no row will show in full."""
    unseen = set(names)
    for row in body:
        if not unseen:
            break
        if not is_subheading(row, names):
            merged = (_under(c, cell, names) for c, cell in row.items() if isinstance(cell, Cell))
            unseen.difference_update(row, *merged)
    shown = {name for c, name in names.items() if c not in unseen and len(name) <= _LONGEST_NAME}
    # An empty column that only spaces a group has the group's name.
    groups = {name[:end] for name in shown for end, letter in enumerate(name) if letter == " "}
    return [
        name for name in dict.fromkeys(names.values()) if name not in shown and name not in groups
    ]


def _shortened(name: str) -> str:
    """The end of a name from several rows is what tells it from its neighbours."""
    half = _LONGEST_NAME // 2
    return (name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}").rstrip(":, ")


def is_subheading(row: Row, names: Row) -> bool:
    """A note or a subheading across the table, which belongs to no column."""
    if len(row) > 1 or not names or (cell := row.get(min(names))) is None:
        return False
    is_marked = width_of(cell) > 1 or is_bold(cell) or cell.endswith(":")
    return not is_value(cell) and (is_marked or (len(names) > 2 and len(cell.split()) > 5))
