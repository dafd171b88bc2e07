"""A file's line in a list: its state, its path, and notes on it."""

from collections.abc import Iterable

from citeloop.ui.markup import Html, tag


def file_row(state: str, path: str, notes: Iterable[str | None], figures: str = "") -> Html:
    return tag(
        "div.document",
        tag(f"span.state.{state}", state),
        tag("div", tag("div.path", path), *(tag("div.reason", note) for note in notes if note)),
        tag("span.size", figures),
    )
