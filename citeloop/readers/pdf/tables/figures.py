"""Figures are what best tells a table's body from its header, and one row from the next."""

from functools import lru_cache

from citeloop.readers.pdf.page import Line
from citeloop.readers.tables.values import is_period, is_value

_MARKS = frozenset("-–—−xX✓✔✗✘√●•☒☐")  # For nil, and ticks.


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    """A year is none, since it may name a column."""
    return text.strip("$€£¥% ") in _MARKS or (is_value(text) and not is_period(text))


def has_figures(line: Line) -> bool:
    """Beyond its label."""
    return any(is_figure(span.text) for span in line.spans[len(line.spans) > 1 :])
