"""Marks a quote on a page that has been drawn, as a highlighter would."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw
from PIL.PngImagePlugin import PngInfo

from citeloop.readers.page_images.locating import locate
from citeloop.readers.pdf.content.frame import Box, Point

_MOST_PIXELS, _LONGEST_SIDE = 2_500_000, 4000
_LARGEST_IN_FULL_COLOUR = 1_000_000  # Bytes.
_YELLOW = (255, 225, 70)
_TINT = 0.25  # Multiplying alone would not show on a dark page.


class DrawnPage(NamedTuple):
    picture: Image.Image
    text: str = ""
    boxes: Sequence[Box | None] = ()  # For each character of the text. None if it is not drawn.
    to_pixel: Callable[[float, float], Point] = lambda x, y: (x, y)
    next_text: str = ""  # The next page's, where a quote may end.


def fitting_scale(size: tuple[float, float]) -> float:
    return min(math.sqrt(_MOST_PIXELS / (size[0] * size[1])), _LONGEST_SIDE / max(size))


def marked_png(page: DrawnPage, quote: str) -> bytes:
    picture, mask = page.picture.convert("RGB"), Image.new("1", page.picture.size)
    pen = ImageDraw.Draw(mask)
    for start, end in locate(quote, f"{page.text}\n{page.next_text}"):
        for left, top, right, bottom in _strokes([box for box in page.boxes[start:end] if box]):
            corners = (left, top), (right, top), (right, bottom), (left, bottom)
            pen.polygon([page.to_pixel(x, y) for x, y in corners], fill=1)
    ink = Image.new("RGB", picture.size, _YELLOW)
    picture.paste(Image.blend(ImageChops.multiply(picture, ink), ink, _TINT), mask=mask)
    # How far down the mark begins, so that a viewer can scroll there.
    notes = PngInfo()
    notes.add_text("Mark", f"{(mask.getbbox() or (0, 0))[1] / picture.height:.4f}")
    png = _png(picture, notes)
    return png if len(png) <= _LARGEST_IN_FULL_COLOUR else _png(picture.quantize(), notes)


def _strokes(boxes: Sequence[Box]) -> Iterator[Box]:
    """The characters' boxes, and the gaps between neighbours, whichever way the line runs."""
    yield from boxes
    for one, other in pairwise(boxes):
        lefts, tops, rights, bottoms = zip(one, other, strict=True)
        both = Box(min(lefts), min(tops), max(rights), max(bottoms))
        if _area(both) < 2.5 * (_area(one) + _area(other)):
            yield both


def _area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _png(picture: Image.Image, notes: PngInfo) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", pnginfo=notes)
    return buffer.getvalue()
