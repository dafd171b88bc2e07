"""PDF, a page at a time, saying which pages hold no text that can be read."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.characters import one_line
from citeloop.readers.errors import corrupt, encrypted
from citeloop.readers.input_file import InputFile
from citeloop.readers.pdf.layout import LayoutAnalyser
from citeloop.readers.pdf.lines import TextLine, read_lines

# A scanner or a court adds a line of real text to a scanned page.
_STAMP_LENGTH = 80
_OCR_ADVICE = "Run OCR on the file to make it searchable."
_NO_TEXT_OF_THEIR_OWN = (pdfium_c.FPDF_ANNOT_LINK, pdfium_c.FPDF_ANNOT_POPUP)
_PDFIUM_IS_NOT_THREAD_SAFE = threading.RLock()


def read(file: InputFile) -> Iterator[Block]:
    scanned, damaged, has_text = [], [], False
    with _PDFIUM_IS_NOT_THREAD_SAFE, closing(_open(file.data)) as document:
        layout, total = LayoutAnalyser(_bookmarks(document)), len(document)
        for number in range(1, total + 1):
            yield blocks.PageStart(number)
            try:
                with closing(document[number - 1]) as page:
                    with closing(page.get_textpage()) as text_page:
                        lines = read_lines(text_page)
                    annotations = dict.fromkeys(_annotations(page))
                    has_text |= bool(lines or annotations)
                    yield from layout.blocks(lines, number)
                    yield blocks.WholeList(annotations)
                    if _is_scan(page, lines):
                        scanned.append(number)
            except pdfium.PdfiumError:
                damaged.append(number)
            yield blocks.PagesRead(number, total)
    if not has_text and scanned:
        raise UnreadableFileError(
            f"It is a scan, with no text layer. {_OCR_ADVICE}", code="no_text"
        )
    if not has_text and damaged:
        raise corrupt("no page could be opened")
    if scanned:
        yield blocks.ReadWarning(f"No text layer on scanned {_pages(scanned)}. {_OCR_ADVICE}")
    if damaged:
        yield blocks.ReadWarning(f"Damage hides the text of {_pages(damaged)}.")


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, dict[str, int]]:
    """For each page, the titles that the outline puts on it, with their levels."""
    titles: dict[int, dict[str, int]] = {}
    for bookmark in document.get_toc():
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            # The bookmark's own method raises on a title that was cut inside a character.
            title = _string(pdfium_c.FPDFBookmark_GetTitle, bookmark)
            titles.setdefault(index + 1, {})[title] = bookmark.level + 1
    return titles


def _is_scan(page: pdfium.PdfPage, lines: list[TextLine]) -> bool:
    if not lines:
        return bool(pdfium_c.FPDFPage_CountObjects(page))
    if sum(len(line.text) for line in lines) > _STAMP_LENGTH:
        return False
    width, height = page.get_size()
    boxes = (image.get_bounds() for image in page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > 0.7 * width * height)


def _annotations(page: pdfium.PdfPage) -> Iterator[str]:
    """Filled form fields, typed-on text and comments, none of which is in the page's text."""
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        try:
            kind = pdfium_c.FPDFAnnot_GetSubtype(annotation)
            if kind == pdfium_c.FPDF_ANNOT_WIDGET:
                name = _entry(annotation, b"TU") or _entry(annotation, b"T")
                if (value := _entry(annotation, b"V")) not in ("", "Off"):
                    yield f"{name}: {value}" if name else value
            elif kind not in _NO_TEXT_OF_THEIR_OWN and (text := _entry(annotation, b"Contents")):
                yield text if kind == pdfium_c.FPDF_ANNOT_FREETEXT else f"Comment: {text}"
        finally:
            pdfium_c.FPDFPage_CloseAnnot(annotation)


def _entry(annotation: object, key: bytes) -> str:
    return _string(pdfium_c.FPDFAnnot_GetStringValue, annotation, key)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium's getters say how large a buffer they need, and then fill it."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "replace"))


def _pages(numbers: list[int]) -> str:
    """Such as `pages 2, 3, 7-12`."""
    spans = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        spans += run if len(run) < 4 else [f"{run[0]}-{run[-1]}"]
    return f"page{'s' * (len(numbers) > 1)} {', '.join(spans)}"
