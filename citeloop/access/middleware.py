"""The checks on key or token, Host and Origin that the API and the MCP server share.

A service without keys trusts whatever reaches it. Any web page can reach loopback through its
visitor's browser, directly or by DNS rebinding, and those two headers give it away.
"""

import base64
import hashlib
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from citeloop.access.caller import Caller
from citeloop.errors import ConfigurationError, ForbiddenError, UnauthorizedError, UnavailableError
from citeloop.problems import problem_response
from citeloop.settings import Settings

# A browser cannot set a websocket's headers, but it can offer subprotocols.
KEY_SUBPROTOCOL_PREFIX = "bearer."


def require_safe_binding(settings: Settings) -> None:
    """Call before listening on `settings.host`."""
    if not settings.knows_callers and not is_loopback(settings.host):
        raise ConfigurationError(
            f"Listening on {settings.host} would open the documents to the network. "
            "Set CITELOOP_API_KEYS to name:key pairs, or listen on 127.0.0.1.",
            code="keys_required",
        )


class AccessMiddleware:
    """Refuses strangers, and puts the `Caller` of every other request in `scope["user"]`.

    `open_paths` need no key. `page_paths` also take the key as a Basic password, so that a
    browser can ask for it. A key makes Host and Origin harmless, so with keys they are checked
    only against lists that are set, unless `strict`, as the MCP specification demands.
    """

    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        *,
        open_paths: Collection[str] = (),
        page_paths: Collection[str] = (),
        strict: bool = False,
    ) -> None:
        self._app = app
        self._open_paths = open_paths
        self._page_paths = page_paths
        # A look-up by digest takes no longer for a nearly right key.
        self._callers = {
            _digest(key.encode()): Caller(name, name, read_only=name in settings.read_only_keys)
            for key, name in settings.key_names.items()
        }
        self._hosts = settings.allowed_hosts
        self._origins = settings.allowed_origins
        self._tokens = None
        if settings.oidc_issuer:
            from citeloop.access.tokens import TokenVerifier

            self._tokens = TokenVerifier(settings)
        self._keyless = keyless = not settings.knows_callers
        self._checks_host = keyless or bool(self._hosts) or (strict and is_loopback(settings.host))
        self._checks_origin = keyless or bool(self._origins) or strict

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            try:
                self._check_host(headers.get("host", ""))
                self._check_origin(headers.get("origin"), headers.get("host", ""))
                scope["user"] = await self._identify(scope, headers)
            except (ForbiddenError, UnavailableError) as error:
                respond = problem_response(error, scope)
            except UnauthorizedError as error:
                prompt = {"WWW-Authenticate": 'Basic realm="The API key is the password"'}
                is_page = scope["path"] in self._page_paths
                respond = problem_response(error, scope, prompt if is_page else None)
        await respond(scope, receive, send)

    def _check_host(self, host: str) -> None:
        name = _host_name(f"//{host}")
        if not self._checks_host or is_loopback(name) or name in self._hosts:
            return
        # Probes address a container by its IP, which no one can rebind.
        if not self._keyless and _ip_address(name):
            return
        raise ForbiddenError(
            "The service does not answer to this Host. Use 127.0.0.1, or add the name to "
            "CITELOOP_ALLOWED_HOSTS.",
            code="foreign_host",
        )

    def _check_origin(self, origin: str | None, host: str) -> None:
        if origin is None or not self._checks_origin or origin.lower() in self._origins:
            return
        is_own = self._checks_host and origin.partition("://")[2] == host
        if not is_own and not is_loopback(_host_name(origin)):
            raise ForbiddenError(
                "Pages from this Origin may not call the service. Add it to "
                "CITELOOP_ALLOWED_ORIGINS.",
                code="foreign_origin",
            )

    async def _identify(self, scope: Scope, headers: Headers) -> Caller:
        if self._keyless or scope["path"] in self._open_paths:
            return Caller()
        if not (key := self._presented_key(scope, headers)):
            raise UnauthorizedError(
                "This service needs an API key. Send it as `Authorization: Bearer <key>`; "
                "commands and the Python client read it from CITELOOP_API_KEY."
            )
        if caller := self._callers.get(_digest(key)):
            return caller
        if self._tokens and key.count(b".") == 2:
            return await self._tokens.caller(key)
        raise UnauthorizedError("The API key is not known. Send the key without its name.")

    def _presented_key(self, scope: Scope, headers: Headers) -> bytes:
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return credentials.strip().encode()
        if scheme.lower() == "basic" and scope["path"] in self._page_paths:
            return _decode_base64(credentials).partition(b":")[2]
        for protocol in scope.get("subprotocols", ()):
            if protocol.startswith(KEY_SUBPROTOCOL_PREFIX):
                return _decode_base64(protocol.removeprefix(KEY_SUBPROTOCOL_PREFIX))
        return headers.get("x-api-key", "").encode()


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def _decode_base64(text: str) -> bytes:
    """Either alphabet, padded or not."""
    try:
        return base64.urlsafe_b64decode(text + "==")
    except ValueError:
        return b""


def _host_name(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if "@" in parts.netloc else parts.hostname or ""


def _ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _ip_address(name)
    return address.is_loopback if address else name == "localhost"
