"""From the cells that a reader gives to tables with named columns. No text is written here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from citeloop.readers.blocks import Grid, Row, Table
from citeloop.readers.tables.accounts import join_signs
from citeloop.readers.tables.header_rows import column_names
from citeloop.readers.tables.headers import (
    MOST_TITLE_ROWS,
    SAMPLE_ROWS,
    Header,
    find_header,
    stated_header,
)
from citeloop.readers.tables.merged import repeat_down
from citeloop.readers.tables.stacked import RowRole, StackedTables
from citeloop.readers.tables.values import TEXT, column_cells, states_period, usual_kind


class NamedTable(NamedTuple):
    titles: Sequence[Row]
    header: Sequence[Row]  # As the file has it. Empty if there is none, or if it is in doubt.
    body: list[Row]

    @property
    def names(self) -> Row:
        """A period in the corner, above the rows' labels, belongs to the figures' columns."""
        names = column_names(self.header)
        first = min(names, default=0)
        if len(names) < 2 or not states_period(period := names[first]):
            return names
        labels = column_cells(self.body[:SAMPLE_ROWS], first)
        if usual_kind(labels) != TEXT:
            return names
        return {column: f"{period} {name}" for column, name in names.items() if column != first}


def named_tables(block: Table | Grid, before: NamedTable | None = None) -> list[NamedTable]:
    """The tables that stand one above another in a block. `before` is the one it continues."""
    tables: list[NamedTable] = []
    for table in _tables(block, before):
        last = tables[-1] if tables else before
        # A printed table repeats its header on every page, or only the header's lowest rows.
        if last and table.header and table.header == last.header[-len(table.header) :]:
            if tables and table.titles in ([], last.titles):
                last.body.extend(table.body)
                continue
            table = table._replace(header=last.header)
        if table.titles or table.body or table.header != (last.header if last else ()):
            tables.append(table)
    return tables


def _tables(block: Table | Grid, before: NamedTable | None) -> Iterator[NamedTable]:
    given = join_signs(list(repeat_down(block.rows)))
    rows, gaps = _without_gaps(given)
    if not rows:
        return
    stated = block.header_rows if isinstance(block, Table) else None
    if stated == 0:
        yield NamedTable([], [], rows)
        return
    likely = isinstance(block, Grid) or block.header_likely
    stack = StackedTables(rows, gaps, is_sheet=isinstance(block, Grid))
    if stated and (count := sum(map(bool, given[:stated]))):
        header = stated_header(rows[: count + SAMPLE_ROWS], count)
    elif before:
        header = Header([], before.header)
    else:
        header = Header() if stated else _header_at(rows, gaps, 0, likely)
    start = header.length
    # A table that goes on from the page before may open with a header. Any other has a row first.
    end, verdict = stack.next_table(start, header.rows)
    while True:
        yield NamedTable(list(header.titles), list(header.rows), rows[start:end])
        if end == len(rows):
            return
        if verdict is RowRole.HEADER:
            header = _repeated(rows, end, header.rows) or _header_at(rows, gaps, end, likely=True)
        else:
            header = Header()
        start = end + header.length
        end, verdict = stack.next_table(start + (not header.rows), header.rows)


def _header_at(rows: list[Row], gaps: set[int], start: int, likely: bool) -> Header:
    near = {at for at in range(SAMPLE_ROWS) if start + at in gaps}
    return find_header(rows[start : start + SAMPLE_ROWS], near, likely)


def _repeated(rows: list[Row], start: int, header: Sequence[Row]) -> Header | None:
    """The same header again, perhaps under titles of its own."""
    for at in range(start, len(rows) if header else 0):
        if rows[at : at + len(header)] == header:
            return Header(rows[start:at], header, at - start + len(header))
        if len(rows[at]) > 1 or at - start > MOST_TITLE_ROWS:
            break
    return None


def _without_gaps(given: Iterable[Row]) -> tuple[list[Row], set[int]]:
    rows: list[Row] = []
    gaps: set[int] = set()
    for row in given:
        if row:
            rows.append(row)
        else:
            gaps.add(len(rows))
    return rows, gaps
