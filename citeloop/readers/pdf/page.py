"""A page as the layout sees it: in points, turned so that its text is upright, with y downwards."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple


class Span(NamedTuple):
    """Text on one baseline with no wide gap in it: a line of a paragraph, or of a cell."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    order: int = 0  # When it was drawn, if that is known.
    parts: Sequence["Span"] = ()  # What it was joined from.
    is_field: bool = False  # A form's label with its value.

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        """The height at which a line would strike it out."""
        return self.baseline - 0.3 * self.size


class Line(NamedTuple):
    spans: list[Span]  # From left to right.
    baseline: float
    size: float

    @property
    def text(self) -> str:
        spans = self.spans
        return spans[0].text if len(spans) == 1 else " ".join([span.text for span in spans])

    @property
    def left(self) -> float:
        return self.spans[0].left

    @property
    def right(self) -> float:
        return self.spans[-1].right

    @property
    def bold(self) -> bool:
        return all(span.bold for span in self.spans)


class Rule(NamedTuple):
    """A drawn line. A horizontal one is `at` a y and runs along x, and a vertical one is not."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    horizontal: Sequence[Rule] = ()  # Both are sorted.
    vertical: Sequence[Rule] = ()


@dataclass
class PdfPage:
    spans: list[Span] = field(default_factory=list)
    rules: Rules = field(default_factory=Rules)
    turned: list[list[Span]] = field(default_factory=list)  # For each other direction of text.
    notes: list[str] = field(default_factory=list)  # Comments, and fields with no label.


def lines_of(spans: Iterable[Span], tolerance: float = 0.35) -> list[Line]:
    """From top to bottom. Baselines within `tolerance` font sizes are one line."""
    groups: list[list[Span]] = []
    baseline, size = -math.inf, 0.0
    for span in sorted(spans, key=attrgetter("baseline")):
        if span.baseline - baseline <= tolerance * (size if size < span.size else span.size):
            groups[-1].append(span)
        else:
            groups.append([span])
            baseline, size = span.baseline, span.size
    lines = []
    for group in groups:
        main = group[0]
        if len(group) > 1:
            group.sort(key=attrgetter("left"))
            # A bullet or a footnote mark says nothing about the line's size.
            main = max(group, key=lambda span: len(span.text))
        lines.append(Line(group, main.baseline, main.size))
    return lines


def merge(spans: Sequence[Span], text: str) -> Span:
    main = max(spans, key=lambda span: len(span.text))
    left, right = min(span.left for span in spans), max(span.right for span in spans)
    bold = main.bold and all(span.bold or len(span.text) < 4 for span in spans)
    is_field = any(span.is_field for span in spans)
    return Span(text, left, right, main.baseline, main.size, bold, main.order, spans, is_field)
