"""The registry of job kinds. The store, the metrics and the workers know a kind only from here.

To add one, write a handler (see `workers.runtime.handlers`) and register it below.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from citeloop.schemas import AuditAction, IndexJob, Job, Query, ReviewJob

Queue = Literal["queries", "ingest"]

QUEUES: tuple[Queue, ...] = get_args(Queue)


@dataclass(frozen=True)
class JobKind:
    name: str
    """Stored in records, keys and Celery messages, so it can never change."""
    queue: Queue
    """Where the job's own task and its batches run. Kinds can share a queue."""
    schema: type[Job]
    success_event: str
    """The type of the event that ends the trace of a job that succeeded."""
    handler: str
    """`module:class`. Only a worker of the kind's queue imports it."""
    urgent: bool = False
    """Whether a new job goes to the front of its queue."""
    audit_action: AuditAction | None = None
    """What the audit log says that its caller did."""

    def task_name(self, *, batch: bool = False) -> str:
        return f"citeloop.{self.name}_batch" if batch else f"citeloop.{self.name}"


KINDS: dict[str, JobKind] = {}


def register(kind: JobKind) -> None:
    KINDS[kind.name] = kind


def kinds_on(queue: Queue) -> list[JobKind]:
    return [kind for kind in KINDS.values() if kind.queue == queue]


register(
    JobKind(
        "query",
        "queries",
        Query,
        "answer",
        "workers.query.handler:QueryHandler",
        audit_action="asked",
    )
)
# Urgent, or one upload would wait behind every batch of a large sync.
register(
    JobKind(
        "index",
        "ingest",
        IndexJob,
        "indexed",
        "workers.ingest.handler:IndexHandler",
        urgent=True,
        audit_action="indexed",
    )
)
# It shares the query's handler, and so its models and its throttle.
register(
    JobKind(
        "review",
        "queries",
        ReviewJob,
        "reviewed",
        "workers.query.handler:QueryHandler",
        audit_action="asked",
    )
)
