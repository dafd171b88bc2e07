"""How jobs are queued, run and kept."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from citeloop.settings.group import SettingsGroup

_DAY = 24 * 3600
_CENTURY = 36_500 * _DAY

LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
]


class JobSettings(SettingsGroup):
    """Jobs and workers"""

    query_concurrency: int = Field(256, ge=1, le=4096)
    """The questions that one query worker runs at once."""
    ingest_concurrency: int = Field(2, ge=1, le=64)
    """The batches of files that one ingest worker runs at once."""
    review_concurrency: int = Field(64, ge=1, le=4096)
    """The cells of one review that run at once, for each query worker."""
    max_review_cells: int = Field(10_000, ge=1, le=30_000)
    """The most cells that a review may have: its documents times its questions."""
    max_queued_jobs: int = Field(10_000, ge=1)
    """The jobs of each kind that may wait. Past it, a caller who has a tenth of them gets a 429."""
    lease: float = Field(8, ge=1, le=3600)
    """Seconds without a heartbeat, after which a worker's jobs go to another."""
    drain_timeout: float = Field(20, ge=0, le=_DAY)
    """Seconds that a worker lets its jobs finish after SIGTERM, before it hands them over."""
    outage_patience: float = Field(30, ge=0, le=_DAY)
    """Seconds that a job waits for Chroma, or a subscriber for Redis, before it fails."""
    job_retention: float = Field(_DAY, ge=1, le=_CENTURY)
    """Seconds that a job, its trace and its `Idempotency-Key` are kept after its end."""
    review_retention: float = Field(30 * _DAY, ge=1, le=_CENTURY)
    """Seconds that a review is kept after its end, with its grid."""
    thread_retention: float = Field(90 * _DAY, ge=1, le=_CENTURY)
    """Seconds that a thread is kept after its last question."""
    log_level: LogLevel = "info"
    """`debug`, `info`, `warning` or `error`. Libraries log from `warning` up, whatever it is."""
    log_format: Literal["json", "text"] = "json"
    """How services write their logs: one JSON object a line, or plain text."""
