"""The chat view: the conversation on the left, and one query's trace on the right."""

from typing import Literal

import streamlit as st

from citeloop.client import Client
from citeloop.schemas import Query
from citeloop.settings import Settings
from citeloop.ui.answers import draw_draft, draw_result, facts_of
from citeloop.ui.citations import Citations, draw_open_source
from citeloop.ui.follower import REFRESH_SECONDS, Follower, follow, redraw_when_ended
from citeloop.ui.markup import explained, show, show_problem, tag
from citeloop.ui.options import draw_options
from citeloop.ui.question_box import draw_question_box
from citeloop.ui.threads import (
    ThreadEntry,
    current_thread,
    draw_thread_list,
    open_thread,
    question_text,
    read_entries,
)
from citeloop.ui.trace import draw_trace

# The style sheet stretches both panes to the window. Streamlit scrolls only what has a height.
PANE_HEIGHT = 500


def draw_chat(client: Client, settings: Settings) -> None:
    thread_id, recent = current_thread(), client.queries().items
    with st.sidebar:
        thread_list = st.container()
        paths, options = draw_options(settings)
    with thread_list:
        draw_thread_list(client, thread_id, recent)
    entries = read_entries(client, thread_id, recent)
    queries = [entry.query for entry in entries if entry.query]
    running = any(not query.finished for query in queries)

    def submit(question: str) -> Query:
        query = client.submit(question, thread_id=thread_id, paths=paths, options=options)
        open_thread(thread_id, query.id)
        return query

    _draw_pane_switch(thread_id)
    with st.container(key="chat", horizontal=True, wrap=False, gap="medium"):
        with st.container(key="asking"):
            with st.container(key="conversation", height=PANE_HEIGHT, border=False):
                _draw_conversation(client, entries, thread_id)
            draw_question_box(submit, queries)
        with st.container(key="trace", height=PANE_HEIGHT, autoscroll=running):
            draw_trace(client, _traced(queries))
    draw_open_source(client)


def _draw_pane_switch(thread_id: str) -> None:
    """A phone has room for one pane. The style sheet shows this there, and obeys it."""
    if st.session_state.get("pane_thread") != thread_id:
        st.session_state.update(pane="Answers", pane_thread=thread_id)
    pane = st.segmented_control(
        "Pane",
        ["Answers", "Trace"],
        key="pane",
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    show(f"span.pane.{pane}")


def _show_trace(thread_id: str, query_id: str) -> None:
    open_thread(thread_id, query_id)
    st.session_state.pane = "Trace"


def _traced(queries: list[Query]) -> Query | None:
    named = (query for query in queries if query.id == st.query_params.get("query"))
    return next(named, queries[-1] if queries else None)


def _draw_conversation(client: Client, entries: list[ThreadEntry], thread_id: str) -> None:
    if not entries:
        show(
            "div.welcome",
            tag("h2", "Ask about your documents"),
            tag("p", "An answer quotes its sources. Without one, the question is declined."),
        )
    citations = Citations(client)
    for place, entry in enumerate(entries):
        in_view = {"data_in_view": f"{thread_id} {place}"} if entry is entries[-1] else {}
        show("div.question", question_text(entry.question), dir="auto", **in_view)
        query = entry.query
        if entry.result:
            draw_result(entry.result, citations, key=f"answer-{place}")
        if query and not query.finished:
            _draw_running(client, query, follow(client, query))
        elif query:
            _draw_ending(client, query, thread_id)


@st.fragment(run_every=REFRESH_SECONDS)
def _draw_running(client: Client, query: Query, follower: Follower) -> None:
    draw_draft(follower.events)
    with explained():
        if st.button("Stop", icon=":material/stop_circle:", key=f"stop-{query.id}"):
            client.cancel(query)
        redraw_when_ended(follower)


def _draw_ending(client: Client, query: Query, thread_id: str) -> None:
    if query.status == "cancelled":
        show("div.note", "Stopped.")
    elif query.error:
        show_problem(query.error.message)
    with st.container(horizontal=True, vertical_alignment="center", key=f"ending-{query.id}"):
        show("div.facts", *(tag("span", fact) for fact in facts_of(query)))
        st.button(
            "Trace",
            key=f"show-{query.id}",
            icon=":material/route:",
            type="tertiary",
            on_click=_show_trace,
            args=(thread_id, query.id),
        )
        if query.result:
            _draw_feedback(client, query)


def _draw_feedback(client: Client, query: Query) -> None:
    for helpful, label, icon in (
        (True, "Helpful", "thumb_up"),
        (False, "Not helpful", "thumb_down"),
    ):
        is_chosen = query.feedback is not None and query.feedback.helpful == helpful
        style: Literal["primary", "tertiary"] = "primary" if is_chosen else "tertiary"
        if st.button(label, key=f"{icon}-{query.id}", icon=f":material/{icon}:", type=style):
            with explained():
                client.give_feedback(query, helpful)
                st.rerun()
