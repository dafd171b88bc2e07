"""The documents view: each file's state, and what the caller may do about it."""

import math

import streamlit as st

from citeloop.client import Client
from citeloop.schemas import Document, Identity
from citeloop.ui.file_row import file_row
from citeloop.ui.indexing import draw_indexing
from citeloop.ui.markup import Html, explained, show
from citeloop.ui.uploads import draw_upload_form, draw_upload_report
from citeloop.wording import plural

ROWS = 50
UPLOADS = "uploads/"
_REFRESH_SECONDS = 2


def draw_documents(client: Client) -> None:
    me = client.me()
    if not me.read_only:
        with st.sidebar:
            draw_upload_form(client)
    with st.container(horizontal=True, vertical_alignment="bottom", key="toolbar"):
        name = st.text_input(
            "Find a document",
            placeholder="Part of its name, folder or title",
            icon=":material/search:",
            max_chars=1000,
            on_change=_turn_to,
            args=([None],),
        )
        if not me.read_only:
            _draw_sync_buttons(client)
    with st.container():
        if not me.read_only:
            draw_indexing(client)
            draw_upload_report(client)
    _draw_catalogue(client, me, name.strip() or None)
    if removal := st.session_state.get("removal"):
        _confirm_removal(client, removal)


def _draw_sync_buttons(client: Client) -> None:
    sync = st.button("Sync the folder", icon=":material/sync:", type="primary")
    rebuild = st.button("Rebuild the index", help="Reads and embeds every file again.")
    if sync or rebuild:
        with explained():
            client.index(rebuild=rebuild, wait=False)
            st.session_state.pop("uploads", None)


@st.fragment(run_every=_REFRESH_SECONDS)
def _draw_catalogue(client: Client, me: Identity, name: str | None) -> None:
    cursors: list[str | None] = st.session_state.setdefault("cursors", [None])
    with explained():
        page = client.documents(cursor=cursors[-1], limit=ROWS, name=name)
        if not page.items:
            advice = "" if me.read_only else " Upload some, or sync the folder."
            show("p.hint", "No document has that name." if name else f"No documents here.{advice}")
        with st.container(gap=None, key="catalogue"):
            for place, document in enumerate(page.items):
                _draw_row(document, place, me)
        if page.next or len(cursors) > 1:
            with st.container(horizontal=True):
                back, on = (cursors[:-1],), ([*cursors, page.next],)
                st.button("Previous", disabled=len(cursors) == 1, on_click=_turn_to, args=back)
                st.button("Next", disabled=not page.next, on_click=_turn_to, args=on)


def _draw_row(document: Document, place: int, me: Identity) -> None:
    may_remove = document.own_upload or (me.admin and document.path.startswith(UPLOADS))
    with st.container(horizontal=True, vertical_alignment="center", key=f"file-{place}"):
        st.html(_row(document))
        # Keyed by path: the rows may have moved between the drawing and the click.
        key, icon = f"remove-{document.path}", ":material/delete:"
        if may_remove and not me.read_only and st.button("Remove", key, icon=icon, type="tertiary"):
            st.session_state.removal = document
            st.rerun()


def _row(document: Document) -> Html:
    notes = [document.reason, *document.warnings]
    if document.unembedded:
        notes.append("Keywords find it already. Search by meaning follows.")
    size = f"{math.ceil(document.size / 1000):,} kB"
    figures = f"{plural(document.pages, 'page')}, {size}" if document.pages else size
    return file_row(document.state, document.path, notes, figures)


def _keep() -> None:
    st.session_state.pop("removal", None)


@st.dialog("Remove this upload?", on_dismiss=_keep)
def _confirm_removal(client: Client, document: Document) -> None:
    show("p.path", document.path)
    show("p", "Its text and the stored file are deleted. This cannot be undone.")
    with st.container(horizontal=True):
        is_removed, is_kept = st.button("Remove it", type="primary"), st.button("Keep it")
    with explained():
        if is_removed:
            client.delete_document(document.path, wait=False, force=not document.own_upload)
            st.session_state.pop("uploads", None)
        if is_removed or is_kept:
            _keep()
            st.rerun()


def _turn_to(cursors: list[str | None]) -> None:
    """The last cursor is the open page's; the others lead back."""
    st.session_state.cursors = cursors
