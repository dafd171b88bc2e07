"""What each browser has signed in with, which Streamlit would forget on a reload."""

import math
import secrets
import time
from dataclasses import dataclass, field

KEPT_SECONDS = 12 * 3600


@dataclass
class Session:
    bearer: str
    """An API key, or the identity provider's token."""
    renew_at: float = math.inf
    refresh_token: str | None = None
    id: str = field(default_factory=secrets.token_hex)
    expires: float = field(default_factory=lambda: time.time() + KEPT_SECONDS)


_by_browser: dict[str, Session] = {}


def session_of(browser: str) -> Session | None:
    session = _by_browser.get(browser)
    return session if session and time.time() < session.expires else None


def keep(browser: str, session: Session) -> None:
    for other in [other for other in list(_by_browser) if not session_of(other)]:
        forget(other)
    _by_browser[browser] = session


def forget(browser: str) -> None:
    _by_browser.pop(browser, None)
