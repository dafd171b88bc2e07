"""The OpenAI SDK's stream. This is the only module that uses a private part of the SDK."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

import openai


class JsonStream(openai.AsyncStream[object]):
    """Yields each event's JSON as it stands, which costs less than the SDK's typed chunks."""

    saw_done = False
    """The SDK hides `[DONE]`, by which alone a server with no `finish_reason` ends a reply."""

    async def _iter_events(self) -> AsyncIterator[Any]:
        async with aclosing(super()._iter_events()) as events:  # type: ignore[type-var]
            async for event in events:
                self.saw_done = event.data.startswith("[DONE]")
                # Gateways keep a connection alive with empty events, on which the SDK fails.
                if event.data.strip():
                    yield event
