"""Excel workbooks: each sheet under its name, each cell as its format shows it.

The XML is streamed here because the fast libraries drop number formats, and allocate the whole
rectangle out to the farthest cell.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Row
from citeloop.readers.characters import one_line
from citeloop.readers.input_file import InputFile
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.drawings import read_drawing
from citeloop.readers.office.elements import Element, attribute, find, name_of
from citeloop.readers.sheets.number_formats import BUILT_IN_FORMATS, show_stored

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGED = re.compile(r"([A-Z]+)(\d+):[A-Z]+(\d+)")
_PRINT_CODE = re.compile(r'&(?:(&)|"[^"]*"|K[0-9A-F+-]{6}|\d+|[A-Z])')


def read(file: InputFile) -> Iterator[Block]:
    archive = file.archive
    workbook = archive.xml(archive.main)
    cells = _CellReader(archive, workbook)
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        name = sheet.get("name", "")
        if part := archive.target(archive.main, sheet):
            yield blocks.Subdocument(_sheet(archive, part, cells), title=name)
        else:
            yield blocks.ReadWarning(f"The sheet {one_line(name)} is missing from the file.")
    if cells.uncalculated:
        yield blocks.ReadWarning(
            f"Formulas with no saved result were left out ({cells.uncalculated}). "
            "Open the workbook in a spreadsheet program and save it again."
        )


class _CellReader:
    """Gives a cell's text, from the strings and formats that a workbook's sheets share."""

    def __init__(self, archive: OfficeArchive, workbook: Element) -> None:
        self.uncalculated = 0
        self._from_1904 = attribute(find(workbook, "workbookPr"), "date1904") in ("1", "true")
        self._strings = [
            _rich_text(item)
            for part in archive.related(archive.main, "sharedStrings")
            for item in archive.stream(part, "si")
        ]
        self._formats: dict[str, str] = {}
        for styles in map(archive.xml, archive.related(archive.main, "styles")):
            codes = BUILT_IN_FORMATS | {
                int(entry.get("numFmtId")): entry.get("formatCode", "")
                for entry in styles.iterfind("{*}numFmts/{*}numFmt")
            }
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                self._formats[str(index)] = codes.get(int(style.get("numFmtId", 0)), "General")

    def row(self, element: Element) -> Row:
        row, column = {}, -1
        for cell in element:
            reference = cell.get("r")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell) and (text := self._text(cell)):
                row[column] = text
        return row

    def _text(self, cell: Element) -> str:
        kind, content = cell.get("t", "n"), {name_of(child): child for child in cell}
        if "is" in content:
            return _rich_text(content["is"])
        stored: str | None = content["v"].text if "v" in content else None
        if not stored:
            self.uncalculated += kind == "n" and "f" in content
            return ""
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "n":
            code = self._formats.get(cell.get("s", "0"), "General")
            return one_line(show_stored(stored, code, self._from_1904))
        if kind == "b":
            return "FALSE" if stored in ("0", "false") else "TRUE"
        if kind == "d":
            return re.sub(r"T00:00:00(\.0+)?Z?$", "", stored).replace("T", " ").strip()
        return _unescape(stored)


def _sheet(archive: OfficeArchive, part: str, cells: _CellReader) -> Iterator[Block]:
    rows: dict[int, Row] = {}
    merged, margins, number = [], [], 0
    for element in archive.stream(part, "row", "mergeCell", "headerFooter"):
        if (name := name_of(element)) == "mergeCell":
            merged.append(element.get("ref", ""))
        elif name == "headerFooter":
            margins += [_PRINT_CODE.sub(lambda c: c[1] or " ", m.text or "") for m in element]
        else:
            number = int(element.get("r", number + 1))
            if row := cells.row(element):
                rows[number] = rows.get(number, {}) | row
    _repeat_merged(rows, merged)
    yield blocks.Grid(_with_gaps(rows))
    for drawing in archive.related(part, "drawing"):
        yield from read_drawing(archive.xml(drawing), archive, drawing)
    yield blocks.WholeList(_comments(archive, part))
    yield blocks.WholeList(dict.fromkeys(margins))


def _repeat_merged(rows: dict[int, Row], ranges: list[str]) -> None:
    """A cell that spans rows is repeated in each, since each must make sense alone."""
    numbers = sorted(rows)
    for match in filter(None, map(_MERGED.fullmatch, ranges)):
        column, top, bottom = _column(match[1]), int(match[2]), int(match[3])
        if text := rows.get(top, {}).get(column):
            for number in numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]:
                rows[number] = dict(sorted((rows[number] | {column: text}).items()))


def _with_gaps(rows: dict[int, Row]) -> Iterator[Row]:
    for number in sorted(rows):
        if number - 1 not in rows:
            yield {}
        yield rows[number]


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
                yield f"Comment on {note.get('ref')}: {_rich_text(text)}"


def _rich_text(element: Element) -> str:
    """Without the phonetic guides that Japanese cells carry."""
    pieces = (t for t in element.iter("{*}t") if name_of(t.getparent()) != "rPh")
    return _unescape("".join(piece.text or "" for piece in pieces))


def _unescape(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return one_line(text)


@lru_cache(maxsize=16384)
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper().strip("$"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
