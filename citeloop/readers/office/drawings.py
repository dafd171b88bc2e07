"""DrawingML, which the Office formats share: shapes, their tables, charts and SmartArt."""

from collections.abc import Iterator
from itertools import groupby

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Cell, Row
from citeloop.readers.characters import one_line, subscript, superscript
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.elements import Element, attribute, children, find, name_of
from citeloop.readers.sheets.number_formats import show_stored

_ON = ("1", "true")


def read_drawing(element: Element, archive: OfficeArchive, part: str) -> Iterator[Block]:
    """All text at or under `element`, which belongs to `part`."""
    name = name_of(element)
    if name in ("txBody", "rich", "t"):
        yield blocks.Paragraph("\n".join(paragraphs(element)))
    elif name == "tbl":
        styled = attribute(find(element, "tblPr"), "firstRow") in _ON
        yield blocks.Table([_row(row) for row in element.iter("{*}tr")], header_likely=styled)
    elif name == "chart" and (chart := archive.target(part, element)):
        yield from _chart(archive.xml(chart))
    elif name == "relIds" and (diagram := archive.target(part, element, "dm")):
        yield blocks.WholeList(paragraphs(archive.xml(diagram)))
    else:
        for child in children(element):
            yield from read_drawing(child, archive, part)


def paragraphs(body: Element) -> Iterator[str]:
    for paragraph in body.iter("{*}p"):
        text = ""
        for offset, runs in groupby(children(paragraph), key=_offset):
            piece = "".join(map(_run_text, runs))
            if offset:
                piece = superscript(piece) if offset > 0 else subscript(piece, after=text)
            text += piece
        if text := text.strip():
            yield text


def _offset(run: Element) -> int:
    """1 above the line, and -1 below it."""
    baseline = attribute(find(run, "rPr"), "baseline") or "0"
    return 0 if baseline[0] == "0" else -1 if baseline[0] == "-" else 1


def _run_text(run: Element) -> str:
    if name_of(run) == "br":
        return "\n"
    if attribute(find(run, "rPr"), "strike") in ("sngStrike", "dblStrike"):
        return ""
    return "".join(piece.text or "" for piece in run.iter("{*}t"))


def _row(row: Element) -> Row:
    cells: Row = {}
    for column, cell in enumerate(row.iterchildren("{*}tc")):
        is_covered = cell.get("hMerge") in _ON or cell.get("vMerge") in _ON
        if not is_covered and (text := one_line(" ".join(paragraphs(cell)))):
            bold = all(attribute(find(run, "rPr"), "b") in _ON for run in cell.iter("{*}r"))
            spans = int(cell.get("rowSpan", 1)), int(cell.get("gridSpan", 1))
            cells[column] = Cell(text, *spans, bold)
    return cells


def _chart(chart: Element) -> Iterator[Block]:
    """Its titles, then the figures that it was last drawn from."""
    yield blocks.WholeList(text for title in chart.iter("{*}title") for text in paragraphs(title))
    rows: dict[int, Row] = {}
    names: Row = {}
    for column, series in enumerate(chart.iter("{*}ser"), start=1):
        label = find(series, "tx")
        names[column] = "" if label is None else one_line(label.findtext(".//{*}v") or "")
        for index, category in _points(series, "cat", "xVal"):
            rows.setdefault(index, {}).setdefault(0, category)
        for index, value in _points(series, "val", "yVal"):
            rows.setdefault(index, {})[column] = value
    header = {column: name or "Value" for column, name in names.items()}
    if rows:
        yield blocks.Table([header, *(rows[index] for index in sorted(rows))], header_rows=1)


def _points(series: Element, *names: str) -> Iterator[tuple[int, str]]:
    for data in series.iterchildren(*(f"{{*}}{name}" for name in names)):
        code = data.findtext(".//{*}formatCode")
        for point in data.iter("{*}pt"):
            if text := one_line(point.findtext("{*}v") or ""):
                yield int(point.get("idx", 0)), show_stored(text, code) if code else text
