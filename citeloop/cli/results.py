"""Shows what a finished job or a search came to."""

from collections.abc import Callable

from rich.text import Text

from citeloop.cli.grids import all_rows, show_review
from citeloop.cli.options import Exit
from citeloop.cli.terminal import err, one_line, out, plain, print_error, print_json, print_note
from citeloop.client import Client
from citeloop.client.cited_rows import cited_rows
from citeloop.client.numbering import renumbered
from citeloop.client.result_words import CHECKS, checks_summary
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

_CLAIM_WIDTH = 70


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
        _show_answer(client, renumbered(job.result))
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
        print_note("Nothing was found. If you gave --path or a date, check its spelling and case.")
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
            _show_citation(client, citation, f"[{citation.n}] " if title == "Sources" else "")
    err.print()
    if result.claims:
        print_note(checks_summary(result.claims))
    if len({claim.checked_by for claim in result.claims}) > 1:
        for claim in result.claims:
            print_note(f"  {CHECKS[claim.checked_by]}: {one_line(claim.text, _CLAIM_WIDTH)}")
    print_note(f"{plural(result.steps, 'step')}, {plural(result.usage.total, 'token')}")
    _note_gaps(result.index)


def print_answer(answer: str) -> None:
    """A terminal gets the Markdown drawn. A pipe gets it as it is."""
    if not out.is_terminal:
        out.print(plain(answer))
        return
    from citeloop.cli.answer_text import drawn_answer  # The parser would slow every command.

    out.print(drawn_answer(answer, out.width), soft_wrap=False)


def _show_citation(client: Client, citation: Citation, marker: str) -> None:
    place = _place(citation.source, citation, cited_rows(client, citation))
    caveat = "from the web" if citation.kind == "web" else staleness(client, citation)
    warning = plain(f" ({caveat})" if caveat else "", "yellow")
    out.print(Text.assemble(plain(f"  {marker}{place}", "cyan"), warning))
    out.print(plain(f'      "{one_line(citation.quote)}"'))
    if citation.statement:
        out.print(plain(f"      from {one_line(citation.statement)}", "dim"))


def _place(source: str, spot: Citation | Passage, rows: str | None = None) -> str:
    page = f"page {spot.page}" if spot.page else None
    return one_line(", ".join(filter(None, [source, page, spot.heading, rows])))


def _note_gaps(index: IndexState) -> None:
    if unread := index.pending - index.embedding:
        print_note(f"Not searched yet: {plural(unread, 'file')} being indexed.", "yellow")
    if index.embedding:
        print_note(
            f"Searched by keyword only: {index.unembedded:,} of {index.chunks:,} chunks, in "
            f"{plural(index.embedding, 'file')} being embedded.",
            "yellow",
        )
    if index.skipped:
        print_note(
            f"Not searched: {plural(index.skipped, 'file')} that could not be read. "
            "`citeloop index` lists them."
        )
