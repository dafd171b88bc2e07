"""What a run is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from agent.tools.cells import CellPlace
from citeloop.schemas import Owner, QueryOptions, QueryResult, Turn, Usage


@dataclass(frozen=True)
class RunRequest:
    question: str
    history: Sequence[Turn] = ()
    paths: Sequence[str] | None = None
    options: QueryOptions = field(default_factory=QueryOptions)
    owner: Owner = field(default_factory=Owner)
    # The first attempt's start, so that a crash does not extend the deadline.
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    # A cell leaves no memory, and yields the model to questions.
    cell: CellPlace | None = None
    instructions: str = ""


@dataclass(frozen=True)
class RunOutcome:
    result: QueryResult
    # The question after guardrails: the only form of it that may be kept.
    question: str
    clearance: str | None = None
    # Without that of its cells.
    own_usage: Usage = field(default_factory=Usage)
