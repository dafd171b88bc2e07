"""A table that was found on a page."""

from collections.abc import Sequence
from typing import NamedTuple

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Span, lines_of


class Column(NamedTuple):
    left: float
    right: float


class FoundTable(NamedTuple):
    rows: list[Row]
    columns: list[Column]
    header_rows: int | None
    start: int  # Which of the region's lines it takes up.
    end: int
    caption: str = ""
    continues: bool = False


def cell_of(spans: Sequence[Span], joiner: LineJoiner, rows: int = 1, columns: int = 1) -> Cell:
    if len(spans) == 1:
        return Cell(spans[0].text, rows, columns, spans[0].bold)
    text = joiner.join(line.text for line in lines_of(spans))
    return Cell(text, rows, columns, all(span.bold for span in spans))


def overlapped(extent: Span | Column, columns: Sequence[Span | Column]) -> list[int]:
    left, right = extent.left, extent.right
    return [at for at, column in enumerate(columns) if column.left < right and left < column.right]


def nearest(span: Span, columns: Sequence[Column]) -> int:
    """The column that it overlaps most, or else misses by least."""
    if len(over := overlapped(span, columns)) == 1:
        return over[0]
    overlaps = [min(span.right, right) - max(span.left, left) for left, right in columns]
    return overlaps.index(max(overlaps))
