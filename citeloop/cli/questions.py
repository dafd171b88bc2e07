"""`ask` and `chat`."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager

import click

from citeloop.cli import options
from citeloop.cli.results import show_job
from citeloop.cli.service import connect
from citeloop.cli.terminal import print_error, print_note
from citeloop.cli.traces import follow_own
from citeloop.client import Client
from citeloop.errors import InvalidInputError
from citeloop.schemas import Query

_thread_option = click.option("--thread", metavar="ID", help="Go on with this conversation.")
_judge_option = click.option(
    "--judge/--no-judge",
    default=None,
    help="Whether a chat model checks each draft. If not, a local model does.",
)


@click.command()
@click.argument("question", callback=options.check_text)
@_thread_option
@options.paths_option
@options.model_option
@_judge_option
@options.no_sync_option
@options.json_option
@options.service_options
def ask(
    question: str,
    thread: str | None,
    paths: list[str] | None,
    judge: bool | None,
    no_sync: bool,
    as_json: bool,
) -> None:
    """Answer a question, with a live trace and sources."""
    with _connect(no_sync) as client:
        sys.exit(show_job(client, _ask(client, question, thread, paths, judge), as_json))


@click.command()
@_thread_option
@options.paths_option
@options.model_option
@_judge_option
@options.no_sync_option
@options.service_options
def chat(thread: str | None, paths: list[str] | None, judge: bool | None, no_sync: bool) -> None:
    """Ask questions as a conversation."""
    thread = thread or uuid.uuid4().hex[:12]
    with _connect(no_sync) as client:
        print_note(f"Thread {thread}. Ctrl-C stops an answer, and Ctrl-D ends the conversation.")
        for question in _questions():
            try:
                show_job(client, _ask(client, question, thread, paths, judge), as_json=False)
            except InvalidInputError as error:
                print_error(str(error))
            except KeyboardInterrupt as interrupt:
                if isinstance(interrupt, options.Terminated) or not sys.stdin.isatty():
                    raise
                print_note("Stopped.")


def _ask(
    client: Client, question: str, thread: str | None, paths: list[str] | None, judge: bool | None
) -> Query:
    chosen = None if judge is None else {"judge": judge}
    query = client.submit(question, thread_id=thread, paths=paths, options=chosen)
    return follow_own(client, query)


def _connect(no_sync: bool) -> AbstractContextManager[Client]:
    return connect(options.asking_settings(), {"worker-queries"}, sync=not no_sync)


def _questions() -> Iterator[str]:
    interactive = sys.stdin.isatty()
    if interactive:
        import readline  # noqa: F401  (gives `input` line editing and history)
    while True:
        try:
            line = input("\n> " if interactive else "").strip()
        except EOFError:
            return
        if line.lower() in ("exit", "quit"):
            return
        if line:
            yield line
