"""Merged cells, from the two ways in which files tell of them."""

from collections.abc import Iterable, Iterator, Sequence

from citeloop.readers.blocks import Cell, Row

_WIDEST_SPAN = 1000

Position = tuple[int, int]
"""A row and a column, from 0."""


def place_cells(rows: Iterable[Iterable[Cell]]) -> Iterator[Row]:
    """For formats that, like HTML, leave out the places that a merged cell covers."""
    covered_until: dict[int, int] = {}
    for index, cells in enumerate(rows):
        row: Row = {}
        column = 0
        for cell in cells:
            while covered_until.get(column, 0) > index:
                column += 1
            cell.columns = min(max(1, cell.columns), _WIDEST_SPAN)
            if cell:
                row[column] = cell
            if cell.rows > 1:
                covered = range(column, column + cell.columns)
                covered_until |= dict.fromkeys(covered, index + cell.rows)
            column += cell.columns
        yield row


def merge_ranges(rows: Sequence[Row], ranges: Iterable[tuple[Position, Position]]) -> None:
    """For spreadsheets, which list each range by its first and its last cell."""
    for (top, left), (bottom, right) in ranges:
        if 0 <= top < len(rows) and (text := rows[top].get(left)):
            bold = isinstance(text, Cell) and text.bold
            rows[top][left] = Cell(text, bottom - top + 1, right - left + 1, bold)


def width_of(cell: str) -> int:
    return cell.columns if isinstance(cell, Cell) else 1


def spread(row: Row) -> Row:
    """The row with each merged cell in all of its columns."""
    if Cell not in map(type, row.values()):
        return row
    return {
        covered: cell
        for column, cell in row.items()
        for covered in range(column, column + min(width_of(cell), _WIDEST_SPAN))
    } | row


def repeat_down(rows: Iterable[Row]) -> Iterator[Row]:
    """A cell that spans rows is repeated in each filled one, since each must make sense alone."""
    hanging: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(rows):
        if hanging and row:
            hanging = {column: held for column, held in hanging.items() if held[0] > index}
            yield dict(sorted(({c: cell for c, (_, cell) in hanging.items()} | row).items()))
        else:
            yield row
        for column, cell in row.items():
            if isinstance(cell, Cell) and cell.rows > 1:
                hanging[column] = (index + cell.rows, cell)
