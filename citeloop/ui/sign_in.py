"""Gives each visitor a client, asking for a key or a sign-in if the service wants one."""

import uuid
from functools import lru_cache

import streamlit as st

from citeloop.access.middleware import is_loopback
from citeloop.client import Client
from citeloop.errors import ConfigurationError, UnauthorizedError
from citeloop.settings import Settings
from citeloop.ui import oidc, sessions
from citeloop.ui.cookies import BROWSER_COOKIE
from citeloop.ui.markup import show, show_problem

RETRY_SECONDS = 20
_WATCH_SECONDS = 2
_RELOAD = "<script>location.replace(location.pathname)</script>"


def connect(settings: Settings) -> Client | None:
    """The visitor's client, or None after drawing the ways to sign in."""
    session = sessions.session_of(_browser())
    _forget_another_visitor(session.id if session else None)
    if session:
        oidc.renew_if_due(settings, session)
    client = _client(settings.url, session.bearer if session else "")
    if not _is_accepted(client):
        _draw_sign_in(settings)
        return None
    if not is_loopback(settings.host) and _is_accepted(_client(settings.url, "")):
        raise ConfigurationError(
            f"The page listens on {settings.host} and the service has no keys, which would open "
            "the documents to the network. Set CITELOOP_API_KEYS there, or listen on 127.0.0.1."
        )
    return client


def draw_sign_out() -> None:
    if sessions.session_of(browser := _browser()):
        _watch_for_sign_out()
        icon = ":material/logout:"
        st.button("Sign out", icon=icon, type="tertiary", on_click=sessions.forget, args=(browser,))


@st.fragment(run_every=_WATCH_SECONDS)
def _watch_for_sign_out() -> None:
    """Else a tab would go on showing, and refreshing, what its last visitor may read."""
    session = sessions.session_of(_browser())
    if not session or session.id != st.session_state.get("signed_in"):
        st.rerun()


def _forget_another_visitor(session_id: str | None) -> None:
    """The visitor may have changed in another tab, and nothing of theirs may stay in this one."""
    last = st.session_state.get("signed_in")
    if last and last != session_id:
        for name in st.session_state.keys() - {"browser", "signed_in"}:
            del st.session_state[name]
        st.query_params.clear()
        if session_id:
            # With no sign-in form in between, the browser would keep each field's text.
            show("div.note", "Someone else has signed in. Load the page again.")
            st.html(_RELOAD, unsafe_allow_javascript=True)
            st.stop()
    st.session_state.signed_in = session_id


def _draw_sign_in(settings: Settings) -> None:
    with st.container(horizontal_alignment="center"), st.form("sign_in", width=420):
        st.subheader("Citeloop", anchor=False)
        if settings.oidc_issuer:
            show("a.sign-in", "Sign in with your company account", href=oidc.START)
        key = st.text_input("API key", type="password", autocomplete="current-password").strip()
        if not st.form_submit_button(
            "Sign in", type="secondary" if settings.oidc_issuer else "primary"
        ):
            return
        if not (key.isascii() and key.isprintable() and _is_accepted(_client(settings.url, key))):
            show_problem("The API key is not known. Enter the key without its name.")
            return
    sessions.keep(_browser(), sessions.Session(key))
    st.rerun()


def _is_accepted(client: Client) -> bool:
    try:
        client.index_jobs(limit=1)
    except UnauthorizedError:
        return False
    return True


def _browser() -> str:
    """Without cookies, a visitor stays signed in until the next reload."""
    cookie = st.context.cookies.get(BROWSER_COOKIE)
    return cookie or str(st.session_state.setdefault("browser", uuid.uuid4().hex))


@lru_cache(maxsize=256)
def _client(url: str, key: str) -> Client:
    return Client(url, key, retry_for=RETRY_SECONDS)
