"""Structured logs on standard error, with the job's id and without secrets."""

import contextlib
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from citeloop.settings import Settings

_OUR_PACKAGES = ("agent", "api", "citeloop", "mcp_server", "workers")
_SECRET_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
)
_SHORTEST_SECRET = 4
_STANDARD_FIELDS = frozenset(vars(logging.makeLogRecord({}))) | {"message", "color_message"}

_job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(settings))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # At their lower levels, libraries log whole prompts and request headers.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for package in _OUR_PACKAGES:
        logging.getLogger(package).setLevel(level)
    logging.captureWarnings(True)


@contextlib.contextmanager
def job_context(job_id: str) -> Iterator[None]:
    """Whatever is logged inside, by any library, carries this id."""
    token = _job_id.set(job_id)
    try:
        yield
    finally:
        _job_id.reset(token)


class Scrubber:
    """Masks the secrets that this process was given, wherever they turn up in a text."""

    def __init__(self, settings: Settings) -> None:
        secrets = {secret for secret in _secrets(settings) if len(secret) >= _SHORTEST_SECRET}
        longest_first = sorted(secrets, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def __call__(self, text: str) -> str:
        return self._pattern.sub("***", text)


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._scrub = Scrubber(settings)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "logger": record.name}
        message = self._scrub(record.getMessage())
        fields = {"job_id": _job_id.get()} | {
            name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        extra = {
            name: value if isinstance(value, int | float) else self._scrub(str(value))
            for name, value in fields.items()
            if value is not None
        }
        if self._as_json:
            return json.dumps(head | {"message": message} | extra)
        # Indented, so that a line break in someone's text cannot pass for an entry.
        words = [*head.values(), message, *(f"{name}={value}" for name, value in extra.items())]
        return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", " ".join(words)).replace("\n", "\n  ")


def _secrets(settings: Settings) -> Iterator[str]:
    yield from (os.environ.get(name, "") for name in _SECRET_VARIABLES)
    yield from settings.key_names
    for name, setting in settings:
        for value in setting if isinstance(setting, list) else [setting]:
            if isinstance(value, SecretStr):
                yield value.get_secret_value()
            elif isinstance(value, str) and name.endswith("url"):
                password = urlsplit(value).password or ""
                yield from (password, unquote(password))
