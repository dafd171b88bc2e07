"""The XML of Excel 2003, which many business systems still export under the name .xls."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Cell, Row
from citeloop.readers.characters import one_line
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import xml_properties
from citeloop.readers.office.elements import Element, attribute, find, name_of
from citeloop.readers.runs import Position, Run, join_runs
from citeloop.readers.sheets.gaps import with_empty_rows
from citeloop.readers.sheets.number_formats import show_stored
from citeloop.readers.xml_text import parse_xml

_NAMED_FORMATS = {
    **dict.fromkeys(("General Number", "Yes/No", "True/False", "On/Off"), "General"),
    **dict.fromkeys(("Short Date", "Medium Date", "Long Date"), "yyyy-mm-dd"),
    **dict.fromkeys(("Short Time", "Medium Time"), "h:mm"),
    **dict.fromkeys(("Standard", "Currency"), "#,##0.00"),
    "Long Time": "h:mm:ss",
    "General Date": "yyyy-mm-dd h:mm",
    "Euro Currency": "[$€]#,##0.00",
    "Fixed": "0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
}
_BY_TAG = {"Sup": Position.RAISED, "Sub": Position.LOWERED, "S": Position.REMOVED}
_SHOWS_TIME = re.compile(r"[dhs]|yy", re.I)


class _XmlStyle(NamedTuple):
    code: str = "General"
    position: Position = Position.NORMAL
    bold: bool = False


def read(file: InputFile) -> Iterator[Block]:
    workbook = parse_xml(file.text)
    yield xml_properties(find(workbook, "DocumentProperties"))
    styles = _styles(workbook)
    for sheet in workbook.iterchildren("{*}Worksheet"):
        content = [blocks.Grid(with_empty_rows(_rows(sheet, styles))), _comments(sheet)]
        yield blocks.Subdocument(content, title=attribute(sheet, "Name") or "")
    formulas = (cell for cell in workbook.iter("{*}Cell") if attribute(cell, "Formula"))
    if uncalculated := sum(find(cell, "Data") is None for cell in formulas):
        yield blocks.ReadWarning(
            f"Formulas with no saved result were left out ({uncalculated}). "
            "Open the workbook in a spreadsheet program and save it again."
        )


def _styles(workbook: Element) -> dict[str | None, _XmlStyle]:
    styles: dict[str | None, _XmlStyle] = {}
    for element in workbook.iterfind("{*}Styles/{*}Style"):
        style = styles.get(attribute(element, "Parent"), _XmlStyle())
        if code := attribute(find(element, "NumberFormat"), "Format"):
            style = style._replace(code=_NAMED_FORMATS.get(code, code))
        if (font := find(element, "Font")) is not None:
            struck = attribute(font, "StrikeThrough") == "1"
            position = Position.REMOVED if struck else Position.NORMAL
            style = _XmlStyle(style.code, position, attribute(font, "Bold") == "1")
        styles[attribute(element, "ID")] = style
    return styles


def _numbered(parent: Element | None, name: str, span: str) -> Iterator[tuple[int, Element]]:
    """Each child with its place: the one that it states, or else the next."""
    place = 0
    for child in () if parent is None else parent.iterchildren(f"{{*}}{name}"):
        place = int(attribute(child, "Index") or place + 1) - 1
        yield place, child
        place += 1 + int(attribute(child, span) or 0)


def _rows(sheet: Element, styles: dict[str | None, _XmlStyle]) -> Iterator[tuple[int, Row]]:
    table = find(sheet, "Table")
    of_columns = {
        place + offset: attribute(column, "StyleID")
        for place, column in _numbered(table, "Column", "Span")
        for offset in range(1 + min(int(attribute(column, "Span") or 0), 256))
    }
    for number, element in _numbered(table, "Row", "Span"):
        row: Row = {}
        for column, cell in _numbered(element, "Cell", "MergeAcross"):
            key = attribute(cell, "StyleID") or attribute(element, "StyleID")
            style = styles.get(key or of_columns.get(column), _XmlStyle())
            if (data := find(cell, "Data")) is not None and (text := one_line(_text(data, style))):
                down, across = (
                    int(attribute(cell, f"Merge{way}") or 0) for way in ("Down", "Across")
                )
                row[column] = Cell(text, down + 1, across + 1, style.bold)
        yield number, row


def _text(data: Element, style: _XmlStyle) -> str:
    kind, text = attribute(data, "Type"), join_runs(_runs(data, style.position))
    if not text or kind not in ("Number", "Boolean", "DateTime"):
        return text
    if kind == "Boolean":
        return "FALSE" if text.strip().lower() in ("0", "false") else "TRUE"
    if kind == "Number":
        return show_stored(text.strip(), style.code)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.strip()).replace(tzinfo=None)
        days = (moment - datetime.fromisoformat("1899-12-31")) / timedelta(days=1)
        if days >= 0 and _SHOWS_TIME.search(style.code):
            return show_stored(repr(days + (days >= 60)), style.code)  # Excel's 29 February 1900.
        return str(moment).removesuffix(" 00:00:00")
    return text


def _runs(element: Element, position: Position) -> Iterator[Run]:
    yield element.text or "", position
    for child in element:
        inner = position if position is Position.REMOVED else _BY_TAG.get(name_of(child), position)
        yield from _runs(child, inner)
        yield child.tail or "", position


def _comments(sheet: Element) -> Block:
    texts = ("".join(comment.itertext()) for comment in sheet.iter("{*}Comment"))
    return blocks.WholeList(f"Comment: {text}" for text in texts)
