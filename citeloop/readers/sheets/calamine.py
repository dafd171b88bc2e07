"""The values of a binary workbook. The calamine library finds dates, and no other number format."""

import io
from collections.abc import Iterator
from datetime import datetime, timedelta

from python_calamine import CalamineWorkbook, PasswordError

from citeloop.readers.characters import one_line
from citeloop.readers.errors import encrypted
from citeloop.readers.sheets.number_formats import show_duration, show_stored


def read_values(data: bytes) -> Iterator[tuple[str, list[dict[int, object]]]]:
    """Each sheet's name, and its rows from the first, with their filled cells by column."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise encrypted() from None
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name)
        top, left = sheet.start or (0, 0)
        rows: list[dict[int, object]] = [{} for _ in range(top)]
        for row in sheet.to_python():
            rows.append({at: value for at, value in enumerate(row, left) if value != ""})
        yield name, rows


def show_value(value: object, code: str = "General") -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return one_line(show_stored(repr(value), code))
    if isinstance(value, timedelta):
        return show_duration(value)
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return one_line(str(value))
