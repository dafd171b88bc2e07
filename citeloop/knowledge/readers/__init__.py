"""Turns a file's bytes into text with its pages and headings. docs/formats.md has the rules."""

from importlib import import_module

from citeloop.errors import UnreadableFileError
from citeloop.knowledge.extraction import Extraction
from citeloop.knowledge.readers.draft import Draft
from citeloop.knowledge.readers.formats import identify
from citeloop.knowledge.readers.limits import check_file_size, corrupt
from citeloop.knowledge.readers.source import OnPage, Source
from citeloop.settings.reading import ReadingSettings

READER_VERSION = 1
"""Raise this when the same bytes give other text, so that indexed files are read again."""

SKIP_CODES = frozenset({"empty", "encrypted", "no_text", "outside_folder", "unsupported_format"})
"""The file holds nothing for us. Any other code means that reading it failed."""


def extract(
    data: bytes, name: str, settings: ReadingSettings, on_page: OnPage | None = None
) -> Extraction:
    """Read a file in this process, with no limit on time or memory: `ReaderProcess` adds those.

    `on_page(done, total)` is called as a PDF or a presentation is read. Raises
    UnreadableFileError, whose message is the reason to list.
    """
    check_file_size(len(data), settings)
    source, draft = Source(data, name, settings), Draft(settings)
    try:
        # Loaded by name, so that a folder of Markdown never pays for importing PDFium.
        reader = import_module(f"{__name__}.{identify(source)}")
        pages = iter(reader.read(source, draft) or ())
    except (UnreadableFileError, ImportError):
        raise
    except Exception as error:
        raise corrupt(error) from error
    for page in pages:
        if on_page:
            on_page(*page)
    return draft.finish()
