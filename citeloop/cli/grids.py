"""Shows a review's grid and a statement's result."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.table import Table

from citeloop.cli.terminal import one_line, out, plain, print_note, without_controls
from citeloop.client import Client
from citeloop.client.review_cells import cell_text
from citeloop.schemas import ReviewJob, ReviewRow, TableInfo, TableResult
from citeloop.wording import plural

_NARROWEST_COLUMN = 12
_ROWS_SHOWN = 50
_FORMULA = re.compile(r"\s*[=+\-@]")


def all_rows(client: Client, review: ReviewJob) -> Iterator[ReviewRow]:
    cursor = None
    while True:
        page = client.review_rows(review, cursor, 1000)
        yield from page.items
        if not (cursor := page.next):
            return


def show_review(client: Client, review: ReviewJob) -> None:
    page = client.review_rows(review, limit=_ROWS_SHOWN)
    for row in page.items:
        out.print(plain(one_line(row.path), "cyan"))
        for cell in row.cells:
            style = "bold" if cell.outcome == "answered" else "dim"
            out.print(plain(f"  {one_line(cell.column)}: {one_line(cell_text(cell))}", style))
            for citation in cell.citations:
                where = f", page {citation.page}" if citation.page else ""
                out.print(plain(f'      "{one_line(citation.quote, 300)}"{where}', "dim"))
    if page.next:
        print_note(f"These are the first {_ROWS_SHOWN} documents. --out writes all of them.")
    show_summary(review)


def show_summary(review: ReviewJob) -> None:
    state = f"{review.done:,} of {plural(review.total, 'cell')}"
    if result := review.result:
        counts = {"answered": result.answered, "not found": result.declined}
        counts |= {"blocked": result.blocked, "failed": result.failed}
        state = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        for file in result.skipped:
            print_note(f"Skipped: {one_line(file.path)}: {one_line(file.reason)}", "yellow")
        for path in result.pending:
            print_note(f"Not indexed when the review began: {one_line(path)}", "yellow")
    print_note(f"\nReview {review.id}: {state}; {plural(review.usage.total, 'token')}")


def show_result(result: TableResult) -> None:
    """A terminal gets it drawn, and a pipe gets CSV."""
    if out.is_terminal and len(result.columns) * _NARROWEST_COLUMN <= out.width:
        out.print(_drawn(result.columns, result.rows), soft_wrap=False)
    else:
        lines: list[Sequence[object]] = [result.columns, *result.rows]
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    for note in result.notes:
        print_note(note)
    if result.truncated:
        print_note("The result is cut off. Narrow it, or raise CITELOOP_SQL_MAX_ROWS.", "yellow")


def show_tables(tables: Iterable[TableInfo]) -> None:
    for table in tables:
        out.print(plain(f'"{one_line(table.name)}"  {plural(table.rows, "row")}', "cyan"))
        for column in table.columns:
            parts = [f'"{column.name}"', column.type, column.unit, column.note]
            out.print(plain(f"  {one_line(' '.join(filter(None, parts)))}"))
        for note in table.notes:
            out.print(plain(f"  {one_line(note)}", "dim"))


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    return "'" * bool(_FORMULA.match(value)) + without_controls(value)


def _drawn(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for at, name in enumerate(names):
        is_figure = any(isinstance(row[at], int | float) for row in rows)
        drawn.add_column(plain(name), justify="right" if is_figure else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*(plain("" if value is None else str(value)) for value in row))
    return drawn
