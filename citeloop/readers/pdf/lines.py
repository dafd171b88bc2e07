"""The lines of a PDF page in PDFium's reading order, with where they stand."""

import ctypes
import math
import re
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.readers.characters import one_line

_LINE = re.compile(r"\S[^\r\n]*")
_WORD = re.compile(r"\S+")
# PDFium joins the halves of a word that was hyphenated at a line's end, and leaves this mark.
_BROKEN_WORD = re.compile(r"(\w*)[\x02\ufffe](\w*)")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_SYMBOL_BULLET = re.compile("^[\uf000-\uf0ff](?= |$)")
_BOLD_FONT = re.compile(rb"Bold|Black|Demi|-Medi$|CMBX", re.I)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_COLUMN_GAP = 0.9
"""In font sizes. Even justified text seldom has so wide a space."""


class TextSpan(NamedTuple):
    text: str
    left: float
    right: float


class TextLine(NamedTuple):
    spans: list[TextSpan]
    """Its stretches of text between wide gaps."""
    size: float
    bold: bool
    top: float
    bottom: float
    """The heights of its first and last baseline, which differ after a hyphenated word."""

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)


def read_lines(text_page: pdfium.PdfTextPage) -> list[TextLine]:
    page = _PageCharacters(text_page)
    lines = (page.line(*match.span()) for match in _LINE.finditer(page.text))
    return [line for line in lines if line.spans]


class _PageCharacters:
    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self.text: str = text_page.get_text_range(errors="replace")
        self._raw = text_page.raw
        self._aligned = len(self.text) == text_page.count_chars() and not _ASTRAL.search(self.text)
        self._box, self._matrix = pdfium_c.FS_RECTF(), pdfium_c.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._direction = (1.0, 0.0)

    def line(self, start: int, end: int) -> TextLine:
        words = [word.span() for word in _WORD.finditer(self.text, start, end)]
        # A bullet, a drop capital or a footnote mark says nothing about the line's size.
        size = self._measure_font(max(words, key=lambda word: word[1] - word[0])[0])
        runs: list[tuple[int, int, float, float]] = []
        for first, last in words:
            left, right = self._extent(first)[0], self._extent(last - 1)[1]
            if runs and left - runs[-1][3] < _COLUMN_GAP * size:
                first, _, left, _ = runs.pop()
            runs.append((first, last, left, right))
        spans = [TextSpan(self._clean(self.text[a:b]), left, right) for a, b, left, right in runs]
        bold = self._is_bold(words[-1][0]) and self._is_bold(start)
        top, bottom = self._height(start), self._height(words[-1][1] - 1)
        return TextLine([span for span in spans if span.text], size, bold, top, bottom)

    def _index(self, offset: int) -> int:
        """PDFium counts glyphs, which match the text's code points only on plain pages."""
        if self._aligned:
            return offset
        units = len(self.text[:offset].encode("utf-16-le")) // 2
        return int(pdfium_c.FPDFText_GetCharIndexFromTextIndex(self._raw, units))

    def _measure_font(self, offset: int) -> float:
        """Measure along this character's baseline from now on, and return its font size."""
        index, matrix = self._index(offset), self._matrix
        pdfium_c.FPDFText_GetMatrix(self._raw, index, matrix)
        angle = math.atan2(matrix.b, matrix.a)
        self._direction = (math.cos(angle), math.sin(angle))
        size = abs(pdfium_c.FPDFText_GetFontSize(self._raw, index)) * math.hypot(matrix.c, matrix.d)
        return round(float(size), 1) or 1.0

    def _is_bold(self, offset: int) -> bool:
        name = ctypes.create_string_buffer(128)
        pdfium_c.FPDFText_GetFontInfo(self._raw, self._index(offset), name, len(name), None)
        return bool(_BOLD_FONT.search(name.value))

    def _extent(self, offset: int) -> tuple[float, float]:
        box, (cos, sin) = self._box, self._direction
        pdfium_c.FPDFText_GetLooseCharBox(self._raw, self._index(offset), box)
        one, other = box.left * cos + box.bottom * sin, box.right * cos + box.top * sin
        return (one, other) if one < other else (other, one)

    def _height(self, offset: int) -> float:
        cos, sin = self._direction
        pdfium_c.FPDFText_GetCharOrigin(self._raw, self._index(offset), self._x, self._y)
        return self._y.value * cos - self._x.value * sin

    def _clean(self, text: str) -> str:
        if "\x02" in text or "\ufffe" in text:
            text = _BROKEN_WORD.sub(self._rejoin, text)
        return one_line(_SYMBOL_BULLET.sub("-", text).translate(_LIGATURES))

    def _rejoin(self, word: re.Match[str]) -> str:
        """The hyphen belongs to a code or a name, and to a word that has it elsewhere."""
        hyphenated = f"{word[1]}-{word[2]}"
        only_wrapped = word[1][-1:].islower() and word[2][:1].islower()
        return word[1] + word[2] if only_wrapped and hyphenated not in self.text else hyphenated
