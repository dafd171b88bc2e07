"""A page's characters in the order of drawing, each with its box."""

import ctypes
import re
import struct
from ctypes import c_int, c_uint, c_void_p
from itertools import compress, repeat

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.readers.pdf.content.calls import address, unchecked

UNKNOWN = "\ufffd"

_BOLD_FONT = re.compile(rb"Bold|Black|Demi|-Medi$|CMBX", re.I)
_CONTROL_OR_PRIVATE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
# Word keeps the codes of the Symbol and Wingdings fonts, moved to the private use area.
_SYMBOLS = {
    b"Symbol": dict(
        zip("\x2b\x2d\x3c\x3d\x3e\x6d\xa3\xb0\xb1\xb3\xb4\xb9\xbb", "+−<=>μ≤°±≥×≠≈", strict=True)
    ),
    b"Wingdings": dict(zip("\x6f\x78\xa8\xfb\xfc\xfd\xfe", "☐☒☐✗✓☒☒", strict=True)),
}


class Glyphs:
    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self._page, self._handle = text_page, address(text_page.raw)
        self._count: int = max(0, text_page.count_chars())
        self._matrix, self._name = pdfium_c.FS_MATRIX(), ctypes.create_string_buffer(128)
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self.boxes = self._boxes()
        """Left, top, right and bottom, in the PDF's coordinates."""
        self.text = self._text()
        """One character for each box. One that the font does not explain is UNKNOWN."""

    def origin(self, index: int) -> tuple[float, float]:
        pdfium_c.FPDFText_GetCharOrigin(self._page.raw, index, self._x, self._y)
        return self._x.value, self._y.value

    def scale(self, index: int) -> tuple[complex, float]:
        """The direction in which the character is written, and the size of its font."""
        matrix = self._matrix
        pdfium_c.FPDFText_GetMatrix(self._page.raw, index, matrix)
        size = pdfium_c.FPDFText_GetFontSize(self._page.raw, index) or 1.0
        return size * complex(matrix.a, matrix.b), abs(size * complex(matrix.c, matrix.d))

    def is_bold(self, index: int) -> bool:
        return bool(_BOLD_FONT.search(self._font(index)))

    def _font(self, index: int) -> bytes:
        self._name.value = b""
        pdfium_c.FPDFText_GetFontInfo(self._page.raw, index, self._name, len(self._name), None)
        return self._name.value

    def _boxes(self) -> list[tuple[float, float, float, float]]:
        buffer = (pdfium_c.FS_RECTF * self._count)()
        start, step = ctypes.addressof(buffer), ctypes.sizeof(pdfium_c.FS_RECTF)
        get_box = unchecked(pdfium_c.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
        for index in range(self._count):
            get_box(self._handle, index, start + step * index)
        return list(struct.iter_unpack("4f", bytes(buffer)))

    def _text(self) -> str:
        indexes = range(self._count)
        text: str = self._page.get_text_range(errors="replace")
        if len(text) != self._count:  # PDFium's text leaves out control codes.
            get_code = unchecked(pdfium_c.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
            text = "".join(chr(min(get_code(self._handle, i), 0x10FFFF)) for i in indexes)
        # A soft hyphen that is drawn is a hyphen or a minus. The other is PDFium's at a line's end.
        text = text.replace("\xad", "-").replace("\ufffe", "-")
        lacks_map = unchecked(pdfium_c.FPDFText_HasUnicodeMapError, c_int, c_void_p, c_int)
        unmapped = list(compress(indexes, map(lacks_map, repeat(self._handle), indexes)))
        doubtful = {match.start() for match in _CONTROL_OR_PRIVATE.finditer(text)}
        if not _reads_as_words("".join(text[index] for index in unmapped)):
            doubtful.update(unmapped)
        if not doubtful:
            return text
        return "".join(self._guess(i, c) if i in doubtful else c for i, c in enumerate(text))

    def _guess(self, index: int, code: str) -> str:
        if pdfium_c.FPDFText_IsHyphen(self._page.raw, index) == 1:
            return "-"
        if "\uf000" <= code <= "\uf0ff":
            font, code = self._font(index), chr(ord(code) & 0xFF)
            if known := next((s.get(code) for name, s in _SYMBOLS.items() if name in font), None):
                return known
        left, bottom, right, top = self._page.get_charbox(index)
        if top - bottom < 0.01:
            return " "
        # Typesetters take the minus from a font of their own. It is known by its shape.
        is_bar = right - left > 5 * (top - bottom) and bottom > self.origin(index)[1]
        return "−" if is_bar else UNKNOWN


def _reads_as_words(codes: str) -> bool:
    """With no map PDFium gives the font's own codes, and in older files those are ASCII."""
    codes = codes.replace(" ", "")
    small = re.sub("[^a-z]", "", codes)
    vowels = sum(map(small.count, "aeiou"))
    return len(small) > max(20, 0.6 * len(codes)) and 0.3 < vowels / len(small) < 0.55
