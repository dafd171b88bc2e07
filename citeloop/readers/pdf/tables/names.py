"""The names in a header with no grid, which may wrap, and may stand over several columns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Line, Rule, Span, merge
from citeloop.readers.pdf.tables.found import Column, nearest, overlapped
from citeloop.readers.tables.values import is_period


def column_names(
    header: Sequence[Line],
    first_row: Line,
    columns: Sequence[Column],
    rules: Sequence[Rule],
    joiner: LineJoiner,
) -> Row:
    """Read upwards, since the lowest names stand right over their columns."""
    names = _Names(columns)
    for below, line in pairwise([first_row, *reversed(header)]):
        floor = below.baseline - 0.3 * below.size
        names.add_above(line, [rule for rule in rules if line.baseline < rule.at < floor])
    return {
        column: Cell(joiner.join(span.text for span in reversed(stack)), bold=stack[0].bold)
        for column, stack in enumerate(names.stacks)
        if stack
    }


class _Names:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = list(columns)
        self.stacks: list[list[Span]] = [[] for _ in columns]
        """What stands over each column, from below."""

    def add_above(self, line: Line, rules: Sequence[Rule]) -> None:
        """`rules` are those right under the line."""
        spans = [part for span in line.spans for part in _parted(span, self._columns)]
        labels = [span for span in spans if self._is_over_labels(span)]
        names = spans[len(labels) :]
        reaches = self._over_repeats(names) or [self._reach(span, names, rules) for span in names]
        self.stacks[0] += reversed(labels)
        for span, reach in zip(reversed(names), reversed(reaches), strict=True):
            for column in reach:
                self.stacks[column].append(span)
            if len(reach) == 1:
                left, right = self._columns[reach[0]]
                self._columns[reach[0]] = Column(min(left, span.left), max(right, span.right))

    def _is_over_labels(self, span: Span) -> bool:
        left, right = self._columns[0]
        is_nearest = span.left < right and nearest(span, self._columns) == 0
        return is_nearest or span.left < left + span.size

    def _over_repeats(self, spans: Sequence[Span]) -> list[Sequence[int]]:
        """Above `Shares, Amount, Shares, Amount`, each of two names has a pair of columns."""
        texts = [[span.text for span in stack] for stack in self.stacks]
        start = next((at for at, text in enumerate(texts) if text and text in texts[at + 1 :]), 0)
        if not start or len(spans) < 2:
            return []
        width = texts.index(texts[start], start + 1) - start
        groups = [range(start + n * width, start + (n + 1) * width) for n in range(len(spans))]
        fits = all(
            texts[group.start : group.stop] == texts[start : start + width]
            and nearest(span, self._columns) in group
            for span, group in zip(spans, groups, strict=True)
        )
        return list(groups) if fits else []

    def _reach(self, span: Span, line: Sequence[Span], rules: Sequence[Rule]) -> Sequence[int]:
        """The columns that it names."""
        columns, own = self._columns, nearest(span, self._columns)
        rivals = [other for other in line if other is not span]
        rule = next((rule for rule in rules if rule.start < span.centre < rule.end), None)
        stack = self.stacks[own]
        if rule and not any(rule.start < other.centre < rule.end for other in rivals):
            covered = [at for at, c in enumerate(columns) if rule.start < sum(c) / 2 < rule.end]
            # A rule across the whole table, under the lowest line, says nothing of one name.
            if stack or 0 not in covered:
                return [at for at in covered if at] or [own]
        free = [
            at
            for at, column in enumerate(columns)
            if at and all(_distance(span, column) < _distance(o, column) for o in rivals)
        ]
        over = [at for at in overlapped(span, columns) if at in free] or [own]
        if not rule and stack and _goes_on_in(span, stack[-1]):
            return [at for at, other in enumerate(self.stacks) if stack[-1] in other]
        if not any(self.stacks[at] for at in free):
            return over
        is_group = bool(rule) or len(over) > 1 or not overlapped(span, [columns[own]])
        is_group = is_group or bool(stack and is_period(stack[-1].text))
        return self._centred(span, over, free) if is_group else [own]

    def _centred(self, span: Span, over: list[int], free: list[int]) -> Sequence[int]:
        """The most columns that it is centred over, or else those that it overlaps."""
        columns = self._columns
        options = [
            range(first, last + 1)
            for first in free
            for last in free
            if first <= over[0]
            and over[-1] <= last
            and _distance(span, Column(columns[first].left, columns[last].right)) < 2 * span.size
        ]
        return max(options, key=len) if options else over


def _goes_on_in(span: Span, lower: Span) -> bool:
    """Whether they are two lines of one name."""
    offsets = span.left - lower.left, span.right - lower.right, span.centre - lower.centre
    is_next = lower.baseline - span.baseline < 1.6 * span.size
    return is_next and min(map(abs, offsets)) < 0.6 * span.size and not is_period(lower.text)


def _distance(span: Span, column: Column) -> float:
    return abs(span.centre - sum(column) / 2)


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
