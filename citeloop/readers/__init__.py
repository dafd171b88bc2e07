"""Turns a file's bytes into text with its pages and headings. docs/formats.md has the rules."""

from contextlib import closing

from citeloop.readers.draft import Draft
from citeloop.readers.extraction import Extraction
from citeloop.readers.formats import read_any
from citeloop.readers.refusals import check_file_size
from citeloop.readers.source import OnPage, Source
from citeloop.settings.reading import ReadingSettings

READER_VERSION = 1
"""Raise this when the same bytes give other text, so that indexed files are read again."""


def extract(
    data: bytes, name: str, settings: ReadingSettings, on_page: OnPage | None = None
) -> Extraction:
    """Read a file in this process, with no limit on time or memory: `ReaderProcess` adds those.

    `on_page(done, total)` is called as a PDF or a presentation is read. Raises
    UnreadableFileError, whose message is the reason to list.
    """
    check_file_size(len(data), settings)
    draft = Draft(settings)
    with closing(read_any(Source(data, name, settings), draft)) as pages:
        for done, total in pages:
            if on_page:
                on_page(done, total)
    return draft.finish()
