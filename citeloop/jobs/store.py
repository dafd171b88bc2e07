"""Accepts jobs, and tells their owners how they stand."""

import asyncio
import builtins
import contextlib
import json
import logging
from collections.abc import AsyncGenerator, Sequence
from typing import Any, cast

from citeloop import telemetry
from citeloop.errors import (
    CiteloopError,
    ConflictError,
    InvalidInputError,
    NotFoundError,
    OverloadedError,
)
from citeloop.jobs import health, metrics
from citeloop.jobs.callbacks import check_callback_url
from citeloop.jobs.connection import RedisConnection, RefusalError, as_record, milliseconds
from citeloop.jobs.feed import PAGE, TraceFeed
from citeloop.jobs.kinds import KINDS
from citeloop.jobs.messages import celery_message
from citeloop.jobs.oversight import Oversight, seconds_until_tomorrow
from citeloop.jobs.rates import RateLimiter
from citeloop.jobs.records import (
    CANCELLED,
    CURSOR,
    QueryPayload,
    Submitter,
    age_of,
    digest,
    new_job_id,
    parse_job,
    read_page,
)
from citeloop.jobs.reviews import rows_of
from citeloop.jobs.task import BatchOutcome
from citeloop.jobs.threads import ThreadStore, thread_address
from citeloop.schemas import (
    Feedback,
    FeedbackEntry,
    IndexJob,
    IndexRequest,
    Job,
    Owner,
    Page,
    Query,
    QueryRequest,
    Readiness,
    ReviewColumn,
    ReviewJob,
    ReviewRequest,
    ReviewRow,
    ToolResult,
    Turn,
)
from citeloop.settings import Settings
from citeloop.wording import BAD_CURSOR

logger = logging.getLogger(__name__)

_BEYOND_ANY_SEQ = 2**53
_CELLS_A_PAGE = 3000


class JobStore:
    """One for each process, used from one event loop. A key's name sees only its own jobs."""

    def __init__(self, settings: Settings, connection: RedisConnection | None = None) -> None:
        self._settings = settings
        self._connection = connection or RedisConnection(settings)
        self._feed = TraceFeed(self._connection, settings.outage_patience)
        self.threads = ThreadStore(self._connection)
        self.rates = RateLimiter(self._connection)
        self.oversight = Oversight(settings, self._connection)

    async def submit(
        self,
        kind: str,
        payload: str,
        key_name: str = "",
        idempotency_key: str | None = None,
        *,
        submitter: Submitter | None = None,
        callback_url: str | None = None,
        **fields: Any,
    ) -> Job:
        """Record and enqueue a job of any kind. Its handler is given `payload`.

        `fields` go to the script: a query has a `question`, and perhaps a `user` and a `thread`.
        """
        settings, job_id, job_kind = self._settings, new_job_id(), KINDS[kind]
        if callback_url:
            check_callback_url(callback_url, settings)
        who = (submitter or Submitter(name=key_name)).model_copy(update={"key_name": key_name})
        if idempotency_key:
            fields["idempotency"] = digest(kind, key_name, idempotency_key)
            fields["fingerprint"] = digest(payload)
        queue = job_kind.queue
        sending = {"messaging.system": "celery", "messaging.destination.name": queue}
        try:
            with telemetry.span(f"send {queue}", sending, "producer"):
                record = await self._connection.run(
                    "submit",
                    id=job_id,
                    kind=kind,
                    queue=queue,
                    urgent=job_kind.urgent,
                    listing=digest(kind, key_name),
                    payload=payload,
                    message=celery_message(settings, queue, job_kind.task_name(), job_id),
                    max_queued=settings.max_queued_jobs,
                    submitter=who.model_dump_json(exclude_defaults=True),
                    caller=who.name,
                    clearance=who.clearance,
                    audit_action=job_kind.audit_action if settings.admins else None,
                    token_limit=settings.daily_token_limit or None if queue == "queries" else None,
                    callback_url=callback_url,
                    traceparent=telemetry.traceparent(),
                    **fields,
                )
        except RefusalError as refusal:
            raise self._not_accepted(str(refusal), queue) from None
        job = parse_job(as_record(record))
        logger.info("accepted", extra={"job_id": job.id})
        return job

    async def submit_query(
        self,
        request: QueryRequest,
        key_name: str = "",
        idempotency_key: str | None = None,
        *,
        history: Sequence[Turn] = (),
        submitter: Submitter | None = None,
    ) -> Query:
        """`history` is for callers that keep the conversation themselves."""
        payload = QueryPayload(request=request, key_name=key_name, history=list(history))
        owner = Owner(key=key_name, user=request.user)
        job = await self.submit(
            "query",
            payload.model_dump_json(exclude_none=True),
            key_name,
            idempotency_key,
            submitter=submitter,
            question=request.question,
            user=request.user,
            thread=thread_address(owner, request.thread_id) if request.thread_id else None,
            callback_url=request.callback_url,
        )
        return cast(Query, job)

    async def submit_index(
        self,
        request: IndexRequest,
        key_name: str = "",
        idempotency_key: str | None = None,
        *,
        submitter: Submitter | None = None,
    ) -> IndexJob:
        payload = request.model_dump_json(exclude_none=True)
        job = await self.submit(
            "index",
            payload,
            key_name,
            idempotency_key,
            submitter=submitter,
            callback_url=request.callback_url,
        )
        return cast(IndexJob, job)

    async def submit_review(
        self,
        request: ReviewRequest,
        screened: Sequence[ReviewColumn],
        key_name: str = "",
        idempotency_key: str | None = None,
        *,
        submitter: Submitter | None = None,
    ) -> ReviewJob:
        """`screened` are the columns as the guardrails left them. Only those outlast the job."""
        job = await self.submit(
            "review",
            request.model_dump_json(exclude_none=True),
            key_name,
            idempotency_key,
            submitter=submitter,
            callback_url=request.callback_url,
            question="\n".join(column.question for column in screened),
            columns=json.dumps([column.model_dump() for column in screened]),
            retention=milliseconds(self._settings.review_retention),
        )
        return cast(ReviewJob, job)

    async def review_rows(
        self, review: ReviewJob, key_name: str = "", cursor: str | None = None, limit: int = 100
    ) -> Page[ReviewRow]:
        if cursor and not CURSOR.fullmatch(cursor):
            raise InvalidInputError(BAD_CURSOR, code="invalid_cursor")
        width, start = len(review.columns), min(int(cursor or 0), review.total)
        end = start + min(limit, _CELLS_A_PAGE // width)
        found = await self._on_job(
            "read_some_batches",
            "review",
            review.id,
            key_name,
            first=start * width + 1,
            last=end * width,
        )
        rows = list(rows_of(review.columns, [BatchOutcome.of(*fields) for fields in found]))
        return Page(items=rows, next=str(end) if end * width < review.total else None)

    async def delete(self, kind: str, job_id: str, key_name: str = "") -> None:
        await self._on_job("delete", kind, job_id, key_name, error=CANCELLED.model_dump_json())

    async def get(self, kind: str, job_id: str, key_name: str = "", wait: float = 0) -> Job:
        """The job, once it has ended or `wait` seconds have passed."""
        job = parse_job(as_record(await self._on_job("get", kind, job_id, key_name)))
        if job.finished or not wait:
            return job
        with contextlib.suppress(TimeoutError):
            # No event comes after this seq, so the trace yields nothing and only ends.
            trace = self.follow(kind, job_id, key_name, after=_BEYOND_ANY_SEQ)
            async with asyncio.timeout(wait):
                await anext(trace, None)
        return await self.get(kind, job_id, key_name)

    async def list(
        self, kind: str, key_name: str = "", cursor: str | None = None, limit: int = 50
    ) -> Page[Any]:
        """Newest first."""
        listing = digest(kind, key_name)
        records, following = await read_page(self._connection, "job", listing, cursor, limit)
        return Page(items=[parse_job(record) for record in records], next=following)

    async def cancel(
        self, kind: str, job_id: str, key_name: str = "", question: str | None = None
    ) -> Job:
        """End the job now, whether or not its worker hears of it. One that has ended stays so.

        `question` is kept in place of one that no worker has screened.
        """
        error = CANCELLED.model_dump_json()
        record = await self._on_job(
            "cancel", kind, job_id, key_name, error=error, question=question
        )
        return parse_job(as_record(record))

    async def give_feedback(self, entry: FeedbackEntry, key_name: str) -> Feedback:
        """It replaces any earlier feedback on that query."""
        feedback = Feedback(helpful=entry.helpful, comment=entry.comment)
        texts = {"entry": entry.model_dump_json(), "feedback": feedback.model_dump_json()}
        await self._on_job("give_feedback", "query", entry.query_id, key_name, **texts)
        return feedback

    def follow(
        self, kind: str, job_id: str, key_name: str = "", after: int = 0
    ) -> AsyncGenerator[tuple[int, str]]:
        """Each event's `seq` and JSON: the past, then live, up to the terminal one."""

        async def read(seen: int) -> tuple[builtins.list[str], bool]:
            events, ended = await self._on_job(
                "read_trace", kind, job_id, key_name, first=f"{seen + 1}-0", limit=PAGE
            )
            return events, bool(ended)

        return self._feed.follow(KINDS[kind], job_id, min(max(after, 0), _BEYOND_ANY_SEQ), read)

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
        totals = as_record(await self._connection.run("metrics"))
        return metrics.render(await health.read_queue_stats(self._connection), totals)

    async def aclose(self) -> None:
        await self._feed.aclose()
        await self._connection.aclose()

    def _not_accepted(self, reason: str, queue: str) -> CiteloopError:
        if reason == "queue_full":
            return OverloadedError(
                f"The queue `{queue}` is full ({self._settings.max_queued_jobs} jobs). "
                "Try again soon, or add workers.",
                code="queue_full",
                retry_after=5,
            )
        if reason == "daily_limit":
            return OverloadedError(
                f"You have used your {self._settings.daily_token_limit:,} tokens for today. Ask "
                "again after midnight UTC, or have CITELOOP_DAILY_TOKEN_LIMIT raised.",
                code="daily_limit",
                retry_after=seconds_until_tomorrow(),
            )
        return ConflictError(
            "This Idempotency-Key was used for a different request. Send a new key.",
            code="idempotency_key_reused",
        )

    async def _on_job(
        self, operation: str, kind: str, job_id: str, key_name: str, **arguments: Any
    ) -> Any:
        age = age_of(job_id)
        try:
            if age is not None:
                listing = digest(kind, key_name)
                return await self._connection.run(
                    operation, id=job_id, listing=listing, **arguments
                )
        except RefusalError as refusal:
            if str(refusal) == "no_result":
                raise ConflictError(
                    "This query has no answer to judge. Wait for its end.", code="no_result"
                ) from None
            setting = "review_retention" if kind == "review" else "job_retention"
            retention = getattr(self._settings, setting)
            if str(refusal) == "missing" and age is not None and age > retention:
                raise NotFoundError(
                    f"This job has expired: jobs are kept for {retention:g} s after they end. "
                    f"Submit it again, or raise CITELOOP_{setting.upper()}.",
                    code="job_expired",
                ) from None
        raise NotFoundError("There is no such job. Check its id, and the API key that made it.")
