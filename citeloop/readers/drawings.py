"""DrawingML, which the Office formats share: shapes, their tables, charts and SmartArt."""

from collections.abc import Iterator

from citeloop.readers.draft import Draft, one_line, superscript
from citeloop.readers.number_formats import show_stored
from citeloop.readers.package import Element, Package, attribute, children, find, name_of
from citeloop.readers.tables import Row, as_row, table_lines


def write_drawing(element: Element, package: Package, part: str, draft: Draft) -> None:
    """Write all text at or under `element`, which belongs to `part`."""
    name = name_of(element)
    if name in ("txBody", "rich", "t"):
        draft.paragraph("\n".join(paragraphs(element)))
    elif name == "tbl":
        rows = (map(_cell_text, row.iterchildren("{*}tc")) for row in element.iter("{*}tr"))
        draft.items(table_lines(map(as_row, rows)))
    elif name == "chart" and (chart := package.target(part, element)):
        _write_chart(package.xml(chart), draft)
    elif name == "relIds" and (diagram := package.target(part, element, "dm")):
        draft.items(paragraphs(package.xml(diagram)))
    else:
        for child in children(element):
            write_drawing(child, package, part, draft)


def paragraphs(body: Element) -> Iterator[str]:
    for paragraph in body.iter("{*}p"):
        if text := "".join(map(_run_text, children(paragraph))).strip():
            yield text


def _run_text(run: Element) -> str:
    if name_of(run) == "br":
        return "\n"
    text = "".join(piece.text or "" for piece in run.iter("{*}t"))
    baseline = attribute(find(run, "rPr"), "baseline") or "0"
    return text if baseline[0] in "0-" else superscript(text)


def _cell_text(cell: Element) -> str:
    covered = {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}
    return "" if covered else " ".join(paragraphs(cell))


def _write_chart(chart: Element, draft: Draft) -> None:
    """Its titles, then the figures that it was last drawn from."""
    draft.items(text for title in chart.iter("{*}title") for text in paragraphs(title))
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
        draft.items(table_lines([header, *(rows[index] for index in sorted(rows))], header=True))


def _points(series: Element, *names: str) -> Iterator[tuple[int, str]]:
    for data in series.iterchildren(*(f"{{*}}{name}" for name in names)):
        code = data.findtext(".//{*}formatCode")
        for point in data.iter("{*}pt"):
            if text := one_line(point.findtext("{*}v") or ""):
                yield int(point.get("idx", 0)), show_stored(text, code) if code else text
