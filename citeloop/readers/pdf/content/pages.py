"""Reads one page: its text layer, or what OCR finds where that will not do."""

from contextlib import closing
from enum import Enum
from typing import Any

import pypdfium2 as pdfium

from citeloop.readers.input_file import InputFile
from citeloop.readers.ocr import RecognisedPage, recognise
from citeloop.readers.pdf.content.annotations import Annotations
from citeloop.readers.pdf.content.drawings import Drawings
from citeloop.readers.pdf.content.forms import place_fields
from citeloop.readers.pdf.content.frame import Box, Frame
from citeloop.readers.pdf.content.glyphs import UNKNOWN, Glyphs
from citeloop.readers.pdf.content.runs import read_runs, without_struck
from citeloop.readers.pdf.content.spans import join_runs
from citeloop.readers.pdf.content.turned import take_headings
from citeloop.readers.pdf.page import PdfPage, Span
from citeloop.readers.pdf.scripts import INDIC, has_false_letters

OCR_ADVICE = "Set CITELOOP_OCR=true to have it read."
# A scanner, a court or a signing service adds real text to a scan, mostly in its margins.
_LONGEST_STAMP, _MARGIN = 200, 0.1
# Shares of the page's area. A smaller picture with words beside it is an illustration.
_SMALLEST_SCAN, _SMALLEST_STAMPED_SCAN = 0.2, 0.55


class Fault(Enum):
    """Why a page may not be read rightly, as the warning for such pages."""

    SCANNED = f"No text layer on scanned {{}}. {OCR_ADVICE}"
    NO_MAP = f"A font with no character map hides the text of {{}}. {OCR_ADVICE}"
    UNKNOWN_SIGNS = f"A font has no character map for some signs on {{}}. They read as {UNKNOWN}."
    FALSE_MAP = "A font's character map gives wrong letters on {}. Add the original document."
    INDIC = (
        "Letters and spaces may be out of order on {}, since PDF stores Indic and Thai scripts "
        "as they are drawn. Add the original document."
    )
    SLANTED = "Headings on {} are turned at a slant, and may be matched with the wrong columns."
    DAMAGED = "Damage hides the text of {}."


def read_page(
    file: InputFile, source: pdfium.PdfPage, number: int, form: Any
) -> tuple[PdfPage, set[Fault]]:
    page, faults, lack = _without_ocr(source, form)
    if lack is None:
        return page, faults
    if not file.settings.ocr:
        return page, faults | {lack}
    found = recognised_page(
        recognise(file, number, source.get_size(), lambda scale: render_for_ocr(source, scale))
    )
    if not found.spans:
        return page, faults | ({Fault.UNKNOWN_SIGNS} if lack is Fault.NO_MAP else set())
    # OCR has seen the real text too, but may have missed or misread it.
    seen = "".join("".join(span.text for span in found.spans).split())
    found.turned = [
        [span for span in spans if span.text.replace(" ", "") not in seen]
        for spans in (page.spans, *page.turned)
    ]
    found.notes = page.notes
    return found, set()


def needs_ocr(source: pdfium.PdfPage, form: Any) -> bool:
    return _without_ocr(source, form)[2] is not None


def _without_ocr(source: pdfium.PdfPage, form: Any) -> tuple[PdfPage, set[Fault], Fault | None]:
    """The last is why the text layer will not do, if it will not."""
    drawings, annotations = Drawings(source), Annotations(source, form)
    with closing(source.get_textpage()) as text_page:
        glyphs = Glyphs(text_page)
        page, frame, faults = _text_layer(glyphs, drawings, annotations, source.get_rotation())
    text = " ".join(span.text for spans in (page.spans, *page.turned) for span in spans)
    place_fields(page, [f._replace(box=frame.box(*f.box)) for f in annotations.fields])
    if text.count(UNKNOWN) > max(4, 0.15 * len(text)):
        page.spans, page.turned = [span for span in page.spans if UNKNOWN not in span.text], []
        return page, set(), Fault.NO_MAP
    if _is_scan(page, drawings, frame.box(*source.get_bbox())):
        return page, faults, Fault.SCANNED
    return page, faults | _doubts(text), None


def recognised_page(recognised: RecognisedPage) -> PdfPage:
    spans = []
    for words, height, size in recognised.lines:
        baseline = recognised.height - height
        if text := " ".join(word.text for word in words).strip():
            spans.append(Span(f" {text}", words[0].left, words[-1].right, baseline, max(size, 1)))
    return PdfPage(join_runs(spans))


def _text_layer(
    glyphs: Glyphs, drawings: Drawings, annotations: Annotations, upright: int
) -> tuple[PdfPage, Frame, set[Fault]]:
    runs = read_runs(glyphs, is_form=bool(annotations.fields))
    lengths = {d: sum(len(run.text) for run in runs[d]) for d in runs if d % 90 == 0}
    # Turned headings can outweigh the ticks under them, so the page's own way up is favoured.
    main = max(lengths, key=lambda d: lengths[d] * (4 if d == upright else 1), default=upright)
    frame = Frame(main)
    drawings.lines += annotations.strikes
    rules = drawings.rules(frame)
    live = without_struck(runs.pop(main, []), rules.horizontal, glyphs, frame)
    page, faults = PdfPage(join_runs(live, rules.vertical), rules, notes=annotations.notes), set()
    for degrees, turned in runs.items():
        headings, others = take_headings(join_runs(turned), degrees, main)
        page.spans += headings
        page.turned.append(others)
        if headings and degrees % 90:
            faults.add(Fault.SLANTED)
    return page, frame, faults


def _is_scan(page: PdfPage, drawings: Drawings, bounds: Box) -> bool:
    if not page.spans and not any(page.turned):
        return bool(drawings.picture_area or drawings.shapes)
    width, height = bounds.right - bounds.left, bounds.bottom - bounds.top
    top, bottom = bounds.top + _MARGIN * height, bounds.bottom - _MARGIN * height
    length = sum(len(span.text) for span in page.spans if top < span.baseline < bottom)
    if not length:  # Many shapes may be letters that were turned into outlines.
        return drawings.shapes > 100 or drawings.picture_area > _SMALLEST_SCAN * width * height
    is_covered = drawings.picture_area > _SMALLEST_STAMPED_SCAN * width * height
    return is_covered and length < _LONGEST_STAMP


def _doubts(text: str) -> set[Fault]:
    if text.isascii():
        return set()
    tests = {
        Fault.UNKNOWN_SIGNS: UNKNOWN in text,
        Fault.INDIC: INDIC.search(text),
        Fault.FALSE_MAP: has_false_letters(text),
    }
    return {fault for fault, found in tests.items() if found}


def render_for_ocr(source: pdfium.PdfPage, scale: float) -> Any:
    """Without annotations, whose text is read exactly."""
    return source.render(scale, grayscale=True, draw_annots=False).to_pil()
