"""The one cookie that a browser holds: a random name, under which its session is kept."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection

BROWSER_COOKIE = "citeloop_browser"


def name_browser(headers: MutableHeaders, request: HTTPConnection) -> str:
    name = secrets.token_urlsafe(32)
    secure = "; Secure" if request.headers.get("x-forwarded-proto") == "https" else ""
    headers.append("Set-Cookie", f"{BROWSER_COOKIE}={name}; HttpOnly; Path=/; SameSite=Lax{secure}")
    return name
