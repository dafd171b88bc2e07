"""Gives a command a client: of the remote service, or else of the folder's own stack."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from citeloop.cli.results import show_index_result
from citeloop.cli.terminal import TerminalReporter, print_note
from citeloop.cli.traces import follow_own
from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.settings import Settings
from citeloop.stack import control
from citeloop.stack.clients import client_of
from citeloop.stack.holding import Hold, state_folder_of


@contextmanager
def connect(settings: Settings, parts: Iterable[str], *, sync: bool = False) -> Iterator[Client]:
    """Hold the API and `parts`. With `sync`, index first, unless `up` looks after that."""
    if settings.url:
        with client_of(settings) as client:
            yield client
        return
    state_folder = state_folder_of(settings)
    state = control.send_request(state_folder, "status")
    sync = sync and not (state and any(holder.lasting for holder in state.holders))
    wanted = {"api", *parts, *(["worker-ingest"] if sync else [])}
    if "worker-ingest" in wanted or not state_folder.root.exists():
        require_data(settings)
    with (
        TerminalReporter() as reporter,
        Hold(settings, wanted, reporter) as held,
        client_of(held.settings) as client,
    ):
        if sync:
            sync_first(client)
        yield client


def require_data(settings: Settings) -> None:
    """Refuse a missing folder before anything is started for it."""
    from citeloop.knowledge.sources.folder import require_folder  # Brings the readers along.

    require_folder(settings.data)


def sync_first(client: Client) -> None:
    """Index ahead of a command's own work. It speaks only of what changed."""
    job = follow_own(client, client.index(wait=False))
    if job.error:
        raise CiteloopError(job.error.message, code=job.error.code)
    if (result := job.result) and (result.added or result.updated or result.removed):
        show_index_result(result, print_note)
