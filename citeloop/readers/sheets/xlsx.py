"""Excel workbooks: each sheet under its name, each cell as its format shows it.

The XML is streamed here because the fast libraries drop number formats, and allocate the whole
rectangle out to the farthest cell.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Cell, Row
from citeloop.readers.characters import one_line
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import office_properties
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.drawings import read_drawing
from citeloop.readers.office.elements import Element, find, name_of
from citeloop.readers.sheets.xlsx_cells import CellReader, column_number, rich_text
from citeloop.readers.tables.merged import Position, merge_ranges

_RANGE = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")
_PRINT_CODE = re.compile(r'&(?:(&)|"[^"]*"|K[0-9A-F+-]{6}|\d+|[A-Z])')


class _Sheet(NamedTuple):
    rows: dict[int, Row]  # By their numbers.
    merged: list[str]
    filtered: list[str]
    margins: list[str]


def read(file: InputFile) -> Iterator[Block]:
    archive = file.archive
    root = archive.xml(archive.main)
    yield office_properties(archive)
    workbook = _Workbook(file, root)
    for sheet in root.iterfind("{*}sheets/{*}sheet"):
        name = sheet.get("name", "")
        if part := archive.target(archive.main, sheet):
            yield blocks.Subdocument(workbook.sheet_blocks(part), title=name)
        else:
            yield blocks.ReadWarning(f"The sheet {one_line(name)} is missing from the file.")
    if workbook.cells.unsaved:
        yield blocks.ReadWarning(
            f"Formulas with no saved result were left out ({workbook.cells.unsaved}), since they "
            "could not be calculated. Open the workbook in a spreadsheet program and save it again."
        )


class _Workbook:
    def __init__(self, file: InputFile, root: Element) -> None:
        self._file = file
        self.cells = CellReader(file.archive, root)

    def sheet_blocks(self, part: str) -> Iterator[Block]:
        archive, unsaved = self._file.archive, self.cells.unsaved
        sheet = self._sheet(archive, part)
        if self.cells.unsaved > unsaved and self._calculated:
            sheet, self.cells.unsaved = self._sheet(self._calculated, part), unsaved
        tables = map(archive.xml, archive.related(part, "table"))
        listed = [table.get("ref", "") for table in tables if table.get("headerRowCount") != "0"]
        _mark_headers(sheet.rows, sheet.filtered + listed)
        yield blocks.Grid(_grid(sheet))
        for drawing in archive.related(part, "drawing"):
            yield from read_drawing(archive.xml(drawing), archive, drawing)
        yield blocks.WholeList(_comments(archive, part))
        yield blocks.WholeList(dict.fromkeys(sheet.margins))

    @cached_property
    def _calculated(self) -> OfficeArchive | None:
        from citeloop.readers.sheets.formulas import calculated  # Few workbooks need its engine.

        return calculated(self._file.data, self._file.settings)

    def _sheet(self, archive: OfficeArchive, part: str) -> _Sheet:
        sheet, number = _Sheet({}, [], [], []), 0
        for element in archive.stream(part, "row", "mergeCell", "autoFilter", "headerFooter"):
            if (name := name_of(element)) == "row":
                number = int(element.get("r", number + 1))
                if row := self.cells.row(element, is_calculated=archive is not self._file.archive):
                    sheet.rows[number] = sheet.rows.get(number, {}) | row
            elif name == "headerFooter":
                texts = (margin.text or "" for margin in element)
                sheet.margins.extend(_PRINT_CODE.sub(lambda c: c[1] or " ", t) for t in texts)
            else:
                ranges = sheet.merged if name == "mergeCell" else sheet.filtered
                ranges.append(element.get("ref", ""))
        return sheet


def _corners(ranges: list[str]) -> Iterator[tuple[Position, Position]]:
    for match in filter(None, map(_RANGE.fullmatch, ranges)):
        yield (int(match[2]), column_number(match[1])), (int(match[4]), column_number(match[3]))


def _mark_headers(rows: dict[int, Row], ranges: list[str]) -> None:
    """The first row of a filter or of a listed table is a header, whatever its type."""
    for (top, left), (_, right) in _corners(ranges):
        row = rows.get(top, {})
        row |= {c: Cell(text, bold=True) for c, text in row.items() if left <= c <= right}


def _grid(sheet: _Sheet) -> list[Row]:
    """One empty row stands for any number of them."""
    numbers = sorted({*sheet.rows, *(number + 1 for number in sheet.rows)})
    rows = [sheet.rows.get(number, {}) for number in numbers]
    merge_ranges(
        rows,
        (
            ((bisect_left(numbers, top), left), (bisect_right(numbers, bottom) - 1, right))
            for (top, left), (bottom, right) in _corners(sheet.merged)
            if top in sheet.rows
        ),
    )
    return rows


def _comments(archive: OfficeArchive, sheet: str) -> Iterator[str]:
    """A threaded comment is also stored as an old-style note, wrapped in an apology."""
    threaded = set()
    for part in archive.related(sheet, "threadedComment"):
        for comment in archive.xml(part).iter("{*}threadedComment"):
            threaded.add(comment.get("ref"))
            yield f"Comment on {comment.get('ref')}: {comment.findtext('{*}text', '')}"
    for part in archive.related(sheet, "comments"):
        for note in archive.xml(part).iter("{*}comment"):
            if note.get("ref") not in threaded and (text := find(note, "text")) is not None:
                yield f"Comment on {note.get('ref')}: {rich_text(text)}"
