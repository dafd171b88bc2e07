"""Form fields, typed-on text, comments and strike-outs, none of which is in the page's text."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.readers.pdf.content.calls import string
from citeloop.readers.pdf.content.frame import Box, Point

_NO_TEXT_OF_THEIR_OWN = (pdfium_c.FPDF_ANNOT_LINK, pdfium_c.FPDF_ANNOT_POPUP)
_TICKED = (pdfium_c.FPDF_FORMFIELD_CHECKBOX, pdfium_c.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (pdfium_c.FPDF_FORMFIELD_COMBOBOX, pdfium_c.FPDF_FORMFIELD_LISTBOX)
_NOT_SHOWN = pdfium_c.FPDF_ANNOT_FLAG_HIDDEN | pdfium_c.FPDF_ANNOT_FLAG_NOVIEW
TICKED, UNTICKED = "☒", "☐"


class Field(NamedTuple):
    value: str  # As it is shown. Empty if the field is.
    box: Box
    name: str  # Often a mere code, such as Text1.
    tooltip: str


class Annotations:
    def __init__(self, page: pdfium.PdfPage, form: Any) -> None:
        self.fields: list[Field] = []
        self.notes: list[str] = []
        self.strikes: list[tuple[Point, Point]] = []
        self._form = form
        for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
            annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
            try:
                if not pdfium_c.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
                    self._add(annotation)
            finally:
                pdfium_c.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: object) -> None:
        kind = pdfium_c.FPDFAnnot_GetSubtype(annotation)
        if kind == pdfium_c.FPDF_ANNOT_WIDGET:
            self._add_field(annotation)
        elif kind not in _NO_TEXT_OF_THEIR_OWN and (text := _entry(annotation, b"Contents")):
            self.notes.append(text if kind == pdfium_c.FPDF_ANNOT_FREETEXT else f"Comment: {text}")
        if kind == pdfium_c.FPDF_ANNOT_STRIKEOUT:
            quad = pdfium_c.FS_QUADPOINTSF()
            for index in range(pdfium_c.FPDFAnnot_CountAttachmentPoints(annotation)):
                pdfium_c.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                self.strikes.append(((min(xs), sum(ys) / 4), (max(xs), sum(ys) / 4)))

    def _add_field(self, widget: object) -> None:
        form, rect = self._form, pdfium_c.FS_RECTF()
        kind = pdfium_c.FPDFAnnot_GetFormFieldType(form, widget)
        if kind == pdfium_c.FPDF_FORMFIELD_PUSHBUTTON:
            return
        # A widget that the document's form does not list has only its own entries.
        value = string(pdfium_c.FPDFAnnot_GetFormFieldValue, form, widget) or _entry(widget, b"V")
        if kind in _TICKED or _entry(widget, b"FT") == "Btn":
            state = _entry(widget, b"AS") or value
            value = UNTICKED if state in ("", "Off") else TICKED
        elif kind in _CHOSEN:
            value = ", ".join(self._chosen(widget)) or value
        elif (
            pdfium_c.FPDFAnnot_GetFormFieldFlags(form, widget)
            & pdfium_c.FPDF_FORMFLAG_TEXT_PASSWORD
        ):
            value = ""
        pdfium_c.FPDFAnnot_GetRect(widget, rect)
        name = string(pdfium_c.FPDFAnnot_GetFormFieldName, form, widget) or _entry(widget, b"T")
        tooltip = string(pdfium_c.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        box = Box(rect.left, rect.top, rect.right, rect.bottom)
        self.fields.append(Field(value, box, name, tooltip or _entry(widget, b"TU")))

    def _chosen(self, widget: object) -> Iterator[str]:
        """A choice is stored as a code, and shown as its label."""
        for index in range(pdfium_c.FPDFAnnot_GetOptionCount(self._form, widget)):
            if pdfium_c.FPDFAnnot_IsOptionSelected(self._form, widget, index):
                yield string(pdfium_c.FPDFAnnot_GetOptionLabel, self._form, widget, index)


@contextmanager
def open_form(document: pdfium.PdfDocument) -> Iterator[Any]:
    """PDFium's handle on the fields. The wrapper's own logs advice on building PDFium."""
    settings = pdfium_c.FPDF_FORMFILLINFO(version=2)
    form = pdfium_c.FPDFDOC_InitFormFillEnvironment(document, ctypes.byref(settings))
    try:
        yield form
    finally:
        pdfium_c.FPDFDOC_ExitFormFillEnvironment(form)


def _entry(annotation: object, key: bytes) -> str:
    return string(pdfium_c.FPDFAnnot_GetStringValue, annotation, key)
