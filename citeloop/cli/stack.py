"""`up`, `down` and `status`."""

import contextlib

import click

from citeloop.cli import options
from citeloop.cli.service import require_data, sync_first
from citeloop.cli.status import Status, read_status, show_status
from citeloop.cli.terminal import TerminalReporter, print_error, print_json, print_note
from citeloop.errors import CiteloopError
from citeloop.settings import Settings
from citeloop.stack import control
from citeloop.stack.clients import client_of
from citeloop.stack.holding import Hold, state_folder_of
from citeloop.stack.ports import require_free


@click.command()
@click.option("--detach", "-d", is_flag=True, help="Return when it is ready; `down` stops it.")
@options.port_option
@options.ui_port_option
@options.model_option
@click.option("--no-ui", is_flag=True, help="Leave out the web page.")
@click.option("--no-watch", is_flag=True, help="Sync on request alone.")
@options.json_option
@options.data_option
def up(detach: bool, no_ui: bool, no_watch: bool, as_json: bool) -> None:
    """Run the local stack and keep the index in step with the folder.

    The API listens on port 8000 and the page on 8501, or on free ports if those are taken.
    --port and --ui-port choose others.
    """
    settings = _local_settings()
    require_data(settings)
    _check_ports(settings.replace(ui_port=None) if no_ui else settings)
    parts = {"api", "worker-queries", "worker-ingest", *([] if no_ui else ["ui"])}
    with TerminalReporter() as reporter, contextlib.ExitStack() as holding:
        holds = [holding.enter_context(Hold(settings, parts, reporter, lasting=True))]
        if not no_watch:
            started = read_status(settings)
            print_note(f"{started.ui_url or started.api_url} answers while the folder is indexed.")
            _sync_or_warn(holds[0].settings)
            if holds[0].has_ended:
                return
            # Only now, or its first sync would do the same work a second time.
            holds.append(holding.enter_context(Hold(settings, {"watcher"}, reporter, lasting=True)))
        _print(read_status(settings), as_json)
        if detach:
            for hold in holds:
                hold.detach()
            print_note("`citeloop down` stops it.")
            return
        print_note("Ctrl-C stops it.")
        with contextlib.suppress(KeyboardInterrupt):
            holds[0].wait()


@click.command()
@options.data_option
def down() -> None:
    """Stop what `up` started. Unfinished jobs go on at the next start."""
    settings = _local_settings()
    state = control.send_request(state_folder_of(settings), "down")
    control.wait_if_ending(state)
    if state is None:
        print_note(f"Nothing is running for {settings.data}.")
    elif state.holders:
        parts = ", ".join(process.name for process in state.processes)
        holders = ", ".join(f"{holder.command} (pid {holder.pid})" for holder in state.holders)
        print_note(f"Stopped, but for {parts}: in use by {holders}, and stopped when that ends.")
    else:
        print_note("Stopped.")


@click.command()
@options.json_option
@options.service_options
def status(as_json: bool) -> None:
    """Show what runs, what is wrong and how to mend it."""
    _print(read_status(options.current_settings()), as_json)


def _local_settings() -> Settings:
    return options.current_settings().replace(url=None)


def _check_ports(settings: Settings) -> None:
    """Before the downloads of a first run, which take minutes."""
    if settings.port and settings.port == settings.ui_port:
        raise click.UsageError("The API and the page need a port each. Change --port or --ui-port.")
    if not control.send_request(state_folder_of(settings), "status"):
        for flag, port in {"--port": settings.port, "--ui-port": settings.ui_port}.items():
            if port:
                require_free(port, flag=flag)


def _sync_or_warn(settings: Settings) -> None:
    """The stack stays up after a failed sync: the old index still answers, and can be mended."""
    with client_of(settings) as client:
        try:
            sync_first(client)
        except CiteloopError as error:
            print_error(f"The folder was not indexed: {error}")


def _print(found: Status, as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        show_status(found)
