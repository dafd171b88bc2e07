"""Excel's binary workbook. Values come from calamine, and what it leaves out from the records.

No library with a fitting licence gives this format's number formats without dropping hidden rows.
[MS-XLSB] describes the records.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Cell, Row
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import office_properties
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.sheets.calamine import read_values, show_value
from citeloop.readers.sheets.number_formats import BUILT_IN_FORMATS
from citeloop.readers.tables.merged import merge_ranges

_WORKBOOK = "xl/workbook.bin"
_ROW, _FONT, _FORMAT, _STYLE, _SHEET, _MERGED, _CELL_STYLES = 0, 43, 44, 47, 156, 176, 617
_CELLS = range(2, 12)


class _CellStyle(NamedTuple):
    code: str = "General"
    struck: bool = False
    bold: bool = False


def read(file: InputFile) -> Iterator[Block]:
    archive = file.archive
    archive.refuse_bomb()
    yield office_properties(archive)
    parts, styles = dict(_sheet_parts(archive)), dict(enumerate(_styles(archive)))
    for name, values in read_values(file.data):
        rows = _rows(archive.read(parts[name]), values, styles)
        yield blocks.Subdocument([blocks.Grid(rows)], title=name)


def _rows(
    sheet: bytes, values: list[dict[int, object]], styles: dict[int, _CellStyle]
) -> list[Row]:
    number, merged, styled = 0, [], {}
    for kind, body in _records(sheet):
        if kind == _ROW:
            (number,) = struct.unpack_from("<I", body)
        elif kind in _CELLS:
            column, index = struct.unpack_from("<II", body)
            styled[number, column] = index & 0xFFFFFF
        elif kind == _MERGED:
            top, bottom, left, right = struct.unpack_from("<4I", body)
            merged.append(((top, left), (bottom, right)))
    rows: list[Row] = [{} for _ in values]
    for number, row in enumerate(values):
        for column, value in row.items():
            style = styles.get(styled.get((number, column), 0), _CellStyle())
            if not style.struck and (text := show_value(value, style.code)):
                rows[number][column] = Cell(text, bold=True) if style.bold else text
    merge_ranges(rows, merged)
    return rows


def _sheet_parts(archive: OfficeArchive) -> Iterator[tuple[str, str]]:
    relations = archive.relations(_WORKBOOK)
    for kind, body in _records(archive.read(_WORKBOOK)):
        if kind == _SHEET and (key := _string(body, 8)) in relations:
            yield _string(body, 12 + 2 * len(key)), relations[key].part


def _styles(archive: OfficeArchive) -> Iterator[_CellStyle]:
    codes, fonts, of_cells = dict(BUILT_IN_FORMATS), [], False
    for part in archive.related(_WORKBOOK, "styles"):
        for kind, body in _records(archive.read(part)):
            of_cells |= kind == _CELL_STYLES  # Those before it are the named styles.
            if kind == _FORMAT:
                codes[struct.unpack_from("<H", body)[0]] = _string(body, 2)
            elif kind == _FONT:
                flags, weight = struct.unpack_from("<2xHH", body)
                fonts.append((bool(flags & 8), weight > 600))
            elif kind == _STYLE and of_cells:
                code, font = struct.unpack_from("<2xHH", body)
                struck, bold = fonts[font] if font < len(fonts) else (False, False)
                yield _CellStyle(codes.get(code, "General"), struck, bold)


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(data):
        kind, position = _varint(data, position)
        size, position = _varint(data, position)
        yield kind, data[position : position + size]
        position += size


def _varint(data: bytes, position: int) -> tuple[int, int]:
    number = 0
    for count, byte in enumerate(data[position : position + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise ValueError("a record has no valid header")


def _string(body: bytes, position: int) -> str:
    (length,) = struct.unpack_from("<I", body, position)
    return body[position + 4 : position + 4 + 2 * length].decode("utf-16-le", "replace")
