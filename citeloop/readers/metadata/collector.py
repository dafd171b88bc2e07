"""Chooses a document's title and date as its blocks go by."""

from datetime import date

from citeloop.readers import blocks
from citeloop.readers.metadata.dateline import SEARCHED_LENGTH, dateline
from citeloop.readers.metadata.placeholders import real_creation_date, real_date
from citeloop.readers.metadata.titles import as_title, is_section_name


class MetadataCollector:
    """To be given the outermost file's blocks, and none of a sheet or an inner file."""

    def __init__(self) -> None:
        self._properties: blocks.Properties | None = None
        self._body_start = 0
        self._head_end = SEARCHED_LENGTH
        self._heading, self._heading_start = "", 0

    def add(self, block: blocks.Block, offset: int) -> None:
        """`offset` is how much text stands before the block."""
        match block:
            # A file that was converted goes on to yield those of the converter's making.
            case blocks.Properties() if self._properties is None:
                self._properties, self._body_start = block, offset
            case blocks.PageStart(number) if number > 1:
                self._head_end = min(self._head_end, offset)
            case blocks.InnerFileStart():
                self._head_end = min(self._head_end, offset)
            case blocks.Heading(text) | blocks.SectionStart(text):
                if not self._heading and offset < self._head_end:
                    self._heading, self._heading_start = text.strip(), offset

    def title(self, text: str) -> str | None:
        candidates = list(self._properties.titles if self._properties else ())
        is_opening = not text[self._body_start : self._heading_start].strip()
        if is_opening and not is_section_name(self._heading):
            candidates.append(self._heading)
        return next(filter(None, map(as_title, candidates)), None)

    def date(self, text: str) -> date | None:
        stated = self._properties or blocks.Properties()
        return (
            real_date(stated.date)
            or dateline(text[self._body_start : self._head_end])
            or real_creation_date(stated.created)
        )
