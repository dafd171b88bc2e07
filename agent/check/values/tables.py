"""Finds the cells of tables in evidence.

A row comes as `Column: value | Column: value`, as cells between bars under a header, or, from a
PDF, as a line that ends in figures.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from agent.check.values.find import find_values

_CELL = re.compile(r"(?:(?<=[|\t])|^)(?:\s*(?P<column>[^|\t]{1,200}): )?(?P<text>[^|\t]*)")
_FIGURE = re.compile(r"(?<!\S)(?:(?:[$€£] ?)?\(?[-−]?\d[\d,.]{0,24}(?<=\d)\)? ?%?\)?|[–—-])(?!\S)")
_FIGURES = re.compile(rf"(?:{_FIGURE.pattern}\s*+){{1,16}}$")
_BETWEEN_PERIODS = re.compile(r"\s*(?:fiscal|FY)?\s*", re.I)
_TWO_YEARS = re.compile(r"\d{4}.{1,24}\d{4}")
_LONGEST_LABEL = 80


@dataclass(frozen=True, eq=False)
class Row:
    """A row of a table, or else a sentence, which has no cells."""

    start: int
    text: str
    label: str = ""
    cells: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class EvidenceCell:
    start: int
    end: int
    column: str
    row: Row
    text: str = ""
    """Without the column's name."""


def find_cells(text: str) -> Iterator[EvidenceCell]:
    header: list[str] = []
    for line in re.finditer(r"[^\n]+", text):
        if "|" in line[0] or "\t" in line[0]:
            found = list(_CELL.finditer(line[0]))
            if any(match["column"] for match in found[1:]):
                names = [match["column"] or "" for match in found]
                yield from _row(line, [match.span() for match in found], names)
            elif header or has_amounts(line[0]):
                yield from _row(line, [match.span() for match in found], header)
            else:
                header = [match[0].strip() for match in found]
        elif _TWO_YEARS.search(line[0]) and (periods := _read_periods(line[0])):
            header = periods
        elif (run := _FIGURES.search(line[0])) and run.start() < _LONGEST_LABEL:
            spans = [match.span() for match in _FIGURE.finditer(line[0], run.start())]
            if len(spans) > 1 or (line[0][0].isupper() and run.start() < _LONGEST_LABEL / 2):
                yield from _row(line, [(0, run.start()), *spans], header)
        elif len(line[0]) > _LONGEST_LABEL or text.endswith("|\n\n", 0, line.start()):
            header = []


def _row(
    line: re.Match[str], spans: list[tuple[int, int]], header: list[str]
) -> Iterator[EvidenceCell]:
    # The column of the rows' labels often has no name. Any other misfit leaves all without one.
    names = (
        ["", *header][-len(spans) :] if len(spans) - len(header) in (0, 1) else [""] * len(spans)
    )
    texts = [
        line[0][a:b].strip().removeprefix(f"{name}: ")
        for (a, b), name in zip(spans, names, strict=True)
    ]
    label = next(filter(None, texts), "")
    row = Row(line.start(), line[0], label, dict(zip(names, texts, strict=True)))
    for (start, end), name, text in zip(spans, names, texts, strict=True):
        yield EvidenceCell(line.start() + start, line.start() + end, name, row, text)


def has_amounts(line: str) -> bool:
    return any(value.kind == "number" and not value.doubtful for value in find_values(line, "en"))


def _read_periods(line: str) -> list[str]:
    """The names of the columns, if the line ends in dates with no word between them."""
    dates = [value for value in find_values(line, "en") if value.period.year]
    gaps = [line[a.end : b.start] for a, b in pairwise(dates)]
    is_header = gaps and all(map(_BETWEEN_PERIODS.fullmatch, [*gaps, line[dates[-1].end :]]))
    return [date.text for date in dates] if is_header else []
