"""The client's operations. `Client` runs these same methods for blocking callers."""

# Evaluating the annotations would build five `Page` models, which slows every command's start.
from __future__ import annotations

import asyncio
import os
import uuid
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import IO, Any, Self, TypeVar
from urllib.parse import quote

from citeloop.client.connection import ServiceConnection, Shape
from citeloop.errors import InvalidInputError, NotFoundError
from citeloop.events import Event
from citeloop.schemas import (
    AnyJob,
    AuditEntry,
    DailyUsage,
    Date,
    Document,
    DocumentText,
    ExportFormat,
    FeedbackEntry,
    FeedbackRequest,
    Identity,
    IndexJob,
    IndexRequest,
    Job,
    Memory,
    Page,
    Query,
    QueryOptions,
    QueryRequest,
    Readiness,
    Request,
    ReviewColumn,
    ReviewJob,
    ReviewRequest,
    ReviewRow,
    SearchMode,
    SearchRequest,
    SearchResults,
    TableInfo,
    TableRequest,
    TableResult,
    Thread,
    ToolResult,
    build_request,
)

SomeJob = TypeVar("SomeJob", bound=Job)
Options = QueryOptions | Mapping[str, Any]
File = str | os.PathLike[str] | bytes | IO[bytes]

DEFAULT_URL = "http://127.0.0.1:8000"
# Shorter than the idle timeout of common proxies.
_POLL_SECONDS = 25
_ROUTES: dict[type[Job], str] = {
    Query: "/v1/queries",
    IndexJob: "/v1/index-jobs",
    ReviewJob: "/v1/reviews",
}


class AsyncClient:
    """A Citeloop service, for asyncio programs.

    `url` and `api_key` default to CITELOOP_URL and CITELOOP_API_KEY. `timeout` bounds one
    request. Calls that submit, await, follow or cancel a job ride out a restart or an overload
    of up to `retry_for` seconds. Failures are raised as `CiteloopError`s.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        retry_for: float = 60,
    ) -> None:
        url = url or os.environ.get("CITELOOP_URL") or DEFAULT_URL
        api_key = api_key or os.environ.get("CITELOOP_API_KEY")
        self._connection = ServiceConnection(url, api_key, timeout, retry_for)
        self.url = self._connection.url

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close the idle connections."""
        await self._connection.aclose()

    async def submit(
        self,
        question: str,
        *,
        thread_id: str | None = None,
        user: str | None = None,
        paths: Sequence[str] | None = None,
        options: Options | None = None,
        idempotency_key: str | None = None,
        callback_url: str | None = None,
    ) -> Query:
        """Queue a question and return at once."""
        body = _body(
            QueryRequest,
            question=question,
            thread_id=thread_id,
            user=user,
            paths=paths,
            options=options,
            callback_url=callback_url,
        )
        return await self._submit(Query, body, idempotency_key)

    async def ask(
        self,
        question: str,
        *,
        thread_id: str | None = None,
        user: str | None = None,
        paths: Sequence[str] | None = None,
        options: Options | None = None,
        idempotency_key: str | None = None,
    ) -> Query:
        """Submit a question and return the finished query, which has a `result` or an `error`."""
        query = await self.submit(
            question,
            thread_id=thread_id,
            user=user,
            paths=paths,
            options=options,
            idempotency_key=idempotency_key,
        )
        return await self._finish(query)

    async def trace(self, job: AnyJob | str, after: int = 0) -> AsyncGenerator[Event, None]:
        """The job's events past the `seq` given: those so far, then live, until the job ends."""
        job = await self._resolve(job)
        route = _job_route(type(job), job)
        async with aclosing(self._connection.follow(f"{route}/trace", after)) as events:
            async for event in events:
                yield event

    async def job(self, job: AnyJob | str, wait: float = 0) -> AnyJob:
        """The job as it is now, or after waiting up to `wait` seconds for its end."""
        if not isinstance(job, str):
            return await self._read_job(type(job), job.id, wait)
        try:
            return await self._read_job(Query, job, wait)
        except NotFoundError:
            for kind in (IndexJob, ReviewJob):
                with suppress(NotFoundError):
                    return await self._read_job(kind, job, wait)
            raise

    async def cancel(self, job: AnyJob | str) -> AnyJob:
        """Stop a queued or running job. A finished one is returned as it is."""
        job = await self._resolve(job)
        route = f"{_job_route(type(job), job)}/cancel"
        return await self._connection.fetch(type(job), "POST", route, retry=True)

    async def queries(self, cursor: str | None = None, limit: int = 100) -> Page[Query]:
        """This key's queries, newest first."""
        return await self._get(Page[Query], _ROUTES[Query], cursor=cursor, limit=limit)

    async def index_jobs(self, cursor: str | None = None, limit: int = 100) -> Page[IndexJob]:
        """This key's index jobs, newest first."""
        return await self._get(Page[IndexJob], _ROUTES[IndexJob], cursor=cursor, limit=limit)

    async def observation(self, job: Query | str, call_id: str) -> ToolResult:
        """The whole result of the tool call that an `observation` event previews."""
        route = f"{_job_route(Query, job)}/observations/{_segment(call_id)}"
        return await self._get(ToolResult, route)

    async def search(
        self,
        query: str,
        k: int = 5,
        mode: SearchMode = "hybrid",
        paths: Sequence[str] | None = None,
        *,
        after: Date | str | None = None,
        before: Date | str | None = None,
    ) -> SearchResults:
        """The best passages, found with no chat model.

        `after` keeps the documents of that day or later, and `before` those of an earlier day.
        """
        filters = {"paths": paths, "after": after, "before": before}
        body = _body(SearchRequest, query=query, k=k, mode=mode, **filters)
        return await self._connection.fetch(SearchResults, "POST", "/v1/search", json=body)

    async def tables(
        self, folder: str | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page[TableInfo]:
        """The tables of `limit` documents, with their columns and a few values."""
        return await self._get(
            Page[TableInfo], "/v1/tables", folder=folder, cursor=cursor, limit=limit
        )

    async def query_tables(self, sql: str) -> TableResult:
        """Run one SELECT statement over the documents' tables, with no chat model."""
        body = _body(TableRequest, sql=sql)
        return await self._connection.fetch(TableResult, "POST", "/v1/tables/query", json=body)

    async def review(
        self,
        columns: Sequence[ReviewColumn | Mapping[str, str]],
        *,
        paths: Sequence[str] | None = None,
        options: Options | None = None,
        wait: bool = True,
        idempotency_key: str | None = None,
        callback_url: str | None = None,
    ) -> ReviewJob:
        """Ask every document each column's question. `review_rows` gives the grid."""
        body = _body(
            ReviewRequest, columns=columns, paths=paths, options=options, callback_url=callback_url
        )
        job = await self._submit(ReviewJob, body, idempotency_key)
        return await self._finish(job) if wait else job

    async def reviews(self, cursor: str | None = None, limit: int = 100) -> Page[ReviewJob]:
        """This key's reviews, newest first."""
        return await self._get(Page[ReviewJob], _ROUTES[ReviewJob], cursor=cursor, limit=limit)

    async def review_rows(
        self, review: ReviewJob | str, cursor: str | None = None, limit: int = 100
    ) -> Page[ReviewRow]:
        """A review's grid, also while it fills."""
        route = f"{_job_route(ReviewJob, review)}/rows"
        return await self._get(Page[ReviewRow], route, cursor=cursor, limit=limit)

    async def export_review(self, review: ReviewJob | str, format: ExportFormat = "csv") -> bytes:  # noqa: A002
        """The grid as a `csv`, `xlsx` or `docx` file."""
        route = f"{_job_route(ReviewJob, review)}/export"
        return (await self._connection.send("GET", route, params={"format": format})).content

    async def delete_review(self, review: ReviewJob | str) -> None:
        """Erase a review with its grid. One that is running is cancelled."""
        await self._connection.send("DELETE", _job_route(ReviewJob, review))

    async def index(
        self,
        rebuild: bool = False,
        paths: Sequence[str] | None = None,
        wait: bool = True,
        *,
        callback_url: str | None = None,
    ) -> IndexJob:
        """Bring the index into step with the service's folder."""
        body = _body(IndexRequest, rebuild=rebuild, paths=paths, callback_url=callback_url)
        job = await self._submit(IndexJob, body, None)
        return await self._finish(job) if wait else job

    async def upload(
        self,
        file: File,
        name: str | None = None,
        wait: bool = True,
        *,
        callback_url: str | None = None,
        force: bool = False,
        replace: bool = True,
        keep_readable: bool = False,
    ) -> IndexJob:
        """Add or replace the document `uploads/<name>`, and return the job that indexes it.

        `file` is a path, bytes or a binary file. `name` defaults to the file's own. With `force`,
        an admin replaces another's upload. Without `replace`, a name that is taken raises
        `ConflictError`. With `keep_readable`, a file that gives no text replaces none that does.
        """
        content, own_name = await asyncio.to_thread(_read_file, file)
        if not (name := name or own_name):
            raise InvalidInputError("The upload has no name. Pass one, such as name='notes.md'.")
        route = f"/v1/documents/{_segment(name)}"
        params = {
            "callback_url": callback_url,
            "force": force or None,
            "replace": None if replace else False,
            "keep_readable": keep_readable or None,
        }
        # Without `replace`, a second try would take the first one's file for a conflict.
        job = await self._connection.fetch(
            IndexJob, "PUT", route, content=content, params=params, retry=replace
        )
        return await self._finish(job) if wait else job

    async def documents(
        self,
        folder: str | None = None,
        cursor: str | None = None,
        limit: int = 100,
        *,
        name: str | None = None,
    ) -> Page[Document]:
        """The catalogue, with each file's state. `name` is a part of a path or a title."""
        return await self._get(
            Page[Document], "/v1/documents", folder=folder, cursor=cursor, limit=limit, name=name
        )

    async def download(self, path: str) -> bytes:
        """A document's original file."""
        return (await self._connection.send("GET", f"/v1/files/{_segment(path)}")).content

    async def page_image(self, path: str, page: int = 1, start: int = 0, end: int = 0) -> bytes:
        """A page of a PDF or a scan as a PNG, with the text from `start` to `end` marked."""
        route = f"/v1/page-images/{_segment(path)}"
        params = {"page": page, "start": start, "end": end}
        return (await self._connection.send("GET", route, params=params)).content

    async def read(
        self, path: str, offset: int = 0, length: int = 8000, page: int | None = None
    ) -> DocumentText:
        """Part of a document's text, counted in code points as citations are."""
        route = f"/v1/documents/{_segment(path)}"
        return await self._get(DocumentText, route, offset=offset, length=length, page=page)

    async def delete_document(
        self, path: str, wait: bool = True, *, callback_url: str | None = None, force: bool = False
    ) -> IndexJob:
        """Remove an upload, and return the job that takes it out of the index."""
        route, params = (
            f"/v1/documents/{_segment(path)}",
            {"callback_url": callback_url, "force": force or None},
        )
        job = await self._connection.fetch(IndexJob, "DELETE", route, params=params)
        return await self._finish(job) if wait else job

    async def threads(
        self, user: str | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page[Thread]:
        """A user's threads, the latest first."""
        return await self._get(Page[Thread], "/v1/threads", user=user, cursor=cursor, limit=limit)

    async def thread(self, thread_id: str, user: str | None = None) -> Thread:
        """One thread, with its turns."""
        return await self._get(Thread, f"/v1/threads/{_segment(thread_id)}", user=user)

    async def delete_thread(self, thread_id: str, user: str | None = None) -> None:
        """Erase a thread, with its queries and their traces."""
        route = f"/v1/threads/{_segment(thread_id)}"
        await self._connection.send("DELETE", route, params={"user": user})

    async def memories(
        self, user: str | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page[Memory]:
        """What the agent remembers of a user's answered questions."""
        return await self._get(Page[Memory], "/v1/memories", user=user, cursor=cursor, limit=limit)

    async def memory(self, memory_id: str, user: str | None = None) -> Memory:
        """One memory."""
        return await self._get(Memory, f"/v1/memories/{_segment(memory_id)}", user=user)

    async def delete_memory(self, memory_id: str, user: str | None = None) -> None:
        """Forget one memory."""
        route = f"/v1/memories/{_segment(memory_id)}"
        await self._connection.send("DELETE", route, params={"user": user})

    async def clear_memories(self, user: str | None = None) -> None:
        """Forget all of a user's memories."""
        await self._connection.send("DELETE", "/v1/memories", params={"user": user})

    async def give_feedback(
        self, job: Query | str, helpful: bool, comment: str | None = None
    ) -> Query:
        """Say whether an answer helped. Admins then see it, with the question and the answer."""
        route = f"{_job_route(Query, job)}/feedback"
        body = _body(FeedbackRequest, helpful=helpful, comment=comment)
        return await self._connection.fetch(Query, "PUT", route, json=body)

    async def me(self) -> Identity:
        """The caller's name, groups and rights."""
        return await self._get(Identity, "/v1/me")

    async def audit(
        self,
        caller: str | None = None,
        path: str | None = None,
        cursor: str | None = None,
        limit: int = 100,
    ) -> Page[AuditEntry]:
        """For admins: who asked, searched, read, uploaded or deleted what, newest first."""
        return await self._get(
            Page[AuditEntry], "/v1/audit", caller=caller, path=path, cursor=cursor, limit=limit
        )

    async def usage(self, days: int = 30, caller: str | None = None) -> Page[DailyUsage]:
        """For admins: questions and tokens, by caller and day."""
        return await self._get(Page[DailyUsage], "/v1/usage", days=days, caller=caller)

    async def feedback(self, cursor: str | None = None, limit: int = 100) -> Page[FeedbackEntry]:
        """For admins: what callers thought of their answers, newest first."""
        return await self._get(Page[FeedbackEntry], "/v1/feedback", cursor=cursor, limit=limit)

    async def readiness(self) -> Readiness:
        """Whether the service can answer, and if not, what is down."""
        return await self._connection.fetch(Readiness, "GET", "/readyz", accept=503)

    async def _get(self, shape: type[Shape], route: str, **params: str | int | None) -> Shape:
        return await self._connection.fetch(shape, "GET", route, params=params)

    async def _submit(self, kind: type[SomeJob], body: object, key: str | None) -> SomeJob:
        if key and not (key.isprintable() and key == key.strip()):
            raise InvalidInputError(
                "The idempotency key cannot be sent as a header. Use printable characters, with "
                "no space at either end."
            )
        # With one key for all tries, a reply that was lost cannot lead to a second job.
        headers = {"Idempotency-Key": (key or uuid.uuid4().hex).encode()}
        return await self._connection.fetch(
            kind, "POST", _ROUTES[kind], json=body, headers=headers, retry=True
        )

    async def _resolve(self, job: AnyJob | str) -> AnyJob:
        return await self.job(job) if isinstance(job, str) else job

    async def _read_job(self, kind: type[SomeJob], job_id: str, wait: float) -> SomeJob:
        route = _job_route(kind, job_id)
        return await self._connection.fetch(
            kind, "GET", route, params={"wait": wait}, wait=wait, retry=True
        )

    async def _finish(self, job: SomeJob) -> SomeJob:
        while not job.finished:
            job = await self._read_job(type(job), job.id, _POLL_SECONDS)
        return job


def _job_route(kind: type[Job], job: Job | str) -> str:
    return f"{_ROUTES[kind]}/{_segment(job if isinstance(job, str) else job.id)}"


def _segment(text: str) -> str:
    """Any text as one segment of a URL. Dots are escaped too, or `..` would be resolved."""
    if not text:
        raise InvalidInputError("An id or path is empty. Pass one that the service listed.")
    return quote(text, safe="", errors="replace").replace(".", "%2E")


def _body(shape: type[Request], **fields: object) -> dict[str, Any]:
    return build_request(shape, **fields).model_dump(mode="json", exclude_none=True)


def _read_file(file: File) -> tuple[bytes, str | None]:
    """The content, and the name if the file has one."""
    if isinstance(file, bytes):
        return file, None
    if not isinstance(file, str | os.PathLike):
        name = getattr(file, "name", None)
        return file.read(), Path(name).name if isinstance(name, str) else None
    try:
        return Path(file).read_bytes(), Path(file).name
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InvalidInputError(f"Cannot read {file} ({reason}). Check the path.") from None
