"""Parts evidence into rows and cells. A sentence is a row of one cell.

A table comes as `Column: value | Column: value`, as cells between bars under a header, or, from
a PDF, as lines that end in figures.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent.check.values.value import Value
from agent.evidence.sentences import is_prose, split_sentences

_LINE = re.compile(r"[^\n]+")
_CELL = re.compile(r"(?:(?<=[|\t])|^)(?:\s*(?P<column>[^|\t]{1,200}): )?(?P<text>[^|\t]*)")
_RULE = re.compile(r"[\s|:-]+")
_AROUND_FIGURE = " \r\u00a0()%$€£*+"
_NO_FIGURE = re.compile(r"(?<!\S)(?:[–—-]|n/?[am])(?!\S)", re.I)
_LONGEST_LABEL = 90


@dataclass(frozen=True, eq=False)
class Cell:
    text: str
    column: str
    values: tuple[Value, ...]
    is_figure: bool = False
    """It is in a table, and holds one number and no words."""


@dataclass(frozen=True, eq=False)
class Row:
    start: int
    text: str
    cells: tuple[Cell, ...]
    label: str = ""

    @property
    def is_record(self) -> bool:
        return any(cell.is_figure for cell in self.cells)

    def values(self) -> Iterator[tuple[Cell, Value]]:
        for cell in self.cells:
            yield from ((cell, part) for value in cell.values for part in (value, *value.parts))


def read_rows(text: str, values: Sequence[Value]) -> list[Row]:
    starts = [value.start for value in values]

    def within(start: int, end: int) -> tuple[Value, ...]:
        return tuple(values[bisect_left(starts, start) : bisect_left(starts, end)])

    rows: list[Row] = []
    header: list[str] = []
    prose_from = 0

    def add_prose(until: int) -> None:
        for low, high in split_sentences(text[prose_from:until]):
            start, end = prose_from + low, prose_from + high
            rows.append(
                Row(start, text[start:end], (Cell(text[start:end], "", within(start, end)),))
            )

    for line in _LINE.finditer(text):
        found = within(*line.span())
        if "|" in line[0] or "\t" in line[0]:
            is_first = not rows or text[prose_from : line.start()].strip() != ""
            row, header = _read_bars(line, found, [] if is_first else header)
        elif periods := _read_periods(line, found):
            row, header = None, periods
        else:
            row = _read_figures(line, found, header)
            header = [] if not row and len(line[0]) > _LONGEST_LABEL else header
        if row:
            add_prose(line.start())
            rows.append(row)
            prose_from = line.end()
    add_prose(len(text))
    return rows


def _read_bars(
    line: re.Match[str], values: Sequence[Value], header: list[str]
) -> tuple[Row, list[str]]:
    """The row, and the header for the next."""
    found = list(_CELL.finditer(line[0]))
    is_labelled = any(match["column"] for match in found[1:])
    if len(header) == len(found) - 1:  # The column of the rows' labels often has no name.
        header = ["", *header]
    names = header if len(header) == len(found) and not is_labelled else [""] * len(found)
    cells = []
    for match, name in zip(found, names, strict=True):
        start, end = match.span("text") if is_labelled else match.span()
        inside = tuple(value for value in values if start <= value.start - line.start() < end)
        cell = Cell(line[0][start:end].strip(), (is_labelled and match["column"]) or name, inside)
        rest = cell.text.replace(inside[0].text, "") if inside else "none"
        is_figure = len(inside) == 1 and not rest.strip(_AROUND_FIGURE)
        cells.append(replace(cell, is_figure=is_figure))
    in_cells = {id(value) for cell in cells for value in cell.values}
    in_names = tuple(value for value in values if id(value) not in in_cells)
    cells = [cell for cell in cells if cell.text]
    has_numbers = any(cell.is_figure and cell.values[0].kind == "number" for cell in cells)
    if not (header or is_labelled or has_numbers or _RULE.fullmatch(line[0])):
        header = [match[0].strip() for match in found]
        cells = [replace(cell, is_figure=False) for cell in cells]
    label = cells[0].text if cells else ""
    return Row(line.start(), line[0], (*cells, Cell("", "", in_names)), label), header


def _read_periods(line: re.Match[str], values: Sequence[Value]) -> list[str]:
    """The names of the columns, if the line ends in dates with no word between them."""
    periods = [value for value in values if value.kind in ("date", "year")]
    if len(periods) < 2 or len(periods) < len(values) - 1:
        return []
    rest = line.string[periods[0].start : line.end()]
    for period in periods:
        rest = rest.replace(period.text, "", 1)
    is_header = not re.sub(r"(?i)fiscal|FY|year|\(\w+\)|\s", "", rest)
    return [period.text for period in periods] if is_header else []


def _read_figures(line: re.Match[str], values: Sequence[Value], header: list[str]) -> Row | None:
    text, end = line.string, line.end()
    parts = [part for value in values for part in value.parts or (value,)]
    cells: list[Cell] = []
    while parts and parts[-1].kind in ("number", "year") and parts[-1].end <= end:
        gap = text[parts[-1].end : end]
        if _NO_FIGURE.sub("", gap).strip(_AROUND_FIGURE) or not re.search(r"\d", parts[-1].text):
            break
        value = parts.pop()
        cells += [Cell("", "", ())] * len(_NO_FIGURE.findall(gap))
        end = value.start - text.endswith("(", 0, value.start)
        cells.append(Cell(text[end : value.end + gap.startswith(")")], "", (value,), True))
    label = text[line.start() : end]
    is_wrapped = len(cells) == 1 and (len(label) > _LONGEST_LABEL / 2 or not label[:1].isupper())
    if not cells or is_wrapped or is_prose(label.strip()):
        return None
    names = header if len(header) == len(cells) else [""] * len(cells)
    if any(len(value.parts) > 1 for value in values) and not any(names):
        return None  # "1 500" may be one number.
    named = (replace(cell, column=name) for cell, name in zip(cells[::-1], names, strict=True))
    return Row(line.start(), line[0], (Cell(label, "", tuple(parts)), *named), label.strip())
