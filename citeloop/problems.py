"""Errors as RFC 9457 problem documents."""

import math
from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import Response as HttpResponse

from citeloop.errors import CiteloopError, OverloadedError, UnauthorizedError, UnavailableError
from citeloop.schemas import Response

MEDIA_TYPE = "application/problem+json"
# A message may name a path or an id, which the caller can make as long as a request.
_LONGEST_DETAIL = 1000


class Problem(Response):
    """Why a request failed, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause and the remedy, for people."""
    code: str
    """Stable, for programs to branch on."""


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
    error: CiteloopError, headers: Mapping[str, str] | None = None
) -> HttpResponse:
    """An ASGI response. Sent on a websocket's scope, it refuses the handshake."""
    all_headers = {**error_headers(error), **(headers or {})}
    return HttpResponse(describe(error).model_dump_json(), error.status, all_headers, MEDIA_TYPE)
