"""Tables drawn as a grid, whose rules say what a cell holds and how far it is merged."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from citeloop.readers.blocks import Row
from citeloop.readers.pdf.content.frame import Box
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Line, Rule, Rules, Span, lines_of
from citeloop.readers.pdf.paragraphs import is_caseless, runs_on
from citeloop.readers.pdf.tables.found import Column, FoundTable, cell_of
from citeloop.readers.tables.values import is_value

_TOUCHING = 3.0  # Points.
_MOST_RULES = 1000


def ruled_tables(lines: Sequence[Line], rules: Rules, joiner: LineJoiner) -> Iterator[FoundTable]:
    if not rules.vertical or len(rules.vertical) + len(rules.horizontal) > _MOST_RULES:
        return
    baselines = [line.baseline - 0.3 * line.size for line in lines]
    for box in _grids(rules, min(line.left for line in lines), max(line.right for line in lines)):
        start, end = bisect_left(baselines, box.top), bisect_right(baselines, box.bottom)
        cells = _cells((span for line in lines[start:end] for span in line.spans), box, rules)
        if len({cell.left for cell in cells}) > 1 and not _lacks_rules(cells):
            yield _table(cells, start, end, joiner)


def _grids(rules: Rules, left: float, right: float) -> list[Box]:
    """From the top. A grid has a rule within it that meets one across, which a frame has not."""
    boxes = []
    for x, top, bottom in (rule for rule in rules.vertical if left < rule.at < right):
        met = [
            rule
            for rule in rules.horizontal
            if top - _TOUCHING < rule.at < bottom + _TOUCHING
            and rule.start + _TOUCHING < x < rule.end - _TOUCHING
        ]
        if met:
            start, end = min(rule.start for rule in met), max(rule.end for rule in met)
            # The outer edge goes on past a row that is merged across.
            for edge in rules.vertical:
                if abs(edge.at - start) < _TOUCHING and edge.start < bottom and top < edge.end:
                    top, bottom = min(top, edge.start), max(bottom, edge.end)
            boxes.append(Box(start, top, end, bottom))
    grids: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        if grids and box.top < (last := grids[-1]).bottom + 2 * _TOUCHING:  # A double rule.
            grids.pop()
            box = Box(min(box.left, last.left), last.top, *map(max, box[2:], last[2:]))
        grids.append(box)
    return grids


def _cells(spans: Iterable[Span], grid: Box, rules: Rules) -> dict[Box, list[Span]]:
    """Each span's cell reaches to the nearest rule in each direction."""
    across = [r for r in rules.horizontal if grid.top + _TOUCHING < r.at < grid.bottom - _TOUCHING]
    down = [r for r in rules.vertical if grid.left + _TOUCHING < r.at < grid.right - _TOUCHING]
    cells = defaultdict(list)
    for span in spans:
        y = span.middle
        left, right = _between(down, span.centre, y, y, grid.left, grid.right)
        # An underline is no border, since it does not run from side to side.
        inside = left + _TOUCHING, right - _TOUCHING
        top, bottom = _between(across, y, *inside, grid.top, grid.bottom)
        cells[Box(left, top, right, bottom)].append(span)
    return cells


def _between(
    rules: Sequence[Rule], at: float, start: float, end: float, low: float, high: float
) -> tuple[float, float]:
    split = bisect_left(rules, (at,))
    before = (rules[index] for index in range(split - 1, -1, -1))
    after = (rules[index] for index in range(split, len(rules)))
    return (
        next((rule.at for rule in before if rule.start <= start and end <= rule.end), low),
        next((rule.at for rule in after if rule.start <= start and end <= rule.end), high),
    )


def _lacks_rules(cells: dict[Box, list[Span]]) -> bool:
    """Whether several rows or columns share a cell, so that alignment is the better guide."""
    bands: dict[float, list[list[Line]]] = defaultdict(list)
    for box, spans in cells.items():
        bands[box.top].append(lines_of(spans))
    lines = [line for band in bands.values() for cell in band for line in cell]
    if 3 * sum(len(line.spans) > 1 and is_value(line.spans[-1].text) for line in lines) > len(
        cells
    ):
        return True
    for band in bands.values():
        listed = [cell for cell in band if len(cell) > 1 and not _is_wrapped(cell)]
        figures = any(sum(is_value(line.text) for line in cell) > 1 for cell in listed)
        is_tall = len(bands) < 4 and sum(len(cell) > 2 for cell in listed) > 1
        if is_tall or (figures and len(listed) > 1 and 2 * sum(map(len, band)) > len(lines) / 2):
            return True
    return False


def _is_wrapped(cell: Sequence[Line]) -> bool:
    texts = [line.text for line in cell]
    return not runs_on(texts[0]) and any(runs_on(t) or is_caseless(t) for t in texts[1:])


def _table(cells: dict[Box, list[Span]], start: int, end: int, joiner: LineJoiner) -> FoundTable:
    lefts, tops = _distinct(cell.left for cell in cells), _distinct(cell.top for cell in cells)
    rows: list[Row] = [{} for _ in tops]
    for box, spans in cells.items():
        column, row = bisect_right(lefts, box.left) - 1, bisect_right(tops, box.top) - 1
        width = max(1, bisect_left(lefts, box.right - _TOUCHING) - column)
        height = max(1, bisect_left(tops, box.bottom - _TOUCHING) - row)
        cell = cell_of(spans, joiner, height, width)
        rows[row][column] = f"{rows[row][column]} {cell}" if column in rows[row] else cell
    edges = [*lefts, max(cell.right for cell in cells)]
    columns = [Column(left + _TOUCHING, right - _TOUCHING) for left, right in pairwise(edges)]
    is_form = any(span.is_field for spans in cells.values() for span in spans)
    rows = [dict(sorted(row.items())) for row in rows]
    return FoundTable(rows, columns, 0 if is_form else None, start, end)


def _distinct(positions: Iterable[float]) -> list[float]:
    found: list[float] = []
    for position in sorted(positions):
        if not found or position - found[-1] > _TOUCHING:
            found.append(position)
    return found
