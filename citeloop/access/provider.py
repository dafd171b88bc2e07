"""The company's OpenID Connect provider: its addresses and its signing keys."""

import asyncio
import logging
import math
import time
from typing import Any

import httpx
import jwt

from citeloop.errors import UnavailableError

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
_KEYS_LAST_SECONDS = 300
# Anyone can send a token that names an unknown key, and must not make us flood the provider.
_SECONDS_BETWEEN_FETCHES = 1


class IdentityProvider:
    """Asks nothing until it is needed, so a service starts while the provider is down."""

    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._tls = httpx.create_ssl_context()
        self._metadata: dict[str, Any] = {}
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    def http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(verify=self._tls, timeout=TIMEOUT_SECONDS)

    async def metadata(self) -> dict[str, Any]:
        if not self._metadata:
            found = await self._get(f"{self._issuer}/.well-known/openid-configuration")
            if str(found.get("issuer")).rstrip("/") != self._issuer or "jwks_uri" not in found:
                raise _unavailable("describes another issuer")
            self._metadata = found
        return self._metadata

    async def keys(self, key_id: str | None) -> list[jwt.PyJWK]:
        """Those that may have signed a token. An unknown id may mean that the keys were rotated."""
        is_old = time.monotonic() - self._fetched_at > _KEYS_LAST_SECONDS
        if is_old or not self._named(key_id):
            if not self._fetching or self._fetching.done():
                self._fetching = asyncio.create_task(self._fetch_keys())
            try:
                await asyncio.shield(self._fetching)
            except UnavailableError as error:
                if not self._named(key_id):
                    raise
                logger.warning("%s Its last keys stay in use.", error)
        return self._named(key_id)

    def _named(self, key_id: str | None) -> list[jwt.PyJWK]:
        return [key for key in self._keys if key_id in (None, key.key_id)]

    async def _fetch_keys(self) -> None:
        await asyncio.sleep(max(self._fetched_at + _SECONDS_BETWEEN_FETCHES - time.monotonic(), 0))
        self._fetched_at = time.monotonic()
        published = await self._get((await self.metadata())["jwks_uri"])
        try:
            keys = jwt.PyJWKSet.from_dict(published).keys
        except jwt.PyJWTError:
            raise _unavailable("publishes no key that can be used") from None
        self._keys = [key for key in keys if key.public_key_use in (None, "sig")]

    async def _get(self, url: str) -> dict[str, Any]:
        try:
            async with self.http() as http:
                return dict((await http.get(url)).raise_for_status().json())
        except (httpx.HTTPError, ValueError, TypeError) as error:
            raise _unavailable(f"gave no usable answer ({type(error).__name__})") from None


def _unavailable(cause: str) -> UnavailableError:
    return UnavailableError(
        f"The identity provider {cause}. Check it, and CITELOOP_OIDC_ISSUER.",
        code="sign_in_unavailable",
    )
