"""Turns a provider's HTTP failure into the error that says what the loop can do about it."""

import re
from urllib.parse import urlsplit

from citeloop.errors import (
    CiteloopError,
    InvalidInputError,
    ModelError,
    OverloadedError,
    UnavailableError,
)

_TOO_LONG = re.compile(
    r"context.{0,20}(length|window|size|limit)|(input|prompt) is too long|too many input tokens",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content.(filter|management policy|policy.violation)|violating our usage policy", re.IGNORECASE
)
_ABOUT_STATE = re.compile(
    r"`?signature`? in `?thinking|thinking`? blocks?|reasoning_(content|details)|encrypted.content",
    re.IGNORECASE,
)


class StateRefusedError(ModelError):
    """Claude binds its thinking to the text before it, which changes when a run is shortened."""


def status_error(status: int, detail: str, retry_after: str | None, remedy: str) -> CiteloopError:
    """`remedy` is for a refusal that no retry can mend."""
    detail = " ".join(detail.split())[:300].rstrip(".")
    if status in (429, 529):
        seconds = float(retry_after) if retry_after and retry_after.isdecimal() else None
        return OverloadedError(f"The model is throttling requests: {detail}.", retry_after=seconds)
    if status == 413 or _TOO_LONG.search(detail):
        return InvalidInputError(f"The prompt is too long: {detail}.", code="context_exceeded")
    if _FILTERED.search(detail):
        return filtered("request")
    if status >= 500 or status in (408, 424):
        return UnavailableError(f"The model failed with status {status}: {detail}.")
    kind = StateRefusedError if _ABOUT_STATE.search(detail) else ModelError
    return kind(
        f"The model refused the request with status {status}: {detail}. {remedy}",
        code="model_refused",
    )


def filtered(what: str) -> ModelError:
    return ModelError(
        f"The content filter of the model's provider stopped the {what}. Reword the question, or "
        "change the filter's settings there.",
        code="model_filtered",
    )


def connection_error(url: str, error: BaseException) -> UnavailableError:
    # The rest of an address, like the error's own text, can hold a secret.
    host = urlsplit(url).netloc.rpartition("@")[2]
    return UnavailableError(
        f"The connection to the model at {host} failed ({type(error).__name__})."
    )
