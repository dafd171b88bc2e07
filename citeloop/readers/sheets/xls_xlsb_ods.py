"""Spreadsheets in .xls, .xlsb and .ods, whose values can be had but not their number formats."""

import io
from collections.abc import Iterator
from datetime import datetime, timedelta

from python_calamine import CalamineWorkbook, PasswordError

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, as_row
from citeloop.readers.errors import encrypted
from citeloop.readers.input_file import InputFile
from citeloop.readers.sheets.number_formats import show, show_duration


def read(file: InputFile) -> Iterator[Block]:
    if file.data.startswith(b"PK"):
        file.archive.refuse_bomb()
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    except PasswordError:
        raise encrypted() from None
    for name in workbook.sheet_names:
        rows = [as_row(map(_show, row)) for row in workbook.get_sheet_by_name(name).to_python()]
        yield blocks.Subdocument([blocks.Grid(rows)], title=name)


def _show(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return show(value)
    if isinstance(value, timedelta):
        return show_duration(value)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
