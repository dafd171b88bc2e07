"""The side panel: what the agent thought, called and found, as it happens."""

from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from citeloop import events
from citeloop.client import Client
from citeloop.client.result_words import argument_lines
from citeloop.schemas import Query
from citeloop.ui.follower import REFRESH_SECONDS, Follower, follow
from citeloop.ui.markup import explained, show, show_problem, tag


class _TraceLine(NamedTuple):
    style: str
    title: str
    text: str = ""


def draw_trace(client: Client, query: Query | None) -> None:
    show("div.label", "Trace")
    if query is None:
        show("p.hint", "Each thought, tool call and result appears here as it happens.")
        return
    refresh = None if query.finished else REFRESH_SECONDS
    st.fragment(_draw_events, run_every=refresh)(client, query, follow(client, query))


def _draw_events(client: Client, query: Query, follower: Follower) -> None:
    with st.container(gap=None):
        for event in list(follower.events):
            if not (entry := _describe(event)):
                continue
            elapsed = max((event.time - query.created_at).total_seconds(), 0)
            show(
                f"div.event.{entry.style}",
                tag("div.head", tag("b", entry.title), tag("time", f"{elapsed:.1f} s")),
                entry.text and tag("div.text", entry.text, dir="auto"),
            )
            if isinstance(event, events.ObservationEvent) and event.truncated:
                _draw_whole_result(client, query, event)
    if follower.error:
        show_problem(str(follower.error))


def _draw_whole_result(client: Client, query: Query, event: events.ObservationEvent) -> None:
    key = f"whole-{query.id}-{event.seq}"
    expander = st.expander("Whole result", key=key, type="compact", on_change="rerun")
    if expander.open:
        with expander, explained():
            show("div.whole", _whole_result(client, query.id, event.call_id), dir="auto")


@lru_cache(maxsize=16)
def _whole_result(client: Client, query_id: str, call_id: str) -> str:
    """A live trace is redrawn several times a second."""
    return client.observation(query_id, call_id).text


def _describe(event: events.Event) -> _TraceLine | None:
    match event:
        case events.ThoughtEvent():
            return _TraceLine("thought", "Thought", event.text)
        case events.ActionEvent():
            return _TraceLine("action", event.tool, "\n".join(argument_lines(event.arguments)))
        case events.ObservationEvent(error=str(error)):
            return _TraceLine("observation.bad", f"Error after {event.duration_ms:,} ms", error)
        case events.ObservationEvent():
            return _TraceLine("observation", f"Result in {event.duration_ms:,} ms", _preview(event))
        case events.ReflectionEvent():
            title = f"Reflection, confidence {event.confidence:.0%}"
            return _TraceLine("reflection", title, event.text)
        case events.JudgementEvent(error=str(error)):
            return _TraceLine("judgement.warn", "The judge gave no reply", error)
        case events.JudgementEvent():
            return _TraceLine("judgement", f"Judged in {event.duration_ms:,} ms", _preview(event))
        case events.RetractedEvent():
            return _TraceLine("retracted.warn", "Draft retracted", event.reason)
        case events.GuardrailEvent():
            stage = event.stage.replace("_", " ")
            return _TraceLine(
                "guardrail.warn", "Guardrail", f"{event.rule}: {event.action} ({stage})"
            )
        case events.NoticeEvent():
            return _TraceLine("notice", "Note", event.text)
    return _describe_lifecycle(event)


def _describe_lifecycle(event: events.Event) -> _TraceLine | None:
    match event:
        case events.QueuedEvent() | events.StartedEvent() | events.CancelledEvent():
            return _TraceLine(event.type, event.type.capitalize())
        case events.ResumedEvent():
            return _TraceLine("resumed.warn", f"Resumed, attempt {event.attempt}")
        case events.WaitingEvent():
            return _TraceLine("waiting.warn", "Waiting", event.reason)
        case events.AnswerEvent():
            tone = "warn" if event.result.outcome in ("declined", "blocked") else "good"
            return _TraceLine(f"end.{tone}", event.result.outcome.capitalize())
        case events.FailedEvent():
            return _TraceLine("end.bad", "Failed", event.error.message)
    return None


def _preview(event: events.ObservationEvent | events.JudgementEvent) -> str:
    return event.preview + ("…" if event.truncated else "")
