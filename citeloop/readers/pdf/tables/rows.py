"""Which lines of a table with no grid make one row, because a cell wraps."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from citeloop.readers.pdf.page import Rule, Span
from citeloop.readers.pdf.paragraphs import runs_on, starts_item
from citeloop.readers.pdf.tables.figures import is_figure
from citeloop.readers.pdf.tables.found import Column
from citeloop.readers.tables.values import is_value

_OPEN_ENDINGS = (",", "-", " and", " of", " to", " in", " for", " with", " from", " on", " the")

Cells = dict[int, list[Span]]


class PlacedLine(NamedTuple):
    cells: Cells
    baseline: float
    size: float


def group_rows(
    lines: Sequence[PlacedLine], columns: Sequence[Column], rules: Sequence[Rule]
) -> list[Cells]:
    # Rules under figures alone mark totals. One that parts rows starts at the labels.
    heights = [r.at for r in rules if r.start < columns[0].right and r.end > columns[-1].left]
    pairs = list(pairwise(lines))
    ruled = [bisect_left(heights, a.baseline) < bisect_left(heights, b.baseline) for a, b in pairs]
    steps = [(b.baseline - a.baseline) / max(a.size, b.size) for a, b in pairs]
    # A line with several cells and a label nearly always starts a row, so it shows how rows part.
    starts = [at for at, (_, line) in enumerate(pairs) if _is_full(line.cells)]
    by_rules = len(starts) > 1 and sum(ruled[at] for at in starts) > 0.7 * len(starts)
    row_step = median(steps[at] for at in starts) if starts else 0
    rows = [{column: list(spans) for column, spans in lines[0].cells.items()}]
    for (_, line), is_ruled, step in zip(pairs, ruled, steps, strict=True):
        row, cells = rows[-1], line.cells
        if is_ruled or _clash(row, cells):
            joins = False
        elif step < 0.8 or ((by_rules or step < min(1.5, 0.85 * row_step)) and not _is_title(row)):
            joins = not (by_rules and _is_full(row) and _is_full(cells) and _has_figure(cells))
        else:
            joins = step < min(2, 1.15 * row_step or 2) and _continues(row, cells, columns[0])
        if not joins:
            rows.append({})
        for column, spans in cells.items():
            rows[-1].setdefault(column, []).extend(spans)
    return rows


def _is_full(cells: Cells) -> bool:
    return 0 in cells and len(cells) > 1 and not runs_on(cells[0][0].text)


def _is_title(cells: Cells) -> bool:
    return cells.keys() == {0} and cells[0][-1].text.endswith(":")


def _has_figure(cells: Cells) -> bool:
    return any(is_figure(spans[0].text) for column, spans in cells.items() if column)


def _clash(row: Cells, cells: Cells) -> bool:
    """A figure does not wrap."""
    shared = (column for column in cells if column in row)
    return any(_is_whole(row[c][-1].text) and _is_whole(cells[c][0].text) for c in shared)


def _is_whole(text: str) -> bool:
    return is_figure(text) or is_value(text)


def _continues(row: Cells, cells: Cells, labels: Column) -> bool:
    """Where lines are evenly spaced, only the wording tells."""
    if 0 not in cells:
        if row.keys() == {0}:
            return not _is_title(row)
        words = cells.keys() <= row.keys() and not _has_figure(cells)
        return words and (len(cells) < len(row) - 1 or len(cells) == 1 or _any_runs_on(cells))
    if 0 not in row or starts_item(cells[0][0].text):
        return False
    above, label = row[0][-1], cells[0][0]
    goes_on = (runs_on(label.text) and not runs_on(row[0][0].text)) or label.text[0] == "("
    goes_on = goes_on or above.text.endswith(_OPEN_ENDINGS)
    if row.keys() != {0}:
        return goes_on and not _has_figure(cells) and (len(cells) < len(row) or _all_run_on(cells))
    next_word = 0.55 * label.size * (len(label.text.split()[0]) + 1)
    is_full = above.right + next_word > labels.right and above.text.count(" ") > 3
    return not _is_title(row) and (goes_on or (is_full and above.bold == label.bold))


def _any_runs_on(cells: Cells) -> bool:
    return any(runs_on(spans[0].text) for spans in cells.values())


def _all_run_on(cells: Cells) -> bool:
    return all(runs_on(spans[0].text) or spans[0].text[0] == "(" for spans in cells.values())
