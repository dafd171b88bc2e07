"""Figures are what best tells a table's body from its header, and one row from the next."""

import re
from functools import lru_cache

from citeloop.readers.pdf.page import Line
from citeloop.readers.tables.values import is_period, is_value

_MARKS = frozenset("-–—−xX✓✔✗✘√●•☒☐")  # For nil, and ticks.
# A header wraps into `December` and `31, 2019`, or into `1-3` and `years`.
_PART_OF_NAME = re.compile(r"\d\d?,(?: \d{4}\.?)?|\d\d? ?- ?\d\d?")
_QUANTITY = re.compile(r"(?!19\d\d|20\d\d)\d[\d.,]* ?[a-z]+")


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    """A year is none, since it may name a column."""
    if text.strip("$€£¥% ") in _MARKS:
        return True
    return is_value(text) and not is_period(text) and not _PART_OF_NAME.fullmatch(text)


def has_figures(line: Line) -> bool:
    """Beyond its label."""
    cells = line.spans[len(line.spans) > 1 :]
    if any(is_figure(span.text) for span in cells):
        return True
    is_labelled = line.spans[0].text[0].isalpha() and not cells[0].bold
    return is_labelled and all(_QUANTITY.fullmatch(span.text) for span in cells)
