"""What stands between a browser and Streamlit.

Streamlit answers to any Host, and it looks its own address up on the internet whenever it meets
an Origin that it does not know.
"""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citeloop.access.middleware import AccessMiddleware, is_loopback
from citeloop.errors import ForbiddenError
from citeloop.problems import problem_response
from citeloop.settings import Settings
from citeloop.ui import oidc
from citeloop.ui.cookies import BROWSER_COOKIE, name_browser

# Should any text ever escape its escaping, it still cannot fetch a thing.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'wasm-unsafe-eval'; frame-ancestors 'none'"
)


def guard(app: ASGIApp, settings: Settings) -> ASGIApp:
    """On loopback the service may have no keys, so there the Host is checked too."""
    gate = _PageMiddleware(app, settings)
    keyless = settings.model_copy(update={"api_keys": [], "oidc_issuer": None})
    return AccessMiddleware(gate, keyless) if is_loopback(settings.host) else gate


class _PageMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._origins = app, settings.allowed_origins
        self._sign_in = oidc.ProviderSignIn(settings) if settings.oidc_issuer else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_headers(MutableHeaders(scope=message), request)
            await send(message)

        respond = self._app
        if not self._is_own(request):
            respond = problem_response(_foreign_origin(), scope)
        elif (
            self._sign_in
            and scope["type"] == "http"
            and scope["path"] in (oidc.START, oidc.CALLBACK)
        ):
            respond = await self._sign_in.respond(request)
        return await respond(scope, receive, send_with_headers)

    def _is_own(self, request: HTTPConnection) -> bool:
        origin, host = request.headers.get("origin"), request.headers.get("host")
        return origin in (None, f"http://{host}", f"https://{host}", *self._origins)


def _add_headers(headers: MutableHeaders, request: HTTPConnection) -> None:
    headers["Content-Security-Policy"] = CONTENT_POLICY
    headers["Referrer-Policy"] = "no-referrer"
    is_page = "text/html" in request.headers.get("accept", "")
    if is_page and BROWSER_COOKIE not in request.cookies:
        name_browser(headers, request)


def _foreign_origin() -> ForbiddenError:
    return ForbiddenError(
        "Pages from this Origin may not use this one. Add it to CITELOOP_ALLOWED_ORIGINS.",
        code="foreign_origin",
    )
