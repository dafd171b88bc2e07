"""The one place where blocks become text. It notes where each page and heading starts."""

from collections.abc import Iterable

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.characters import normalise, one_line
from citeloop.readers.errors import check_expanded_size
from citeloop.readers.extraction import Extraction
from citeloop.readers.outline import Outline
from citeloop.readers.tables.lines import table_lines
from citeloop.readers.tables.stacked import stacked_tables
from citeloop.schemas import Landmark
from citeloop.settings.reading import ReadingSettings


def inline_text(content: Iterable[blocks.Block], settings: ReadingSettings) -> str:
    """Blocks as one line, for a cell or a note, which can hold whole lists and tables."""
    return one_line(TextBuilder(settings).write(content))


class TextBuilder:
    def __init__(self, settings: ReadingSettings) -> None:
        self._outline = Outline()
        self._warnings: list[str] = []
        self._settings = settings
        self._pieces: list[str] = []
        self._length = 0
        self._in_list = False
        self._landmarks: list[Landmark] = []
        self._marked: tuple[int | None, str | None] = (None, None)

    def write(self, content: Iterable[blocks.Block]) -> str:
        for block in content:
            self.add(block)
        return "".join(self._pieces)

    def add(self, block: blocks.Block) -> None:  # noqa: C901 - one case for each block
        match block:
            case blocks.Paragraph():
                self._paragraph(block.text)
            case blocks.ListItem():
                self._item(block.text)
            case blocks.Heading() if text := one_line(block.text):
                self._outline.start_section(text, block.level)
                self._paragraph(text)
            case blocks.SectionStart():
                self._outline.start_section(one_line(block.title), block.level)
            case blocks.WholeList():
                self._list(block.items)
            case blocks.Verbatim() if block.text:
                self._append("", block.text)
            case blocks.Table(in_verbatim=True):
                for line in table_lines(block.rows, block.header_rows):
                    self._append("", f"{line}\n")
            case blocks.Table():
                self._paragraph(block.caption)
                self._list(table_lines(block.rows, block.header_rows))
            case blocks.Grid():
                for rows in stacked_tables(block.rows):
                    self._list(table_lines(rows))
            case blocks.Subdocument() if text := self._text_of(block.blocks):
                self.add(blocks.Heading(block.title))
                self._paragraph(text)
            case blocks.HeadersAndFooters():
                self._list(dict.fromkeys(self._text_of(block.blocks).split("\n")))
            case blocks.InnerFileStart():
                self._outline.enter(one_line(block.name), is_file=True)
                self._paragraph(one_line(block.name))
            case blocks.InnerFileEnd():
                self._outline.leave()
                self._in_list = False
            case blocks.PageStart():
                self._outline.start_page(block.number)
            case blocks.ReadWarning():
                self._warnings.append(": ".join([*self._outline.files, block.message]))

    def finish(self) -> Extraction:
        if not (text := "".join(self._pieces).rstrip()):
            raise UnreadableFileError(
                "It holds no text. If its words are in pictures, save it as PDF and run OCR on it.",
                code="no_text",
            )
        landmarks = [landmark for landmark in self._landmarks if landmark.start < len(text)]
        return Extraction(text, landmarks, self._outline.page, self._warnings)

    def _text_of(self, content: Iterable[blocks.Block]) -> str:
        inner = TextBuilder(self._settings)
        inner._warnings = self._warnings
        return inner.write(content)

    def _paragraph(self, text: str) -> None:
        if text := normalise(text).strip():
            self._append("\n\n", text)
            self._in_list = False

    def _item(self, text: str) -> None:
        if text := one_line(text):
            self._append("\n" if self._in_list else "\n\n", text)
            self._in_list = True

    def _list(self, items: Iterable[str]) -> None:
        self._in_list = False
        for item in items:
            self._item(item)
        self._in_list = False

    def _append(self, separator: str, text: str) -> None:
        if self._pieces and separator:
            self._pieces.append(separator)
            self._length += len(separator)
        if (self._outline.page, self._outline.heading) != self._marked:
            self._marked = (self._outline.page, self._outline.heading)
            self._landmarks.append(
                Landmark(start=self._length, page=self._outline.page, heading=self._outline.heading)
            )
        self._pieces.append(text)
        self._length += len(text)
        check_expanded_size(self._length, self._settings)
