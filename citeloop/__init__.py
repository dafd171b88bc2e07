"""Answers questions about a folder of documents. It cites or it declines.

The names in `__all__` are the whole public interface. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.embedded import Agent
    from citeloop.client import AsyncClient, Client
    from citeloop.errors import (
        CiteloopError,
        ConfigurationError,
        ConflictError,
        DeadlineExceededError,
        ForbiddenError,
        InvalidInputError,
        ModelError,
        NotFoundError,
        OverloadedError,
        TooLargeError,
        UnauthorizedError,
        UnavailableError,
        UnreadableFileError,
    )
    from citeloop.events import (
        ActionEvent,
        AnswerEvent,
        CancelledEvent,
        Event,
        FailedEvent,
        GuardrailEvent,
        IndexedEvent,
        JudgementEvent,
        NoticeEvent,
        ObservationEvent,
        ProgressEvent,
        QueuedEvent,
        ReflectionEvent,
        ResumedEvent,
        RetractedEvent,
        ReviewedEvent,
        StartedEvent,
        ThoughtEvent,
        TokenEvent,
        WaitingEvent,
    )
    from citeloop.extensions import Evidence, Stage, Verdict
    from citeloop.schemas import (
        AuditEntry,
        Callback,
        Citation,
        Claim,
        DailyUsage,
        Document,
        DocumentText,
        Feedback,
        FeedbackEntry,
        FileProblem,
        Identity,
        IndexJob,
        IndexResult,
        IndexState,
        Job,
        JobError,
        Landmark,
        Memory,
        Page,
        Passage,
        Query,
        QueryOptions,
        QueryResult,
        Readiness,
        ReviewCell,
        ReviewColumn,
        ReviewJob,
        ReviewResult,
        ReviewRow,
        SearchResults,
        TableColumn,
        TableInfo,
        TableResult,
        Thread,
        ToolResult,
        Turn,
        Usage,
    )

__all__ = [
    "ActionEvent",
    "Agent",
    "AnswerEvent",
    "AsyncClient",
    "AuditEntry",
    "Callback",
    "CancelledEvent",
    "Citation",
    "CiteloopError",
    "Claim",
    "Client",
    "ConfigurationError",
    "ConflictError",
    "DailyUsage",
    "DeadlineExceededError",
    "Document",
    "DocumentText",
    "Event",
    "Evidence",
    "FailedEvent",
    "Feedback",
    "FeedbackEntry",
    "FileProblem",
    "ForbiddenError",
    "GuardrailEvent",
    "Identity",
    "IndexJob",
    "IndexResult",
    "IndexState",
    "IndexedEvent",
    "InvalidInputError",
    "Job",
    "JobError",
    "JudgementEvent",
    "Landmark",
    "Memory",
    "ModelError",
    "NotFoundError",
    "NoticeEvent",
    "ObservationEvent",
    "OverloadedError",
    "Page",
    "Passage",
    "ProgressEvent",
    "Query",
    "QueryOptions",
    "QueryResult",
    "QueuedEvent",
    "Readiness",
    "ReflectionEvent",
    "ResumedEvent",
    "RetractedEvent",
    "ReviewCell",
    "ReviewColumn",
    "ReviewJob",
    "ReviewResult",
    "ReviewRow",
    "ReviewedEvent",
    "SearchResults",
    "Stage",
    "StartedEvent",
    "TableColumn",
    "TableInfo",
    "TableResult",
    "ThoughtEvent",
    "Thread",
    "TokenEvent",
    "TooLargeError",
    "ToolResult",
    "Turn",
    "UnauthorizedError",
    "UnavailableError",
    "UnreadableFileError",
    "Usage",
    "Verdict",
    "WaitingEvent",
]

_LIGHT_MODULES = ("errors", "schemas", "events", "extensions", "client")


def __getattr__(name: str) -> Any:
    """Load names on first use: every process imports this package, and few need them."""
    if name == "Agent":
        from citeloop.service_packages import import_service

        return import_service("agent.embedded").Agent
    if name in __all__:
        for module in _LIGHT_MODULES:
            if value := getattr(import_module(f"{__name__}.{module}"), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
