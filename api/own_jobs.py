"""One caller's jobs and threads, as that caller may submit and see them now."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Any, TypeVar

from api.service import Service
from citeloop.access.caller import Caller
from citeloop.errors import ForbiddenError
from citeloop.events import parse_event
from citeloop.jobs.records import Submitter, clearance_of
from citeloop.knowledge.withholding import WITHHELD, Withholding
from citeloop.schemas import (
    FeedbackEntry,
    FeedbackRequest,
    IndexJob,
    IndexRequest,
    Job,
    Page,
    Query,
    QueryRequest,
    ReviewJob,
    ReviewRequest,
    ReviewRow,
    Thread,
    ToolResult,
    Turn,
)

SomeJob = TypeVar("SomeJob", bound=Job)

_SECONDS_BETWEEN_CHECKS = 1


class OwnJobs:
    def __init__(self, service: Service, caller: Caller) -> None:
        self._service, self._store, self._caller = service, service.jobs, caller
        self._key_name = caller.key_name
        self._view = service.knowledge.view(caller.owner())
        self._withholding = Withholding(self._view.hidden)

    async def submit_query(
        self,
        request: QueryRequest,
        idempotency_key: str | None = None,
        history: Sequence[Turn] = (),
    ) -> Query:
        submitter = await self._submitter()
        query = await self._store.submit_query(
            request, self._key_name, idempotency_key, history=history, submitter=submitter
        )
        return await self._shown(query, submitter.clearance)

    async def submit_index(
        self, request: IndexRequest, idempotency_key: str | None = None
    ) -> IndexJob:
        submitter = await self._submitter()
        job = await self._store.submit_index(
            request, self._key_name, idempotency_key, submitter=submitter
        )
        return await self._shown(job, submitter.clearance)

    async def submit_review(
        self, request: ReviewRequest, idempotency_key: str | None = None
    ) -> ReviewJob:
        submitter, screen = await self._submitter(), self._service.screen
        screened = [
            column.model_copy(
                update={
                    "name": await screen(column.name),
                    "question": await screen(column.question),
                }
            )
            for column in request.columns
        ]
        review = await self._store.submit_review(
            request, screened, self._key_name, idempotency_key, submitter=submitter
        )
        return await self._shown(review, submitter.clearance)

    async def review_rows(
        self, job_id: str, cursor: str | None, limit: int
    ) -> tuple[ReviewJob, Page[ReviewRow]]:
        review = await self._store.get("review", job_id, self._key_name)
        assert isinstance(review, ReviewJob)
        page = await self._store.review_rows(review, self._key_name, cursor, limit)
        if self._service.settings.access_rules:
            page.items = await self._service.in_thread(self._withholding.rows, page.items)
        return review, page

    async def delete(self, kind: str, job_id: str) -> None:
        await self._store.delete(kind, job_id, self._key_name)
        await self._store.oversight.record(self._caller, "deleted", [], f"{kind} {job_id}")

    async def get(self, kind: str, job_id: str, wait: float = 0) -> Job:
        job = await self._store.get(kind, job_id, self._key_name, wait)
        return await self._shown(job, await self._clearance())

    async def list(self, kind: str, cursor: str | None, limit: int) -> Page[Any]:
        page = await self._store.list(kind, self._key_name, cursor, limit)
        clearance = await self._clearance()
        page.items = [await self._shown(job, clearance) for job in page.items]
        return page

    async def cancel(self, kind: str, job_id: str) -> Job:
        """No worker will screen the question of a query that has not begun, so it is done here."""
        job = await self._store.get(kind, job_id, self._key_name)
        if not job.finished:
            question = await self._service.screen(job.question) if isinstance(job, Query) else None
            job = await self._store.cancel(kind, job_id, self._key_name, question)
        return await self._shown(job, await self._clearance())

    async def follow(
        self, kind: str, job_id: str, after: int = 0
    ) -> AsyncGenerator[tuple[int, str], None]:
        is_withheld, checked_at = await self._is_outdated(kind, job_id), time.monotonic()
        async with aclosing(self._store.follow(kind, job_id, self._key_name, after)) as events:
            async for seq, text in events:
                # A reply that is streaming would else run on to its end.
                if not is_withheld and time.monotonic() - checked_at > _SECONDS_BETWEEN_CHECKS:
                    is_withheld, checked_at = (
                        await self._is_outdated(kind, job_id),
                        time.monotonic(),
                    )
                if not is_withheld:
                    yield seq, text
                elif event := parse_event(text):
                    shown = await self._service.in_thread(self._withholding.event, event)
                    yield seq, shown.model_dump_json()

    async def observation(self, job_id: str, call_id: str) -> ToolResult:
        if await self._is_outdated("query", job_id):
            raise ForbiddenError(f"{WITHHELD} Ask again.", code="access_changed")
        return await self._store.observation(job_id, call_id, self._key_name)

    async def give_feedback(self, job_id: str, request: FeedbackRequest) -> Query:
        query = await self.get("query", job_id)
        assert isinstance(query, Query)
        result = query.result
        entry = FeedbackEntry(
            **dict(request),
            time=datetime.now(UTC),
            caller=self._caller.name,
            user=query.user,
            query_id=query.id,
            question=query.question,
            answer=result.answer if result else "",
            paths=result.cited_documents if result else [],
        )
        query.feedback = await self._store.give_feedback(entry, self._key_name)
        return query

    async def thread(self, thread_id: str, user: str | None) -> Thread:
        thread = await self._store.threads.get(self._caller.owner(user), thread_id)
        if clearance := await self._clearance():
            thread.turns = [
                turn
                if clearance_of(turn) == clearance
                else await self._service.in_thread(self._withholding.turn, turn)
                for turn in thread.turns
            ]
        return thread

    async def _clearance(self) -> str | None:
        if self._service.settings.access_rules is None:
            return None
        return await self._service.in_thread(self._view.clearance)

    async def _submitter(self) -> Submitter:
        name, groups = self._caller.name, self._caller.groups
        return Submitter(name=name, groups=groups, clearance=await self._clearance())

    async def _is_outdated(self, kind: str, job_id: str) -> bool:
        if (clearance := await self._clearance()) is None:
            return False
        return clearance_of(await self._store.get(kind, job_id, self._key_name)) != clearance

    async def _shown(self, job: SomeJob, clearance: str | None) -> SomeJob:
        result = getattr(job, "result", None)
        if result is None or clearance in (None, clearance_of(job)):
            return job
        result = await self._service.in_thread(self._withholding.result, result)
        return job.model_copy(update={"result": result})
