"""The `citeloop` command. It talks to the service through `citeloop.Client`."""

import codecs
import errno
import io
import signal
import sys
from typing import NoReturn

import click

from citeloop.cli import collection, documents, evaluation, jobs, oversight, questions, roles, stack
from citeloop.cli.options import Exit, Terminated, refuse_unused_url, service_options, wants_json
from citeloop.cli.terminal import print_error, print_json
from citeloop.errors import CiteloopError


class _Commands(click.Group):
    """Turns the errors that a person can mend into a message, with no traceback."""

    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except CiteloopError as error:
            code, message = error.code, str(error)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            code, message = "system_error", f"{error}. Check the path and its permissions."
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                code, message = "disk_full", f"The disk is full ({error}). Free some space."
        except KeyboardInterrupt:
            print_error("Interrupted.")
            sys.exit(Exit.INTERRUPTED)
        print_error(message)
        if wants_json(context):
            print_json({"error": {"code": code, "message": message}})
        sys.exit(Exit.FAILED)


@click.group(
    cls=_Commands,
    commands=[
        questions.ask,
        questions.chat,
        documents.search,
        collection.sql,
        collection.review,
        documents.index,
        documents.extract,
        evaluation.evaluate,
        jobs.jobs,
        oversight.access,
        oversight.audit,
        oversight.usage,
        oversight.feedback,
        stack.up,
        stack.down,
        stack.status,
        roles.api,
        roles.worker,
        roles.mcp,
        roles.ui,
        roles.model,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 declined or blocked, 130 interrupted.",
)
@service_options
@click.version_option(package_name="citeloop")
@click.pass_context
def citeloop(context: click.Context) -> None:
    """Answers questions about a folder of documents. It cites or it declines."""
    command = citeloop.commands[str(context.invoked_subcommand)]
    if command is not roles.mcp:  # It knows a better remedy.
        refuse_unused_url(command)


def _terminate(*_: object) -> NoReturn:
    raise Terminated


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # ASCII means that no locale was set, as under cron. It would turn accents into "?".
        if isinstance(stream, io.TextIOWrapper) and codecs.lookup(stream.encoding).name == "ascii":
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    # Ending like Ctrl-C cancels the job in hand, which would otherwise resume at the next start.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, _terminate)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _terminate)
    citeloop(prog_name="citeloop")
