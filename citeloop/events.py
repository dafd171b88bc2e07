"""The events of a trace: one tagged union for producers and consumers alike."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from citeloop.schemas import IndexResult, JobError, QueryResult, Response, ReviewResult, Usage

PREVIEW_CHARACTERS = 500

GuardrailStage = Literal["question", "tool_result", "web_query", "answer"]
GuardrailAction = Literal["block", "redact", "flag"]


class BaseEvent(Response):
    """Producers leave `job_id` and `seq` out: whoever keeps the trace sets them."""

    job_id: str = ""
    seq: int = 0
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))


class StepEvent(BaseEvent):
    step: int


class QueuedEvent(BaseEvent):
    type: Literal["queued"] = "queued"
    attempt: int = 0


class StartedEvent(BaseEvent):
    type: Literal["started"] = "started"
    attempt: int


class ResumedEvent(BaseEvent):
    """Another worker took over. Tokens since the last finished step are void."""

    type: Literal["resumed"] = "resumed"
    attempt: int


class WaitingEvent(BaseEvent):
    type: Literal["waiting"] = "waiting"
    reason: str
    step: int | None = None


class TokenEvent(StepEvent):
    """Provisional model output. Only the `answer` event has passed the check."""

    type: Literal["token"] = "token"
    text: str


class RetractedEvent(StepEvent):
    """Drop this step's tokens."""

    type: Literal["retracted"] = "retracted"
    reason: str


class ThoughtEvent(StepEvent):
    type: Literal["thought"] = "thought"
    text: str


class ActionEvent(StepEvent):
    type: Literal["action"] = "action"
    call_id: str
    tool: str
    arguments: dict[str, Any]


class ObservationEvent(StepEvent):
    type: Literal["observation"] = "observation"
    call_id: str
    tool: str
    preview: str
    truncated: bool = False
    error: str | None = None
    duration_ms: int


class ReflectionEvent(StepEvent):
    type: Literal["reflection"] = "reflection"
    text: str
    confidence: float


class JudgementEvent(StepEvent):
    """The judge was asked about this step's draft. Code verifies its reply, and then decides."""

    type: Literal["judgement"] = "judgement"
    model: str
    preview: str
    truncated: bool = False
    error: str | None = None
    """Why there was no reply, which leaves the decision to the local model."""
    usage: Usage
    duration_ms: int


class GuardrailEvent(StepEvent):
    type: Literal["guardrail"] = "guardrail"
    rule: str
    stage: GuardrailStage
    action: GuardrailAction


class NoticeEvent(StepEvent):
    """Something that the asker should know, such as a tool that is not on offer."""

    type: Literal["notice"] = "notice"
    text: str


class ProgressEvent(BaseEvent):
    type: Literal["progress"] = "progress"
    done: int
    total: int
    path: str | None = None
    detail: str | None = None
    """How far a long file has come, such as "page 120 of 2,000"."""
    page: int | None = None
    pages: int | None = None
    """While a long file is read: it has come to `page` of these."""
    embedded: int | None = None
    chunks: int | None = None
    """Once an index job has read its files: `embedded` of these chunks have their vectors."""


class AnswerEvent(BaseEvent):
    type: Literal["answer"] = "answer"
    result: QueryResult
    step: int | None = None


class IndexedEvent(BaseEvent):
    type: Literal["indexed"] = "indexed"
    result: IndexResult


class ReviewedEvent(BaseEvent):
    type: Literal["reviewed"] = "reviewed"
    result: ReviewResult


class FailedEvent(BaseEvent):
    type: Literal["failed"] = "failed"
    error: JobError


class CancelledEvent(BaseEvent):
    type: Literal["cancelled"] = "cancelled"
    error: JobError


TerminalEvent = AnswerEvent | IndexedEvent | ReviewedEvent | FailedEvent | CancelledEvent
Event = (
    QueuedEvent
    | StartedEvent
    | ResumedEvent
    | WaitingEvent
    | TokenEvent
    | RetractedEvent
    | ThoughtEvent
    | ActionEvent
    | ObservationEvent
    | ReflectionEvent
    | JudgementEvent
    | GuardrailEvent
    | NoticeEvent
    | ProgressEvent
    | TerminalEvent
)

EVENT_ADAPTER: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def parse_event(data: str | bytes) -> Event | None:
    """Read an event's JSON. A type from a later version gives None, to be passed over."""
    try:
        return EVENT_ADAPTER.validate_json(data)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_invalid":
            return None
        raise
