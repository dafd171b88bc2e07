"""Shows a job's trace as it happens."""

from typing import TypeVar, cast

from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from citeloop import events
from citeloop.cli.terminal import TerminalReporter, err, one_line, plain
from citeloop.client import Client
from citeloop.client.result_words import argument_lines
from citeloop.schemas import AnyJob, IndexJob, Query
from citeloop.stack.clients import cancel_if_interrupted

SomeJob = TypeVar("SomeJob", bound=AnyJob)

_PREVIEW_WIDTH = 200


def follow_own(client: Client, job: SomeJob) -> SomeJob:
    """Follow a job that this command submitted, and cancel it on Ctrl-C or a closed pipe."""
    with cancel_if_interrupted(client, [job]):
        return follow(client, job)


def follow(client: Client, job: SomeJob) -> SomeJob:
    """Show the trace to its end, and return the finished job."""
    if isinstance(job, Query):
        _follow_query(client, job)
    else:
        _follow_progress(client, job)
    return cast(SomeJob, client.job(job))


def _follow_query(client: Client, query: Query) -> None:
    spinner, draft = Spinner("dots", "waiting for a worker", style="dim"), ""
    with Live(spinner, console=err, transient=True, redirect_stdout=False) as live:
        if not err.is_terminal:
            live.stop()
        for event in client.trace(query):
            # Tokens are provisional: they pass by on one line, and only the checked answer stays.
            draft = draft + event.text if isinstance(event, events.TokenEvent) else ""
            tail = one_line(draft)[-(err.width // 2) :]
            if isinstance(event, events.ProgressEvent):
                tail = f"{event.done:,} of {event.total:,} read"
            spinner.update(text=plain(tail or "working", "dim"))
            if line := _describe(event):
                err.print(line)


def _follow_progress(client: Client, job: AnyJob) -> None:
    is_index = isinstance(job, IndexJob)
    with TerminalReporter(slows_down=is_index) as reporter:  # The smallest files go first.
        for event in client.trace(job):
            if isinstance(event, events.ProgressEvent) and event.chunks:
                detail = f"{event.embedded:,} of {event.chunks:,} chunks"
                reporter.advance("Embedding", event.embedded or 0, event.chunks, detail)
            elif isinstance(event, events.ProgressEvent):
                detail = (
                    f"{event.done:,} of {event.total:,} {event.detail or ''} {event.path or ''}"
                )
                reporter.advance(
                    "Indexing" if is_index else "Reviewing", event.done, event.total, detail
                )
            elif line := _describe(event):
                err.print(line)


def _describe(event: events.Event) -> Text | None:
    match event:
        case events.ThoughtEvent():
            label, style, text = "thought", "magenta", event.text
        case events.ActionEvent():
            arguments = ", ".join(argument_lines(event.arguments))
            label, style, text = "action", "cyan", f"{event.tool} {arguments}"
        case events.ObservationEvent():
            seen = one_line(event.error or event.preview, _PREVIEW_WIDTH)
            label, style = ("error", "red") if event.error else ("result", "green")
            text = f"{seen} ({event.duration_ms:,} ms)"
        case events.ReflectionEvent():
            label, style, text = "reflection", "blue", event.text.removeprefix("Reflection: ")
        case events.JudgementEvent():
            label, style = "judge", "yellow" if event.error else "blue"
            reply = one_line(event.preview, _PREVIEW_WIDTH)
            text = f"{event.error or reply} ({event.duration_ms:,} ms)"
        case events.RetractedEvent():
            label, style, text = "retracted", "yellow", event.reason
        case events.GuardrailEvent():
            label, style = "guardrail", "yellow"
            text = f"{event.rule}: {event.action} ({event.stage.replace('_', ' ')})"
        case events.WaitingEvent():
            label, style, text = "waiting", "yellow", event.reason
        case events.ResumedEvent():
            label, style, text = "resumed", "yellow", f"attempt {event.attempt}"
        case events.NoticeEvent():
            label, style, text = "note", "dim", event.text
        case _:
            return None
    return Text.assemble((f"{label:>10}  ", style), plain(one_line(text), "dim"))
