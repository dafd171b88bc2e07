"""Which thread and query are open. Both stand in the address, so that a reload finds them."""

import contextlib
import uuid
from dataclasses import dataclass

import streamlit as st

from citeloop.client import Client
from citeloop.errors import NotFoundError
from citeloop.extensions import MASK
from citeloop.schemas import Query, QueryResult, Turn
from citeloop.ui.markup import clickable, show, tag

THREADS_LISTED = 15
MOST_THREADS_LISTED = 100
TITLE_CHARACTERS = 200


@dataclass(frozen=True)
class ThreadEntry:
    question: str
    result: QueryResult | None
    query: Query | None
    """None once the job has expired, which a thread outlives."""


def question_text(question: str) -> str:
    """Of a question that a guardrail blocked, the service keeps only masks."""
    return question if question.strip(MASK) else "(A blocked question)"


def open_thread(thread_id: str | None = None, query_id: str | None = None) -> None:
    """With no `thread_id`, a new thread."""
    address = {"thread": thread_id or uuid.uuid4().hex} | ({"query": query_id} if query_id else {})
    st.query_params.from_dict(address)


def current_thread() -> str:
    """Changing views clears the address, so the session keeps a copy."""
    if not st.query_params.get("thread"):
        open_thread(*st.session_state.get("address", ()))
    st.session_state.address = (st.query_params["thread"], st.query_params.get("query"))
    return st.query_params["thread"]


def read_entries(client: Client, thread_id: str, recent: list[Query]) -> list[ThreadEntry]:
    """The thread's turns, with its queries that made no turn: running, failed or stopped."""
    turns = _turns(client, thread_id)
    queries = {query.id: query for query in recent if query.thread_id == thread_id}
    for query_id in {st.query_params.get("query"), *(turn.query_id for turn in turns)}:
        if query_id and query_id not in queries and (query := _query(client, query_id)):
            queries[query_id] = query
    expired = [_from_turn(turn) for turn in turns if turn.query_id not in queries]
    kept = sorted(queries.values(), key=lambda query: query.created_at)
    return expired + [ThreadEntry(query.question, query.result, query) for query in kept]


def draw_thread_list(client: Client, current: str, recent: list[Query]) -> None:
    st.button(
        "New chat", key="new-chat", icon=":material/add:", width="stretch", on_click=open_thread
    )
    limit = st.session_state.setdefault("threads_listed", THREADS_LISTED)
    threads = client.threads(limit=limit)
    if threads.items:
        show("div.label", "Threads")
    with st.container(gap=None):
        for thread in threads.items:
            style = "div.thread.open" if thread.id == current else "div.thread"
            title = question_text(_title(client, thread.id, recent))[:TITLE_CHARACTERS]
            content = tag(style, title, aria_hidden="true")
            if clickable(content, f"Open thread: {title}", f"thread-{thread.id}"):
                open_thread(thread.id)
                st.rerun()
    if threads.next and limit < MOST_THREADS_LISTED and st.button("Show older", type="tertiary"):
        st.session_state.threads_listed = MOST_THREADS_LISTED
        st.rerun()
    listed = any(thread.id == current for thread in threads.items)
    if listed and st.button("Delete this thread", icon=":material/delete:", type="tertiary"):
        client.delete_thread(current)
        open_thread()
        st.rerun()


def _title(client: Client, thread_id: str, recent: list[Query]) -> str:
    """The first question. A thread has no turns until a query has finished well."""
    titles: dict[str, str] = st.session_state.setdefault("titles", {})
    if thread_id not in titles and (turns := _turns(client, thread_id)):
        titles[thread_id] = turns[0].question
    asked = (query.question for query in reversed(recent) if query.thread_id == thread_id)
    return titles.get(thread_id) or next(asked, thread_id)


def _turns(client: Client, thread_id: str) -> list[Turn]:
    try:
        return client.thread(thread_id).turns
    except NotFoundError:
        return []


def _query(client: Client, query_id: str) -> Query | None:
    with contextlib.suppress(NotFoundError):
        if isinstance(job := client.job(query_id), Query):
            return job
    return None


def _from_turn(turn: Turn) -> ThreadEntry:
    result = QueryResult(outcome=turn.outcome, answer=turn.answer, citations=turn.citations)
    return ThreadEntry(turn.question, result, None)
