"""One review: its progress, its grid, each cell's quotes, and the downloads."""

from functools import partial

import streamlit as st

from citeloop.client import Client
from citeloop.client.review_cells import cell_text
from citeloop.schemas import ExportFormat, ReviewCell, ReviewJob
from citeloop.ui.markup import clickable, explained, show, show_problem, tag
from citeloop.ui.sources import draw_source
from citeloop.wording import plural

# Each cell is a button, and Streamlit draws a few hundred of them a second.
_CELLS_A_PAGE = 100
_REFRESH_SECONDS = 1.5
_FORMATS: dict[ExportFormat, str] = {"xlsx": "Excel", "csv": "CSV", "docx": "Word"}


def draw_review(client: Client, review: ReviewJob) -> None:
    with st.container(horizontal=True):
        for suffix, label in _FORMATS.items():
            st.download_button(
                label,
                partial(client.export_review, review, suffix),
                f"review.{suffix}",
                icon=":material/download:",
                on_click="ignore",
            )
        if not review.finished and st.button("Cancel"):
            client.cancel(review)
            st.rerun()
        if review.finished:
            with st.popover("Delete", icon=":material/delete:", type="tertiary"):
                if st.button("Delete this review for good"):
                    client.delete_review(review)
                    st.query_params.clear()
                    st.rerun()
    # A refresh would close an open cell, so the grid stands still behind one.
    opened = st.session_state.get("open_cell")
    is_live = not (review.finished or opened)
    st.fragment(_draw_grid, run_every=_REFRESH_SECONDS if is_live else None)(client, review)
    if opened:
        _show_cell(client, *opened)


def _draw_grid(client: Client, drawn: ReviewJob) -> None:
    with explained():
        review = client.job(drawn)
        assert isinstance(review, ReviewJob)
        if review.finished != drawn.finished:
            st.rerun()
        _draw_state(review)
        cursors: list[str | None] = st.session_state.setdefault(f"cursors-{review.id}", [None])
        page = client.review_rows(review, cursors[-1], max(_CELLS_A_PAGE // len(review.columns), 5))
        with st.container(key="grid", gap=None):
            with st.container(horizontal=True, key="grid-row-head", gap=None):
                show("div.cell.head", "Document")
                for column in review.columns:
                    show("div.cell.head", column.name, title=column.question)
            for y, row in enumerate(page.items):
                with st.container(horizontal=True, key=f"grid-row-{y}", gap=None):
                    show("div.cell.path", row.path)
                    for x, cell in enumerate(row.cells):
                        _draw_cell(row.path, cell, y + 1, x + 1)
        if page.next or len(cursors) > 1:
            with st.container(horizontal=True):
                st.button(
                    "Previous", disabled=len(cursors) == 1, on_click=cursors.__delitem__, args=(-1,)
                )
                st.button(
                    "Next", disabled=not page.next, on_click=cursors.append, args=(page.next,)
                )


def _draw_state(review: ReviewJob) -> None:
    if not review.finished:
        st.progress(review.done / max(review.total, 1))
    facts = [f"{review.done:,} of {plural(review.total, 'cell')}" if review.total else "Starting"]
    show(
        "div.facts", *(tag("span", text) for text in [*facts, plural(review.usage.total, "token")])
    )
    if review.status == "cancelled":
        show("div.note", "This review was cancelled. The cells that it finished are kept.")
    elif review.error:
        show_problem(review.error.message)
    if review.result and (unread := len(review.result.skipped) + len(review.result.pending)):
        show("div.note.warn", f"{plural(unread, 'document')} could not be read. The grid says why.")


def _draw_cell(path: str, cell: ReviewCell, row: int, column: int) -> None:
    text = "…" if cell.outcome == "pending" else cell_text(cell)
    content = tag(f"div.cell.{cell.outcome}", tag("div.clamped", text, dir="auto"))
    if cell.outcome in ("pending", "declined"):
        st.html(content)
    elif clickable(content, f"Open row {row}, column {column}", f"cell-{row}-{column}"):
        st.session_state.open_cell = path, cell
        st.rerun()


def _close_cell() -> None:
    st.session_state.pop("open_cell", None)


@st.dialog("Answer and quote", width="medium", on_dismiss=_close_cell)
def _show_cell(client: Client, path: str, cell: ReviewCell) -> None:
    show("div.label", f"{cell.column}: {path}")
    show("div.answer", tag("div.text", cell_text(cell), dir="auto"))
    for place, citation in enumerate(cell.citations):
        draw_source(client, citation, key=f"source-{place}")
