"""Search, the catalogue, documents' text and uploads."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from api.own_jobs import OwnJobs
from api.parameters import (
    LARGEST_NUMBER,
    Cursor,
    DocumentPath,
    Limit,
    TheCallback,
    TheCaller,
    TheJobs,
    TheService,
    TheView,
    TheWriter,
)
from api.routes.jobs import INDEX_JOBS
from api.routes.oversight import require_admin
from citeloop.errors import InvalidInputError, OverloadedError, UnavailableError
from citeloop.jobs.index_payload import IndexPayload
from citeloop.knowledge.paths import UPLOADS, clean_path, clean_paths
from citeloop.schemas import (
    Document,
    DocumentText,
    IndexJob,
    Page,
    SearchRequest,
    SearchResults,
)

_LONGEST_READ = 1_000_000
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _force(
    service: TheService,
    caller: TheCaller,
    force: Annotated[
        bool, Query(description="For admins: even if it is another's upload.")
    ] = False,
) -> bool:
    if force:
        await require_admin(service, caller)
    return force


Force = Annotated[bool, Depends(_force)]

router = APIRouter(prefix="/v1", tags=["Documents"])


class DocumentJob(IndexJob):
    """The index job that carries out an upload or a removal."""

    path: str


@router.post("/search")
async def search(
    body: SearchRequest, service: TheService, caller: TheCaller, view: TheView
) -> SearchResults:
    """The best passages, found with no chat model."""
    paths = clean_paths(body.paths)
    found = await service.in_thread(
        view.search, body.query, body.k, body.mode, paths, body.after, body.before
    )
    shown = [passage.path for passage in found.results]
    await service.jobs.oversight.record(caller, "searched", shown, body.query)
    return found


@router.get("/documents")
async def list_documents(
    service: TheService,
    view: TheView,
    folder: Annotated[str | None, Query(max_length=4096)] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
    name: Annotated[
        str | None, Query(max_length=1000, description="Words that its path or title must hold.")
    ] = None,
) -> Page[Document]:
    """The catalogue, with each file's state."""
    folder = clean_path(folder) if folder else None
    return await service.in_thread(view.documents, folder, cursor, limit, name)


@router.get("/documents/{path:text}")
async def read_document(
    path: DocumentPath,
    service: TheService,
    caller: TheCaller,
    view: TheView,
    offset: Annotated[int, Query(ge=0, le=LARGEST_NUMBER)] = 0,
    length: Annotated[int, Query(ge=1, le=_LONGEST_READ)] = _LONGEST_READ,
    page: Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER)] = None,
) -> DocumentText:
    """A document's text, by range or by page. Offsets count code points, as citations do."""
    text = await service.in_thread(view.read, clean_path(path), offset, length, page)
    await service.jobs.oversight.record(caller, "read", [text.path])
    return text


@router.put("/documents/{path:text}", status_code=202, openapi_extra=_FILE_BODY)
async def upload_document(
    path: DocumentPath,
    request: Request,
    response: Response,
    service: TheService,
    view: TheView,
    caller: TheWriter,
    jobs: TheJobs,
    force: Force,
    callback_url: TheCallback,
    replace: Annotated[bool, Query(description="If false, a name that is taken is a 409.")] = True,
    keep_readable: Annotated[
        bool, Query(description="If the new file gives no text, keep the one that it replaces.")
    ] = False,
) -> DocumentJob:
    """Add or replace an upload. `notes.md` and `uploads/notes.md` both name the latter."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidInputError("The body is a form. Send the file's own bytes, as `curl -T` does.")
    path = f"{UPLOADS}/" + clean_path(path).removeprefix(f"{UPLOADS}/")
    data = await request.body()
    document = await service.in_thread(
        view.put_upload, path, data, force=force, replace=replace, keep_readable=keep_readable
    )
    await service.jobs.oversight.record(caller, "uploaded", [document.path])
    return await _index(document.path, callback_url, jobs, response)


@router.delete("/documents/{path:text}", status_code=202)
async def delete_document(
    path: DocumentPath,
    response: Response,
    service: TheService,
    view: TheView,
    caller: TheWriter,
    jobs: TheJobs,
    force: Force,
    callback_url: TheCallback,
) -> DocumentJob:
    """Remove an upload. A file of the data folder is a 409: the service never writes there."""
    path = clean_path(path)
    await service.in_thread(view.delete_upload, path, force=force)
    await service.jobs.oversight.record(caller, "deleted", [path])
    return await _index(path, callback_url, jobs, response, removed=1)


async def _index(
    path: str,
    callback_url: str | None,
    jobs: OwnJobs,
    response: Response,
    removed: int | None = None,
) -> DocumentJob:
    request = IndexPayload(paths=[path], callback_url=callback_url, removed=removed)
    try:
        job = await jobs.submit_index(request)
    except (OverloadedError, UnavailableError) as error:
        raise type(error)(
            f"The change is stored, and the next index job completes it. {error}",
            code=error.code,
            retry_after=error.retry_after,
        ) from error
    INDEX_JOBS.locate(job, response)
    return DocumentJob(path=path, **dict(job))
