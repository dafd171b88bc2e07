"""Tables with no grid, which show only in how their text lines up."""

import re
from bisect import insort
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citeloop.readers.blocks import Row
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Line, Rule, Rules, Span
from citeloop.readers.pdf.paragraphs import runs_on
from citeloop.readers.pdf.tables.extent import extents
from citeloop.readers.pdf.tables.figures import has_figures, is_figure
from citeloop.readers.pdf.tables.found import Column, FoundTable, cell_of, nearest, overlapped
from citeloop.readers.pdf.tables.header import header_length
from citeloop.readers.pdf.tables.names import column_names
from citeloop.readers.pdf.tables.rows import Cells, PlacedLine, group_rows

_MOST_COLUMNS = 60
_SCALE = re.compile(r"\b(?:in|except|unaudited)\b", re.I)


def aligned_tables(lines: Sequence[Line], rules: Rules, joiner: LineJoiner) -> Iterator[FoundTable]:
    for start, end in extents(lines):
        own = lines[start:end]
        across = [rule for rule in rules.horizontal if own[0].baseline < rule.at < own[-1].baseline]
        if _is_table(own) and (table := _table(own, across, joiner)):
            yield table._replace(start=start, end=end)


def _is_table(lines: Sequence[Line]) -> bool:
    """Justified prose has wide spaces too, but no gutter that is wider or that goes on."""
    rows = [line for line in lines if len(line.spans) > 1]
    if max(len(line.spans) for line in rows) > _MOST_COLUMNS:
        return False
    if len(rows) == 1:
        return has_figures(rows[0]) and _widest_gap(rows[0]) > 2
    return len(rows) > 2 or any(has_figures(row) or _widest_gap(row) > 2 for row in rows)


def _widest_gap(line: Line) -> float:
    gaps = (b.left - a.right for a, b in pairwise(line.spans))
    return max(gaps) / line.size


def _table(lines: Sequence[Line], rules: Sequence[Rule], joiner: LineJoiner) -> FoundTable | None:
    length = header_length(lines, rules)
    notes = [line for line in lines[:length] if _is_note(line)]
    header, body = [line for line in lines[:length] if not _is_note(line)], lines[length:]
    caption = " ".join(line.text for line in notes)
    columns = _columns(body if header or len(body) < 3 else body[1:])
    columns = _with_empty_columns(columns, header or body[:1])
    if not 1 < len(columns) <= _MOST_COLUMNS:
        return None
    placed = [PlacedLine(_cells(line, columns), line.baseline, line.size) for line in body]
    spans = [span for line in body if len(line.spans) > 1 for span in line.spans]
    if 4 * sum(len(overlapped(span, columns)) > 1 for span in spans) > len(spans):
        return None
    rows: list[Row] = [
        {column: cell_of(cells[column], joiner) for column in sorted(cells)}
        for cells in group_rows(placed, columns, rules)
    ]
    if not header:
        return FoundTable(rows, columns, 1 if _has_blank_corner(rows) else None, 0, 0, caption)
    names = column_names(header, body[0], columns, rules, joiner)
    # Two columns may as well be labels with their values.
    is_sure = len(columns) > 2 or 0 not in names or header[-1].bold
    return FoundTable([names, *rows], columns, 1 if is_sure else None, 0, 0, caption)


def _is_note(line: Line) -> bool:
    """Such as `(in thousands)`, which holds for every column, whichever it is centred over."""
    text = line.text
    return len(line.spans) == 1 and text[0] + text[-1] == "()" and bool(_SCALE.search(text))


def _has_blank_corner(rows: Sequence[Row]) -> bool:
    first, *others = rows
    are_names = not any(runs_on(cell) or is_figure(cell) for cell in first.values())
    is_labelled = bool(others) and all(0 in row for row in others)
    return 0 not in first and len(first) > 1 and are_names and is_labelled


def _columns(lines: Sequence[Line]) -> list[Column]:
    """The fullest lines set them out, so that a span across two does not make them one."""
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: -len(line.spans)):
        for span in line.spans:
            if not (over := overlapped(span, columns)):
                if len(line.spans) > 1 or not columns or span.right < columns[0].left:
                    insort(columns, Column(span.left, span.right))
            elif len(over) == 1:
                left, right = columns[over[0]]
                columns[over[0]] = Column(min(left, span.left), max(right, span.right))
    # An indented label, or a dash in the middle of its cell, may not overlap the rest.
    used = [{nearest(span, columns) for span in line.spans} for line in lines]
    bridged = {
        over[0]
        for line in lines
        for span in line.spans
        if len(over := overlapped(span, columns)) == 2
    }
    for at in sorted(bridged, reverse=True):
        if not any(at in row and at + 1 in row for row in used):
            columns[at : at + 2] = [Column(columns[at].left, columns[at + 1].right)]
            used = [row | {at} if at + 1 in row else row for row in used]
    return columns


def _with_empty_columns(columns: list[Column], header: Sequence[Line]) -> list[Column]:
    """A name over no values has a column of its own, unless it is only set off from its values."""
    names = max(reversed(header), key=lambda line: len(line.spans)).spans
    if len(names) < 2 or not columns:
        return columns
    columns = list(columns)
    for name in names:
        if not overlapped(name, columns):
            unnamed = [at for at, column in enumerate(columns) if not overlapped(column, names)]
            after = sum(column.left < name.left for column in columns)
            near = [at for at in (after, after - 1) if at in unnamed and (at or name is names[0])]
            if near:
                at = near[nearest(name, [columns[at] for at in near])]
                left, right = columns[at]
                columns[at] = Column(min(left, name.left), max(right, name.right))
            else:
                insort(columns, Column(name.left, name.right))
    return columns


def _cells(line: Line, columns: Sequence[Column]) -> Cells:
    cells: Cells = {}
    for span in line.spans:
        cells.setdefault(_column_of(span, columns), []).append(span)
    return cells


def _column_of(span: Span, columns: Sequence[Column]) -> int:
    return 0 if span.left < columns[0].right else nearest(span, columns)
