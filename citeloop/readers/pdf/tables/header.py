"""The header above a table's figures, whose names may wrap, and may stand over several columns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Line, Rule, Span, merge
from citeloop.readers.pdf.paragraphs import runs_on
from citeloop.readers.pdf.tables.figures import has_figures
from citeloop.readers.pdf.tables.found import Column, overlapped
from citeloop.readers.tables.values import is_period

_MOST_LINES = 9

Placed = list[tuple[Span, range]]
"""Spans with the columns that each names."""


def header_length(lines: Sequence[Line], rules: Sequence[Rule]) -> int:
    """How many lines stand above the figures and name them. None do in a table of words."""
    first = next((at for at, line in enumerate(lines) if has_figures(line)), 0)
    if not 0 < first <= 2 * _MOST_LINES:
        return 0
    label = min((line.spans[0] for line in lines[first:]), key=lambda span: span.left)
    label_end = max(label.right, lines[first].spans[0].right if len(lines[first].spans) > 1 else 0)
    label_end = min(label_end, lines[first].spans[-1].left)
    length, labelled = 0, None
    for at, line in enumerate(lines[:first]):
        has_label = line.left < label_end
        if len(line.spans) == 1 and has_label:
            is_wrapped = length == at > 0 and line.bold == lines[at - 1].bold and runs_on(line.text)
            length += is_wrapped
            continue
        if labelled and _ends_header(labelled, line, has_label, rules):
            break
        length, labelled = at + 1, line if has_label else labelled
    return length if length <= _MOST_LINES else 0


def _ends_header(labelled: Line, line: Line, has_label: bool, rules: Sequence[Rule]) -> bool:
    """Whether `line` is a row of words, after a line of the header that names the first column."""
    if all(is_period(s.text) or s.text[0] == "(" for s in line.spans[has_label:]):
        return False
    x = labelled.spans[0].centre
    if any(labelled.baseline < r.at < line.baseline and r.start < x < r.end for r in rules):
        return True
    if labelled.bold:
        return not line.bold
    wraps = any(runs_on(span.text) or span.text[0] == "(" for span in line.spans)
    return has_label and not wraps


def column_names(
    header: Sequence[Line], columns: Sequence[Column], rules: Sequence[Rule], joiner: LineJoiner
) -> Row:
    """Read upwards, since the lowest names stand right over their columns."""
    placed: Placed = []
    floor = header[-1].baseline
    for line in reversed(header):
        spans = [part for span in line.spans for part in _parted(span, columns)]
        below = [rule for rule in rules if line.baseline < rule.at < floor - 0.3 * line.size]
        placed += [(s, _reach(s, spans, placed, columns, below)) for s in reversed(spans)]
        floor = line.baseline
    names: Row = {}
    for column in range(len(columns)):
        if over := [span for span, reach in reversed(placed) if column in reach]:
            names[column] = Cell(joiner.join(span.text for span in over), bold=over[-1].bold)
    return names


def _parted(span: Span, columns: Sequence[Column]) -> Iterator[Span]:
    """Names in narrow columns can stand so close that they were taken for one span."""
    if len(span.parts) < 2 or len(overlapped(span, columns)) < 2:
        yield span
        return
    groups = [[span.parts[0]]]
    for before, part in pairwise(span.parts):
        if part.left - before.right > 0.4 * span.size:
            groups.append([])
        groups[-1].append(part)
    parts = [merge(group, " ".join(p.text.strip() for p in group)) for group in groups]
    is_whole = " ".join(part.text for part in parts) == span.text
    distinct = len({nearest(part, columns) for part in parts}) == len(parts)
    yield from parts if is_whole and distinct else [span]


def nearest(span: Span, columns: Sequence[Column]) -> int:
    def overlap(at: int) -> float:
        return min(span.right, columns[at].right) - max(span.left, columns[at].left)

    return max(range(len(columns)), key=overlap)


def _reach(
    span: Span,
    line: Sequence[Span],
    lower: Placed,
    columns: Sequence[Column],
    rules: Sequence[Rule],
) -> range:
    own = nearest(span, columns)
    if span.left < columns[0].right and (own == 0 or span.left < columns[0].left + span.size):
        return range(1)
    named = {column for _, reach in lower for column in reach if column}
    under = [(other, reach) for other, reach in lower if overlapped(span, [other])]
    over = [at for at in overlapped(span, columns) if at] or [own]
    if not named:
        return range(over[0], over[-1] + 1) if len(line) == 1 else range(own, own + 1)
    # The columns that are no nearer to another name of this line.
    rivals = [other for other in line if other.left > columns[0].right] or [span]
    free = [
        at
        for at in sorted(named)
        if min(rivals, key=lambda other: _distance(other, columns[at])) is span
    ]
    if rule := next((r for r in rules if r.start < span.centre < r.end), None):
        covered = [at for at in sorted(named) if rule.start < sum(columns[at]) / 2 < rule.end]
        if covered and not any(rule.start < o.centre < rule.end for o in rivals if o is not span):
            return range(covered[0], covered[-1] + 1)
    elif under:
        other, reach = under[-1]
        is_alone = sum(abs(o.baseline - other.baseline) < 0.3 * o.size for o, _ in under) == 1
        if is_alone and _is_aligned(span, other) and not is_period(other.text):
            return reach
    is_group = rule or len(over) > 1 or not under or all(is_period(o.text) for o, _ in under)
    if not is_group or own not in named:
        return range(own, own + 1)
    return _centred(span, over, free, _with_names(columns, lower))


def _distance(span: Span, column: Column) -> float:
    return abs(span.centre - sum(column) / 2)


def _is_aligned(one: Span, other: Span) -> bool:
    offsets = one.left - other.left, one.right - other.right, one.centre - other.centre
    return min(map(abs, offsets)) < 0.6 * one.size


def _with_names(columns: Sequence[Column], lower: Placed) -> list[Column]:
    widened = list(columns)
    for span, reach in lower:
        if len(reach) == 1:
            left, right = widened[reach[0]]
            widened[reach[0]] = Column(min(left, span.left), max(right, span.right))
    return widened


def _centred(span: Span, over: list[int], free: list[int], columns: Sequence[Column]) -> range:
    """The most columns that it is centred over, or else those that it overlaps."""
    options = [
        range(first, last + 1)
        for first in free
        for last in free
        if first <= over[0]
        and over[-1] <= last
        and _distance(span, Column(columns[first].left, columns[last].right)) < 2 * span.size
    ]
    return max(options, key=len, default=range(over[0], over[-1] + 1))
