"""Errors that a person can act on. Each message names the cause, then the remedy."""

import re


class CiteloopError(Exception):
    """The base of every error that Citeloop raises on purpose.

    `code` is stable, so programs may branch on it. `status` is its HTTP status, and
    `retry_after` the seconds to wait, where waiting helps.
    """

    code = "internal_error"
    status = 500

    def __init__(
        self, message: str, *, code: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.retry_after = retry_after


class ConfigurationError(CiteloopError):
    """A setting is wrong or missing. Whoever runs the service can mend it."""

    code = "bad_configuration"
    status = 503


class InvalidInputError(CiteloopError):
    """The request is wrong. The caller can mend it."""

    code = "invalid_input"
    status = 422


class UnreadableFileError(InvalidInputError):
    """A file gives no text. The message is the reason that the catalogue lists."""

    code = "unreadable_file"


class UnauthorizedError(CiteloopError):
    """The API key is missing or unknown."""

    code = "unauthorized"
    status = 401


class ForbiddenError(CiteloopError):
    """The caller is known, and may not do this."""

    code = "forbidden"
    status = 403


class NotFoundError(CiteloopError):
    """There is no such job, document, thread or memory."""

    code = "not_found"
    status = 404


class ConflictError(CiteloopError):
    """The request contradicts what is already there."""

    code = "conflict"
    status = 409


class TooLargeError(CiteloopError):
    """The request is over a size limit."""

    code = "too_large"
    status = 413


class OverloadedError(CiteloopError):
    """A limit on load was reached. The same request can succeed later."""

    code = "overloaded"
    status = 429


class ModelError(CiteloopError):
    """The chat model refused or failed, and retrying did not help."""

    code = "model_error"
    status = 502


class UnavailableError(CiteloopError):
    """Something that Citeloop needs cannot be reached."""

    code = "unavailable"
    status = 503


class DiskFullError(UnavailableError):
    """Redis or Chroma has no room to write."""

    code = "disk_full"
    # How each message begins. Clients of a paused server know its refusal by this.
    OPENING = "Disk full:"
    # What Chroma passes on from SQLite, which gives the second for a quota.
    CHROMA_WORDS = re.compile("database or disk is full|disk I/O error")

    def __init__(self, message: str) -> None:
        super().__init__(message, retry_after=5)


class DeadlineExceededError(CiteloopError):
    """A run used up its `timeout`."""

    code = "deadline_exceeded"
    status = 504
