"""Errors as RFC 9457 problem documents."""

import math
from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import Response as HttpResponse
from starlette.types import Scope

from citeloop.errors import CiteloopError, OverloadedError, UnauthorizedError, UnavailableError
from citeloop.schemas import Response

MEDIA_TYPE = "application/problem+json"
# A message may name a path or an id, which the caller can make as long as a request.
_LONGEST_DETAIL = 1000
# The last three do not exist, and front ends try them.
_OPENAI_ROUTES = ("/v1/chat/", "/v1/models", "/v1/completions", "/v1/embeddings", "/v1/responses")


class Problem(Response):
    """Why a request failed, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause and the remedy, for people."""
    code: str
    """Stable, for programs to branch on."""


class OpenAIProblem(Problem):
    """OpenAI's clients show only `error.message`, so its routes give that too."""

    error: dict[str, str]


def as_openai_error(problem: Problem) -> dict[str, str]:
    kind = "server_error" if problem.status >= 500 else "invalid_request_error"
    return {"message": problem.detail, "type": kind, "code": problem.code}


def describe(error: CiteloopError) -> Problem:
    detail = str(error).encode(errors="replace").decode()
    if len(detail) > _LONGEST_DETAIL:
        # The remedy stands at the end.
        detail = f"{detail[: _LONGEST_DETAIL // 4]}…{detail[-_LONGEST_DETAIL // 2 :]}"
    title = HTTPStatus(error.status).phrase
    return Problem(title=title, status=error.status, detail=detail, code=error.code)


def error_headers(error: CiteloopError) -> dict[str, str]:
    if isinstance(error, UnauthorizedError):
        return {"WWW-Authenticate": "Bearer"}
    if isinstance(error, OverloadedError | UnavailableError) or error.retry_after:
        return {"Retry-After": str(math.ceil(error.retry_after or 1))}
    return {}


def problem_response(
    error: CiteloopError, scope: Scope, headers: Mapping[str, str] | None = None
) -> HttpResponse:
    """An ASGI response. Sent on a websocket's scope, it refuses the handshake."""
    problem, all_headers = describe(error), {**error_headers(error), **(headers or {})}
    if scope["path"].startswith(_OPENAI_ROUTES):
        problem = OpenAIProblem(**dict(problem), error=as_openai_error(problem))
    return HttpResponse(problem.model_dump_json(), error.status, all_headers, MEDIA_TYPE)
