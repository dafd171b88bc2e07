"""A document as it is stored: its text, its page map and its chunks."""

from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel

from citeloop.knowledge.store.records import TextRef
from citeloop.readers.extraction import Extraction, TypedTable, text_version
from citeloop.schemas import Date, Landmark


class StoredChunk(NamedTuple):
    start: int
    end: int
    page: int | None
    heading: str | None
    vector: int
    """A hash of the embedded text, so that chunks which read the same share one vector."""


class DocumentContent(BaseModel):
    """Knows no path: every copy of a file shares it, and a rename leaves it alone."""

    text: str
    landmarks: list[Landmark] = []
    pages: int | None = None
    warnings: list[str] = []
    recognised_pages: list[int] = []
    page_keys: list[int] = []
    """Of the blobs with what OCR made of each page, which last as long as this does."""
    tables: int = 0
    """How many it has. They are stored apart, since a search needs none."""
    title: str | None = None
    date: Date | None = None
    is_multilingual: bool = False
    """Its vectors are the multilingual model's."""
    chunks: list[StoredChunk]

    @classmethod
    def of(
        cls, extraction: Extraction, chunks: list[StoredChunk], page_keys: list[int]
    ) -> "DocumentContent":
        return cls(
            text=extraction.text,
            landmarks=list(extraction.landmarks),
            pages=extraction.pages,
            warnings=list(extraction.warnings),
            recognised_pages=list(extraction.recognised_pages),
            page_keys=page_keys,
            tables=len(extraction.tables),
            title=extraction.title,
            date=extraction.date,
            chunks=chunks,
        )

    def extraction(self, tables: list[TypedTable]) -> Extraction:
        return Extraction(
            self.text,
            self.landmarks,
            self.pages,
            self.warnings,
            self.recognised_pages,
            tables,
            self.title,
            self.date,
        )

    def describe(self, index_id: str, key: int) -> TextRef:
        return TextRef(
            index_id=index_id,
            key=key,
            version=text_version(self.text),
            characters=len(self.text),
            indexed_at=datetime.now(UTC),
            pages=self.pages,
            warnings=tuple(self.warnings),
            recognised_pages=tuple(self.recognised_pages),
            tables=self.tables,
            chunks=len(self.chunks),
            title=self.title,
            date=self.date,
        )
