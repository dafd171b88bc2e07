"""Read a document, or list a folder."""

import sys

from pydantic import BaseModel, Field

from agent.blocking import in_thread
from agent.evidence.ledger import PageRange
from agent.evidence.observation import Observation, Shown
from agent.evidence.sentences import Span
from agent.tools.context import ToolContext
from agent.tools.tool import Tool
from citeloop.errors import NotFoundError
from citeloop.knowledge.paths import PathIndex, clean_path, within
from citeloop.readers.extraction import landmark_at
from citeloop.schemas import Document, DocumentText
from citeloop.wording import plural

_CHARACTERS = 8000
_ENTRIES = 100
_MARGIN = 2000
_ROOT = "."


class FileReadArguments(BaseModel):
    path: str = Field(description="A document's path, or a folder's. Pass . for all documents.")
    offset: int | None = Field(None, ge=0, description="Where to read on from.")
    page: int | None = Field(None, ge=1, description="Read this page or slide.")


async def file_read(
    context: ToolContext, path: str, offset: int | None, page: int | None
) -> Observation:
    path, offset = clean_path(path.strip().strip("/") or _ROOT), offset or 0
    if path == _ROOT:
        return await _list(context, path, await _documents_in(context, None), offset)
    try:
        part = await in_thread(
            context.threads, context.knowledge.read, path, offset, _CHARACTERS, page
        )
    except NotFoundError as error:
        documents = await _documents_in(context, path)
        if documents and error.code == NotFoundError.code:
            return await _list(context, path, documents, offset)
        if not documents and (full_path := await _only_path_ending_in(context, path)):
            return await file_read(context, full_path, offset, page)
        if documents or context.paths is None:
            raise
        # Its suggestions would name documents that the asker left out.
        raise await _not_chosen(context, path) from None
    if not within(part.path, context.paths):
        raise await _not_chosen(context, path)
    return await _show(context, part, await _page_span(context, part, page))


async def _only_path_ending_in(context: ToolContext, name: str) -> str | None:
    """People name a file without its folder, and models repeat them."""
    paths = (document.path for document in await _documents_in(context, None))
    named = [path for path in paths if path.endswith(f"/{name}")]
    return named[0] if len(named) == 1 else None


async def _not_chosen(context: ToolContext, path: str) -> NotFoundError:
    chosen = [document.path for document in await _documents_in(context, None)]
    near = await in_thread(context.threads, lambda: PathIndex(chosen).suggest(path))
    advice = f"Did you mean {' or '.join(map(repr, near))}?" if near else "Pass . to list them."
    return NotFoundError(f"{path!r} is not among the documents chosen for this question. {advice}")


async def _page_span(context: ToolContext, part: DocumentText, page: int | None) -> Span | None:
    """Where the page starts and ends. `part` may be less than that."""
    if page is None:
        return None
    read = context.knowledge.read
    whole = await in_thread(context.threads, read, part.path, 0, part.characters, page)
    return whole.start, whole.end


async def _show(context: ToolContext, part: DocumentText, page: Span | None) -> Observation:
    if not part.text.strip():
        return Observation(preface=f"There is no text here. It ends at offset {part.characters}.")
    portion = PageRange(
        series=part.path, start=part.start, end=part.end, total=part.characters, page=page
    )
    shown = await add_reading(context, part, portion)
    notes = [] if shown else ["This text was withheld."]
    if part.end < part.characters:
        notes.append(
            f"This is characters {part.start} to {part.end} of {part.characters}. "
            f"To read on, pass offset={part.end}."
        )
    return Observation(shown=shown, footer=" ".join(notes))


async def add_reading(
    context: ToolContext, part: DocumentText, portion: PageRange | None = None
) -> list[Shown]:
    place = landmark_at(part.landmarks, part.start)
    before, after = await _margins(context, part)
    return await context.add_evidence(
        source=part.path,
        version=part.version,
        form="reading",
        text=part.text,
        before=before,
        after=after,
        start=part.start,
        page=place.page,
        heading=place.heading,
        landmarks=[mark for mark in part.landmarks if part.start < mark.start < part.end],
        portion=portion,
    )


async def _margins(context: ToolContext, part: DocumentText) -> tuple[str, str]:
    """The rest of the lines that the part cuts. The model picks offsets, so it picks the cuts."""
    if len(part.text) == part.characters:
        return "", ""
    start = max(part.start - _MARGIN, 0)
    length = part.end + _MARGIN - start
    wider = await in_thread(context.threads, context.knowledge.read, part.path, start, length)
    before, after = wider.text[: part.start - start], wider.text[part.end - start :]
    return before.rpartition("\n")[2], after.partition("\n")[0]


async def _documents_in(context: ToolContext, folder: str | None) -> list[Document]:
    page = await in_thread(context.threads, context.knowledge.documents, folder, limit=sys.maxsize)
    return [item for item in page.items if within(item.path, context.paths)]


async def _list(
    context: ToolContext, folder: str, documents: list[Document], offset: int
) -> Observation:
    total = len(documents)
    end = min(offset + _ENTRIES, total)
    where = "The knowledge base" if folder == _ROOT else f"The folder {folder}"
    unread = sum(item.version is None for item in documents)
    besides = f" and {plural(unread, 'unread file')}" if unread else ""
    lines = [f"{where} holds {plural(total - unread, 'document')}{besides}."]
    lines += [
        item.path if item.state == "ready" else f"{item.path} ({item.state})"
        for item in documents[offset:end]
    ]
    shown = await context.add_evidence(
        source=folder,
        kind="tool",
        form="listing",
        text="\n".join(lines),
        portion=PageRange(series=f"folder {folder}", start=min(offset, end), end=end, total=total),
    )
    more = f"These are documents {offset + 1} to {end}. For more, pass offset={end}."
    return Observation(shown=shown, footer=more if end < total else "")


FILE_READ = Tool(
    "file_read",
    "Read a document, 8,000 characters at a time. Given a folder, list its documents.",
    FileReadArguments,
    file_read,
)
