"""An HTML table as cells, with what its markup tells of merged cells and of its header."""

from collections.abc import Callable
from itertools import takewhile

from selectolax.lexbor import LexborNode

from citeloop.readers.blocks import Cell, Table
from citeloop.readers.tables.merged import place_cells
from citeloop.readers.text.html_styles import PageStyles


class HtmlTable:
    def __init__(self, node: LexborNode, styles: PageStyles) -> None:
        self._node, self._styles = node, styles
        sections = [part for part in node.iter() if part.tag in ("thead", "tbody", "tfoot")]
        sections.sort(key=lambda section: section.tag == "tfoot")
        self._rows = [
            [cell for cell in row.iter() if cell.tag in ("td", "th") and not styles.is_hidden(cell)]
            if styles.is_shown(row)
            else []
            for section in sections
            for row in section.iter()
            if row.tag == "tr"
        ]

    def holds_data(self) -> bool:
        """Old pages and e-mail lay out whole articles in tables."""
        is_wide = max(map(len, self._rows), default=0) > 1
        if self._node.attributes.get("role") == "presentation" or not is_wide:
            return False
        if any(cell.tag == "th" for row in self._rows for cell in row):
            return True
        return not self._node.css_first("h1, h2, h3") and len(self._node.css("table")) == 1

    def block(self, text_of: Callable[[LexborNode], str]) -> Table:
        def cell(node: LexborNode) -> Cell:
            # A cell that is struck out keeps its place.
            text = text_of(node) if self._styles.is_shown(node) else ""
            spans = number_in(node, "rowspan"), number_in(node, "colspan")
            return Cell(text, *spans, bold=bool(text) and self._styles.is_bold(node))

        caption = " ".join(text_of(child) for child in self._node.iter() if child.tag == "caption")
        marked = len(list(takewhile(_is_header_row, self._rows)))
        rows = list(place_cells(map(cell, row) for row in self._rows))
        return Table(rows, marked if 0 < marked < len(rows) else None, caption)


def number_in(node: LexborNode, attribute: str, default: int = 1) -> int:
    value = (node.attributes.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _is_header_row(cells: list[LexborNode]) -> bool:
    if cells and (row := cells[0].parent) and row.parent and row.parent.tag == "thead":
        return True
    # A row's own label is a `th` too, and the corner is often a `td`.
    names = cells[1:]
    return any(c.tag == "th" for c in names or cells) and all(
        cell.tag == "th" or not cell.text().strip() for cell in names
    )
