"""Table rows as search reads them.

Readers write `label: value | label: value` in every row, so that a quote makes sense alone. Ranked
as they stand, the labels would outweigh what tells one row, or one table, from another.
"""

import re

CELL_SEPARATOR = " | "

_LONGEST_KEY = 80
_WORD = re.compile(r"[^\W\d_]")


def is_row(line: str) -> bool:
    return CELL_SEPARATOR in line


def row_key(row: str) -> str:
    """The first cell, which says whose row it is."""
    return row[:_LONGEST_KEY].partition(CELL_SEPARATOR)[0].strip("| ")


def condense(text: str, *, figures: bool, above: str = "") -> str:
    """`text` without the labels that the line above already has.

    An embedder makes little of `figures`, and they would fill most of its window.
    """
    if not is_row(text):
        return text
    lines, known = [], _labels(above)
    for line in text.split("\n"):
        if is_row(line):
            lines.append(_condensed_row(line, known, figures))
            known = _labels(line)
        else:
            lines.append(line)
    return "\n".join(lines)


def _labels(row: str) -> set[str]:
    """A later cell with no label counts as one: it is the table's scale, or a ditto."""
    first, *rest = row.split(CELL_SEPARATOR)
    cells = [first, *rest] if ": " in first else rest
    return {cell.partition(": ")[0] for cell in cells} if rest else set()


def _condensed_row(row: str, known: set[str], figures: bool) -> str:
    parts = []
    for column, cell in enumerate(row.split(CELL_SEPARATOR)):
        label, is_labelled, value = cell.partition(": ")
        if not is_labelled:
            label, value = "", "" if cell in known else cell
        keeps_value = figures or column == 0 or _WORD.search(value)
        kept = ["" if label in known else label, value if keeps_value else ""]
        parts.append(": ".join(filter(None, kept)))
    return ", ".join(filter(None, parts))
