"""A Word table as cells, with what Word tells of its merged cells and its header."""

from collections.abc import Callable, Iterator
from itertools import chain, takewhile

from citeloop.readers.blocks import Cell, Row, Table
from citeloop.readers.office.elements import Element, attribute, find, is_on, number_at
from citeloop.readers.office.word_runs import within
from citeloop.readers.office.word_styles import WordStyles

_NO_FILL = (None, "auto", "FFFFFF", "ffffff")


class WordTable:
    def __init__(self, element: Element, styles: WordStyles) -> None:
        self._element, self._styles = element, styles
        self._rows = [row for row in within(element, "tr") if find(row, "trPr/del") is None]
        self._cells = [list(within(row, "tc")) for row in self._rows]

    def cells(self) -> Iterator[Element]:
        return chain.from_iterable(self._cells)

    def is_layout(self) -> bool:
        """One column, or headings below the first row: a page design rather than data."""
        cells = chain.from_iterable(self._cells[1:] or self._cells)
        return max(map(len, self._cells), default=0) < 2 or any(
            self._styles.heading_level(paragraph) in (0, 1, 2)
            for cell in cells
            for paragraph in within(cell, "p")
        )

    def block(self, text_of: Callable[[Element], str]) -> Table:
        repeated = len(list(takewhile(lambda row: is_on(row, "trPr/tblHeader"), self._rows)))
        return Table(
            self._grid(text_of),
            # Some authors select the whole table before they ask Word to repeat its header.
            header_rows=repeated if 0 < repeated < len(self._rows) else None,
            header_likely=self._styles.marks_first_row(self._element),
        )

    def _grid(self, text_of: Callable[[Element], str]) -> list[Row]:
        grid: list[Row] = []
        above: dict[int, Cell] = {}
        for element, cells in zip(self._rows, self._cells, strict=True):
            row: Row = {}
            column, last = number_at(element, "trPr/gridBefore", 0), Cell("")
            for cell in cells:
                span = max(1, number_at(cell, "tcPr/gridSpan", 1))
                text = text_of(cell) if find(cell, "tcPr/cellDel") is None else ""
                if not text and _continues(cell, "hMerge"):
                    last.columns += span
                elif not text and _continues(cell, "vMerge") and column in above:
                    above[column].rows += 1
                else:
                    last = above[column] = Cell(text, 1, span, self._is_marked(cell, not grid))
                    if text:
                        row[column] = last
                column += span
            grid.append(row)
        return grid

    def _is_marked(self, cell: Element, in_first_row: bool) -> bool:
        # Further down, shading only bands the rows.
        if in_first_row and self._is_shaded_alone(cell):
            return True
        runs = (run for run in cell.iter("{*}r") if run.findtext("{*}t", "").strip())
        return all(self._styles.run_is(run, "b") for run in runs)

    def _is_shaded_alone(self, cell: Element) -> bool:
        """Whether its fill is one that the last cells of the next rows lack."""
        return _fill(cell) not in _NO_FILL and all(
            _fill(cell) != _fill(row[-1]) for row in self._cells[1:3] if row
        )


def _fill(cell: Element) -> str | None:
    return attribute(find(cell, "tcPr/shd"), "fill")


def _continues(cell: Element, merge: str) -> bool:
    mark = find(cell, f"tcPr/{merge}")
    return mark is not None and attribute(mark, "val") != "restart"
