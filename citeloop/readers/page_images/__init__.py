"""The picture of a page, with a quote marked on it."""

from importlib import import_module

from citeloop.errors import CiteloopError, InvalidInputError
from citeloop.readers.errors import corrupt
from citeloop.readers.formats import identify_binary
from citeloop.readers.input_file import InputFile
from citeloop.readers.ocr import PageStore
from citeloop.readers.ocr.recogniser import Recogniser
from citeloop.readers.page_images.marking import marked_png
from citeloop.settings.reading import ReadingSettings

_BY_READER = {"pdf.reader": "pdf", "images": "scans"}


def page_image(
    data: bytes,
    name: str,
    settings: ReadingSettings,
    page: int,
    quote: str,
    pages: PageStore | None = None,
) -> bytes:
    """Draw in this process, with no limits. `ReaderProcess.page_image` has the contract."""
    file = InputFile(data, name, settings, recogniser=Recogniser(pages))
    try:
        if not (module := _BY_READER.get(identify_binary(file) or "")):
            raise InvalidInputError(
                "Only a PDF or an image has a picture of its pages. Download the file instead.",
                code="no_page_image",
            )
        return marked_png(import_module(f"{__name__}.{module}").draw(file, page), quote)
    except (CiteloopError, ImportError):
        raise
    except Exception as error:  # Parsers raise whatever they like at damaged input.
        raise corrupt(error) from error
