"""Accepts jobs, and tells their owners how they stand."""

import asyncio
import builtins
import contextlib
import logging
from collections.abc import AsyncGenerator, Sequence
from typing import Any, cast

from citeloop.errors import ConflictError, NotFoundError, OverloadedError
from citeloop.jobs import health, metrics
from citeloop.jobs.connection import Connection, RefusalError, as_record
from citeloop.jobs.feed import PAGE, Feed
from citeloop.jobs.messages import INDEX_TASK, QUERY_TASK, celery_message
from citeloop.jobs.rates import Rates
from citeloop.jobs.records import (
    QUEUE_OF,
    Kind,
    QueryOrder,
    age_of,
    digest,
    new_job_id,
    parse_job,
    read_page,
)
from citeloop.jobs.threads import Threads, thread_address
from citeloop.schemas import (
    IndexJob,
    IndexRequest,
    JobError,
    Owner,
    Page,
    Query,
    QueryRequest,
    Readiness,
    ToolResult,
    Turn,
)
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

_CANCELLED = JobError(code="cancelled", message="The job was cancelled on request.")
_BEYOND_ANY_SEQ = 2**53


class JobStore:
    """One for each process, used from one event loop. A key's name sees only its own jobs."""

    def __init__(self, settings: Settings, connection: Connection | None = None) -> None:
        self._settings = settings
        self._connection = connection or Connection(settings)
        self._feed = Feed(self._connection, settings.outage_patience)
        self.threads = Threads(self._connection)
        self.rates = Rates(self._connection)

    async def submit_query(
        self,
        request: QueryRequest,
        key_name: str = "",
        idempotency_key: str | None = None,
        *,
        history: Sequence[Turn] = (),
    ) -> Query:
        """`history` is for callers that keep the conversation themselves."""
        order = QueryOrder(request=request, key_name=key_name, history=list(history))
        owner = Owner(key=key_name, user=request.user)
        job = await self._submit(
            "query",
            key_name,
            idempotency_key,
            order.model_dump_json(exclude_none=True),
            question=request.question,
            thread=request.thread_id and thread_address(owner, request.thread_id),
        )
        return cast(Query, job)

    async def submit_index(
        self, request: IndexRequest, key_name: str = "", idempotency_key: str | None = None
    ) -> IndexJob:
        payload = request.model_dump_json(exclude_none=True)
        # Urgent, or one upload would wait behind every batch of a large sync.
        job = await self._submit("index", key_name, idempotency_key, payload, urgent=True)
        return cast(IndexJob, job)

    async def get(
        self, kind: Kind, job_id: str, key_name: str = "", wait: float = 0
    ) -> Query | IndexJob:
        """The job, once it has ended or `wait` seconds have passed."""
        job = parse_job(kind, as_record(await self._on_job("get", kind, job_id, key_name)))
        if job.finished or not wait:
            return job
        with contextlib.suppress(TimeoutError):
            # No event comes after this seq, so the trace yields nothing and only ends.
            trace = self.follow(kind, job_id, key_name, after=_BEYOND_ANY_SEQ)
            async with asyncio.timeout(wait):
                await anext(trace, None)
        return await self.get(kind, job_id, key_name)

    async def list(
        self, kind: Kind, key_name: str = "", cursor: str | None = None, limit: int = 50
    ) -> Page[Any]:
        """Newest first."""
        listing = digest(kind, key_name)
        records, following = await read_page(self._connection, "job", listing, cursor, limit)
        return Page(items=[parse_job(kind, record) for record in records], next=following)

    async def cancel(self, kind: Kind, job_id: str, key_name: str = "") -> Query | IndexJob:
        """End the job now, whether or not its worker hears of it. One that has ended stays so."""
        error = _CANCELLED.model_dump_json()
        record = await self._on_job("cancel", kind, job_id, key_name, error=error)
        return parse_job(kind, as_record(record))

    def follow(
        self, kind: Kind, job_id: str, key_name: str = "", after: int = 0
    ) -> AsyncGenerator[tuple[int, str]]:
        """Each event's `seq` and JSON: the past, then live, up to the terminal one."""

        async def read(seen: int) -> tuple[builtins.list[str], bool]:
            events, ended = await self._on_job(
                "read_trace", kind, job_id, key_name, first=f"{seen + 1}-0", limit=PAGE
            )
            return events, bool(ended)

        return self._feed.follow(job_id, min(max(after, 0), _BEYOND_ANY_SEQ), read)

    async def observation(self, job_id: str, call_id: str, key_name: str = "") -> ToolResult:
        text = await self._on_job("observation", "query", job_id, key_name, call_id=call_id)
        if text is None:
            raise NotFoundError(
                "This query has no such tool result. Take a `call_id` from an `observation` event."
            )
        return ToolResult(call_id=call_id, text=text)

    async def readiness(self) -> Readiness:
        return await health.check_readiness(self._connection)

    async def metrics(self) -> bytes:
        """In Prometheus's text format."""
        tallies = as_record(await self._connection.run("tallies"))
        return metrics.render(await health.take_census(self._connection), tallies)

    async def aclose(self) -> None:
        await self._feed.aclose()
        await self._connection.aclose()

    async def _submit(
        self, kind: Kind, key_name: str, idempotency_key: str | None, payload: str, **more: Any
    ) -> Query | IndexJob:
        job_id, queue, limit = new_job_id(), QUEUE_OF[kind], self._settings.max_queued_jobs
        task_name = QUERY_TASK if kind == "query" else INDEX_TASK
        if idempotency_key:
            more |= {
                "idempotency": digest(kind, key_name, idempotency_key),
                "fingerprint": digest(payload),
            }
        try:
            record = await self._connection.run(
                "submit",
                id=job_id,
                kind=kind,
                queue=queue,
                listing=digest(kind, key_name),
                payload=payload,
                message=celery_message(self._settings, queue, task_name, job_id),
                max_queued=limit,
                **more,
            )
        except RefusalError as refusal:
            if refusal.reason == "queue_full":
                raise OverloadedError(
                    f"The queue `{queue}` is full ({limit} jobs). Try again soon, or add workers.",
                    code="queue_full",
                    retry_after=5,
                ) from None
            raise ConflictError(
                "This Idempotency-Key was used for a different request. Send a new key.",
                code="idempotency_key_reused",
            ) from None
        job = parse_job(kind, as_record(record))
        logger.info("accepted", extra={"job_id": job.id})
        return job

    async def _on_job(
        self, operation: str, kind: Kind, job_id: str, key_name: str, **arguments: Any
    ) -> Any:
        age = age_of(job_id)
        try:
            if age is not None:
                listing = digest(kind, key_name)
                return await self._connection.run(
                    operation, id=job_id, listing=listing, **arguments
                )
        except RefusalError as refusal:
            retention = self._settings.job_retention
            if refusal.reason == "missing" and age is not None and age > retention:
                raise NotFoundError(
                    f"This job has expired: jobs are kept for {retention:g} s after they end. "
                    "Submit it again, or raise CITELOOP_JOB_RETENTION.",
                    code="job_expired",
                ) from None
        raise NotFoundError("There is no such job. Check its id, and the API key that made it.")
