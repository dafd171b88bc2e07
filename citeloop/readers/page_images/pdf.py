"""Draws a page of a PDF, with the place of each of its characters."""

import cmath
import math
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.readers.input_file import InputFile
from citeloop.readers.page_images.marking import DrawnPage, fitting_scale
from citeloop.readers.page_images.scans import scanned
from citeloop.readers.page_ranges import check_page
from citeloop.readers.pdf.content.annotations import Annotations, open_form
from citeloop.readers.pdf.content.frame import Box, Frame, Point
from citeloop.readers.pdf.content.glyphs import Glyphs
from citeloop.readers.pdf.content.pages import needs_ocr, render_for_ocr
from citeloop.readers.pdf.reader import open_pdf

_MOSTLY = 0.8
_FRAME = Frame(0)

_Placed = list[tuple[str, Box | None]]


def draw(file: InputFile, number: int) -> DrawnPage:
    with open_pdf(file.data) as document, open_form(document) as form:
        check_page(number, len(document))
        with closing(document[number - 1]) as page:
            if needs_ocr(page, form):
                picture = _render(page, form).to_pil().copy()
                scan = scanned(
                    file, number, page.get_size(), picture, partial(render_for_ocr, page)
                )
                if scan.text:  # Otherwise the reader kept what text the page has, such as a stamp.
                    return scan
            drawn = _typeset(page, form)
        return drawn._replace(next_text=_text(document, number + 1))


def _render(page: pdfium.PdfPage, form: Any, rotation: int = 0) -> pdfium.PdfBitmap:
    """With the values of its fields, which PDFium draws in a pass of their own."""
    pdfium_c.FORM_OnAfterLoadPage(page, form)
    try:
        bitmap = page.render(fitting_scale(page.get_size()), rotation)
        area = 0, 0, bitmap.width, bitmap.height
        pdfium_c.FPDF_FFLDraw(form, bitmap, page, *area, rotation // 90, pdfium_c.FPDF_ANNOT)
    finally:
        pdfium_c.FORM_OnBeforeClosePage(page, form)
    return bitmap


def _typeset(page: pdfium.PdfPage, form: Any) -> DrawnPage:
    with closing(page.get_textpage()) as text_page:
        glyphs = Glyphs(text_page)
        placed: _Placed = [
            (character, None if character.isspace() else _FRAME.box(*glyphs.box(index)))
            for index, character in enumerate(glyphs.text)
        ]
        rotation = _turn_upright(glyphs, page.get_rotation())
    for field in Annotations(page, form).fields:
        _insert(placed, field.value, _FRAME.box(*field.box))
    bitmap = _render(page, form, rotation)
    # Three points fix the mapping, which then outlives the page. They are far apart, since
    # PDFium answers in whole pixels.
    far, convert = 10 * max(page.get_size()), bitmap.get_posconv(page).to_bitmap
    origin, across, down = (
        complex(*convert(*_FRAME.point(x, y))) for x, y in ((0, 0), (far, 0), (0, far))
    )

    def to_pixel(x: float, y: float) -> Point:
        pixel = origin + (x * (across - origin) + y * (down - origin)) / far
        return pixel.real, pixel.imag

    text = "".join(character for character, _ in placed)
    return DrawnPage(bitmap.to_pil().copy(), text, [box for _, box in placed], to_pixel)


def _turn_upright(glyphs: Glyphs, rotation: int) -> int:
    """A wide table is often printed sideways on a page that does not say so."""
    sample = [at for at in range(0, len(glyphs.text), 7) if not glyphs.text[at].isspace()]
    quarters = Counter(round(cmath.phase(glyphs.scale(at)[0]) / (math.pi / 2)) % 4 for at in sample)
    usual = (90 * turn for turn, count in quarters.items() if count > _MOSTLY * len(sample))
    return (next(usual, rotation) - rotation) % 360


def _insert(placed: _Placed, value: str, box: Box) -> None:
    """A field's value is not in the page's text. It goes after the nearest word, its label."""
    if not value:
        return
    anchor = box.left, (box.top + box.bottom) / 2
    distances = {
        index: math.dist(anchor, (other.right, (other.top + other.bottom) / 2))
        for index, (_, other) in enumerate(placed)
        if other and (index + 1 == len(placed) or placed[index + 1][1] is None)
    }
    at = min(distances, key=distances.__getitem__, default=-1) + 1
    placed[at:at] = [(" ", None), *((character, box) for character in value), (" ", None)]


def _text(document: pdfium.PdfDocument, number: int) -> str:
    """Empty if the page is missing or damaged."""
    with suppress(pdfium.PdfiumError), closing(document[number - 1]) as page:
        return Glyphs(page.get_textpage()).text
    return ""
