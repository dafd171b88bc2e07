"""Reads a document's text by range or by page."""

from collections.abc import Sequence

from citeloop.errors import InvalidInputError, NotFoundError
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot
from citeloop.knowledge.store.records import TextRef
from citeloop.readers.extraction import landmark_at
from citeloop.schemas import DocumentText, Landmark


def read_range(
    local: SearchSnapshot, path: str, offset: int, length: int, page: int | None
) -> DocumentText:
    """With `page`, reading starts at that page, or at `offset` if that lies within it."""
    path = local.files.paths.resolve(path)
    stored = _readable(local, path)
    text, landmarks = local.pack.text(stored.key), local.pack.landmarks(stored.key)
    start, stop = (0, len(text)) if page is None else _page_range(path, stored, landmarks, page)
    if offset > stop:
        whole = repr(path) if page is None else f"Page {page} of {path!r}"
        raise InvalidInputError(
            f"{whole} ends at character {stop:,}. Give a lower offset.", code="out_of_range"
        )
    start = max(start, offset)
    end = min(start + length, stop)
    first = [landmark_at(landmarks, start)] if landmarks else []
    return DocumentText(
        path=path,
        version=stored.version,
        text=text[start:end],
        start=start,
        end=end,
        characters=len(text),
        pages=stored.pages,
        landmarks=first + [landmark for landmark in landmarks if start < landmark.start < end],
    )


def _readable(local: SearchSnapshot, path: str) -> TextRef:
    entry = local.files.entries[path]
    if entry.text and entry.text.key in local.pack.slots:
        return entry.text
    if entry.text:
        raise NotFoundError(
            f"Chroma has lost the text of {path!r}. Run `citeloop index --rebuild`.",
            code="index_damaged",
        )
    if entry.problem:
        raise NotFoundError(f"{path!r} has no text. {entry.problem.reason}", code="no_text")
    raise NotFoundError(
        f"{path!r} is not indexed yet. Wait for the sync, or run `citeloop index`.",
        code="not_indexed",
    )


def _page_range(
    path: str, stored: TextRef, landmarks: Sequence[Landmark], page: int
) -> tuple[int, int]:
    if not 1 <= page <= (stored.pages or 1):
        some = f"pages 1 to {stored.pages or 1:,}. Give one of them"
        has = some if stored.pages else "no pages. Read it by offset"
        raise InvalidInputError(f"{path!r} has {has}.", code="out_of_range")

    def start_of(number: int) -> int:
        # A page with no text has no landmark, and so is empty.
        later = (mark.start for mark in landmarks if (mark.page or 0) >= number)
        return next(later, stored.characters)

    return (start_of(page), start_of(page + 1)) if stored.pages else (0, stored.characters)
