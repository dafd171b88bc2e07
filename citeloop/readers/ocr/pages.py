"""What OCR makes of a page. Lengths are in points on the upright page, and y runs up, as in PDF."""

from typing import NamedTuple

from pydantic import BaseModel


class RecognisedWord(NamedTuple):
    text: str
    left: float
    right: float


class RecognisedLine(NamedTuple):
    """One run of text, such as a cell. The runs of one row have the same baseline."""

    words: list[RecognisedWord]
    baseline: float
    size: float


class RecognisedPage(BaseModel):
    lines: list[RecognisedLine]
    """From top to bottom, which need not be the reading order."""
    width: float
    height: float
    illegible: bool = False
    """It has writing that OCR could not read, or was unsure of."""
    turn: float | None = None
    """The degrees anticlockwise that set the image upright. Older stored pages lack it."""
