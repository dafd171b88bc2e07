"""Excel 97-2003 and older, through xlrd, which alone gives each cell's format and font."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Cell, Row
from citeloop.readers.characters import one_line
from citeloop.readers.compound_file import Storage
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import legacy_properties
from citeloop.readers.runs import Position, join_runs
from citeloop.readers.sheets.calamine import read_values, show_value
from citeloop.readers.sheets.number_formats import BUILT_IN_FORMATS, show_stored
from citeloop.readers.tables.merged import merge_ranges

_BY_ESCAPEMENT = {1: Position.RAISED, 2: Position.LOWERED}


def read(file: InputFile) -> Iterator[Block]:
    yield legacy_properties(file.data)
    try:
        book = xlrd.open_workbook(
            file_contents=_records(file.data),
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except Exception:  # Exporters write style records that xlrd refuses and Excel overlooks.
        yield from _bare_values(file)
        return
    for sheet in book.sheets():
        yield blocks.Subdocument(_sheet(sheet), title=sheet.name)


def _records(data: bytes) -> bytes:
    """xlrd can open the container itself, but follows a damaged chain of sectors for ever."""
    if data.startswith(b"\x09"):
        return data
    root = Storage.root(data)
    return root.read("Workbook") or root.read("Book")


def _bare_values(file: InputFile) -> Iterator[Block]:
    for name, values in read_values(file.data):
        rows = [{at: show_value(value) for at, value in row.items()} for row in values]
        yield blocks.Subdocument([blocks.Grid(rows)], title=name)
    yield blocks.ReadWarning(
        "Its number formats could not be read, so 15% may show as 0.15. Save it as .xlsx."
    )


def _sheet(sheet: Any) -> Iterator[Block]:
    rows = [_row(sheet, number) for number in range(sheet.nrows)]
    ranges = sheet.merged_cells
    merge_ranges(rows, (((top, left), (low - 1, right - 1)) for top, low, left, right in ranges))
    yield blocks.Grid(rows)
    notes = sorted(sheet.cell_note_map.items())
    yield blocks.WholeList(f"Comment on {xlrd.cellname(*at)}: {note.text}" for at, note in notes)


def _row(sheet: Any, number: int) -> Row:
    row: Row = {}
    for column, kind in enumerate(sheet.row_types(number)):
        if kind in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
            continue
        style = sheet.book.xf_list[sheet.cell_xf_index(number, column)]
        text = _shown(sheet.cell_value(number, column), kind, style, sheet.book)
        # Where each font starts. The cell's own holds until the first change.
        changes = sheet.rich_text_runlist_map.get((number, column), ())
        starts = [(0, style.font_index), *changes, (len(text), 0)]
        runs = (
            (text[start:end], _position(_font(sheet.book, font)))
            for (start, font), (end, _) in pairwise(starts)
        )
        if text := one_line(join_runs(runs)):
            row[column] = (
                Cell(text, bold=True) if _font(sheet.book, style.font_index).weight > 600 else text
            )
    return row


def _shown(value: Any, kind: int, style: Any, book: Any) -> str:
    if kind == xlrd.XL_CELL_TEXT:
        return str(value)
    if kind == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if value else "FALSE"
    if kind == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(value, "#N/A"))
    declared = book.format_map.get(style.format_key)
    code = (declared and declared.format_str) or BUILT_IN_FORMATS.get(style.format_key, "General")
    return show_stored(repr(value), code, bool(book.datemode))


def _font(book: Any, index: int) -> Any:
    return book.font_list[index] if index < len(book.font_list) else xlrd.formatting.Font()


def _position(font: Any) -> Position:
    if font.struck_out:
        return Position.REMOVED
    return _BY_ESCAPEMENT.get(font.escapement, Position.NORMAL)
