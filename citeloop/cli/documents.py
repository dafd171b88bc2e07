"""`search`, `index` and `extract`."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import click

from citeloop.cli import options
from citeloop.cli.results import show_job, show_passages
from citeloop.cli.service import connect, require_data
from citeloop.cli.terminal import TerminalReporter, print_json, print_note, without_controls
from citeloop.cli.traces import follow_own
from citeloop.client import Client
from citeloop.errors import UnreadableFileError
from citeloop.schemas import IndexJob, SearchMode


@click.command()
@click.argument("query", callback=options.check_text)
@click.option(
    "-k", metavar="N", type=click.IntRange(1, 100), default=5, help="How many.  [default: 5]"
)
@click.option(
    "--mode", type=click.Choice(get_args(SearchMode)), default="hybrid", show_default=True
)
@options.paths_option
@click.option("--after", metavar="YYYY-MM-DD", help="Only documents of this day or later.")
@click.option("--before", metavar="YYYY-MM-DD", help="Only documents of an earlier day.")
@options.no_sync_option
@options.json_option
@options.service_options
def search(
    query: str,
    k: int,
    mode: SearchMode,
    paths: list[str] | None,
    after: str | None,
    before: str | None,
    no_sync: bool,
    as_json: bool,
) -> None:
    """Find passages, with no chat model."""
    with connect(options.current_settings(), (), sync=not no_sync) as client:
        found = client.search(query, k, mode, paths, after=after, before=before)
        if as_json:
            print_json(found)
        else:
            show_passages(found)


@click.command()
@click.option("--rebuild", is_flag=True, help="Read and embed every file again.")
@click.option("--watch", is_flag=True, help="Go on syncing after each change, until Ctrl-C.")
@options.paths_option
@options.json_option
@options.service_options
def index(rebuild: bool, watch: bool, paths: list[str] | None, as_json: bool) -> None:
    """Bring the index into step with the folder.

    Ctrl-C keeps the files that are finished. The exit status is 1 if a file failed.
    """
    settings = options.current_settings()
    if watch:
        require_data(settings)
    with connect(settings, {"worker-ingest"}) as client:
        job = first = follow_own(client, client.index(rebuild, paths, wait=False))
        if not watch:
            sys.exit(show_job(client, job, as_json))
        # With --json, the one value is the last job that changed something.
        with contextlib.suppress(KeyboardInterrupt):
            for job in _watch(client, first, settings.data, paths):
                if not as_json:
                    show_job(client, job, as_json)
        if as_json:
            print_json(job)


def _watch(
    client: Client, first: IndexJob, folder: Path, paths: list[str] | None
) -> Iterator[IndexJob]:
    """The first job, and then each that has news."""
    from citeloop.stack.watcher import keep_in_step

    yield first
    print_note(f"Watching {folder}. Ctrl-C stops it.")
    problems = first.result and (first.result.skipped, first.result.failed)
    for job in keep_in_step(client, folder, paths):
        result = job.result
        before, problems = problems, result and (result.skipped, result.failed)
        if not result or result.added or result.updated or result.removed or problems != before:
            yield job


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def extract(file: Path) -> None:
    """Print the text that would be indexed for FILE.

    It needs no service and no model. For a file that would be skipped it gives the reason, and
    the exit status is 1.
    """
    from citeloop.knowledge.sources.folder import read_regular_file
    from citeloop.readers.process import ReaderProcess

    settings = options.current_settings()
    try:
        data = read_regular_file(file, settings)
        with ReaderProcess(settings) as reader, TerminalReporter() as reporter:
            extraction = reader.extract(
                data, file.name, lambda page, pages: reporter.advance("Reading", page, pages)
            )
    except OSError as error:
        raise UnreadableFileError(f"{file}: {error.strerror}. Check the path.") from None
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{file}: {error}", code=error.code) from None
    print(without_controls(extraction.text))
    for warning in extraction.warnings:
        print_note(f"{file}: {warning}", "yellow")
