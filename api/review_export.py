"""A review as a file: CSV, Excel or Word. Whatever a document or a user wrote stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from citeloop.client.review_cells import cell_text
from citeloop.schemas import ExportFormat, ReviewCell, ReviewColumn, ReviewRow

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PARTS = ("", " (answer)", " (quote)", " (place)")


class Exporter(NamedTuple):
    media_type: str
    write: Callable[[Sequence[ReviewColumn], Sequence[ReviewRow]], bytes]


def _lines(columns: Sequence[ReviewColumn], rows: Sequence[ReviewRow]) -> Iterator[list[Any]]:
    """Four columns for each question: the value, the answer, its quotes and their places."""
    yield ["Document", *(column.name + part for column in columns for part in _PARTS)]
    for row in rows:
        line: list[Any] = [row.path]
        for column, cell in zip(columns, row.cells, strict=True):
            quotes, places = zip(*_quotes(cell), strict=True) if cell.citations else ((), ())
            line += [_value(column, cell), cell_text(cell), "\n".join(quotes), "\n".join(places)]
        yield line


def _value(column: ReviewColumn, cell: ReviewCell) -> object:
    if isinstance(cell.value, bool):
        return "Yes" if cell.value else "No"
    if column.type == "date" and isinstance(cell.value, str):
        return date.fromisoformat(cell.value)
    return cell.value


def _quotes(cell: ReviewCell) -> Iterator[tuple[str, str]]:
    for cited in cell.citations:
        place = [
            cited.source,
            f"page {cited.page}" if cited.page else None,
            cited.heading,
            cited.statement,
        ]
        yield cited.quote, ", ".join(filter(None, place))


def _csv(columns: Sequence[ReviewColumn], rows: Sequence[ReviewRow]) -> bytes:
    """A spreadsheet runs a cell that begins as a formula does, unless an apostrophe comes first."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in line]
        for line in _lines(columns, rows)
    )
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def _excel(columns: Sequence[ReviewColumn], rows: Sequence[ReviewRow]) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet, top = book.add_worksheet("Review"), {"valign": "top", "text_wrap": True}
        head, body = book.add_format(top | {"bold": True}), book.add_format(top)
        day = book.add_format(top | {"num_format": "yyyy-mm-dd"})
        for y, line in enumerate(_lines(columns, rows)):
            for x, cell in enumerate(line):
                if isinstance(cell, str):  # `write` would make formulas and links of some.
                    sheet.write_string(y, x, cell[:32_767], body if y else head)
                else:
                    sheet.write(y, x, cell, day if isinstance(cell, date) else body)
        sheet.set_column(0, len(_PARTS) * len(columns), 36)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(rows), len(_PARTS) * len(columns))
    return file.getvalue()


def _word(columns: Sequence[ReviewColumn], rows: Sequence[ReviewRow]) -> bytes:
    """A row for each cell, since a page has no room for a grid with its quotes."""
    from docx import Document

    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.add_heading("Review", 1)
    for column in columns:
        document.add_paragraph(_NOT_XML.sub("", f"{column.name}: {column.question}"), "List Bullet")
    table = document.add_table(0, 4, "Light List Accent 1")
    lines = [("Document", "Question", "Answer", "Quote and place")]
    for row in rows:
        for cell in row.cells:
            quotes = "\n".join(f"“{quote}” ({place})" for quote, place in _quotes(cell))
            lines.append((row.path, cell.column, cell_text(cell), quotes))
    for line in lines:
        for box, text in zip(table.add_row().cells, line, strict=True):
            box.text = _NOT_XML.sub("", text)
    document.save(file := io.BytesIO())
    return file.getvalue()


_OFFICE = "application/vnd.openxmlformats-officedocument"
EXPORTERS: dict[ExportFormat, Exporter] = {
    "csv": Exporter("text/csv; charset=utf-8", _csv),
    "xlsx": Exporter(f"{_OFFICE}.spreadsheetml.sheet", _excel),
    "docx": Exporter(f"{_OFFICE}.wordprocessingml.document", _word),
}
