"""Turns a service's refusal back into the error that it raised."""

import contextlib
import json

from citeloop import errors

_BY_STATUS: dict[int, type[errors.CiteloopError]] = {
    error.status: error
    for error in (
        errors.UnauthorizedError,
        errors.ForbiddenError,
        errors.NotFoundError,
        errors.ConflictError,
        errors.TooLargeError,
        errors.InvalidInputError,
        errors.OverloadedError,
        errors.UnavailableError,
    )
}


def error_from_response(
    status: int, body: bytes | bytearray, retry_after: str | None
) -> errors.CiteloopError:
    """The error for a problem document, or for whatever a proxy sent in its place."""
    seconds = float(retry_after) if retry_after and retry_after.isdecimal() else None
    with contextlib.suppress(ValueError, TypeError, KeyError):
        problem = json.loads(body)
        return error_for(status, problem["code"], problem["detail"], seconds)
    if status == errors.TooLargeError.status:
        return errors.TooLargeError(
            "A proxy in front of the service refuses a body this large. Raise the proxy's limit."
        )
    if status == errors.OverloadedError.status or status >= 500:
        return _BY_STATUS.get(status, errors.UnavailableError)(
            f"The service, or a proxy in front of it, answered HTTP {status}. Try again soon.",
            retry_after=seconds,
        )
    return unexpected_response(f"HTTP {status}")


def error_for(
    status: int, code: str, message: str, retry_after: float | None = None
) -> errors.CiteloopError:
    kind = _BY_STATUS.get(status, errors.CiteloopError)
    # A 503 that names no time to wait needs someone to mend the service.
    if kind is errors.UnavailableError and retry_after is None:
        kind = errors.ConfigurationError
    return kind(message, code=code, retry_after=retry_after)


def unexpected_response(what: str) -> errors.CiteloopError:
    return errors.CiteloopError(
        f"The server answered with {what}, which is not a Citeloop reply. Check the URL.",
        code="unexpected_response",
    )
