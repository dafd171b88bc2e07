"""Word documents: everything that a reader of the page sees, each piece once.

A note, comment or text box follows the paragraph that it is anchored in, so that both land in
one chunk. Headers and footers come last.
"""

from collections.abc import Iterator

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.errors import SKIP_CODES
from citeloop.readers.formats import read_blocks
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import office_properties
from citeloop.readers.office.drawings import read_drawing
from citeloop.readers.office.elements import (
    Element,
    attribute,
    name_of,
)
from citeloop.readers.office.word_runs import NOTE_REFERENCES, RunReader, within
from citeloop.readers.office.word_styles import WordStyles
from citeloop.readers.office.word_tables import WordTable
from citeloop.readers.text_builder import inline_text

_LONGEST_HEADING = 300


def read(file: InputFile) -> Iterator[Block]:
    archive, document = file.archive, _WordFile(file)
    root = archive.xml(archive.main)
    yield office_properties(archive)
    body = _PartReader(document, archive.main)
    yield from body.blocks(root)
    yield blocks.SectionStart("", level=0)
    # A note whose reference was deleted is gone. One that never had a reference is kept.
    for reference in root.iter(*(f"{{*}}{name}" for name in NOTE_REFERENCES)):
        document.notes.pop(_note_key(reference), None)
    for key in list(document.notes):
        yield from body.note(key)
    margins = archive.related(archive.main, "header") + archive.related(archive.main, "footer")
    yield blocks.HeadersAndFooters(
        block for part in margins for block in _PartReader(document, part).blocks(archive.xml(part))
    )


class _WordFile:
    def __init__(self, file: InputFile) -> None:
        archive = file.archive
        self.file = file
        self.styles = WordStyles(archive)
        self.notes = {
            _note_key(note): (part, note)
            for part in archive.related(archive.main, "footnotes", "endnotes", "comments")
            for note in archive.xml(part)
            if attribute(note, "type") in (None, "normal")
        }


class _PartReader:
    """Reads one part: the body, a header or a note."""

    def __init__(self, document: _WordFile, part: str) -> None:
        self._document = document
        self._archive = document.file.archive
        self._part = part
        self._runs = RunReader(document.styles)

    def blocks(self, container: Element) -> Iterator[Block]:
        for block in within(container, "p", "tbl", "altChunk"):
            if (name := name_of(block)) == "p":
                yield from self._paragraph(block)
            elif name == "tbl":
                yield from self._table(block)
            elif part := self._archive.target(self._part, block):
                yield blocks.Subdocument(self._imported(part))

    def note(self, key: tuple[str, str | None]) -> Iterator[Block]:
        if found := self._document.notes.pop(key, None):
            part, note = found
            if text := _PartReader(self._document, part).text_of(note):
                yield blocks.Paragraph(f"{key[0].capitalize()}: {text}")

    def text_of(self, container: Element) -> str:
        return inline_text(self.blocks(container), self._document.file.settings)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        text, anchored = self._runs.read(paragraph)
        # A clause that was struck out keeps its number on the page.
        is_counted = text.strip() or any(r.findtext("{*}t") for r in within(paragraph, "r"))
        label = self._document.styles.next_label(paragraph) if is_counted else None
        if text.strip():
            level = self._document.styles.heading_level(paragraph)
            if level is not None and len(text) <= _LONGEST_HEADING:
                yield blocks.Heading(f"{label or ''} {text}", level)
            elif label is not None:
                yield blocks.ListItem(f"{label} {text}")
            else:
                yield blocks.Paragraph(text)
        for element in anchored:
            yield from self._anchored(element)

    def _anchored(self, element: Element) -> Iterator[Block]:
        name = name_of(element)
        if name == "txbxContent":
            yield from self.blocks(element)
        elif name == "textpath":
            yield blocks.Paragraph(element.get("string", ""))
        elif name in NOTE_REFERENCES:
            yield from self.note(_note_key(element))
        else:
            yield from read_drawing(element, self._archive, self._part)

    def _table(self, element: Element) -> Iterator[Block]:
        table = WordTable(element, self._document.styles)
        if table.is_layout():
            for cell in table.cells():
                yield from self.blocks(cell)
        else:
            yield table.block(self.text_of)

    def _imported(self, part: str) -> Iterator[Block]:
        """Report generators embed HTML or a whole document, for Word to merge on opening."""
        file = InputFile(self._archive.read(part), part, self._document.file.settings)
        try:
            yield from read_blocks(file)
        except UnreadableFileError as error:
            if error.code not in SKIP_CODES:
                raise
            yield blocks.ReadWarning(f"An embedded part was not read. {error}")


def _note_key(element: Element) -> tuple[str, str | None]:
    return name_of(element).removesuffix("Reference"), attribute(element, "id")
