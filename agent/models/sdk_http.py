"""How the HTTP clients of OpenAI's and Anthropic's SDKs are set up."""

from collections.abc import AsyncIterator
from typing import Any

import httpx2

from agent.models.streaming import CONNECT_SECONDS, SILENCE_SECONDS
from citeloop.errors import UnavailableError

TIMEOUT = httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS)

_LONGEST_EVENT = 2**21


def client_options() -> dict[str, Any]:
    """For an SDK's aiohttp client. httpx's own pool scans every connection for each request."""
    return {"limits": httpx2.Limits(max_connections=0), "event_hooks": {"response": [_bound]}}


async def _bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _BoundedEvents(response.stream)


class _BoundedEvents(httpx2.AsyncByteStream):
    """The SDKs gather an event until its empty line, however long that takes."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        length = 0
        async for data in self._stream:
            length = 0 if b"\n\n" in data or b"\n\r\n" in data else length + len(data)
            if length > _LONGEST_EVENT:
                raise UnavailableError("An event of the model's stream has no end.")
            yield data

    async def aclose(self) -> None:
        await self._stream.aclose()
