"""The rows of a table or a sheet. A cell is stored as it is shown, with its value beside it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.characters import one_line
from citeloop.readers.errors import check_expanded_size
from citeloop.readers.office.elements import Element, name_of
from citeloop.readers.opendocument.styles import Look, OpenDocumentStyles
from citeloop.readers.runs import Position
from citeloop.readers.sheets.number_formats import show_stored
from citeloop.settings.reading import ReadingSettings

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE_NAME = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}style-name"
_CELL_COST = 16  # Charged beside its text, or a repeated "1" would fill the memory first.


class RowReader:
    def __init__(
        self,
        text_of: Callable[[Element, Look], str],
        styles: OpenDocumentStyles,
        settings: ReadingSettings,
    ) -> None:
        self.uncalculated = 0
        self._text_of, self._styles, self._settings = text_of, styles, settings
        self._size = 0

    def numbered(self, rows: Iterable[Element]) -> Iterator[tuple[int, Row]]:
        number = 0
        for element in rows:
            times = _count(element, "number-rows-repeated")
            if row := self._row(element, times):
                yield from ((number + offset, dict(row)) for offset in range(times))
            number += times

    def _row(self, element: Element, times: int) -> Row:
        row: Row = {}
        column = 0
        for cell in element:
            width = _count(cell, "number-columns-repeated")
            if name_of(cell) == "table-cell" and (found := self._cell(cell)):
                # A few bytes can repeat a cell over a million rows.
                self._size += (len(found) + _CELL_COST) * (width * times - 1)
                check_expanded_size(self._size, self._settings)
                row |= dict.fromkeys(range(column, column + width), found)
            column += width
        return row

    def _cell(self, cell: Element) -> str:
        look = self._styles.look(cell.get(f"{_TABLE}style-name"), Look())
        shown = one_line(self._text_of(cell, look)) if len(cell) else ""
        if not shown and (look.position is Position.REMOVED or cell.findtext("{*}p") is not None):
            return ""
        if not (text := _with_value(shown, cell)):
            self.uncalculated += f"{_TABLE}formula" in cell.attrib
        first = cell[0].get(_STYLE_NAME) if len(cell) else None
        spans = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
        return Cell(text, *spans, bold=self._styles.look(first, look).bold)


def _with_value(shown: str, cell: Element) -> str:
    """The stored value, where the shown text is missing or would mislead."""
    if date := cell.get(f"{_OFFICE}date-value"):  # 01/02/03 depends on the country.
        return _iso_date(date, colons=shown.count(":") if shown else 2 * ("T" in date))
    if number := cell.get(f"{_OFFICE}value"):
        if not shown.strip("#"):
            is_share = cell.get(f"{_OFFICE}value-type") == "percentage"
            return show_stored(number, "0.########%" if is_share else "General")
        # Colour alone can mark a negative, and text has none.
        unsigned = number.startswith("-") and not re.search(r"[-−(]|CR|DR", shown)
        return f"-{shown}" if unsigned and re.search("[1-9]", shown) else shown
    others = (cell.get(f"{_OFFICE}{kind}-value") for kind in ("string", "boolean", "time"))
    return shown or one_line(next(filter(None, others), ""))


def _iso_date(stored: str, colons: int) -> str:
    """With as much of the time as the cell shows. 10 seconds may be stored as 9.999."""
    with suppress(ValueError, OverflowError):
        stored = str(datetime.fromisoformat(stored) + timedelta(seconds=0.5))
    return stored[: (10, 16, 19)[min(colons, 2)]]


def _count(element: Element, name: str) -> int:
    return max(1, int(element.get(_TABLE + name, 1)))
