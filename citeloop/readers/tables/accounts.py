"""Accounts line their figures up by giving `$`, `)` and `%` cells of their own. This undoes it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.tables.merged import width_of
from citeloop.readers.tables.values import is_bold, is_word

_CURRENCIES = frozenset({*"$€£¥₹₩₽₪₺₦", "US$", "C$", "A$", "HK$", "NZ$", "R$", "S$"})
_OPENING = frozenset({"(", "$(", "($", "$ ("})
_CLOSING = frozenset({")", "%", ")%", "%)", ") %"})
_SIGNS = _CURRENCIES | _OPENING | _CLOSING
_UNCLOSED = re.compile(r"[^()]*\([^()]*\d")


def join_signs(rows: list[Row]) -> list[Row]:
    """Folds each column of signs into the column of its figures, along with any name above it."""
    signed = (row for row in rows if not _SIGNS.isdisjoint(row.values()))
    if not (figure_column := dict(pair for row in signed for pair in _sign_columns(row))):
        return rows
    # Two columns that both hold something else in one row, such as their names, are really two.
    for row in rows:
        taken = {column for column, cell in row.items() if cell not in _SIGNS}
        for column in taken & figure_column.keys():
            if figure_column[column] in taken:
                del figure_column[column]
    return [_folded(row, figure_column) for row in rows]


def _sign_columns(row: Row) -> Iterator[tuple[int, int]]:
    """The column of each sign, and that of its figure."""
    currency_follows = row[max(row)] in _CURRENCIES
    before = _OPENING if currency_follows else _OPENING | _CURRENCIES
    for (left, first), (right, second) in pairwise(row.items()):
        if first in before and second not in _SIGNS and not is_word(second):
            yield left, right
        elif second in _SIGNS - before and first not in _SIGNS and not is_word(first):
            yield right, left + width_of(first) - 1


def _folded(row: Row, figure_column: dict[int, int]) -> Row:
    pieces: dict[int, list[tuple[int, str]]] = defaultdict(list)
    target, last = 0, ""
    for column, cell in row.items():
        # A bracket that closes a loss belongs to it, whatever else its column holds.
        if not (cell.startswith(")") and _UNCLOSED.fullmatch(last)):
            target = figure_column.get(column, column)
        pieces[target].append((column, cell))
        last = cell
    return {column: _joined(column, pieces[column]) for column in sorted(pieces)}


def _joined(column: int, pieces: list[tuple[int, str]]) -> str:
    start, main = next((piece for piece in pieces if piece[1] not in _SIGNS), pieces[0])
    if len(pieces) == 1 and start == column:
        return main
    gap = " " if sum(cell not in _SIGNS for _, cell in pieces) > 1 else ""
    width = max(1, start + width_of(main) - column)
    return Cell(gap.join(cell for _, cell in pieces), columns=width, bold=is_bold(main))
