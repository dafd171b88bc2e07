"""Documents as their authors made them: the file itself, and pictures of its pages."""

from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from anyio import to_thread
from fastapi import APIRouter, Query, Response

from api.parameters import LARGEST_NUMBER, DocumentPath, TheCaller, TheService, TheView
from citeloop.knowledge.paths import clean_path

# A user's HTML or SVG file must never run as a page of this origin.
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cache-Control": "private, no-store",
}

Offset = Annotated[int, Query(ge=0, le=LARGEST_NUMBER)]

router = APIRouter(prefix="/v1", tags=["Documents"])


def _gives(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}}


@router.get(
    "/files/{path:text}", response_class=Response, responses=_gives("application/octet-stream")
)
async def download_file(
    path: DocumentPath, service: TheService, caller: TheCaller, view: TheView
) -> Response:
    """The original file, always as a download."""
    path, data = await service.in_thread(view.original, clean_path(path))
    await service.jobs.oversight.record(caller, "read", [path])
    name = quote(PurePosixPath(path).name, safe="")
    headers = _INERT | {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(data, media_type="application/octet-stream", headers=headers)


@router.get("/page-images/{path:text}", response_class=Response, responses=_gives("image/png"))
async def draw_page(
    path: DocumentPath,
    service: TheService,
    caller: TheCaller,
    view: TheView,
    page: Annotated[int, Query(ge=1, le=LARGEST_NUMBER)] = 1,
    start: Offset = 0,
    end: Offset = 0,
) -> Response:
    """A page of a PDF or a scan, with the text from `start` to `end` marked on it."""
    path, image = await to_thread.run_sync(
        view.page_image, clean_path(path), page, start, end, limiter=service.drawing_threads
    )
    await service.jobs.oversight.record(caller, "read", [path])
    return Response(image, media_type="image/png", headers=_INERT)
