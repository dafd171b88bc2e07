"""HTTP and websocket traffic to one service, with the retries that hide its restarts."""

import asyncio
import ipaddress
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, ValidationError
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from citeloop.client.backoff import Backoff
from citeloop.client.failures import error_for, error_from_response, unexpected_response
from citeloop.errors import (
    CiteloopError,
    ConfigurationError,
    InvalidInputError,
    OverloadedError,
    UnavailableError,
)
from citeloop.events import Event, TerminalEvent, parse_event

Shape = TypeVar("Shape", bound=BaseModel)

# A socket that the service ends with an error closes with this plus the error's HTTP status.
_CLOSE_CODE_BASE = 4000
_SETTLED_SECONDS = 5


class ServiceConnection:
    def __init__(self, url: str, api_key: str | None, timeout: float, retry_for: float) -> None:
        self.url = url.rstrip("/")
        self._address, host = _parse_address(self.url)
        self._headers = _authorization(api_key)
        self._timeout = timeout
        self._retry_for = retry_for
        self._may_use_proxy = not _is_local(host)
        self._was_reached = False
        self._pool: tuple[asyncio.AbstractEventLoop, httpx.AsyncClient] | None = None

    async def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        retry: bool = False,
        wait: float = 0,
        accept: int | None = None,
        **request: Any,
    ) -> httpx.Response:
        """Raise for any failure but the status `accept`. `retry` needs an idempotent request."""
        given = {name: value for name, value in (params or {}).items() if value is not None}
        request |= {"params": given, "timeout": self._timeout + wait}
        backoff = Backoff(self._retry_for if retry else 0)
        while True:
            try:
                return await self._send_once(method, path, accept, request)
            except (UnavailableError, OverloadedError) as error:
                await backoff.pause_or_raise(self._unless_never_reached(error))

    async def fetch(self, shape: type[Shape], method: str, path: str, **request: Any) -> Shape:
        response = await self.send(method, path, **request)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError as error:
            raise unexpected_response(f"HTTP {response.status_code} and an unknown body") from error

    async def follow(self, path: str, after: int) -> AsyncGenerator[Event, None]:
        """A trace's events past `after`, each once, however often the socket breaks."""
        backoff = Backoff(self._retry_for)
        while True:
            try:
                async with aclosing(self._listen(f"{path}?after={after}", backoff)) as events:
                    async for event in events:
                        after = event.seq
                        yield event
                return
            except (UnavailableError, OverloadedError) as error:
                await backoff.pause_or_raise(self._unless_never_reached(error))

    async def aclose(self) -> None:
        pool, self._pool = self._pool, None
        if pool and pool[0] is asyncio.get_running_loop():
            await pool[1].aclose()

    async def _send_once(
        self, method: str, path: str, accept: int | None, request: dict[str, Any]
    ) -> httpx.Response:
        try:
            response = await self._http().request(method, self.url + path, **request)
        except (httpx.InvalidURL, UnicodeEncodeError) as error:
            raise InvalidInputError(
                "An id, path or name is too long for a URL, or is not valid Unicode. Check it."
            ) from error
        except httpx.RequestError as error:
            self._was_reached |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise self._unreachable(error) from error
        self._was_reached = True
        if response.is_success or response.status_code == accept:
            return response
        retry_after = response.headers.get("Retry-After")
        raise error_from_response(response.status_code, response.content, retry_after)

    async def _listen(self, path: str, backoff: Backoff) -> AsyncGenerator[Event, None]:
        began = time.monotonic()
        try:
            async with connect(
                "ws" + self.url[len("http") :] + path,
                additional_headers=self._headers,
                proxy=True if self._may_use_proxy else None,
                open_timeout=self._timeout,
                close_timeout=1,
                compression=None,
                max_size=None,
            ) as socket:
                self._was_reached = True
                async for message in socket:
                    backoff.reset()
                    if event := parse_event(message):
                        yield event
                    if isinstance(event, TerminalEvent):
                        return
                # Iteration also ends quietly on "going away", which a draining proxy sends.
                if socket.close_code != CloseCode.NORMAL_CLOSURE:
                    raise ConnectionClosedError(None, None)
        except InvalidStatus as refusal:
            self._was_reached = True
            response = refusal.response
            retry_after = response.headers.get("Retry-After")
            raise error_from_response(response.status_code, response.body, retry_after) from None
        except ConnectionClosedError as closing:
            if closing.rcvd and closing.rcvd.code > _CLOSE_CODE_BASE:
                code, _, message = closing.rcvd.reason.partition(": ")
                raise error_for(closing.rcvd.code - _CLOSE_CODE_BASE, code, message, 0) from None
            # A quiet trace that was up for a while has recovered; one that drops at once has not.
            if time.monotonic() - began > _SETTLED_SECONDS:
                backoff.reset()
            raise self._unreachable(closing) from closing
        except (OSError, WebSocketException) as error:
            raise self._unreachable(error) from error

    def _http(self) -> httpx.AsyncClient:
        """Pooled sockets belong to one event loop, and scripts call `asyncio.run` repeatedly."""
        loop = asyncio.get_running_loop()
        if self._pool is None or self._pool[0] is not loop:
            client = httpx.AsyncClient(
                headers=self._headers,
                trust_env=self._may_use_proxy,
                # Each waiting `ask` holds a connection.
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
            )
            self._pool = loop, client
        return self._pool[1]

    def _unless_never_reached(self, error: CiteloopError) -> CiteloopError:
        """An address that has never answered is more likely wrong than restarting."""
        if not self._was_reached:
            raise error
        return error

    def _unreachable(self, cause: Exception) -> UnavailableError:
        return UnavailableError(
            f"Cannot reach the service at {self._address} ({str(cause) or type(cause).__name__}). "
            "Start it with `citeloop up`, or check the URL.",
            code="service_unreachable",
        )


def _parse_address(url: str) -> tuple[str, str]:
    """The address without any credentials, for messages, and the host."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", parts.hostname
    except ValueError:
        pass
    raise ConfigurationError(
        "The service's URL is not valid. Write an address such as http://127.0.0.1:8000."
    )


def _authorization(api_key: str | None) -> dict[str, str]:
    if not (key := (api_key or "").strip()):
        return {}
    # httpx would refuse such a header with an error that quotes the key.
    if not (key.isascii() and key.isprintable()):
        raise ConfigurationError("The API key holds characters that no key has. Copy it again.")
    return {"Authorization": f"Bearer {key}"}


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
