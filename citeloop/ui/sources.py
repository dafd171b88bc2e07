"""A citation's source, opened at the quote."""

import base64
import io
from functools import partial
from pathlib import PurePosixPath

import streamlit as st
from PIL import Image

from citeloop.client import Client
from citeloop.client.cited_rows import cited_rows
from citeloop.client.staleness import staleness
from citeloop.errors import CiteloopError
from citeloop.schemas import Citation
from citeloop.ui.markup import Html, explained, show, tag

# On each side of the quote. A browser takes seconds to lay out much more.
CHARACTERS_SHOWN = 100_000
_LONGEST_READ = 1_000_000


def place_of(client: Client, citation: Citation) -> list[str]:
    details = [citation.heading, citation.page and f"page {citation.page}", _rows(client, citation)]
    return [tag("span.path", citation.source), *(tag("span", text) for text in details if text)]


def draw_source(client: Client, citation: Citation, key: str) -> None:
    show("div.place", *place_of(client, citation))
    warning = staleness(client, citation)
    if citation.kind == "document" and not warning:
        with explained():
            _draw_document(client, citation, key)
        return
    if warning:
        show("div.note.warn", f"{warning.capitalize()}. This is what it said.")
    show("div.source", tag("mark", citation.quote), dir="auto")
    if citation.statement:
        show("code.statement", citation.statement)
    if citation.kind == "web" and citation.source.startswith(("http://", "https://")):
        st.link_button("Open the web page", citation.source, icon=":material/open_in_new:")


def _rows(client: Client, citation: Citation) -> str | None:
    """Counting them reads the sheet up to the quote, which is too much for every drawing."""
    known: dict[tuple[object, ...], str | None] = st.session_state.setdefault("cited_rows", {})
    cited = (citation.source, citation.version, citation.start, citation.end)
    if cited not in known:
        known[cited] = cited_rows(client, citation)
    return known[cited]


def _draw_document(client: Client, citation: Citation, key: str) -> None:
    path, page = citation.source, _page(client, citation, key)
    name = PurePosixPath(path).name
    with st.container(horizontal=True, vertical_alignment="center"):
        view = page and st.segmented_control(
            "View",
            ["Page", "Text"],
            default="Page",
            required=True,
            label_visibility="collapsed",
            key=f"{key}-view",
        )
        for label, fetch, file_name in (
            ("Original", partial(client.download, path), name),
            ("Whole text", partial(_whole_text, client, path), f"{name}.txt"),
        ):
            # With its true type, the page's own server would run a user's HTML file.
            st.download_button(
                label,
                fetch,
                file_name,
                "application/octet-stream",
                key=f"{key}-{label}",
                icon=":material/download:",
                on_click="ignore",
            )
    st.html(page if page and view == "Page" else _text_around(client, citation, key))


def _page(client: Client, citation: Citation, key: str) -> Html | None:
    """None if there is no picture to be had, as of a slide. The last one is kept."""
    drawn, png = st.session_state.get(f"{key}-page", (None, None))
    if drawn != citation:
        try:
            quoted = citation.start, citation.end
            png = citation.page and client.page_image(citation.source, citation.page, *quoted)
        except CiteloopError:
            png = None
        st.session_state[f"{key}-page"] = citation, png
    if not png:
        return None
    top = float(Image.open(io.BytesIO(png)).info.get("Mark", 0))
    address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    picture = tag("img", src=address, alt=f"Page {citation.page}, which says: {citation.quote}")
    mark = tag("span", style=f"top: {top:.1%}", data_in_view=f"{key}-page")
    return tag("div.source", tag("div.sheet", picture, mark), tabindex="0")


def _text_around(client: Client, citation: Citation, key: str) -> Html:
    offset = max(citation.start - CHARACTERS_SHOWN, 0)
    part = client.read(citation.source, offset, citation.end - offset + CHARACTERS_SHOWN)
    start, end = citation.start - part.start, citation.end - part.start
    return tag(
        "div.source",
        "…" if part.start else None,
        part.text[:start],
        tag("mark", part.text[start:end], data_in_view=key),
        part.text[end:],
        "…" if part.end < part.characters else None,
        dir="auto",
        tabindex="0",
    )


def _whole_text(client: Client, path: str) -> str:
    parts = [client.read(path, 0, _LONGEST_READ)]
    while parts[-1].end < parts[-1].characters:
        parts.append(client.read(path, parts[-1].end, _LONGEST_READ))
    return "".join(part.text for part in parts)
