"""Word documents: everything that a reader of the page sees, each piece once.

A note, comment or text box follows the paragraph that it is anchored in, so that both land in
one chunk. Headers and footers come last.
"""

from collections.abc import Iterator

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Row
from citeloop.readers.errors import SKIP_CODES
from citeloop.readers.formats import read_blocks
from citeloop.readers.input_file import InputFile
from citeloop.readers.office.drawings import read_drawing
from citeloop.readers.office.elements import (
    Element,
    attribute,
    children,
    find,
    is_on,
    name_of,
    number_at,
)
from citeloop.readers.office.word_runs import NOTE_REFERENCES, REMOVED, RunReader
from citeloop.readers.office.word_styles import WordStyles
from citeloop.readers.text_builder import inline_text

_LONGEST_HEADING = 300


def read(file: InputFile) -> Iterator[Block]:
    archive, document = file.archive, _WordFile(file)
    root = archive.xml(archive.main)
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
        self._runs = RunReader()

    def blocks(self, container: Element) -> Iterator[Block]:
        for block in _within(container, "p", "tbl", "altChunk"):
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
        if text.strip():
            label = self._document.styles.next_label(paragraph)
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

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [row for row in _within(table, "tr") if find(row, "trPr/del") is None]
        cells = [list(_within(row, "tc")) for row in rows]
        if self._is_layout(cells):
            for cell in (cell for row in cells for cell in row):
                yield from self.blocks(cell)
            return
        header = True if is_on(rows[0], "trPr/tblHeader") else False if _is_form(cells) else None
        grid = [self._row(row, own) for row, own in zip(rows, cells, strict=True)]
        yield blocks.Table(grid, header)

    def _is_layout(self, cells: list[list[Element]]) -> bool:
        """One column, or headings below the first row: a page design rather than data."""
        paragraphs = (p for row in cells[1:] or cells for cell in row for p in _within(cell, "p"))
        return max(map(len, cells), default=0) < 2 or any(
            self._document.styles.heading_level(paragraph) in (0, 1, 2) for paragraph in paragraphs
        )

    def _row(self, row: Element, cells: list[Element]) -> Row:
        texts, column = {}, number_at(row, "trPr/gridBefore", 0)
        for cell in cells:
            if find(cell, "tcPr/cellDel") is None and (text := self.text_of(cell)):
                texts[column] = text
            column += max(1, number_at(cell, "tcPr/gridSpan", 1))
        return texts

    def _imported(self, part: str) -> Iterator[Block]:
        """Report generators embed HTML or a whole document, for Word to merge on opening."""
        file = InputFile(self._archive.read(part), part, self._document.file.settings)
        try:
            yield from read_blocks(file)
        except UnreadableFileError as error:
            if error.code not in SKIP_CODES:
                raise
            yield blocks.ReadWarning(f"An embedded part was not read. {error}")


def _within(container: Element, *names: str) -> Iterator[Element]:
    """The named children, also inside content controls and insertions, but not deletions."""
    for child in children(container):
        if (name := name_of(child)) in names:
            yield child
        elif name not in REMOVED and not name.endswith("Pr"):
            yield from _within(child, *names)


def _note_key(element: Element) -> tuple[str, str | None]:
    return name_of(element).removesuffix("Reference"), attribute(element, "id")


def _is_form(cells: list[list[Element]]) -> bool:
    """Bold labels down the left, beside plain values: the first row is one more pair."""

    def is_bold(cell: Element) -> bool:
        return is_on(next(cell.iter("{*}r"), None), "rPr/b")

    return (
        len(cells[0]) > 1 and not is_bold(cells[0][1]) and all(r and is_bold(r[0]) for r in cells)
    )
