"""Spreadsheets in .xls, .xlsb and .ods, whose values can be had but not their number formats."""

import io
from datetime import datetime, timedelta

from python_calamine import CalamineWorkbook, PasswordError

from citeloop.readers.draft import Draft
from citeloop.readers.number_formats import show, show_duration
from citeloop.readers.refusals import encrypted
from citeloop.readers.source import Source
from citeloop.readers.tables import as_row, stacked_tables, table_lines


def read(source: Source, draft: Draft) -> None:
    if source.data.startswith(b"PK"):
        source.package.refuse_bomb()
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
    except PasswordError:
        raise encrypted() from None
    for name in workbook.sheet_names:
        rows = [as_row(map(_show, row)) for row in workbook.get_sheet_by_name(name).to_python()]
        if any(rows):
            draft.heading(name)
            for table in stacked_tables(rows):
                draft.items(table_lines(table))


def _show(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return show(value)
    if isinstance(value, timedelta):
        return show_duration(value)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
