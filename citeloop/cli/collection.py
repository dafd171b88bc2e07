"""`sql` and `review`, which work through a whole collection."""

import sys
from pathlib import Path
from typing import cast, get_args

import click

from citeloop.cli import options
from citeloop.cli.grids import show_result, show_tables
from citeloop.cli.results import show_job
from citeloop.cli.service import connect
from citeloop.cli.terminal import print_json, print_note
from citeloop.cli.traces import follow_own
from citeloop.errors import InvalidInputError
from citeloop.schemas import (
    AnyJob,
    ExportFormat,
    ReviewColumn,
    ReviewRequest,
    build_request,
)


@click.command()
@click.argument("statement", required=False)
@options.no_sync_option
@options.json_option
@options.service_options
def sql(statement: str | None, no_sync: bool, as_json: bool) -> None:
    """Run a SELECT statement over the documents' tables, with no chat model.

    Without one, list the tables and their columns.
    """
    with connect(options.current_settings(), (), sync=not no_sync) as client:
        if statement is not None:
            result = client.query_tables(statement)
            (print_json if as_json else show_result)(result)
            return
        page = client.tables()
        tables = page.items
        while page.next:
            tables += (page := client.tables(cursor=page.next)).items
    if as_json:
        print_json({"items": [table.model_dump(mode="json") for table in tables], "next": None})
    elif tables:
        show_tables(tables)
    else:
        print_note("No document has a table.")


def _read_columns(
    _context: click.Context, _option: click.Parameter, given: list[str]
) -> list[ReviewColumn]:
    columns = []
    for text in given:
        label, has_name, question = text.partition("=")
        if not has_name:
            label, question = text[:256], text
        name, _, kind = label.rpartition(":")
        typed = {"name": name, "type": kind} if name and kind.isidentifier() else {"name": label}
        columns.append({"question": question.strip()} | typed)
    try:
        return build_request(ReviewRequest, columns=columns).columns
    except InvalidInputError as error:
        raise click.BadParameter(str(error)) from None


def _check_out(_context: click.Context, _option: click.Parameter, file: Path | None) -> Path | None:
    """Before the review runs, which may take hours."""
    if file and file.suffix.lower()[1:] not in get_args(ExportFormat):
        raise click.BadParameter("end its name with .csv, .xlsx or .docx.")
    if file and not file.parent.is_dir():
        raise click.BadParameter(f"there is no folder {file.parent}.")
    return file


@click.command()
@click.option(
    "--ask",
    "columns",
    metavar="NAME[:TYPE]=QUESTION",
    multiple=True,
    required=True,
    callback=_read_columns,
    help="A column. TYPE is text, number, date or yes_no. May be repeated.",
)
@options.paths_option
@click.option(
    "--out",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_check_out,
    help="Write the grid to a .csv, .xlsx or .docx file.",
)
@options.model_option
@options.no_sync_option
@options.json_option
@options.service_options
def review(
    columns: list[ReviewColumn],
    paths: list[str] | None,
    out: Path | None,
    no_sync: bool,
    as_json: bool,
) -> None:
    """Ask every document the same questions, and show a grid of cited answers.

    Ctrl-C keeps the cells that are finished. The exit status is 1 if a cell failed.
    """
    with connect(options.asking_settings(), {"worker-queries"}, sync=not no_sync) as client:
        job: AnyJob = client.review(columns, paths=paths, wait=False)
        try:
            job = follow_own(client, job)
        except KeyboardInterrupt:  # It is cancelled, and what it has is still worth showing.
            job = client.cancel(job)
        if out:
            out.write_bytes(
                client.export_review(job.id, cast(ExportFormat, out.suffix.lower()[1:]))
            )
        status = show_job(client, job, as_json)
        if out:
            print_note(f"Wrote {out}.")
        sys.exit(options.Exit.INTERRUPTED if job.status == "cancelled" else status)
