"""The documents view: each file's state, uploads, and indexing with its progress."""

import math

import streamlit as st

from citeloop.client import Client
from citeloop.events import ProgressEvent
from citeloop.schemas import Document, IndexJob
from citeloop.ui.follower import REFRESH_SECONDS, Follower, follow, redraw_when_ended
from citeloop.ui.markup import Html, explained, show, show_problem, tag
from citeloop.wording import plural

ROWS = 50
UPLOADS = "uploads/"


def draw_documents(client: Client) -> None:
    with st.sidebar:
        _draw_upload(client)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        folder = st.text_input(
            "Folder",
            placeholder="All folders",
            icon=":material/folder:",
            on_change=_turn_to,
            args=([None],),
        )
        sync = st.button("Sync the folder", icon=":material/sync:", type="primary")
        rebuild = st.button("Rebuild the index", help="Reads and embeds every file again.")
    with st.container(), explained():
        if sync or rebuild:
            client.index(rebuild=rebuild, wait=False)
        _draw_indexing(client)
    _draw_catalogue(client, folder.strip() or None)


def _draw_upload(client: Client) -> None:
    with st.form("upload", clear_on_submit=True, border=False):
        files = st.file_uploader("Add documents", accept_multiple_files=True)
        if st.form_submit_button("Add to the index", width="stretch"):
            for file in files:
                with explained():
                    client.upload(file.getvalue(), file.name, wait=False)


def _draw_indexing(client: Client) -> None:
    jobs = client.index_jobs().items
    if unfinished := [job for job in jobs if not job.finished]:
        _draw_progress(client, unfinished[-1], follow(client, unfinished[-1]))
    elif jobs:
        _draw_outcome(jobs[0])


@st.fragment(run_every=REFRESH_SECONDS)
def _draw_progress(client: Client, job: IndexJob, follower: Follower) -> None:
    reports = (event for event in reversed(follower.events) if isinstance(event, ProgressEvent))
    now = next(reports, ProgressEvent(done=0, total=0))
    count = f"Indexed {now.done:,} of {plural(now.total, 'file')}" if now.total else "Starting"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(now.done / max(now.total, 1), 1.0))
        cancelled = st.button("Cancel")
    show("div.facts", *(tag("span", text) for text in (count, now.path, now.detail) if text))
    with explained():
        if cancelled:
            client.cancel(job)
        redraw_when_ended(follower)


def _draw_outcome(job: IndexJob) -> None:
    if result := job.result:
        counts = {
            "added": result.added,
            "updated": result.updated,
            "removed": result.removed,
            "unchanged": result.unchanged,
            "skipped": len(result.skipped),
            "failed": len(result.failed),
        }
        summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        show("div.facts", f"The last index job: {summary or 'nothing to do'}.")
    elif job.status == "cancelled":
        show("div.note", "The last index job was cancelled. The files that it finished are kept.")
    elif job.error:
        show_problem(job.error.message)


def _draw_catalogue(client: Client, folder: str | None) -> None:
    cursors: list[str | None] = st.session_state.setdefault("cursors", [None])
    page = client.documents(folder, cursors[-1], ROWS)
    if not page.items:
        show("p.hint", "No documents here. Upload some, or sync the folder.")
    with st.container(gap=None):
        for place, document in enumerate(page.items):
            with st.container(horizontal=True, vertical_alignment="center", key=f"file-{place}"):
                st.html(_row(document))
                if document.path.startswith(UPLOADS):
                    _draw_removal(client, document.path)
    if page.next or len(cursors) > 1:
        with st.container(horizontal=True):
            st.button(
                "Previous", disabled=len(cursors) == 1, on_click=_turn_to, args=(cursors[:-1],)
            )
            st.button(
                "Next", disabled=not page.next, on_click=_turn_to, args=([*cursors, page.next],)
            )


def _draw_removal(client: Client, path: str) -> None:
    # Keyed by path: the rows may have moved between the drawing and the click.
    if st.button("Remove", key=f"remove-{path}", icon=":material/delete:", type="tertiary"):
        with explained():
            client.delete_document(path, wait=False)
            st.rerun()


def _row(document: Document) -> Html:
    notes = [document.reason, *document.warnings]
    size = f"{math.ceil(document.size / 1000):,} kB"
    return tag(
        "div.document",
        tag(f"span.state.{document.state}", document.state),
        tag(
            "div",
            tag("div.path", document.path),
            *(tag("div.reason", note) for note in notes if note),
        ),
        tag("span.size", f"{plural(document.pages, 'page')}, {size}" if document.pages else size),
    )


def _turn_to(cursors: list[str | None]) -> None:
    """The last cursor is the open page's; the others lead back."""
    st.session_state.cursors = cursors
