"""Submitting, reading and cancelling jobs. Every kind has the same routes for that."""

import contextlib
from dataclasses import dataclass
from typing import Annotated

import fastapi
from fastapi import APIRouter, Header, Request, Response

from api.parameters import Cursor, Limit, TheJobs, TheService, TheWriter
from citeloop.errors import UnavailableError
from citeloop.knowledge.paths import clean_paths
from citeloop.schemas import (
    FeedbackRequest,
    IndexJob,
    IndexRequest,
    Job,
    Page,
    Query,
    QueryRequest,
    ReviewJob,
    ToolResult,
)


@dataclass(frozen=True)
class JobResource:
    kind: str
    path: str
    name: str
    tag: str
    shape: type[Job]
    page: object

    def locate(self, job: Job, response: Response) -> None:
        response.headers["Location"] = f"{self.path}/{job.id}"


QUERIES = JobResource("query", "/v1/queries", "query", "Queries", Query, Page[Query])
INDEX_JOBS = JobResource(
    "index", "/v1/index-jobs", "index_job", "Index jobs", IndexJob, Page[IndexJob]
)

REVIEWS = JobResource("review", "/v1/reviews", "review", "Reviews", ReviewJob, Page[ReviewJob])

_LONGEST_WAIT = 3600

IdempotencyKey = Annotated[
    str | None,
    Header(max_length=256, description="The same key and body return the first job again."),
]
Wait = Annotated[
    float,
    fastapi.Query(ge=0, allow_inf_nan=False, description="Seconds to wait for the job's end."),
]

router = APIRouter()


@router.post(QUERIES.path, status_code=202, tags=[QUERIES.tag])
async def submit_query(
    body: QueryRequest,
    response: Response,
    service: TheService,
    jobs: TheJobs,
    idempotency_key: IdempotencyKey = None,
) -> Query:
    """Queue a question. From the 202 on, the query is sure to reach an end."""
    service.settings.check_options(body.options)
    clean_paths(body.paths)  # Refuses a bad path now, and not once the job runs.
    query = await jobs.submit_query(body, idempotency_key)
    QUERIES.locate(query, response)
    return query


@router.post(INDEX_JOBS.path, status_code=202, tags=[INDEX_JOBS.tag])
async def submit_index_job(
    response: Response,
    jobs: TheJobs,
    _: TheWriter,
    body: IndexRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> IndexJob:
    """Bring the index into step with the folder, or with `paths` in it."""
    body = body or IndexRequest()
    clean_paths(body.paths)
    job = await jobs.submit_index(body, idempotency_key)
    INDEX_JOBS.locate(job, response)
    return job


@router.get(QUERIES.path + "/{job_id}/observations/{call_id:text}", tags=[QUERIES.tag])
async def read_observation(job_id: str, call_id: str, jobs: TheJobs) -> ToolResult:
    """The whole result of the tool call that an `observation` event previews."""
    return await jobs.observation(job_id, call_id)


@router.put(QUERIES.path + "/{job_id}/feedback", tags=[QUERIES.tag])
async def give_feedback(job_id: str, body: FeedbackRequest, jobs: TheJobs) -> Query:
    """Say whether an answer helped. Admins then see it, with the question and the answer."""
    return await jobs.give_feedback(job_id, body)


def _shared_routes(resource: JobResource) -> APIRouter:
    routes = APIRouter(prefix=resource.path, tags=[resource.tag])

    @routes.get("", response_model=resource.page, name=f"list_{resource.name}_page")
    async def list_jobs(jobs: TheJobs, cursor: Cursor = None, limit: Limit = 100) -> object:
        """The caller's jobs, newest first."""
        return await jobs.list(resource.kind, cursor, limit)

    @routes.get("/{job_id}", response_model=resource.shape, name=f"read_{resource.name}")
    async def read_job(
        job_id: str, request: Request, service: TheService, jobs: TheJobs, wait: Wait = 0
    ) -> Job:
        """The job. A wait that runs out returns it unfinished."""

        async def read(seconds: float) -> Job:
            return await jobs.get(resource.kind, job_id, seconds)

        if wait:
            # An API that stops only cuts the wait short.
            with contextlib.suppress(UnavailableError):
                seconds = min(wait, _LONGEST_WAIT)
                return await service.streams.hold(request.receive, lambda: read(seconds))
        return await read(0)

    @routes.post("/{job_id}/cancel", response_model=resource.shape, name=f"cancel_{resource.name}")
    async def cancel_job(job_id: str, jobs: TheJobs) -> Job:
        """Stop a queued or running job. A finished one is returned as it is."""
        return await jobs.cancel(resource.kind, job_id)

    return routes


router.include_router(_shared_routes(QUERIES))
router.include_router(_shared_routes(INDEX_JOBS))
router.include_router(_shared_routes(REVIEWS))
