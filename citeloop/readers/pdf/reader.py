"""PDF, saying which pages could not be read rightly, and why."""

import threading
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.errors import check_expanded_size, corrupt, encrypted
from citeloop.readers.inner_files import check_limits, read_inner_file
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import pdf_properties
from citeloop.readers.page_ranges import named_pages
from citeloop.readers.pdf.content.annotations import open_form
from citeloop.readers.pdf.content.calls import string
from citeloop.readers.pdf.content.pages import OCR_ADVICE, Fault, read_page
from citeloop.readers.pdf.layout import lay_out
from citeloop.readers.pdf.page import PdfPage

_PDFIUM_IS_NOT_THREAD_SAFE = threading.RLock()
_DYNAMIC_FORM = (
    "It is a dynamic XFA form, whose fields only Adobe's programs show. Print it to a new PDF."
)
_NOT_DOCUMENTS = (".joboptions", ".swf")  # Acrobat's settings, and a portfolio's viewer.

Faults = dict[Fault, list[int]]


def read(file: InputFile) -> Iterator[Block]:
    with open_pdf(file.data) as document:
        pages, faults = yield from _read_pages(file, document)
        has_text = any(page.spans or page.notes or any(page.turned) for page in pages)
        if not has_text and not document.count_attachments():
            _refuse(faults)
        yield pdf_properties(_info(document, b"Title"), _info(document, b"CreationDate"))
        yield from lay_out(pages, _bookmarks(document))
        for fault in filter(faults.__contains__, Fault):
            yield blocks.ReadWarning(fault.value.format(named_pages(faults[fault])))
        if document.get_formtype() == pdfium_c.FORMTYPE_XFA_FULL:
            yield blocks.ReadWarning(_DYNAMIC_FORM)
        yield from _attachments(file, document)


@contextmanager
def open_pdf(data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM_IS_NOT_THREAD_SAFE, closing(_open(data)) as document:
        yield document


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise


def _read_pages(
    file: InputFile, document: pdfium.PdfDocument
) -> Generator[Block, None, tuple[list[PdfPage], Faults]]:
    """All of them before any is laid out, since a running header is known by its repeats."""
    pages, length, total = [], 0, len(document)
    faults: Faults = defaultdict(list)
    with open_form(document) as form:
        for number in range(1, total + 1):
            try:
                with closing(document[number - 1]) as source:
                    page, found = read_page(file, source, number, form)
            except pdfium.PdfiumError:
                page, found = PdfPage(), {Fault.DAMAGED}
            pages.append(page)
            for fault in found:
                faults[fault].append(number)
            length += sum(len(span.text) for span in page.spans)
            check_expanded_size(length, file.settings)
            yield blocks.PagesRead(number, total)
    return pages, faults


def _refuse(faults: Faults) -> None:
    if Fault.SCANNED in faults:
        raise UnreadableFileError(f"It is a scan, with no text layer. {OCR_ADVICE}", code="no_text")
    if Fault.NO_MAP in faults:
        raise UnreadableFileError(f"Its font has no character map. {OCR_ADVICE}", code="no_text")
    if Fault.DAMAGED in faults:
        raise corrupt("no page could be opened")


def _info(document: pdfium.PdfDocument, key: bytes) -> str:
    return string(pdfium_c.FPDF_GetMetaText, document, key)


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, dict[str, int]]:
    """For each page, the titles that the outline puts on it, with their levels."""
    titles: dict[int, dict[str, int]] = {}
    for bookmark in document.get_toc():
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            # The bookmark's own method raises on a title that was cut inside a character.
            title = string(pdfium_c.FPDFBookmark_GetTitle, bookmark)
            titles.setdefault(index + 1, {})[title] = bookmark.level + 1
    return titles


def _attachments(file: InputFile, document: pdfium.PdfDocument) -> Iterator[Block]:
    """A portfolio is a cover page with these."""
    check_limits(file, count := document.count_attachments(), 0)
    for index in range(count):
        name = f"attachment {index + 1}"
        try:
            attachment = document.get_attachment(index)
            name = string(pdfium_c.FPDFAttachment_GetName, attachment) or name
            data = bytes(attachment.get_data())
        except pdfium.PdfiumError:
            yield blocks.ReadWarning(f"Damage hides the attached file {name}.")
            continue
        if not name.lower().endswith(_NOT_DOCUMENTS):
            yield from read_inner_file(file, name, data)
