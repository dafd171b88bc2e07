"""A file's text with its structure: what readers give, and what everything after them takes."""

import datetime
import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from citeloop.schemas import Landmark, TableInfo

TRAIL_SEPARATOR = " > "
"""A heading is the whole trail of titles, such as `Manual > Pumps > Care`."""


class TypedTable(BaseModel):
    info: TableInfo
    """Its name is only what follows the document's path."""
    csv: str
    """With no header, and each value as SQL writes it."""


@dataclass(frozen=True)
class Extraction:
    """Blank lines part paragraphs; a table row or a list item is one line.

    A landmark stands wherever the page or the heading changes, in order of `start`. Slides
    count as pages, and a sheet's name is a heading.
    """

    text: str
    landmarks: Sequence[Landmark] = ()
    pages: int | None = None
    warnings: Sequence[str] = ()
    recognised_pages: Sequence[int] = ()  # Read by OCR, so their text may have errors.
    tables: Sequence[TypedTable] = ()
    title: str | None = None  # This and the date are the document's own, where it states them.
    date: datetime.date | None = None

    @property
    def version(self) -> str:
        return text_version(self.text)


def text_version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def landmark_at(landmarks: Sequence[Landmark], offset: int) -> Landmark:
    """The page and heading that hold at `offset`."""
    index = bisect_right(landmarks, offset, key=lambda landmark: landmark.start)
    return landmarks[index - 1] if index else Landmark(start=0)


def landmarks_within(landmarks: Sequence[Landmark], start: int, end: int) -> list[Landmark]:
    """Those after `start` and before `end`."""
    first, last = (bisect_right(landmarks, at, key=lambda m: m.start) for at in (start, end - 1))
    return list(landmarks[first:last])
