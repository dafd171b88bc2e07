"""The text of an Excel cell, from the strings and styles that a workbook's sheets share."""

import re
from functools import lru_cache
from typing import NamedTuple

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.characters import one_line, subscript, superscript
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.elements import Element, attribute, find, is_on, name_of, value_at
from citeloop.readers.sheets.number_formats import BUILT_IN_FORMATS, show_stored

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class _Style(NamedTuple):
    number_format: str = "General"
    bold: bool = False
    struck: bool = False


_PLAIN = _Style()


class CellReader:
    def __init__(self, archive: OfficeArchive, workbook: Element) -> None:
        self.unsaved = 0
        """How many formulas were left out for want of a result."""
        self._from_1904 = attribute(find(workbook, "workbookPr"), "date1904") in ("1", "true")
        # XlsxWriter saves 0 for every formula, and asks Excel to calculate on opening.
        on_load = attribute(find(workbook, "calcPr"), "fullCalcOnLoad")
        self._zero_is_placeholder = on_load in ("1", "true")
        self._styles = _read_styles(archive)
        self._strings: list[str] = []
        self._in_struck_cell: dict[int, str] = {}
        any_struck = any(style.struck for style in self._styles.values())
        for part in archive.related(archive.main, "sharedStrings"):
            for item in archive.stream(part, "si"):
                if any_struck and (live := rich_text(item, struck=True)):
                    self._in_struck_cell[len(self._strings)] = live
                self._strings.append(rich_text(item))

    def row(self, element: Element, is_calculated: bool) -> Row:
        row, column = {}, -1
        for cell in element:
            reference = cell.get("r")
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                style = self._styles.get(cell.get("s", "0"), _PLAIN)
                if text := self._text(cell, style, is_calculated):
                    row[column] = Cell(text, bold=True) if style.bold else text
        return row

    def _text(self, cell: Element, style: _Style, is_calculated: bool) -> str:
        kind, content = cell.get("t", "n"), {name_of(child): child for child in cell}
        if "is" in content:
            return rich_text(content["is"], style.struck)
        stored: str | None = (content["v"].text or "") if "v" in content else None
        if "f" in content and not is_calculated and self._is_unsaved(kind, stored):
            self.unsaved += 1
            return ""
        if stored and kind == "s":
            index = int(stored)
            return self._in_struck_cell.get(index, "") if style.struck else self._strings[index]
        return self._shown(kind, stored, style) if stored and not style.struck else ""

    def _is_unsaved(self, kind: str, stored: str | None) -> bool:
        if kind == "n":
            return not stored or (self._zero_is_placeholder and stored in ("0", "0.0"))
        # A formula can give the empty text, unless it is yet to be calculated.
        return stored is None or (self._zero_is_placeholder and not stored)

    def _shown(self, kind: str, stored: str, style: _Style) -> str:
        if kind == "n":
            return one_line(show_stored(stored, style.number_format, self._from_1904))
        if kind == "b":
            return "FALSE" if stored in ("0", "false") else "TRUE"
        if kind == "d":
            return re.sub(r"T00:00:00(\.0+)?Z?$", "", stored).replace("T", " ").strip()
        return _unescape(stored)


def rich_text(element: Element, struck: bool = False) -> str:
    """Without struck-out runs and phonetic guides. A run with no font of its own has the cell's."""
    text = ""
    for piece in element.iter("{*}t"):
        if name_of(run := piece.getparent()) == "rPh":
            continue
        font = None if run is element else find(run, "rPr")
        if font is None:
            text += "" if struck else piece.text or ""
        elif not is_on(font, "strike"):
            text += _with_offset(piece.text or "", value_at(font, "vertAlign"), text)
    return _unescape(text)


@lru_cache(maxsize=16384)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper().strip("$"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _with_offset(text: str, offset: str | None, before: str) -> str:
    if offset == "superscript":
        return superscript(text)
    return subscript(text, before) if offset == "subscript" else text


def _read_styles(archive: OfficeArchive) -> dict[str, _Style]:
    found = {}
    for styles in map(archive.xml, archive.related(archive.main, "styles")):
        codes = BUILT_IN_FORMATS | {
            int(entry.get("numFmtId")): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = dict(enumerate(styles.iterfind("{*}fonts/{*}font")))
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(int(style.get("numFmtId", 0)), "General")
            font = fonts.get(int(style.get("fontId", 0)))
            found[str(index)] = _Style(code, is_on(font, "b"), is_on(font, "strike"))
    return found


def _unescape(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return one_line(text)
