"""Signs a visitor in through the identity provider: the authorization code flow, with PKCE.

The page verifies no token. It hands each to the API, which does.
"""

import asyncio
import base64
import contextlib
import hashlib
import hmac
import secrets
import time
from typing import Any
from urllib.parse import quote

import httpx
import jwt
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from citeloop.access.provider import IdentityProvider
from citeloop.client import AsyncClient
from citeloop.errors import CiteloopError, UnauthorizedError
from citeloop.settings import Settings
from citeloop.ui import sessions
from citeloop.ui.cookies import BROWSER_COOKIE, name_browser

START, CALLBACK = "/sign-in", "/sign-in/callback"

_RENEW_EARLY_SECONDS = 60
# The state and the verifier follow from this and the browser's cookie, so nothing is stored for
# a visitor who has not signed in.
_SECRET = secrets.token_bytes()


class ProviderSignIn:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer
        self._settings = settings
        self._provider = IdentityProvider(settings.oidc_issuer)
        self._client_id = settings.oidc_client_id or settings.oidc_audience[0]

    async def respond(self, request: HTTPConnection) -> Response:
        try:
            return await (self._start if request.url.path == START else self._finish)(request)
        except CiteloopError as error:
            return PlainTextResponse(f"Signing in failed. {error}", error.status)

    async def renew(self, session: sessions.Session) -> None:
        grant = {"grant_type": "refresh_token", "refresh_token": session.refresh_token}
        await self._take_tokens(session, grant)

    async def _start(self, request: HTTPConnection) -> Response:
        if not (browser := request.cookies.get(BROWSER_COOKIE)):
            return RedirectResponse("/", 303)
        challenge = hashlib.sha256(_derived("verifier", browser).encode()).digest()
        parameters = {
            "response_type": "code",
            "client_id": self._client_id,
            "redirect_uri": _redirect_uri(request),
            "scope": self._settings.oidc_scopes,
            "state": _derived("state", browser),
            "code_challenge": base64.urlsafe_b64encode(challenge).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        endpoint = httpx.URL((await self._provider.metadata())["authorization_endpoint"])
        return RedirectResponse(str(endpoint.copy_merge_params(parameters)), 303)

    async def _finish(self, request: HTTPConnection) -> Response:
        browser, given = request.cookies.get(BROWSER_COOKIE, ""), request.query_params
        state = given.get("state", "").encode()
        if not (browser and hmac.compare_digest(state, _derived("state", browser).encode())):
            raise UnauthorizedError("It was not begun in this browser. Open the page again.")
        if "code" not in given:
            raise UnauthorizedError(f"The provider said: {given.get('error', 'nothing')[:100]}.")
        grant = {
            "grant_type": "authorization_code",
            "code": given["code"],
            "redirect_uri": _redirect_uri(request),
            "code_verifier": _derived("verifier", browser),
        }
        await self._take_tokens(session := sessions.Session(""), grant)
        response = RedirectResponse("/", 303)
        sessions.forget(browser)
        # A new name, since someone else may have planted the old one.
        sessions.keep(name_browser(response.headers, request), session)
        return response

    async def _take_tokens(self, session: sessions.Session, grant: dict[str, Any]) -> None:
        """The access token if it is meant for the API, and else the ID token."""
        tokens = await self._request_tokens(grant)
        refusal = UnauthorizedError("The provider gave no token.")
        for token in filter(None, map(tokens.get, ("access_token", "id_token"))):
            try:
                async with AsyncClient(self._settings.url, token) as client:
                    await client.index_jobs(limit=1)
            except UnauthorizedError as error:
                refusal = error
                continue
            session.bearer, session.renew_at = token, _expiry(token) - _RENEW_EARLY_SECONDS
            session.refresh_token = tokens.get("refresh_token") or session.refresh_token
            return
        raise refusal

    async def _request_tokens(self, grant: dict[str, Any]) -> dict[str, Any]:
        metadata, secret = await self._provider.metadata(), self._settings.oidc_client_secret
        form, login = grant | {"client_id": self._client_id}, httpx.Auth()
        methods = metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if secret and "client_secret_basic" in methods:
            login = httpx.BasicAuth(quote(self._client_id), quote(secret.get_secret_value()))
        elif secret:
            form["client_secret"] = secret.get_secret_value()
        try:
            async with self._provider.http() as http:
                http.auth = login
                tokens = dict((await http.post(metadata["token_endpoint"], data=form)).json())
        except (httpx.HTTPError, ValueError, TypeError) as error:
            raise UnauthorizedError(
                f"The provider gave no answer ({type(error).__name__})."
            ) from None
        if "error" in tokens:
            raise UnauthorizedError(
                f"The provider said: {str(tokens['error'])[:100]}. Check CITELOOP_OIDC_CLIENT_ID "
                "and CITELOOP_OIDC_CLIENT_SECRET."
            )
        return tokens


def renew_if_due(settings: Settings, session: sessions.Session) -> None:
    """For the page's own thread. If it fails, the token runs out and the visitor signs in again."""
    if session.refresh_token and time.time() > session.renew_at:
        session.renew_at = time.time() + _RENEW_EARLY_SECONDS  # Other tabs do not join in.
        with contextlib.suppress(CiteloopError):
            asyncio.run(ProviderSignIn(settings).renew(session))


def _expiry(token: str) -> float:
    """Of a token that the API has accepted."""
    return float(jwt.decode(token, options={"verify_signature": False})["exp"])


def _derived(purpose: str, browser: str) -> str:
    return hmac.new(_SECRET, f"{purpose} {browser}".encode(), "sha256").hexdigest()


def _redirect_uri(request: HTTPConnection) -> str:
    scheme = "https" if request.headers.get("x-forwarded-proto") == "https" else "http"
    return f"{scheme}://{request.headers.get('host')}{CALLBACK}"
