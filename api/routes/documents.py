"""Search, the catalogue, documents' text and uploads."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from api.parameters import (
    LARGEST_NUMBER,
    Cursor,
    Limit,
    TheCallback,
    TheService,
    TheView,
    WriterKeyName,
)
from api.routes.jobs import INDEX_JOBS
from api.service import Service
from citeloop.errors import InvalidInputError, OverloadedError, UnavailableError
from citeloop.knowledge.paths import UPLOADS, clean_path, clean_paths
from citeloop.schemas import (
    Document,
    DocumentText,
    IndexJob,
    IndexRequest,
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

DocumentPath = Annotated[str, Path(max_length=4000, pattern=r"\S")]

router = APIRouter(prefix="/v1", tags=["Documents"])


class DocumentJob(IndexJob):
    """The index job that carries out an upload or a removal."""

    path: str


@router.post("/search")
async def search(body: SearchRequest, service: TheService, view: TheView) -> SearchResults:
    """The best passages, found with no chat model."""
    paths = clean_paths(body.paths)
    return await service.in_thread(view.search, body.query, body.k, body.mode, paths)


@router.get("/documents")
async def list_documents(
    service: TheService,
    view: TheView,
    folder: Annotated[str | None, Query(max_length=4096)] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Document]:
    """The catalogue, with each file's state."""
    folder = clean_path(folder) if folder else None
    return await service.in_thread(view.documents, folder, cursor, limit)


@router.get("/documents/{path:text}")
async def read_document(
    path: DocumentPath,
    service: TheService,
    view: TheView,
    offset: Annotated[int, Query(ge=0, le=LARGEST_NUMBER)] = 0,
    length: Annotated[int, Query(ge=1, le=_LONGEST_READ)] = _LONGEST_READ,
    page: Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER)] = None,
) -> DocumentText:
    """A document's text, by range or by page. Offsets count code points, as citations do."""
    return await service.in_thread(view.read, clean_path(path), offset, length, page)


@router.put("/documents/{path:text}", status_code=202, openapi_extra=_FILE_BODY)
async def upload_document(
    path: DocumentPath,
    request: Request,
    response: Response,
    service: TheService,
    view: TheView,
    key_name: WriterKeyName,
    callback_url: TheCallback,
) -> DocumentJob:
    """Add or replace an upload. `notes.md` and `uploads/notes.md` both name the latter."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidInputError("The body is a form. Send the file's own bytes, as `curl -T` does.")
    path = f"{UPLOADS}/" + clean_path(path).removeprefix(f"{UPLOADS}/")
    document = await service.in_thread(view.put_upload, path, await request.body())
    return await _index(document.path, callback_url, service, key_name, response)


@router.delete("/documents/{path:text}", status_code=202)
async def delete_document(
    path: DocumentPath,
    response: Response,
    service: TheService,
    view: TheView,
    key_name: WriterKeyName,
    callback_url: TheCallback,
) -> DocumentJob:
    """Remove an upload. A file of the data folder is a 409: the service never writes there."""
    path = clean_path(path)
    await service.in_thread(view.delete_upload, path)
    return await _index(path, callback_url, service, key_name, response)


async def _index(
    path: str, callback_url: str | None, service: Service, key_name: str, response: Response
) -> DocumentJob:
    try:
        job = await service.jobs.submit_index(
            IndexRequest(paths=[path], callback_url=callback_url), key_name
        )
    except (OverloadedError, UnavailableError) as error:
        raise type(error)(
            f"The change is stored, and the next index job completes it. {error}",
            code=error.code,
            retry_after=error.retry_after,
        ) from error
    INDEX_JOBS.locate(job, response)
    return DocumentJob(path=path, **dict(job))
