"""OCR: the image of a page to words with their places. The models load with the first page."""

from typing import TYPE_CHECKING

from citeloop.readers.ocr.pages import RecognisedLine, RecognisedPage, RecognisedWord
from citeloop.readers.ocr.recogniser import OcrPostponed, PageStore, Render

if TYPE_CHECKING:
    from citeloop.readers.input_file import InputFile

__all__ = [
    "OCR_VERSION",
    "OcrPostponed",
    "PageStore",
    "RecognisedLine",
    "RecognisedPage",
    "RecognisedWord",
    "recognise",
]

OCR_VERSION = 1
"""Raise this, and READER_VERSION, when the same image gives other words or places."""


def recognise(
    file: "InputFile", number: int, size: tuple[float, float], render: Render
) -> RecognisedPage:
    """Page `number` of `file`, which measures `size` points. A stored page is not rendered."""
    return file.recogniser.recognise(file.digest, number, size, render)
