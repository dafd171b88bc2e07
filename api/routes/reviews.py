"""Reviews: the same questions to every document. The routes of any job are in `jobs`."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from api.parameters import Cursor, Limit, TheJobs, TheService, TheView
from api.review_export import EXPORTERS
from api.routes.jobs import REVIEWS, IdempotencyKey
from citeloop.errors import InvalidInputError
from citeloop.jobs.reviews import check_review_size
from citeloop.knowledge.paths import PathIndex, clean_paths
from citeloop.schemas import ExportFormat, Page, ReviewJob, ReviewRequest, ReviewRow

_FILE = {exporter.media_type.partition(";")[0]: {} for exporter in EXPORTERS.values()}  # type: ignore[var-annotated]

router = APIRouter(prefix=REVIEWS.path, tags=[REVIEWS.tag])


@router.post("", status_code=202)
async def submit_review(
    body: ReviewRequest,
    response: Response,
    service: TheService,
    view: TheView,
    jobs: TheJobs,
    idempotency_key: IdempotencyKey = None,
) -> ReviewJob:
    """Queue a review. One with too many cells is refused at once."""
    service.settings.check_options(body.options)
    documents = await service.in_thread(view.paths, paths := clean_paths(body.paths))
    chosen = PathIndex(documents)
    if mistyped := [path for path in paths or () if not chosen.select([path])]:
        raise InvalidInputError(
            f"There is no document to review at {mistyped[0]!r}. Check the path.",
            code="no_documents",
        )
    check_review_size(len(documents), body, service.settings)
    review = await jobs.submit_review(body, idempotency_key)
    REVIEWS.locate(review, response)
    return review


@router.get("/{job_id}/rows")
async def list_review_rows(
    job_id: str, jobs: TheJobs, cursor: Cursor = None, limit: Limit = 100
) -> Page[ReviewRow]:
    """The grid in order of path, also while it fills. It is empty until the review has started."""
    return (await jobs.review_rows(job_id, cursor, limit))[1]


@router.get("/{job_id}/export", response_class=Response, responses={200: {"content": _FILE}})
async def export_review(
    job_id: str,
    service: TheService,
    jobs: TheJobs,
    file_format: Annotated[ExportFormat, Query(alias="format")] = "csv",
) -> Response:
    """The grid as a file, with each cell's quotes and their places."""
    review, page = await jobs.review_rows(job_id, None, 1000)
    rows = page.items
    while page.next:
        _, page = await jobs.review_rows(job_id, page.next, 1000)
        rows += page.items
    exporter = EXPORTERS[file_format]
    return Response(
        await service.in_thread(exporter.write, review.columns, rows),
        media_type=exporter.media_type,
        headers={"Content-Disposition": f'attachment; filename="review-{review.id}.{file_format}"'},
    )


@router.delete("/{job_id}", status_code=204)
async def delete_review(job_id: str, jobs: TheJobs) -> None:
    """Erase a review with its grid. One that is running is cancelled."""
    await jobs.delete(REVIEWS.kind, job_id)
