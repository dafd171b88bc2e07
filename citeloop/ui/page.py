"""The frame of the page, which Streamlit draws afresh at every interaction."""

from pathlib import Path

import streamlit as st

from citeloop.settings import Settings
from citeloop.ui.chat import draw_chat
from citeloop.ui.documents import draw_documents
from citeloop.ui.markup import explained, show
from citeloop.ui.reviews import draw_reviews
from citeloop.ui.sign_in import connect, draw_sign_out

STYLE = Path(__file__).with_name("style.css")
SCRIPT = Path(__file__).with_name("page.js")
LOGO = Path(__file__).with_name("logo.svg")
ICON = Path(__file__).with_name("icon.svg")


def draw_page(settings: Settings) -> None:
    st.set_page_config(page_title="Citeloop", page_icon=str(ICON), layout="wide")
    st.html(STYLE)
    with st.container(key="script"):
        st.html(f"<script>{SCRIPT.read_text()}</script>", unsafe_allow_javascript=True)
    with explained():
        if not (client := connect(settings)):
            return

        def chat() -> None:
            draw_chat(client, settings)

        def documents() -> None:
            draw_documents(client)

        def reviews() -> None:
            draw_reviews(client)

        st.logo(str(LOGO), size="large", icon_image=str(ICON))
        views = [
            st.Page(chat, title="Chat", icon=":material/forum:", default=True),
            st.Page(reviews, title="Reviews", icon=":material/table_chart:"),
            st.Page(documents, title="Documents", icon=":material/folder_open:"),
        ]
        view = st.navigation(views, position="top")
        with st.container(key="problems"):
            for problem in client.readiness().problems.values():
                show("div.note.warn", problem, role="status")
        with explained():
            view.run()
        with st.sidebar:
            draw_sign_out()
