"""Finds the Markdown tables in an answer, for the command line and the page to draw.

A Markdown library drops the cells beyond a header's. What was checked must all be shown.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Alignment = Literal["left", "center", "right"]

_CODE_OR_TABLE = re.compile(
    r"^```(?s:.*?)(?:^```|\Z)"
    r"|^(?P<header>(?=.*\|).+)\n(?P<rule>(?=.*\|)(?=.*-)[-|: \t]+)\r?$(?P<rows>(?:\n(?=.*\|).+)+)",
    re.MULTILINE,
)
_BAR = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class AnswerTable:
    """The header and each row have a cell for every alignment."""

    written: str
    alignments: list[Alignment]
    header: list[str]
    rows: list[list[str]]


def split_tables(answer: str) -> Iterator[str | AnswerTable]:
    """The tables, and the text between them without its outer line breaks."""
    parts: list[str | AnswerTable] = []
    reached = 0
    for match in _CODE_OR_TABLE.finditer(answer):
        if match["header"]:
            parts += answer[reached : match.start()].strip("\r\n"), _table(match)
            reached = match.end()
    return filter(None, [*parts, answer[reached:].strip("\r\n")])


def _table(match: re.Match[str]) -> AnswerTable:
    lines = [match["rule"], match["header"], *match["rows"].split("\n")[1:]]
    ragged = [_cells(line) for line in lines]
    width = max(map(len, ragged))
    rule, header, *rows = (cells + [""] * (width - len(cells)) for cells in ragged)
    return AnswerTable(match[0], [_alignment(cell) for cell in rule], header, rows)


def _cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip().removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])]


def _alignment(rule: str) -> Alignment:
    if not rule.endswith(":"):
        return "left"
    return "center" if rule.startswith(":") else "right"
