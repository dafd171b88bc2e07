"""Gives each visitor a client, asking for an API key if the service wants one.

Streamlit forgets a session on reload, so a key is kept here, under the browser's cookie.
"""

import time
import uuid
from functools import lru_cache

import streamlit as st

from citeloop.access import is_loopback
from citeloop.client import Client
from citeloop.errors import ConfigurationError, UnauthorizedError
from citeloop.settings import Settings
from citeloop.ui.markup import show_problem
from citeloop.ui.middleware import BROWSER_COOKIE

KEPT_SECONDS = 12 * 3600
RETRY_SECONDS = 20

# For each browser: its key, and when that expires.
_keys: dict[str, tuple[str, float]] = {}


def connect(settings: Settings) -> Client | None:
    """The visitor's client, or None after drawing the form that asks for a key."""
    key, expires = _keys.get(_browser(), ("", 0))
    if time.time() > expires:
        key = ""
    client = _client(settings.url, key)
    if not _is_accepted(client):
        _ask_for_key(settings)
        return None
    if not is_loopback(settings.host) and _is_accepted(_client(settings.url, "")):
        raise ConfigurationError(
            f"The page listens on {settings.host} and the service has no keys, which would open "
            "the documents to the network. Set CITELOOP_API_KEYS there, or listen on 127.0.0.1."
        )
    return client


def draw_sign_out() -> None:
    if _browser() in _keys:
        st.button("Sign out", icon=":material/logout:", type="tertiary", on_click=_sign_out)


def _sign_out() -> None:
    _keys.pop(_browser(), None)
    st.session_state.clear()
    st.query_params.clear()


def _ask_for_key(settings: Settings) -> None:
    with st.container(horizontal_alignment="center"), st.form("sign_in", width=420):
        st.subheader("Citeloop", anchor=False)
        key = st.text_input("API key", type="password", autocomplete="current-password").strip()
        if not st.form_submit_button("Sign in", type="primary"):
            return
        if not (key.isascii() and key.isprintable() and _is_accepted(_client(settings.url, key))):
            show_problem("The API key is not known. Enter the key without its name.")
            return
    _keep(key)
    st.rerun()


def _keep(key: str) -> None:
    now = time.time()
    for browser, (_, expires) in list(_keys.items()):
        if expires < now:
            _keys.pop(browser, None)
    _keys[_browser()] = (key, now + KEPT_SECONDS)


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
