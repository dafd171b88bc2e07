"""Connections that stay open: websockets, event streams and requests that wait.

Nothing is queued for a reader. Its next event is fetched when the last one has been written, so
a slow reader costs one socket buffer and delays nobody.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import TypeVar

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from citeloop.errors import CiteloopError, OverloadedError, UnavailableError

Value = TypeVar("Value")

KEEP_ALIVE_SECONDS = 5.0


class Streams:
    """Counts the open connections, and ends the work for each when its caller leaves."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._open: dict[asyncio.Future[None], bool] = {}

    def __len__(self) -> int:
        return len(self._open)

    async def hold(
        self, receive: Receive, work: Callable[[], Awaitable[Value]], *, resumable: bool = True
    ) -> Value:
        """Run `work`. If the caller leaves first, cancel it and raise `ClientDisconnect`."""
        if len(self) >= self._limit:
            raise OverloadedError(
                f"This API process has {self._limit:,} open streams, which is its limit. Try "
                "again soon, add a process, or raise CITELOOP_MAX_STREAMS.",
                code="too_many_streams",
            )
        working = asyncio.ensure_future(work())
        leaving = asyncio.ensure_future(_disconnection(receive))
        self._open[leaving] = resumable
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            released = leaving.cancelled()
        finally:
            del self._open[leaving]
            leaving.cancel()
            if working.cancel():
                await asyncio.wait([working])
        if not working.cancelled():
            return working.result()
        if released:
            raise UnavailableError("The API is stopping. Connect again.", code="shutting_down")
        raise ClientDisconnect

    def release_resumable(self) -> None:
        """At shutdown, let go of the callers that can pick up from another process."""
        for leaving, resumable in self._open.items():
            if resumable:
                leaving.cancel()


async def _disconnection(receive: Receive) -> None:
    while not (await receive())["type"].endswith(".disconnect"):
        pass


class LiveResponse(Response):
    """A body that is sent as it comes, with `filler` meanwhile so that proxies keep it open.

    The status leaves with the first bytes. An error before them is an ordinary problem response,
    and a later one can only end the body, as `error_frame` words it.
    """

    def __init__(
        self,
        streams: Streams,
        frames: AsyncGenerator[bytes, None],
        error_frame: Callable[[CiteloopError], bytes],
        *,
        media_type: str = "text/event-stream",
        filler: bytes = b": keep-alive\n\n",
        silent_for: float = 0,
        resumable: bool = True,
    ) -> None:
        self.media_type = media_type
        self.status_code = 200
        self.background = None
        self.init_headers({"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
        self._streams = streams
        self._frames = frames
        self._error_frame = error_frame
        self._filler = filler
        self._silent_for = silent_for
        self._resumable = resumable
        self._started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        last = b""
        try:
            await self._streams.hold(receive, self._write_frames, resumable=self._resumable)
        except ClientDisconnect:
            return
        except CiteloopError as error:
            if not self._started:
                raise
            last = self._error_frame(error)
        await self._write(last, more=False)

    async def _write_frames(self) -> None:
        filling = asyncio.create_task(self._write_filler())
        try:
            async with aclosing(self._frames) as frames:
                async for frame in frames:
                    await self._write(frame)
        finally:
            filling.cancel()

    async def _write_filler(self) -> None:
        await asyncio.sleep(self._silent_for)
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            await self._write(self._filler)

    async def _write(self, body: bytes, more: bool = True) -> None:
        if not self._started:
            self._started = True
            start = {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
            await self._send(start)
        await self._send({"type": "http.response.body", "body": body, "more_body": more})
