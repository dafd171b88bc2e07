"""Refuses a request that is over the limit on rate or size, before any work is done for it."""

import contextlib
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.service import Service
from citeloop.errors import OverloadedError, TooLargeError, UnavailableError
from citeloop.problems import problem_response
from citeloop.settings import Settings, variable_name
from citeloop.settings.reading import MEGABYTE


class RateLimit:
    """Counts each key's requests in Redis, so that all API processes share one limit."""

    def __init__(self, app: ASGIApp, service: Service, exempt: Collection[str]) -> None:
        self._app = app
        self._rates = service.jobs.rates
        self._per_minute = service.settings.requests_per_minute
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if self._per_minute and scope["type"] != "lifespan" and scope["path"] not in self._exempt:
            try:
                # Search and reading need no Redis, and should outlive it.
                with contextlib.suppress(UnavailableError):
                    await self._rates.count_request(scope["user"].key_name, self._per_minute)
            except OverloadedError as error:
                respond = problem_response(error, scope)
        await respond(scope, receive, send)


class BodyLimit:
    """Starlette has such a limit too, but it answers in plain text."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._for_uploads = settings.max_file_mb * MEGABYTE, "max_file_mb"
        self._for_the_rest = settings.max_request_bytes, "max_request_bytes"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload = scope["method"] == "PUT" and scope["path"].startswith("/v1/documents/")
        limit, setting = self._for_uploads if is_upload else self._for_the_rest
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(setting, limit)
            return message

        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            return await problem_response(_too_large(setting, limit), scope)(scope, receive, send)
        return await self._app(scope, receive_within_limit, send)


def _too_large(setting: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"The body is larger than {limit:,} bytes. Send less, or raise {variable_name(setting)}."
    )
