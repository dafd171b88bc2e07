"""The agent as an OpenAI-compatible model. Only the checked answer is sent, never a draft."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.sse import format_sse_event

from api.chat import MODEL_NAME, ChatCompletion, ChatRequest, as_completion, as_query
from api.errors import QueryFailedError
from api.own_jobs import OwnJobs
from api.parameters import TheJobs, TheService
from api.service import Service
from api.streams import LiveResponse
from citeloop import schemas
from citeloop.errors import (
    CiteloopError,
    DeadlineExceededError,
    InvalidInputError,
    ModelError,
    UnavailableError,
)
from citeloop.events import AnswerEvent, CancelledEvent, FailedEvent, parse_event
from citeloop.problems import as_openai_error, describe
from citeloop.schemas import JobError, Query

# A whole reply cannot change its status once filler has been sent, so the filler starts as late
# as the usual idle timeout of proxies, 60 s, allows.
SILENT_SECONDS = 45.0
_FAILURES: dict[str, type[CiteloopError]] = {
    "context_exceeded": InvalidInputError,
    "deadline_exceeded": DeadlineExceededError,
    "invalid_input": InvalidInputError,
}

router = APIRouter(prefix="/v1", tags=["OpenAI"])


class Model(schemas.Response):
    id: str = MODEL_NAME
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "citeloop"


class ModelList(schemas.Response):
    object: Literal["list"] = "list"
    data: list[Model]


@router.get("/models")
async def list_models() -> ModelList:
    """The one model, `citeloop`."""
    return ModelList(data=[Model()])


@router.get(f"/models/{MODEL_NAME}")
async def read_model() -> Model:
    """Some front ends look a model up before they use it."""
    return Model()


@router.post(
    "/chat/completions",
    response_model=ChatCompletion,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def complete_chat(chat: ChatRequest, service: TheService, jobs: TheJobs) -> Response:
    """Answer the last message as a query, which is cancelled if the caller leaves."""
    if chat.stream:
        chunks = _streamed(chat, service, jobs)
        return LiveResponse(service.streams, chunks, _error_chunk, resumable=False)
    return LiveResponse(
        service.streams,
        _whole(chat, service, jobs),
        lambda error: json.dumps(_error_object(error)).encode(),
        media_type="application/json",
        filler=b" ",
        silent_for=SILENT_SECONDS,
        resumable=False,
    )


async def _whole(chat: ChatRequest, service: Service, jobs: OwnJobs) -> AsyncGenerator[bytes, None]:
    async with _submitted(chat, service, jobs) as query:
        completion = await _completion(query, jobs)
    yield completion.model_dump_json().encode()


async def _streamed(
    chat: ChatRequest, service: Service, jobs: OwnJobs
) -> AsyncGenerator[bytes, None]:
    async with _submitted(chat, service, jobs) as query:
        yield _chunk(query, choices=_delta(role="assistant", content=""))
        completion = await _completion(query, jobs)
    choice = completion.choices[0]
    yield _chunk(query, choices=_delta(content=choice.message.content))
    extras = completion.model_dump(include={"outcome", "citations"})
    yield _chunk(query, choices=_delta(choice.finish_reason), **extras)
    if chat.stream_options and chat.stream_options.include_usage:
        yield _chunk(query, choices=[], usage=completion.usage.model_dump())
    yield format_sse_event(data_str="[DONE]")


@contextlib.asynccontextmanager
async def _submitted(chat: ChatRequest, service: Service, jobs: OwnJobs) -> AsyncIterator[Query]:
    """A query that is cancelled if the block does not reach its end."""
    request, history = as_query(chat)
    service.settings.check_options(request.options)
    submission = asyncio.ensure_future(jobs.submit_query(request, history=history))
    try:
        # Shielded, so that a caller who leaves just now still gives us an id to cancel.
        yield await asyncio.shield(submission)
    except (asyncio.CancelledError, GeneratorExit):
        with contextlib.suppress(CiteloopError):
            await jobs.cancel("query", (await submission).id)
        raise


async def _completion(query: Query, jobs: OwnJobs) -> ChatCompletion:
    async with aclosing(jobs.follow("query", query.id)) as events:
        async for _, text in events:
            event = parse_event(text)
            if isinstance(event, AnswerEvent):
                return as_completion(query.id, _created(query), event.result)
            if isinstance(event, FailedEvent | CancelledEvent):
                raise _as_error(event.error)
    raise UnavailableError("The query's trace ended with no result. Ask again.")


def _as_error(failure: JobError) -> CiteloopError:
    kind = _FAILURES.get(failure.code, ModelError)
    return QueryFailedError(kind(failure.message, code=failure.code))


def _created(query: Query) -> int:
    return int(query.created_at.timestamp())


def _chunk(query: Query, **fields: Any) -> bytes:
    head = {
        "id": query.id,
        "object": "chat.completion.chunk",
        "created": _created(query),
        "model": MODEL_NAME,
    }
    return format_sse_event(data_str=json.dumps(head | fields))


def _delta(finish_reason: str | None = None, **delta: str) -> list[dict[str, Any]]:
    return [{"index": 0, "delta": delta, "finish_reason": finish_reason}]


def _error_object(error: CiteloopError) -> dict[str, Any]:
    return {"error": as_openai_error(describe(error))}


def _error_chunk(error: CiteloopError) -> bytes:
    return format_sse_event(data_str=json.dumps(_error_object(error)))
