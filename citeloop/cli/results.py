"""Shows what a finished job or a search came to."""

from collections.abc import Callable

from rich import box
from rich.table import Table
from rich.text import Text

from citeloop.cli.grids import all_rows, show_review
from citeloop.cli.options import Exit
from citeloop.cli.terminal import one_line, out, plain, print_error, print_json, print_note
from citeloop.client import Client
from citeloop.client.answer_tables import AnswerTable, split_tables
from citeloop.client.staleness import staleness
from citeloop.schemas import (
    AnyJob,
    Citation,
    IndexResult,
    IndexState,
    Passage,
    QueryResult,
    ReviewJob,
    ReviewResult,
    SearchResults,
)
from citeloop.wording import plural

_NARROWEST_COLUMN = 10


def show_job(client: Client, job: AnyJob, as_json: bool) -> Exit:
    """Print the job's result or error, and return the exit status that it earns."""
    if job.error:
        print_error(job.error.message)
    if as_json and isinstance(job, ReviewJob):
        rows = [row.model_dump(mode="json") for row in all_rows(client, job)]
        print_json(job.model_dump(mode="json") | {"rows": rows})
    elif as_json:
        print_json(job)
    elif isinstance(job.result, QueryResult):
        _show_answer(client, job.result)
    elif isinstance(job, ReviewJob):
        show_review(client, job)
    elif job.result:
        show_index_result(job.result, lambda line: out.print(plain(line)))
    elif not job.finished:
        out.print(plain(f"The job is {job.status}."))

    if job.error or (
        isinstance(job.result, IndexResult | ReviewResult) and _has_failures(job.result)
    ):
        return Exit.FAILED
    if isinstance(job.result, QueryResult) and job.result.outcome in ("declined", "blocked"):
        return Exit.DECLINED
    return Exit.DONE


def _has_failures(result: IndexResult | ReviewResult) -> bool:
    """The cells of a file with no text fail too, which is no fault of the review."""
    if isinstance(result, IndexResult):
        return bool(result.failed)
    cells = result.answered + result.declined + result.blocked + result.failed
    return result.failed * result.documents > len(result.skipped) * cells


def show_index_result(result: IndexResult, write: Callable[[str], None]) -> None:
    write(
        f"Indexed: {result.added:,} added, {result.updated:,} updated, {result.removed:,} removed, "
        f"{result.unchanged:,} unchanged ({plural(result.chunks_embedded, 'chunk')} embedded)"
    )
    problems = {"skipped": result.skipped, "failed": result.failed, "in part": result.warnings}
    for label, files in problems.items():
        for file in files:
            write(f"  {label}: {one_line(file.path)}: {one_line(file.reason)}")


def show_passages(found: SearchResults) -> None:
    for rank, passage in enumerate(found.results, 1):
        similarity = plain(f"  similarity {passage.similarity:.2f}", "dim")
        out.print(
            Text.assemble(plain(f"{rank}. {_place(passage.path, passage)}", "cyan"), similarity)
        )
        out.print(plain(f"   {one_line(passage.text)}\n"))
    if not found.results:
        print_note("Nothing was found.")
    _note_gaps(found.index)


def _show_answer(client: Client, result: QueryResult) -> None:
    out.print()
    if result.outcome in ("declined", "blocked"):
        label = plain(f"{result.outcome.capitalize()}: ", "bold yellow")
        out.print(Text.assemble(label, plain(result.answer)))
    else:
        print_answer(result.answer)
    for title, citations in (("Sources", result.citations), ("Nearest passages", result.nearest)):
        if citations:
            out.print(f"\n{title}")
        for citation in citations:
            place = plain(f"  [{citation.n}] {_place(citation.source, citation)}", "cyan")
            out.print(Text.assemble(place, plain(_caveat(client, citation), "yellow")))
            out.print(plain(f'      "{one_line(citation.quote)}"'))
            if citation.statement:
                out.print(plain(f"      from {one_line(citation.statement)}", "dim"))
    confidence = f"confidence {result.confidence:.2f}, " if result.outcome == "answered" else ""
    print_note(
        f"\n{confidence}{plural(result.steps, 'step')}, {plural(result.usage.total, 'token')}"
    )
    _note_gaps(result.index)


def print_answer(answer: str) -> None:
    """A terminal gets tables drawn. A pipe gets the answer as it is."""
    for part in split_tables(answer) if out.is_terminal else [answer]:
        if isinstance(part, AnswerTable) and _fits(part):
            out.print(_drawn(part), soft_wrap=False)
        else:
            out.print(plain(part if isinstance(part, str) else part.written, "bold"))


def _fits(table: AnswerTable) -> bool:
    """Rich leaves out the columns that it has no room for."""
    return len(table.header) * _NARROWEST_COLUMN <= out.width


def _drawn(table: AnswerTable) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name, alignment in zip(table.header, table.alignments, strict=True):
        drawn.add_column(plain(name), justify=alignment, overflow="fold")
    for row in table.rows:
        drawn.add_row(*map(plain, row))
    return drawn


def _place(source: str, spot: Citation | Passage) -> str:
    page = f"page {spot.page}" if spot.page else None
    return one_line(", ".join(filter(None, [source, page, spot.heading])))


def _caveat(client: Client, citation: Citation) -> str:
    caveat = "from the web" if citation.kind == "web" else staleness(client, citation)
    return f" ({caveat})" if caveat else ""


def _note_gaps(index: IndexState) -> None:
    if index.pending:
        print_note(f"Not searched yet: {plural(index.pending, 'file')} being indexed.", "yellow")
    if index.skipped:
        print_note(
            f"Not searched: {plural(index.skipped, 'file')} that could not be read. "
            "`citeloop index` lists them."
        )
