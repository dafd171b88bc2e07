"""A job's trace, over a websocket or as server-sent events."""

import contextlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response, WebSocket, WebSocketDisconnect
from fastapi.sse import format_sse_event
from starlette.requests import ClientDisconnect
from starlette.websockets import WebSocketState

from api.openapi import TRACE_RESPONSE
from api.parameters import LARGEST_NUMBER, TheJobs, TheService
from api.routes.jobs import INDEX_JOBS, QUERIES, REVIEWS, JobResource
from api.streams import LiveResponse
from citeloop.errors import CiteloopError
from citeloop.problems import describe

# A browser that offers its key as a subprotocol must offer this one too, for us to choose.
SUBPROTOCOL = "citeloop"
_CLOSE_CODE_BASE = 4000
_LONGEST_CLOSE_REASON = 123

After = Annotated[int, Query(ge=0, le=LARGEST_NUMBER, description="The last `seq` received.")]
LastEventId = Annotated[int | None, Header(ge=0, le=LARGEST_NUMBER)]

router = APIRouter()


def _routes(resource: JobResource) -> APIRouter:
    routes = APIRouter(prefix=resource.path, tags=[resource.tag])

    @routes.websocket("/{job_id}/trace")
    async def trace(
        socket: WebSocket, job_id: str, service: TheService, jobs: TheJobs, after: After = 0
    ) -> None:
        events = jobs.follow(resource.kind, job_id, after)
        with contextlib.suppress(ClientDisconnect, WebSocketDisconnect):
            await socket.receive()  # The handshake's own message, which `accept` would wait for.
            try:
                await service.streams.hold(socket.receive, lambda: _relay(events, socket))
            except CiteloopError as error:
                if socket.application_state is WebSocketState.CONNECTING:
                    raise
                await _close_with(error, socket)

    @routes.get(
        "/{job_id}/events",
        response_class=Response,
        responses=TRACE_RESPONSE,
        name=f"follow_{resource.name}",
    )
    async def follow(
        job_id: str,
        service: TheService,
        jobs: TheJobs,
        after: After = 0,
        last_event_id: LastEventId = None,
    ) -> Response:
        """The job's events: those so far, then live. `/trace` sends the same over a websocket."""
        await jobs.get(resource.kind, job_id)
        events = jobs.follow(resource.kind, job_id, last_event_id or after)
        return LiveResponse(service.streams, _as_frames(events), _error_frame)

    return routes


async def _relay(events: AsyncGenerator[tuple[int, str], None], socket: WebSocket) -> None:
    # Accept before looking the job up: a page can read a close code, but not a refused handshake.
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)
    async with aclosing(events):
        async for _, event in events:
            await socket.send_text(event)
    await socket.close()


async def _close_with(error: CiteloopError, socket: WebSocket) -> None:
    reason = f"{error.code}: {describe(error).detail}".encode()[:_LONGEST_CLOSE_REASON]
    await socket.close(_CLOSE_CODE_BASE + error.status, reason.decode(errors="ignore"))


async def _as_frames(events: AsyncGenerator[tuple[int, str], None]) -> AsyncGenerator[bytes, None]:
    yield b""  # Sends the status, since the next event may be long in coming.
    async with aclosing(events):
        async for seq, event in events:
            yield format_sse_event(data_str=event, id=str(seq))


def _error_frame(error: CiteloopError) -> bytes:
    return format_sse_event(event="error", data_str=describe(error).model_dump_json())


router.include_router(_routes(QUERIES))
router.include_router(_routes(INDEX_JOBS))
router.include_router(_routes(REVIEWS))
