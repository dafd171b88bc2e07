"""Citations, each of which opens its source with the quote highlighted."""

from collections.abc import Sequence

import streamlit as st

from citeloop.client import Client
from citeloop.client.staleness import staleness
from citeloop.schemas import Citation
from citeloop.ui.markup import clickable, explained, show, tag

# Little enough before the quote that it shows without scrolling.
CHARACTERS_BEFORE = 500
CHARACTERS_AFTER = 2000


class Sources:
    """Lives for one drawing of the page, and asks once for each document's version."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._warnings: dict[tuple[str, str], str | None] = {}

    def draw(self, citations: Sequence[Citation], key: str, *, numbered: bool = True) -> None:
        for place, citation in enumerate(citations):
            warning = self._warning(citation)
            card = tag(
                "div.citation",
                tag(
                    "div.place",
                    tag("span.marker", f"[{citation.n}]") if numbered else None,
                    *_place(citation),
                ),
                tag("div.quote", citation.quote, dir="auto"),
                citation.statement and tag("code.statement", citation.statement),
                warning and tag("div.stale", f"{warning.capitalize()}."),
            )
            if clickable(card, f"Open source {citation.n}", f"{key}-source-{place}"):
                _open_source(self._client, citation)

    def _warning(self, citation: Citation) -> str | None:
        cited = (citation.source, citation.version)
        if cited not in self._warnings:
            self._warnings[cited] = staleness(self._client, citation)
        return self._warnings[cited]


def _place(citation: Citation) -> list[str]:
    details = [citation.heading, citation.page and f"page {citation.page}"]
    return [tag("span.path", citation.source), *(tag("span", text) for text in details if text)]


@st.dialog("Source", width="medium")
def _open_source(client: Client, citation: Citation) -> None:
    draw_source(client, citation)


def draw_source(client: Client, citation: Citation) -> None:
    show("div.place", *_place(citation))
    warning = staleness(client, citation)
    if citation.kind == "document" and not warning:
        with explained():
            _draw_in_context(client, citation)
        return
    if warning:
        show("div.note.warn", f"{warning.capitalize()}. This is what it said.")
    show("div.source", tag("mark", citation.quote), dir="auto")
    if citation.statement:
        show("code.statement", citation.statement)
    if citation.kind == "web" and citation.source.startswith(("http://", "https://")):
        st.link_button("Open the web page", citation.source, icon=":material/open_in_new:")


def _draw_in_context(client: Client, citation: Citation) -> None:
    offset = max(citation.start - CHARACTERS_BEFORE, 0)
    part = client.read(citation.source, offset, citation.end - offset + CHARACTERS_AFTER)
    start, end = citation.start - part.start, citation.end - part.start
    show(
        "div.source",
        "…" if part.start else None,
        part.text[:start],
        tag("mark", part.text[start:end]),
        part.text[end:],
        "…" if part.end < part.characters else None,
        dir="auto",
    )
