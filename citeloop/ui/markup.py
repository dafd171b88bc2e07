"""The only way that text reaches the page.

Streamlit reads nearly every string as Markdown, labels and errors included, with images, links
and formulas. So text from documents, models and users goes through `tag`, and labels are fixed.
"""

import contextlib
import html
from collections.abc import Iterator

import streamlit as st

from citeloop.errors import CiteloopError


class Html(str):
    """Markup that `tag` made. Any other string is text."""


def tag(name: str, *content: str | None, **attributes: str) -> Html:
    """An element such as `tag("p.note.warn", text)`, with its classes after dots.

    `aria_label=` stands for `aria-label`.
    """
    element, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    pairs = (f' {key.replace("_", "-")}="{_escape(text)}"' for key, text in attributes.items())
    opening = "".join([element, *pairs])
    inside = "".join(part if isinstance(part, Html) else _escape(part) for part in content if part)
    return Html(f"<{opening}>{inside}</{element}>")


def show(name: str, *content: str | None, **attributes: str) -> None:
    st.html(tag(name, *content, **attributes))


def show_problem(message: str) -> None:
    show("div.note.bad", message, role="alert")


def clickable(content: Html, label: str, key: str) -> bool:
    """A button that looks like `content`: the style sheet lays an unseen one over it.

    A screen reader says `label`, which may be any text: Streamlit leaves a code span as it is.
    """
    name = " ".join(label.replace("`", " ").split())
    with st.container(key=f"clickable-{key}", gap=None):
        st.html(content)
        return st.button(f"`{name}`", key=key, width="stretch")


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Show an error in the place of whatever was left to draw."""
    try:
        yield
    except CiteloopError as error:
        show_problem(str(error))


def _escape(text: str) -> str:
    # Streamlit would dedent the lines.
    return html.escape(text).replace("\n", "&#10;")
