"""The box that takes a question, and takes it back if it is refused."""

from collections.abc import Callable, Sequence

import streamlit as st

from citeloop.errors import CiteloopError
from citeloop.schemas import Query
from citeloop.ui.markup import show_problem


def draw_question_box(submit: Callable[[str], Query], queries: Sequence[Query]) -> None:
    """Never disabled, which would cost it the focus: a thread's questions wait their turn."""
    state = st.session_state
    _take_back_if_blocked(queries)
    with st.container(key="refusal"):
        if refusal := state.pop("refusal_text", None):
            show_problem(refusal)
    if returned := state.pop("returned_question", None):
        state.question = returned
    question = st.chat_input("Ask about the documents", key="question")
    if question and not returned:
        try:
            state.asked = submit(question).id, question
        except CiteloopError as error:
            state.returned_question, state.refusal_text = question, str(error)
        st.rerun()


def _take_back_if_blocked(queries: Sequence[Query]) -> None:
    """The service keeps no word of a blocked question, so only this page can return it."""
    query_id, question = st.session_state.get("asked", (None, None))
    for query in queries:
        if query.id == query_id and query.result:
            del st.session_state["asked"]
            if query.result.outcome == "blocked" and not query.result.steps:
                st.session_state.returned_question = question
