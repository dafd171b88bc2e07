"""For formats that number their rows and leave out the empty ones."""

from collections.abc import Iterable, Iterator

from citeloop.readers.blocks import Cell, Row

_TALLEST_SPAN = 10_000


def with_empty_rows(numbered: Iterable[tuple[int, Row]]) -> Iterator[Row]:
    """A gap of any size is one empty row, but for the rows that a merged cell must count off."""
    expected = covered_until = 0
    for number, row in numbered:
        if row:
            gap = min(number - expected, max(1, covered_until - expected), _TALLEST_SPAN)
            yield from ({} for _ in range(gap))
            yield row
            spans = (cell.rows for cell in row.values() if isinstance(cell, Cell))
            expected, covered_until = number + 1, max(covered_until, number + max(spans, default=1))
