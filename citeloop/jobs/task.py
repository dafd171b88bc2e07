"""A worker's lease on one task, and everything that it may write while it holds it."""

import asyncio
import json
import logging
import secrets
import threading
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel

from citeloop.errors import CiteloopError, UnavailableError
from citeloop.events import Event, ProgressEvent, WaitingEvent
from citeloop.jobs.connection import (
    RECONNECT_PAUSE,
    RedisConnection,
    RefusalError,
    as_record,
    milliseconds,
)
from citeloop.jobs.kinds import KINDS, JobKind, Queue
from citeloop.jobs.messages import celery_message
from citeloop.jobs.metrics import PendingMetrics
from citeloop.jobs.records import StoredTurn, Submitter
from citeloop.schemas import JobError, Turn, Usage
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

SUSPECT_AFTER = 2
"""Crashes with no new checkpoint, after which a task runs in an isolated worker."""

Priority = Literal["quick", "background"]
"""A lone `quick` batch may use a worker's spare slot. `background` waits for all other tasks."""

_FAILURES_WORTH_A_WARNING = 15
_RELEASING_OPERATIONS = {
    *("succeed", "fail", "finish_batch"),
    *("fan_out", "postpone", "requeue", "hand_over", "crashed_in_isolation"),
}


class TaskStopped(Exception):  # noqa: N818 - a signal, like StopIteration
    """The job was cancelled or has ended, or another worker has this task. Leave quietly."""


class BatchOutcome(NamedTuple):
    payload: str
    result: str | None
    error: JobError | None

    @classmethod
    def of(cls, payload: str, result: str | None, error: str | None) -> Self:
        return cls(payload, result, JobError.model_validate_json(error) if error else None)


class Lease(NamedTuple):
    """What a worker learns when it acquires a task."""

    kind: JobKind
    payload: str
    checkpoint: str | None
    is_suspect: bool
    splits: int
    """How often the task crashed in an isolated worker, but with other suspects."""
    history: list[Turn]
    submitter: Submitter
    traceparent: str | None = None
    started_at: datetime | None = None


class Task:
    """Every method raises `TaskStopped` once the lease is lost, and waits while Redis is down."""

    _kind: JobKind

    def __init__(
        self,
        settings: Settings,
        connection: RedisConnection,
        queue: Queue,
        task_id: str,
        lease_token: str | None = None,
    ) -> None:
        self.id = task_id
        self.job_id = task_id.partition(".")[0]
        self.lease_token = lease_token or secrets.token_hex(12)
        self.metrics = PendingMetrics()
        self.stopped = threading.Event()
        self.is_queued = False
        """The lease is ours, but the job has never started."""
        self.has_ended_job = False
        """The job came to its end while this lease was held."""
        self.is_releasing = False
        """The write that gives the lease up has been sent."""
        self._settings = settings
        self._connection = connection
        self._queue = queue
        self._writes = 0

    @property
    def is_batch(self) -> bool:
        return self.id != self.job_id

    async def acquire(self) -> Lease:
        reply = await self._run("acquire")
        kind, payload, checkpoint, status, crashes, splits, turns, *rest = reply
        submitter, traceparent, started = rest
        self._kind, self.is_queued = KINDS[kind], status == "queued"
        return Lease(
            self._kind,
            payload,
            checkpoint,
            is_suspect=crashes >= SUSPECT_AFTER,
            splits=splits,
            history=[StoredTurn.model_validate_json(turn) for turn in turns],
            submitter=Submitter.model_validate_json(submitter or "{}"),
            traceparent=traceparent,
            started_at=started and datetime.fromisoformat(started),
        )

    async def start(self) -> datetime:
        """Announce this attempt, and return when the job's first one started."""
        self.is_queued = False
        started_at, waited = await self._run("start")
        if waited is not None:
            self.metrics.observe("queue_wait_seconds", self._queue, seconds=waited / 1000)
        logger.info("started")
        return datetime.fromisoformat(started_at)

    async def record(
        self,
        events: Sequence[Event],
        *,
        checkpoint: str | None = None,
        observations: Mapping[str, str] | None = None,
        question: str | None = None,
        usage: Usage | None = None,
        advanced: bool = False,
    ) -> None:
        """All or none, and once. Calls must not overlap.

        `advanced` counts as a new checkpoint does, for a task that keeps its work elsewhere.
        """
        self._writes += 1
        await self._write(
            "record",
            events,
            number=self._writes,
            checkpoint=checkpoint,
            observations=dict(observations) if observations else None,
            question=question,
            usage=usage and usage.model_dump(),
            advanced=advanced,
        )

    async def progress(self, event: ProgressEvent) -> None:
        """`event.done` counts this task's files. The trace shows the sum over the job's tasks."""
        members = _members(event, "done")
        await self._run("progress", done=event.done, total=event.total, event=members)

    async def embedding_progress(self, embedded: int, chunks: int) -> None:
        """`embedded` counts this batch's chunks, and `chunks` those of its whole fan-out."""
        await self._run("embedding_progress", embedded=embedded, chunks=chunks)

    async def succeed(
        self,
        result: BaseModel,
        event: Event,
        outcome: str,
        *,
        question: str | None = None,
        turn: Turn | None = None,
        usage: Usage | None = None,
        cited: Sequence[str] = (),
    ) -> None:
        """End the job with `result`, and its trace with `event`. `outcome` is a metric's label.

        `question` replaces the one that was submitted. A job on a thread must give its `turn`.
        """
        await self._write(
            "succeed",
            [event],
            result=result.model_dump_json(),
            outcome=outcome,
            question=question,
            turn=turn and turn.model_dump_json(),
            usage=usage and usage.model_dump(),
            cited=json.dumps(cited),
        )
        self.has_ended_job = True
        logger.info("succeeded", extra={"outcome": outcome})

    async def fail(self, error: CiteloopError) -> None:
        """Fail the job or, for a batch, only that batch."""
        await self._write("fail", (), error=_error_json(error))
        self.has_ended_job = not self.is_batch
        logger.warning("failed: %s", error, extra={"code": error.code})

    async def postpone(self, error: UnavailableError) -> None:
        """Give the task up for a moment, or fail it if `error` has lasted too long."""
        has_failed = await self._write(
            "postpone",
            [WaitingEvent(reason=str(error))],
            error=_error_json(error),
            pause=milliseconds(self._settings.lease / 4),
            patience=milliseconds(self._settings.outage_patience),
        )
        self.has_ended_job = bool(has_failed) and not self.is_batch
        logger.warning("interrupted: %s", error, extra={"code": error.code})

    async def hand_over(self) -> None:
        """Put the task back at the front of its queue. This counts as no crash."""
        await self._run("hand_over")
        logger.info("handed over")

    async def requeue(self, checkpoint: str | None = None) -> None:
        """End this turn, and go on after all that is waiting in the queue."""
        await self._run("requeue", checkpoint=checkpoint)
        logger.info("requeued")

    async def crashed_in_isolation(self, *, alone: bool) -> None:
        await self._run("crashed_in_isolation", alone=alone)

    async def fan_out(
        self,
        payloads: Sequence[str],
        checkpoint: str | None,
        *,
        shared: str | None = None,
        per_worker: int | None = None,
        token_budget: int | None = None,
        priority: Priority | None = None,
    ) -> None:
        """Enqueue a batch for each payload, and give up the lease and the slot.

        This task runs again, from `checkpoint` or else its last one, when all of them have ended.
        With `per_worker`, only so many run at once for each live worker, and the trace shows their
        progress. Once they have used `token_budget`, those that have not begun fail.
        """
        name, batches = self._kind.task_name(batch=True), []
        for number, payload in enumerate(payloads, 1):
            batch_id = f"{self.id}.{self.lease_token}.{number}"
            message = celery_message(self._settings, self._queue, name, batch_id)
            batches.append({"payload": payload, "message": message})
        await self._write(
            "fan_out",
            (),
            round=self.lease_token,
            batches=batches,
            checkpoint=checkpoint,
            shared=shared,
            per_worker=per_worker,
            token_budget=token_budget,
            priority=priority,
        )
        logger.info("fanned out", extra={"batches": len(batches)})

    async def finish_batch(self, result: str, usage: Usage | None = None) -> None:
        await self._run("finish_batch", result=result, usage=usage and usage.model_dump())
        logger.info("batch finished")

    async def batch_outcomes(self) -> list[BatchOutcome]:
        """Those of the last fan-out, in its order."""
        fields = as_record(await self._run("read_batches"))
        return [
            BatchOutcome.of(
                fields[f"payload:{n}"], fields.get(f"result:{n}"), fields.get(f"error:{n}")
            )
            for n in range(1, int(fields.get("count", 0)) + 1)
        ]

    async def shared(self) -> str | None:
        """What the last fan-out gave to all of its batches."""
        shared: str | None = (await self._run("read_fan_out"))[0]
        return shared

    async def batch_usage(self) -> Usage:
        _, input_tokens, output_tokens = await self._run("read_fan_out")
        return Usage(input_tokens=input_tokens or 0, output_tokens=output_tokens or 0)

    async def _write(self, operation: str, events: Sequence[Event], **arguments: Any) -> Any:
        members = [_members(event) for event in events]
        return await self._run(operation, events=members, metrics=self.metrics.take(), **arguments)

    async def _run(self, operation: str, **arguments: Any) -> Any:
        self.is_releasing |= operation in _RELEASING_OPERATIONS
        failures = 0
        while True:
            try:
                return await self._connection.run(
                    operation, task=self.id, lease_token=self.lease_token, **arguments
                )
            except RefusalError:
                raise TaskStopped from None
            except UnavailableError as error:
                if self.stopped.is_set():
                    raise TaskStopped from None
                failures += 1
                if failures == _FAILURES_WORTH_A_WARNING:
                    logger.warning("waiting: %s", error, extra={"code": error.code})
            await asyncio.sleep(RECONNECT_PAUSE * min(failures, 4))


def _members(event: Event, *left_out: str) -> str:
    """An event's JSON as the script's `append` takes it."""
    rest = event.model_dump_json(exclude={"seq", "job_id", "type", *left_out})
    return f'"type":"{event.type}",{rest[1:-1]}'


def _error_json(error: CiteloopError) -> str:
    message = str(error).encode(errors="replace").decode()
    return JobError(code=error.code, message=message).model_dump_json()
