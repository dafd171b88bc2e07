"""Writes a table so that any chunk of it makes sense alone.

Its caption becomes the last step of the heading, which every chunk, passage and citation carries.
Its scale, which changes what a figure means, is written in each row.
"""

from itertools import islice
from typing import NamedTuple

from citeloop.readers.blocks import Grid, Table
from citeloop.readers.characters import one_line
from citeloop.readers.tables.captions import caption_start, scale_in
from citeloop.readers.tables.lines import table_lines
from citeloop.readers.tables.named import NamedTable, named_tables
from citeloop.readers.text_buffer import TextBuffer
from citeloop.readers.typed.collector import TableCollector, WrittenTable

_MOST_CAPTION_LINES = 3


class _Caption(NamedTuple):
    text: str = ""
    scale: str = ""


class TableWriter:
    def __init__(self, buffer: TextBuffer) -> None:
        self.collected = TableCollector()
        self._buffer = buffer
        self._last: NamedTable | None = None
        self._caption = _Caption()

    def write(self, block: Table | Grid) -> None:
        continues = isinstance(block, Table) and block.continues and self._last is not None
        tables = named_tables(block, self._last if continues else None)
        if isinstance(block, Table):
            self._buffer.paragraph(one_line(block.caption))
        if not continues:
            self._caption = _Caption()
            if tables and isinstance(block, Table):
                self._caption = self._caption_above(one_line(block.caption))
        outer = self._caption
        for table in tables:
            # A sheet's tables are unrelated, but rows in doubt are still under the same title.
            goes_on = not table.header or (self._last and table.header == self._last.header)
            self._caption = _with_titles(self._caption if goes_on else outer, table, outer)
            if table is tables[0] and isinstance(block, Table):
                outer = self._caption
            start = self._buffer.length
            self._lines(table, in_verbatim=isinstance(block, Table) and block.in_verbatim)
            written = self._written(
                table, start, isinstance(block, Grid) and block.has_decimal_point
            )
            self.collected.add(
                written,
                continues=continues if table is tables[0] else not (table.header or table.titles),
            )
            self._last = table._replace(body=[])
        self._buffer.outline.set_caption("")

    def _written(self, table: NamedTable, start: int, has_decimal_point: bool) -> WrittenTable:
        outline = self._buffer.outline
        return WrittenTable(
            outline.parts,
            table.names,
            table.body,
            self._caption.scale,
            has_decimal_point,
            outline.heading,
            outline.page,
            start,
            self._buffer.length,
        )

    def _caption_above(self, stated: str) -> _Caption:
        outline = self._buffer.outline
        lines: list[str] = []
        first = None
        for start, line in islice(self._buffer.lines_above(), _MOST_CAPTION_LINES):
            at = 0 if line == stated else caption_start(line)
            if at is None or (outline.heading or "").endswith(line.strip("# ")):
                break
            first = start + at
            lines.insert(0, line[at:].strip("*_: "))
            if at or line == stated or line.endswith(":"):
                break
        caption = _Caption(" ".join(lines), scale_in([outline.title, *lines]))
        if first is not None:
            outline.set_caption(caption.text)
            self._buffer.mark(first)
        return caption

    def _lines(self, table: NamedTable, in_verbatim: bool) -> None:
        self._buffer.outline.set_caption(self._caption.text)
        lines = map(one_line, table_lines(table, self._caption.scale))
        if not in_verbatim:
            self._buffer.whole_list(lines)
            return
        for line in lines:
            self._buffer.verbatim(f"{line}\n", is_prose=False)


def _with_titles(inherited: _Caption, table: NamedTable, outer: _Caption) -> _Caption:
    titles = [" ".join(row.values()) for row in table.titles]
    single = (line for line, row in zip(titles, table.titles, strict=True) if len(row) == 1)
    own = [line for line in single if caption_start(line) == 0 and line not in inherited.text]
    text = " ".join(filter(None, [outer.text, *own[-_MOST_CAPTION_LINES:]]))
    return _Caption(text if own else inherited.text, scale_in(titles) or inherited.scale)
