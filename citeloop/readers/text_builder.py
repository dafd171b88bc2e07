"""The one place where blocks become text."""

from collections.abc import Iterable

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.characters import normalise, one_line
from citeloop.readers.extraction import Extraction
from citeloop.readers.metadata.collector import MetadataCollector
from citeloop.readers.tables.writer import TableWriter
from citeloop.readers.text_buffer import TextBuffer
from citeloop.settings.reading import ReadingSettings

_MOST_WARNINGS = 20


def inline_text(content: Iterable[blocks.Block], settings: ReadingSettings) -> str:
    """Blocks as one line, for a cell or a note, which can hold whole lists and tables."""
    return one_line(TextBuilder(settings).write(content))


class TextBuilder:
    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings
        self._warnings: list[str] = []
        self._buffer = TextBuffer(settings)
        self._outline = self._buffer.outline
        self._tables = TableWriter(self._buffer)
        self._metadata = MetadataCollector()

    def write(self, content: Iterable[blocks.Block]) -> str:
        for block in content:
            self.add(block)
        return self._buffer.text()

    def add(self, block: blocks.Block) -> None:  # noqa: C901 - one case for each block
        if self._outline.is_outermost:
            self._metadata.add(block, self._buffer.length)
        match block:
            case blocks.Paragraph():
                self._buffer.paragraph(normalise(block.text).strip())
            case blocks.ListItem():
                self._buffer.item(one_line(block.text))
            case blocks.Heading() if text := one_line(block.text):
                self._outline.start_section(text, block.level)
                self._buffer.paragraph(text)
            case blocks.SectionStart():
                self._outline.start_section(one_line(block.title), block.level)
            case blocks.WholeList():
                self._buffer.whole_list(map(one_line, block.items))
            case blocks.Verbatim():
                self._buffer.verbatim(block.text)
            case blocks.Table() | blocks.Grid():
                self._tables.write(block)
            case blocks.Subdocument():
                self._subdocument(block)
            case blocks.HeadersAndFooters():
                self._headers_and_footers(block)
            case blocks.InnerFileStart():
                self._outline.enter(one_line(block.name), is_file=True)
                self._buffer.paragraph(one_line(block.name))
            case blocks.InnerFileEnd():
                self._outline.leave()
                self._buffer.end_list()
            case blocks.PageStart():
                self._outline.start_page(block.number)
            case blocks.ReadWarning():
                self._warnings.append(": ".join([*self._outline.files, block.message]))

    def finish(self) -> Extraction:
        if not (text := self._buffer.text().rstrip()):
            raise UnreadableFileError(
                "It holds no text. If its words are in pictures, save it as PDF.", code="no_text"
            )
        landmarks = [landmark for landmark in self._buffer.landmarks if landmark.start < len(text)]
        warnings = self._warnings[:_MOST_WARNINGS]
        if more := len(self._warnings) - len(warnings):
            warnings.append(f"More warnings were left out ({more}).")
        return Extraction(
            text,
            landmarks,
            self._outline.page,
            warnings,
            tables=self._tables.collected.finish(),
            title=self._metadata.title(text),
            date=self._metadata.date(text),
        )

    def _subdocument(self, block: blocks.Subdocument) -> None:
        self._outline.enter(title := one_line(block.title))
        with self._buffer.titled(title):
            for inner in block.blocks:
                self.add(inner)
        self._outline.leave()

    def _headers_and_footers(self, block: blocks.HeadersAndFooters) -> None:
        inner = TextBuilder(self._settings)
        inner._warnings = self._warnings
        self._buffer.whole_list(dict.fromkeys(map(one_line, inner.write(block.blocks).split("\n"))))
