"""Parses Rich Text with the anydoc library, and turns its model of a document into blocks.

Only `to_document` may be called. The library's Markdown functions can send a file to a hosted OCR.
"""

from collections.abc import Iterable, Iterator

import anydoc

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Cell, Row
from citeloop.readers.office.word_styles import spell_number
from citeloop.readers.runs import Position, Run, join_runs
from citeloop.readers.text_builder import inline_text
from citeloop.settings.reading import ReadingSettings

_NUMBER_FORMS = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}


def read_with_anydoc(data: bytes, settings: ReadingSettings) -> Iterator[Block]:
    """Italic text is taken as raised, since that is how `rtf.py` has respelt it."""
    try:
        document = anydoc.to_document(data, "rtf")
    except anydoc.ResourceLimitError as error:
        raise UnreadableFileError(
            f"It is too large or too deeply nested for its parser ({error.limit}). Save it as PDF.",
            code="too_large",
        ) from None
    return _AnydocWalker(document, settings).blocks(document.blocks)


class _AnydocWalker:
    def __init__(self, document: anydoc.Document, settings: ReadingSettings) -> None:
        self._settings = settings
        self._notes = {note.id: note for note in document.notes}
        self._cited: list[anydoc.Note] = []

    def blocks(self, content: Iterable[anydoc.Block], with_notes: bool = True) -> Iterator[Block]:
        for block in content:
            yield from self._block(block)
            while with_notes and self._cited:
                note = self._cited.pop(0)
                yield blocks.Paragraph(f"{note.kind.title()}: {self._text_of(note.blocks)}")

    def _block(self, block: anydoc.Block) -> Iterator[Block]:
        if (content := block.content) is not None:
            text = join_runs(self._runs(content))
            yield blocks.Heading(text, block.level) if block.level else blocks.Paragraph(text)
        elif listing := block.list:
            yield from self._list(listing)
        elif (table := block.table) and table.kind == "data":
            yield blocks.Table([self._row(slots) for slots in table.grid])
        elif table:
            for cell in filter(None, (slot.cell for slots in table.grid for slot in slots)):
                yield from self.blocks(cell.blocks, with_notes=False)
        else:
            yield blocks.Paragraph(block.text or "")
            yield from self.blocks(block.blocks or (), with_notes=False)

    def _list(self, listing: anydoc.List) -> Iterator[Block]:
        for number, item in enumerate(listing.items, listing.start):
            numbered = f"{spell_number(number, _NUMBER_FORMS.get(listing.marker))}."
            label = "-" if listing.marker == "bullet" else item.marker_label or numbered
            for block in self.blocks(item.blocks, with_notes=False):
                if not isinstance(block, blocks.Paragraph):
                    yield block
                elif block.text.strip():
                    yield blocks.ListItem(f"{label} {block.text}")
                    label = ""

    def _row(self, slots: list[anydoc.CellSlot]) -> Row:
        row: Row = {}
        for column, slot in enumerate(slots):
            if (cell := slot.cell) and (text := self._text_of(content := cell.blocks)):
                styles = (inline.style for block in content for inline in block.content or ())
                bold = {style.bold for style in styles if style} == {True}
                row[column] = Cell(text, cell.row_span, cell.col_span, bold)
        return row

    def _text_of(self, content: list[anydoc.Block]) -> str:
        return inline_text(self.blocks(content, with_notes=False), self._settings)

    def _runs(self, content: list[anydoc.Inline]) -> Iterator[Run]:
        for inline in content:
            if style := inline.style:
                shown = Position.RAISED if style.italic else Position.NORMAL
                yield inline.text or "", Position.REMOVED if style.strike else shown
            elif inline.kind == "link":
                yield from self._runs(inline.content or [])
            elif note := self._notes.pop(inline.note_id or "", None):
                self._cited.append(note)
            elif inline.kind == "checkbox":
                yield "☒" if inline.checked else "☐", Position.NORMAL
            else:
                yield "\n" if inline.kind == "line_break" else inline.text or "", Position.NORMAL
