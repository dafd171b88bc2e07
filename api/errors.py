"""Turns every kind of failure into a problem document."""

from collections.abc import Callable, Coroutine, Iterable, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any

from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import Response

from citeloop.errors import CiteloopError, InvalidInputError
from citeloop.problems import problem_response
from citeloop.wording import reason_of

_MOST_FAULTS = 5
_LONGEST_FIELD_NAME = 40
_ROUTING_ERRORS = {
    400: ("invalid_input", "The body cannot be read. Send JSON, encoded as UTF-8."),
    404: ("not_found", "There is no such route. /docs lists them all."),
    405: ("method_not_allowed", "This route does not take that method. /docs lists them all."),
}


class QueryFailedError(CiteloopError):
    """A query ended with `cause`. It has had its retries, so a caller should not add its own."""

    def __init__(self, cause: CiteloopError) -> None:
        super().__init__(str(cause), code=cause.code)
        self.status = cause.status


async def _on_citeloop_error(connection: HTTPConnection, error: CiteloopError) -> Response:
    # Without this, OpenAI's clients would ask a cancelled or failed question twice more.
    final = {"X-Should-Retry": "false"} if isinstance(error, QueryFailedError) else None
    return problem_response(error, connection.scope, final)


async def _on_invalid_request(
    connection: HTTPConnection, error: RequestValidationError
) -> Response:
    if isinstance(getattr(error, "body", None), bytes):
        message = "The body is not marked as JSON. Send `Content-Type: application/json`."
    else:
        # A location starts with the part of the request, such as "body".
        message = describe_faults({**fault, "loc": fault["loc"][1:]} for fault in error.errors())
    return problem_response(InvalidInputError(message), connection.scope)


def describe_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Words pydantic's errors. It names the fields, and never their values."""
    return " ".join(map(_describe_fault, islice(faults, _MOST_FAULTS)))


def _describe_fault(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {fault['loc'][-1]}."
    field = ".".join(str(part)[:_LONGEST_FIELD_NAME] for part in fault["loc"]) or "The body"
    if fault["type"] == "extra_forbidden":
        return f"{field} is not a field of this request; /docs lists them."
    return f"{field} is not valid: {reason_of(fault)}."


async def _on_http_error(connection: HTTPConnection, error: HTTPException) -> Response:
    # FastAPI wraps whatever is raised while it reads a body, such as our limit on its size.
    if isinstance(error.__cause__, CiteloopError):
        return problem_response(error.__cause__, connection.scope)
    status = HTTPStatus(error.status_code)
    code, message = _ROUTING_ERRORS.get(status, (status.name.lower(), status.description))
    problem = CiteloopError(message, code=code)
    problem.status = status
    return problem_response(problem, connection.scope, error.headers)


async def _on_caller_left(_: HTTPConnection, __: ClientDisconnect) -> Response:
    """Nobody receives this. It keeps a hang-up out of the error log."""
    return Response(status_code=HTTPStatus.REQUEST_TIMEOUT)


async def _on_bug(connection: HTTPConnection, _: Exception) -> Response:
    """The server logs the exception. Its text could hold anything, so it is not sent."""
    return problem_response(
        CiteloopError("The service failed unexpectedly. The API's log has the cause."),
        connection.scope,
    )


ERROR_HANDLERS: dict[int | type[Exception], Callable[[Any, Any], Coroutine[Any, Any, Response]]] = {
    CiteloopError: _on_citeloop_error,
    RequestValidationError: _on_invalid_request,
    WebSocketRequestValidationError: _on_invalid_request,
    HTTPException: _on_http_error,
    ClientDisconnect: _on_caller_left,
    Exception: _on_bug,
}
