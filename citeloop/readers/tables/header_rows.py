"""A header of several rows: which neighbours belong to it, and the names that they make."""

import re
from collections.abc import Sequence
from itertools import pairwise

from citeloop.readers.blocks import Row
from citeloop.readers.tables.captions import is_scale
from citeloop.readers.tables.merged import spread, width_of
from citeloop.readers.tables.values import (
    CURRENCY,
    all_bold,
    is_missing,
    is_period,
    is_value,
)

MOST_HEADER_ROWS = 6

_UNIT = re.compile(
    rf"\(\D{{1,12}}\)|\[\D{{1,12}}\]|{CURRENCY} ?(?:m|bn|k|['’]?000s?)?|%|°[CF]|[A-Z]{{3}}"
    r"|(?!n/?a)[a-zµμ/²³]{1,5}"
)
_LONGEST_HEADER_CELL = 250


def could_name(row: Row, below: Row) -> bool:
    """Years and dates can name columns, unless the column goes on with more of them."""
    if any(is_value(cell) and not is_period(cell) for cell in row.values()):
        return False
    if max(map(len, row.values())) > _LONGEST_HEADER_CELL:
        return False
    if is_labelled(row) and not row[max(row)].endswith(":"):
        return False
    periods = [column for column, cell in row.items() if is_period(cell)]
    return not periods or not all(
        is_period(below.get(column, "")) and width_of(row[column]) == 1 for column in periods
    )


def is_labelled(row: Row) -> bool:
    return len(row) == 2 and row[min(row)].endswith(":")


def is_upper_row(above: Row, names: Row) -> bool:
    """Whether the cells of `above` each stand over several of `names`."""
    if not could_name(above, {}) or (len(above) == 1 and min(above) <= min(names) == 0):
        return False
    if _parts_a_merged_cell(names, above):
        return len(above) > 1 or min(above) > 0
    repeats = len(set(names.values())) < len(names)
    interlocks = bool(above.keys() - names.keys()) and bool(names.keys() - spread(above).keys())
    return len(above) > 1 and len(names) > 1 and max(names) > max(above) and (repeats or interlocks)


def is_lower_row(row: Row, header: Sequence[Row], body: Sequence[Row]) -> bool:
    """Whether `row` goes on with the header above it, and is not the first row of `body`."""
    names, below = header[-1], next((other for other in body if len(other) > 1), {})
    if not below or not could_name(row, below):
        return False
    first = min(min(below), *map(min, header))
    own = {c: cell for c, cell in row.items() if c != first}
    corner = next((upper[first] for upper in reversed(header) if first in upper), None)
    has_no_label = first in below and row.get(first, corner) == corner
    if not own or (all(map(is_missing, own.values())) and not _is_unit_row(row, below)):
        return False
    recurs = any(other.get(c) == own[c] for other in body if other != row for c in own)
    if (recurs and not has_no_label) or set(own.values()) <= {"X", "x"}:
        return False
    # Words or years, where the column goes on with figures.
    figures = {c for other in body[:3] for c, cell in spread(other).items() if is_value(cell)}
    heads = {c for c, cell in spread(own).items() if c in figures and not is_missing(cell)}
    if _parts_a_merged_cell(row, names):
        only_groups = corner is None and all(width_of(cell) > 1 for cell in names.values())
        return bool(heads) or has_no_label or all_bold(row) or only_groups
    spanned = {c for c in row if c - 1 in row and c - 1 in names and c not in spread(names)}
    repeated = {c for c in row if c - 1 in row and c in names and names[c] == names.get(c - 1)}
    if heads & (spanned | repeated) or (has_no_label and spanned):
        return True
    if all_bold(row) and all_bold(names) and not all_bold(below):
        return bool(heads) or has_no_label
    over_figures = all(c in heads or names.get(c) == cell for c, cell in own.items())
    is_full = len(own) > 1 or len(below) == 2
    return has_no_label and ((over_figures and is_full) or _is_unit_row(row, below))


def column_names(header: Sequence[Row]) -> Row:
    """Each name is the path down the header's rows, such as `2024 Spring Plan`."""
    paths: dict[int, list[str]] = {}
    edges: set[int] = set()
    for index, row in enumerate(header):
        lower = header[index + 1 :]
        is_units = index > 0 and not lower and all(map(_UNIT.fullmatch, row.values()))
        is_units = is_units and not _parts_a_merged_cell(row, header[index - 1])
        for column, cell in _with_implied_spans(row, lower, edges).items():
            unit = f"({cell.strip('()[]')})"
            paths.setdefault(column, []).append(unit if is_units and column in paths else cell)
        edges |= row.keys()
    return {column: " ".join(dict.fromkeys(paths[column])) for column in sorted(paths)}


def is_note_row(row: Row) -> bool:
    """A scale among the rows of a header. It holds for the whole table."""
    return len(row) == 1 and is_scale(row[min(row)])


def _is_unit_row(row: Row, below: Row) -> bool:
    return all(_UNIT.fullmatch(cell) and is_value(below.get(c, "")) for c, cell in row.items())


def _parts_a_merged_cell(row: Row, above: Row) -> bool:
    return any(
        sum(column <= c < column + width_of(cell) for c in row) > 1
        for column, cell in above.items()
        if width_of(cell) > 1
    )


def _with_implied_spans(row: Row, lower: Sequence[Row], edges: set[int]) -> Row:
    """Where cells are not merged, as in CSV, a name stands over the first of its columns alone."""
    if not lower or any(width_of(cell) > 1 for cell in row.values()):
        return spread(row)
    parted = {column for under in lower for column in under}
    starts = sorted(row.keys() | edges)
    # Nothing ends the last group, so it is taken to be no wider than the others.
    widest = max((b - a for a, b in pairwise(starts) if a in parted and a in row), default=1)
    end = starts[-1] + widest if widest > 1 else max(parted) + 1
    return {
        column: row[start]
        for start, stop in pairwise([*starts, end])
        if start in row
        for column in range(start, max(stop, start + 1))
        if column == start or (start in parted and column in parted)
    }
