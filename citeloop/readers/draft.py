"""Collects a reader's text, and notes where each page and heading starts."""

import re
import unicodedata
from collections.abc import Iterable

from citeloop.errors import UnreadableFileError
from citeloop.readers.extraction import TRAIL_SEPARATOR, Extraction
from citeloop.readers.refusals import check_expanded_size
from citeloop.schemas import Landmark
from citeloop.settings.reading import ReadingSettings
from citeloop.surrogates import valid_unicode

_LONGEST_HEADING = 120
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LINE_END = re.compile("\r+\n|[\r\v\f\x85\u2028\u2029]")
# Control codes, and invisible marks that would split a word for a search. Joiners and direction
# marks stay, since some scripts need them.
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]")
_ODD_SPACE = re.compile("[\xa0\u2007\u2009\u202f]")
_EXPONENT = re.compile(r" *[-+−]?[0-9]+ *")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_PRINTABLE_ASCII = re.compile(r"[ -~\t\n]*")


def tidy(text: str) -> str:
    """One spelling for text that looks the same, however it was saved."""
    if _PRINTABLE_ASCII.fullmatch(text):
        return text
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", _COLOUR_CODE.sub("", text)))
    return unicodedata.normalize("NFC", valid_unicode(_ODD_SPACE.sub(" ", text)))


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def superscript(text: str) -> str:
    """Raised digits stay raised, or a million, 10⁶, would read as 106."""
    return text.translate(_RAISED) if _EXPONENT.fullmatch(text) else text


class Draft:
    def __init__(self, settings: ReadingSettings) -> None:
        self.page: int | None = None
        self.warnings: list[str] = []
        self._settings = settings
        self._pieces: list[str] = []
        self._length = 0
        self._in_list = False
        self._headings: dict[int, str] = {}
        self._heading: str | None = None
        self._landmarks: list[Landmark] = []
        self._marked: tuple[int | None, str | None] = (None, None)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def scratch(self) -> "Draft":
        """An empty draft, for text that ends up inside a cell or a note."""
        return Draft(self._settings)

    def heading(self, text: str, level: int = 1) -> None:
        if text := one_line(text):
            self.enter_section(text, level)
            self.paragraph(text)

    def enter_section(self, title: str, level: int = 1) -> None:
        """Name what follows, without writing the name. An empty title only leaves sections."""
        self._headings = {n: name for n, name in self._headings.items() if n < level}
        if title := one_line(title):
            self._headings[level] = title[:_LONGEST_HEADING].rstrip()
        self._heading = TRAIL_SEPARATOR.join(self._headings.values()) or None

    def paragraph(self, text: str) -> None:
        if text := tidy(text).strip():
            self._append("\n\n", text)
            self._in_list = False

    def item(self, text: str) -> None:
        """One line of a list or a table."""
        if text := one_line(text):
            self._append("\n" if self._in_list else "\n\n", text)
            self._in_list = True

    def items(self, lines: Iterable[str]) -> None:
        """A whole list or table, set apart from its neighbours."""
        self._in_list = False
        for line in lines:
            self.item(line)
        self._in_list = False

    def verbatim(self, text: str) -> None:
        """Tidy text that brings its own layout."""
        if text:
            self._append("", text)

    def finish(self) -> Extraction:
        if not (text := self.text.rstrip()):
            raise UnreadableFileError(
                "It holds no text. If its words are in pictures, save it as PDF and run OCR on it.",
                code="no_text",
            )
        landmarks = [landmark for landmark in self._landmarks if landmark.start < len(text)]
        return Extraction(text, landmarks, self.page, self.warnings)

    def _append(self, separator: str, text: str) -> None:
        if self._pieces and separator:
            self._pieces.append(separator)
            self._length += len(separator)
        if (self.page, self._heading) != self._marked:
            self._marked = (self.page, self._heading)
            self._landmarks.append(
                Landmark(start=self._length, page=self.page, heading=self._heading)
            )
        self._pieces.append(text)
        self._length += len(text)
        check_expanded_size(self._length, self._settings)
