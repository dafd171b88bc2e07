"""Parts a sheet's rows into the tables that stand one above another."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from citeloop.readers.blocks import Row
from citeloop.readers.tables import headers


def stacked_tables(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Empty rows part two tables only when a new header follows them."""
    table: list[Row] = []
    titles: list[Row] = []
    for filled, group in groupby(rows, key=bool):
        if not filled:
            continue
        block = list(group)
        if table and len(block) == len(block[0]) == 1:
            titles += block
            continue
        if table and (_starts_table(block, table[-1]) or _is_title_of(table, block)):
            yield table
            table = []
        table += titles + block
        titles = []
    yield table + titles


def _starts_table(block: Sequence[Row], last: Row) -> bool:
    """Words above figures, where the rows so far had figures or no cells at all."""
    if (at := headers.find_header(block, certain=False)) is None:
        return False
    names, first = block[at], block[at + 1]
    if any(map(headers.NO_VALUE.fullmatch, names.values())) or not any(
        map(headers.is_value, first.values())
    ):
        return False
    return any(
        headers.is_value(last.get(c, "")) and not headers.is_value(name)
        for c, name in names.items()
    ) or (at > 0 and names.keys() != last.keys())


def _is_title_of(above: Sequence[Row], block: Sequence[Row]) -> bool:
    """Whether a line set apart above a block is a title with commas, rather than its header."""
    if (
        len(block) < 2
        or len(above) > headers.MOST_TITLE_ROWS
        or sum(len(r) > 1 for r in above) != 1
    ):
        return False
    wider = max(block[0]) > max(max(row) for row in above)
    return headers.heads_figures(block[0], block[1]) or (
        wider and headers.could_name(block[0], block[1])
    )
