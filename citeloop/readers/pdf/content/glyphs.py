"""A page's characters in the order of drawing, each with its box."""

import ctypes
import re
import struct
from ctypes import c_double, c_int, c_uint, c_ulong
from functools import lru_cache
from itertools import repeat

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.readers.pdf.content.calls import address, reference, unchecked

UNKNOWN = "\ufffd"

_BUFFER_SIZE = c_ulong(128)
_WORD = re.compile(r"\S+")
_BOLD_FONT = re.compile(rb"Bold|Black|Demi|-Medi$|CMBX", re.I)
_CONTROL_OR_PRIVATE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
# Word keeps the codes of the Symbol and Wingdings fonts, moved to the private use area.
_SYMBOLS = {
    b"Symbol": dict(
        zip("\x2b\x2d\x3c\x3d\x3e\x6d\xa3\xb0\xb1\xb3\xb4\xb9\xbb", "+−<=>μ≤°±≥×≠≈", strict=True)
    ),
    b"Wingdings": dict(zip("\x6f\x78\xa8\xfb\xfc\xfd\xfe", "☐☒☐✗✓☒☒", strict=True)),
}

_get_box = unchecked(pdfium_c.FPDFText_GetLooseCharBox, c_int)
_get_code = unchecked(pdfium_c.FPDFText_GetUnicode, c_uint)
_get_font = unchecked(pdfium_c.FPDFText_GetFontInfo, c_ulong)
_get_matrix = unchecked(pdfium_c.FPDFText_GetMatrix, c_int)
_get_origin = unchecked(pdfium_c.FPDFText_GetCharOrigin, c_int)
_get_size = unchecked(pdfium_c.FPDFText_GetFontSize, c_double)
_lacks_map = unchecked(pdfium_c.FPDFText_HasUnicodeMapError, c_int)
_four_floats, _two_doubles = struct.Struct("4f").unpack_from, struct.Struct("2d").unpack_from


class Glyphs:
    """Valid while its text page is open."""

    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self._page, self._handle = text_page, reference(address(text_page.raw))
        self._buffer = ctypes.create_string_buffer(_BUFFER_SIZE.value)  # For each result in turn.
        self._at, self._second = ctypes.byref(self._buffer), ctypes.byref(self._buffer, 8)
        self.text = self._text()
        """One character for each index. One that the font does not explain is UNKNOWN."""

    def box(self, index: int) -> tuple[float, float, float, float]:
        """Left, top, right and bottom in the PDF's coordinates, as tall as the font."""
        _get_box(self._handle, index, self._at)
        return _four_floats(self._buffer)

    def origin(self, index: int) -> tuple[float, float]:
        _get_origin(self._handle, index, self._at, self._second)
        return _two_doubles(self._buffer)

    def scale(self, index: int) -> tuple[complex, float]:
        """The direction in which the character is written, and the size of its font."""
        _get_matrix(self._handle, index, self._at)
        a, b, c, d = _four_floats(self._buffer)
        size = _get_size(self._handle, index) or 1.0
        return size * complex(a, b), abs(size * complex(c, d))

    def is_bold(self, index: int) -> bool:
        return _is_bold(self._font(index))

    def _font(self, index: int) -> bytes:
        length = _get_font(self._handle, index, self._at, _BUFFER_SIZE, None)
        return self._buffer.value if 0 < length <= len(self._buffer) else b""

    def _text(self) -> str:
        indexes = range(self._page.count_chars())
        text: str = self._page.get_text_range(errors="replace")
        if len(text) != len(indexes):  # PDFium's text leaves out control codes.
            text = "".join(chr(min(_get_code(self._handle, i), 0x10FFFF)) for i in indexes)
        # A soft hyphen that is drawn is a hyphen or a minus. The other is PDFium's at a line's end.
        text = text.replace("\xad", "-").replace("\ufffe", "-")
        doubtful = {match.start() for match in _CONTROL_OR_PRIVATE.finditer(text)}
        initials = map(re.Match.start, _WORD.finditer(text))
        if doubtful or any(map(_lacks_map, repeat(self._handle), initials)):
            unmapped = [index for index in indexes if _lacks_map(self._handle, index)]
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


@lru_cache(maxsize=256)
def _is_bold(font: bytes) -> bool:
    return bool(_BOLD_FONT.search(font))


def _reads_as_words(codes: str) -> bool:
    """With no map PDFium gives the font's own codes, and in older files those are ASCII."""
    codes = codes.replace(" ", "")
    small = re.sub("[^a-z]", "", codes)
    vowels = sum(map(small.count, "aeiou"))
    return len(small) > max(20, 0.6 * len(codes)) and 0.3 < vowels / len(small) < 0.55
