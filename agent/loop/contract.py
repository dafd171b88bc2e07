"""What the agent is given, and where its events go. It knows nothing else of its host."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from citeloop.events import Event
from citeloop.schemas import Owner, QueryOptions, QueryResult, Turn


@dataclass(frozen=True)
class RunRequest:
    question: str
    history: Sequence[Turn] = ()
    paths: Sequence[str] | None = None
    options: QueryOptions = field(default_factory=QueryOptions)
    owner: Owner = field(default_factory=Owner)
    # The first attempt's start, so that a crash does not extend the deadline.
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class RunOutcome:
    result: QueryResult
    # The question after guardrails: the only form of it that may be kept.
    question: str


class Journal(Protocol):
    async def record(
        self,
        events: Sequence[Event],
        *,
        checkpoint: str | None = None,
        observations: Mapping[str, str] | None = None,
        question: str | None = None,
    ) -> None:
        """Keep the events, the checkpoint and whole tool results (by call id), all or none.

        `question` replaces the question as it was asked, after a guardrail has masked it.
        Each token comes in a call of its own: a journal that pays for writes batches them.
        """
