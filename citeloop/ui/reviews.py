"""The reviews view: choose documents, type the questions, and watch the grid fill."""

from typing import get_args

import streamlit as st

from citeloop.client import Client
from citeloop.schemas import ColumnType, ReviewJob
from citeloop.ui.markup import clickable, explained, show, tag
from citeloop.ui.review_grid import draw_review

_REVIEWS_LISTED = 20
_DOCUMENTS_OFFERED = 1000
_TYPES = {"text": "Text", "number": "Number", "date": "Date", "yes_no": "Yes or no"}


def draw_reviews(client: Client) -> None:
    opened = st.query_params.get("review")
    with st.sidebar:
        st.button(
            "New review",
            key="new-review",
            icon=":material/add:",
            width="stretch",
            on_click=st.query_params.clear,
        )
        for listed in client.reviews(limit=_REVIEWS_LISTED).items:
            style = "div.thread.open" if listed.id == opened else "div.thread"
            names = ", ".join(column.name for column in listed.columns)
            title = tag(style, names, aria_hidden="true")
            when = f"{listed.created_at.astimezone():%d %B at %H.%M}"
            if clickable(title, f"Open the review of {when}: {names}", f"review-{listed.id}"):
                _open(listed)
    if opened and isinstance(review := client.job(opened), ReviewJob):
        draw_review(client, review)
    else:
        _draw_form(client)


def _open(review: ReviewJob) -> None:
    st.query_params.from_dict({"review": review.id})
    st.rerun()


def _draw_form(client: Client) -> None:
    show("h3", "Ask every document the same questions")
    show("p.hint", "Each cell is a checked answer with its quote, or says that none was found.")
    count = st.session_state.setdefault("review_columns", 2)
    with st.form("review", border=False, enter_to_submit=False):
        paths = st.multiselect(
            "Documents and folders",
            _places(client),
            placeholder="All documents",
            accept_new_options=True,
        )
        columns = [_draw_column(number) for number in range(1, count + 1)]
        with st.container(horizontal=True):
            is_started = st.form_submit_button("Start the review", type="primary")
            if st.form_submit_button("Add a question", icon=":material/add:"):
                st.session_state.review_columns += 1
                st.rerun()
    if is_started and not any(column["question"] for column in columns):
        show("div.note.warn", "Type at least one question.", role="alert")
    elif is_started:
        with explained():
            asked = [column for column in columns if column["question"]]
            _open(client.review(asked, paths=paths or None, wait=False))


def _draw_column(number: int) -> dict[str, str]:
    left, middle, right = st.columns([6, 2, 2])
    example = "Which law governs this contract?" if number == 1 else ""
    question = left.text_input(f"Question {number}", placeholder=example).strip()
    name = middle.text_input(f"Heading {number}", placeholder="Optional").strip() or question[:256]
    kind = right.selectbox(f"Type {number}", get_args(ColumnType), format_func=_TYPES.__getitem__)
    return {"name": name, "question": question, "type": kind}


def _places(client: Client) -> list[str]:
    """Folders first. A path that is not offered can be typed."""
    paths = [document.path for document in client.documents(limit=_DOCUMENTS_OFFERED).items]
    folders = {path[: at + 1] for path in paths for at, sign in enumerate(path) if sign == "/"}
    return [*sorted(folders), *paths]
