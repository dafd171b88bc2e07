"""An answer's markers and cards, each of which opens its source."""

from collections.abc import Sequence

import streamlit as st

from citeloop.client import Client
from citeloop.client.staleness import staleness
from citeloop.schemas import Citation
from citeloop.ui.markup import Html, clickable, tag
from citeloop.ui.sources import draw_source, place_of


class Citations:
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
                    *place_of(self._client, citation),
                ),
                tag("div.quote", citation.quote, dir="auto"),
                citation.statement and tag("code.statement", citation.statement),
                warning and tag("div.stale", f"{warning.capitalize()}."),
            )
            if clickable(card, f"Open source {place + 1}: {citation.source}", _key(key, place)):
                st.session_state.open_source = citation

    def _warning(self, citation: Citation) -> str | None:
        cited = (citation.source, citation.version)
        if cited not in self._warnings:
            self._warnings[cited] = staleness(self._client, citation)
        return self._warnings[cited]


def marker(citation: Citation, key: str, place: int) -> Html:
    """Stands in the text, and presses the card that `Citations.draw` gives the same `key`."""
    return tag(
        "button.marker",
        f"[{citation.n}]",
        title=citation.quote,
        aria_label=f"Source {citation.n}",
        data_presses=_key(key, place),
    )


def draw_open_source(client: Client) -> None:
    """A dialog closes unless it is drawn again, and the end of a run draws the page afresh."""
    if citation := st.session_state.get("open_source"):
        _draw_dialog(client, citation)


def _key(key: str, place: int) -> str:
    return f"{key}-source-{place}"


def _close() -> None:
    st.session_state.pop("open_source", None)


@st.dialog("Source", width=860, on_dismiss=_close)
def _draw_dialog(client: Client, citation: Citation) -> None:
    draw_source(client, citation, key="source")
