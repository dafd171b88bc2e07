"""Draws a scanned page upright, with the places that OCR found for its words."""

import math
from collections.abc import Iterator

from PIL import Image

from citeloop.readers import images
from citeloop.readers.input_file import InputFile
from citeloop.readers.ocr import OcrPostponed, RecognisedPage, recognise
from citeloop.readers.ocr.recogniser import SCALE, Recogniser, Render
from citeloop.readers.page_images.marking import DrawnPage, fitting_scale
from citeloop.readers.page_ranges import check_page
from citeloop.readers.pdf.content.frame import Box, Point

_ASCENT, _DESCENT = 0.9, 0.3  # In font sizes.


def draw(file: InputFile, number: int) -> DrawnPage:
    """A page of an image file."""
    with images.open_image(file.data) as image:
        check_page(number, images.count_pages(image))
        size = images.turn_to_page(image, number)
        scale = min(fitting_scale(size), SCALE)  # It is never enlarged.
        picture = images.render(image, size, scale, in_colour=True)
        return scanned(file, number, size, picture, lambda at: images.render(image, size, at))


def scanned(
    file: InputFile, number: int, size: tuple[float, float], picture: Image.Image, render: Render
) -> DrawnPage:
    """`picture` is the page to show, and `render` draws it for OCR."""
    if not file.settings.ocr:
        return DrawnPage(picture)
    try:
        page = recognise(file, number, size, render)
    except OcrPostponed:
        return DrawnPage(picture)
    if page.turn is None:
        page = Recogniser().recognise(file.digest, number, size, render)
    scale, turn = picture.width / size[0], page.turn or 0
    # Quarter turns lose no sharpness. What is left of the turn is given to the marks.
    quarters = round(turn / 90)
    picture = picture.rotate(90 * quarters, expand=True)
    tilt = math.radians(turn - 90 * quarters)

    def to_pixel(x: float, y: float) -> Point:
        x, y = scale * (x - page.width / 2), scale * (y - page.height / 2)
        return (
            picture.width / 2 + x * math.cos(tilt) - y * math.sin(tilt),
            picture.height / 2 + x * math.sin(tilt) + y * math.cos(tilt),
        )

    placed = list(_characters(page))
    text = "".join(character for character, _ in placed)
    return DrawnPage(picture, text, [box for _, box in placed], to_pixel)


def _characters(page: RecognisedPage) -> Iterator[tuple[str, Box | None]]:
    for words, height, size in page.lines:
        baseline = page.height - height
        top, bottom = baseline - _ASCENT * size, baseline + _DESCENT * size
        for text, left, right in words:
            width = (right - left) / len(text)
            for at, character in enumerate(text):
                yield character, Box(left + at * width, top, left + (at + 1) * width, bottom)
            yield " ", None
