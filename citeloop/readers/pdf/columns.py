"""Parts a page into regions that are each read from top to bottom, in the order of reading.

The hazard is a table, whose columns must not be read down. So a gutter parts the page only where
the text beside it flows as prose does, or was plainly set as a piece of its own.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from citeloop.readers.pdf.page import Line, Rules, Span, lines_of
from citeloop.readers.pdf.paragraphs import is_caseless, is_wordy, runs_on, with_marker_joined

_DEEPEST = 12
_MOST_GUTTERS = 60
_SET_APART = 2.2  # In font sizes, from one baseline to the next.


class _Band(NamedTuple):
    """Consecutive lines that leave a gutter free."""

    start: int
    end: int
    gutter: float


def regions(lines: list[Line], rules: Rules, depth: int = 0) -> Iterator[list[Line]]:
    bands = (
        sorted(_bands(lines), key=lambda band: band.start - band.end) if depth < _DEEPEST else []
    )
    for start, end, gutter in bands:
        spans = [span for line in lines[start:end] for span in line.spans]
        left = lines_of(span for span in spans if span.left < gutter)
        right = lines_of(span for span in spans if span.left >= gutter)
        if _are_columns(left, right, lines[start:end]) and not _are_ruled(left, right, rules):
            for part in filter(None, (lines[:start], left, right, lines[end:])):
                yield from regions(part, rules, depth + 1)
            return
    yield [with_marker_joined(line) for line in lines]


def _bands(lines: Sequence[Line]) -> Iterator[_Band]:
    seen = set()
    for gutter in _gutters(lines):
        free = [not any(s.left < gutter < s.right for s in line.spans) for line in lines]
        for is_free, group in groupby(range(len(lines)), key=free.__getitem__):
            if is_free and len(indexes := list(group)) > 1:
                start, end = _trimmed(lines, indexes[0], indexes[-1] + 1, gutter)
                sides = [span.left < gutter for line in lines[start:end] for span in line.spans]
                if (key := (start, end, sum(sides))) not in seen and 1 < key[2] < len(sides) - 1:
                    seen.add(key)
                    yield _Band(start, end, gutter)


def _gutters(lines: Sequence[Line]) -> list[float]:
    """Beside each gap that has a line of prose on one side, itself above a like line."""
    found: dict[int, float] = {}
    for line, below in pairwise(lines):
        if (
            len(line.spans) == len(below.spans) == 1
            and line.right > below.left < below.right > line.left
        ):
            continue
        spans = with_marker_joined(line).spans
        if below.baseline - line.baseline < line.size:
            spans = sorted(spans + below.spans, key=lambda span: span.left)
        for left, right in pairwise(spans):
            if left.right < right.left and (is_wordy(left.text, 4) or is_wordy(right.text, 4)):
                found.setdefault(round(right.left / 4), right.left - 0.4 * right.size)
    return list(found.values())[:_MOST_GUTTERS]


def _trimmed(lines: Sequence[Line], start: int, end: int, gutter: float) -> tuple[int, int]:
    """Without a title above the columns or a heading below them, which is merely short."""

    def is_apart(at: int, upper: int) -> bool:
        one_sided = not lines[at].left < gutter < lines[at].right
        step = lines[upper + 1].baseline - lines[upper].baseline
        return one_sided and step > _SET_APART * min(lines[upper].size, lines[upper + 1].size)

    if end - start > 2 and is_apart(start, start):
        start += 1
    if end - start > 2 and is_apart(end - 1, end - 2):
        end -= 1
    return start, end


def _are_columns(left: list[Line], right: list[Line], band: Sequence[Line]) -> bool:
    if len(left) < 2 or len(right) < 2:
        return False
    inner_left = [line.spans[-1] for line in left]
    inner_right = [with_marker_joined(line).spans[0] for line in right]
    flowing = _flows(inner_left), _flows(inner_right)
    if _were_drawn_apart(left, right):
        in_rows = len(left) + len(right) - len(band) > 0.7 * min(len(left), len(right))
        wordy = _is_prose(inner_left), _is_prose(inner_right)
        return any(flowing) or all(wordy) or (any(wordy) and not in_rows and len(band) > 6)
    if not all(flowing) or _has_short_cells(left) or _has_short_cells(right):
        return False
    narrow, wide = sorted(max(s.right - s.left for s in side) for side in (inner_left, inner_right))
    return narrow > 0.6 * wide and not _start_together(left, right)


def _is_prose(spans: Sequence[Span]) -> bool:
    return sum(is_wordy(span.text, 4) for span in spans) > 0.6 * len(spans)


def _flows(spans: Sequence[Span]) -> bool:
    """Whether its sentences go on from line to line."""
    continued = sum(runs_on(span.text) or is_caseless(span.text) for span in spans[1:])
    return len(spans) > 2 and continued >= 0.4 * (len(spans) - 1) and _is_prose(spans)


def _were_drawn_apart(left: Sequence[Line], right: Sequence[Line]) -> bool:
    """A table is nearly always drawn row by row. OCR knows no order, which counts as mixed."""
    drawn = sorted(
        (span.order, side)
        for side, lines in enumerate((left, right))
        for line in lines
        for span in line.spans
    )
    turns = sum(one[1] != other[1] for one, other in pairwise(drawn))
    return drawn[-1][0] > 0 and turns <= 1 + min(len(left), len(right)) // 6


def _has_short_cells(lines: Sequence[Line]) -> bool:
    several = (spans for line in lines if len(spans := with_marker_joined(line).spans) > 1)
    return (
        sum(not all(is_wordy(s.text, 3) for s in spans) for spans in several) > 1 + len(lines) // 8
    )


def _start_together(left: Sequence[Line], right: Sequence[Line]) -> bool:
    """Whether the paragraphs on both sides start level, as the cells of a row do."""

    def starts(lines: Sequence[Line]) -> set[int]:
        steps = [(b.baseline - a.baseline, b.baseline) for a, b in pairwise(lines)]
        usual = median(step for step, _ in steps)
        return {round(baseline) for step, baseline in steps if step > 1.25 * usual}

    ours, theirs = starts(left), starts(right)
    return len(ours & theirs) > max(1, 0.6 * max(len(ours), len(theirs)))


def _are_ruled(left: Sequence[Line], right: Sequence[Line], rules: Rules) -> bool:
    """Whether rules run across both sides between their lines, as between the rows of a table."""
    top = max(left[0].baseline, right[0].baseline)
    bottom = min(left[-1].baseline, right[-1].baseline)
    inner_left, inner_right = max(line.right for line in left), min(line.left for line in right)
    heights = [rule.at for rule in rules.horizontal]
    between = rules.horizontal[bisect_left(heights, top) : bisect_right(heights, bottom)]
    return any(rule.start < inner_left and inner_right < rule.end for rule in between)
