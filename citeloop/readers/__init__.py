"""Turns a file's bytes into text with its pages and headings. docs/formats.md has the rules.

`formats` picks a reader, the reader yields `blocks`, and `text_builder` writes them.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

from citeloop.errors import CiteloopError, UnreadableFileError
from citeloop.readers.blocks import PagesRead
from citeloop.readers.errors import check_file_size, corrupt
from citeloop.readers.extraction import Extraction
from citeloop.readers.formats import read_blocks
from citeloop.readers.input_file import InputFile
from citeloop.readers.ocr.recogniser import ILLEGIBLE_CAUSES, PageStore, Recogniser
from citeloop.readers.text_builder import TextBuilder
from citeloop.settings.reading import ReadingSettings

READER_VERSION = 3
"""Raise this when the same bytes give another extraction, so that indexed files are read again."""

OnPage = Callable[[int, int], None]


def extract(
    data: bytes,
    name: str,
    settings: ReadingSettings,
    on_page: OnPage | None = None,
    pages: PageStore | None = None,
) -> Extraction:
    """Read a file in this process, with no limit on time or memory: `ReaderProcess` adds those.

    `on_page(done, total)` is called as a PDF or a presentation is read. `pages` keeps what OCR
    makes of each page. Raises UnreadableFileError, whose message is the reason to list.
    """
    check_file_size(len(data), settings)
    builder, recogniser = TextBuilder(settings), Recogniser(pages)
    file = InputFile(data, name, settings, recogniser=recogniser)
    try:
        with closing(_write(file, builder)) as progress:
            for done, total in progress:
                if on_page:
                    on_page(done, total)
        return replace(builder.finish(), recognised_pages=recogniser.pages)
    except UnreadableFileError as error:
        if error.code == "no_text" and recogniser.met_illegible_page:
            reason = f"OCR could not read it. {ILLEGIBLE_CAUSES}"
            raise UnreadableFileError(reason, code="no_text") from None
        raise


def _write(file: InputFile, builder: TextBuilder) -> Generator[PagesRead, None, None]:
    try:
        with closing(read_blocks(file)) as blocks:
            for block in file.recogniser.with_warnings(blocks):
                if isinstance(block, PagesRead):
                    yield block
                builder.add(block)
    except (CiteloopError, ImportError):
        raise
    except Exception as error:
        # Parsers raise whatever they like at damaged input.
        raise corrupt(error) from error
