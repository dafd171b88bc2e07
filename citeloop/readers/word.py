"""Word documents: everything that a reader of the page sees, each piece once.

A note, comment or text box follows the paragraph that it is anchored in, so that both land in
one chunk. Headers and footers come last.
"""

from collections.abc import Iterator

from citeloop.errors import UnreadableFileError
from citeloop.readers.draft import Draft, one_line
from citeloop.readers.drawings import write_drawing
from citeloop.readers.formats import read_any
from citeloop.readers.package import (
    Element,
    attribute,
    children,
    find,
    is_on,
    name_of,
    number_at,
)
from citeloop.readers.refusals import SKIP_CODES
from citeloop.readers.source import Source
from citeloop.readers.tables import Row, table_lines
from citeloop.readers.word_runs import NOTE_REFERENCES, REMOVED, Runs
from citeloop.readers.word_styles import Styles

_LONGEST_HEADING = 300


def read(source: Source, draft: Draft) -> None:
    package, document = source.package, _Document(source)
    root = package.xml(package.main)
    body = _Story(document, package.main)
    body.write(root, draft)
    draft.enter_section("", level=0)
    # A note whose reference was deleted is gone. One that never had a reference is kept.
    for reference in root.iter(*(f"{{*}}{name}" for name in NOTE_REFERENCES)):
        document.notes.pop(_note_key(reference), None)
    for key in list(document.notes):
        body.write_note(key, draft)
    margins = draft.scratch()
    for part in package.related(package.main, "header") + package.related(package.main, "footer"):
        _Story(document, part).write(package.xml(part), margins)
    draft.items(dict.fromkeys(margins.text.split("\n")))


class _Document:
    def __init__(self, source: Source) -> None:
        package = source.package
        self.source = source
        self.styles = Styles(package)
        self.notes = {
            _note_key(note): (part, note)
            for part in package.related(package.main, "footnotes", "endnotes", "comments")
            for note in package.xml(part)
            if attribute(note, "type") in (None, "normal")
        }


class _Story:
    """The flow of text in one part: the body, a header or a note."""

    def __init__(self, document: _Document, part: str) -> None:
        self._document = document
        self._package = document.source.package
        self._part = part
        self._runs = Runs()

    def write(self, container: Element, draft: Draft) -> None:
        for block in _within(container, "p", "tbl", "altChunk"):
            if (name := name_of(block)) == "p":
                self._write_paragraph(block, draft)
            elif name == "tbl":
                self._write_table(block, draft)
            elif part := self._package.target(self._part, block):
                self._write_imported(part, draft)

    def write_note(self, key: tuple[str, str | None], draft: Draft) -> None:
        if found := self._document.notes.pop(key, None):
            part, note = found
            if text := _Story(self._document, part).text_of(note, draft):
                draft.paragraph(f"{key[0].capitalize()}: {text}")

    def text_of(self, container: Element, draft: Draft) -> str:
        scratch = draft.scratch()
        self.write(container, scratch)
        return one_line(scratch.text)

    def _write_paragraph(self, paragraph: Element, draft: Draft) -> None:
        text, asides = self._runs.read(paragraph)
        if text.strip():
            label = self._document.styles.next_label(paragraph)
            level = self._document.styles.heading_level(paragraph)
            if level is not None and len(text) <= _LONGEST_HEADING:
                draft.heading(f"{label or ''} {text}", level)
            elif label is not None:
                draft.item(f"{label} {text}")
            else:
                draft.paragraph(text)
        for aside in asides:
            self._write_aside(aside, draft)

    def _write_aside(self, aside: Element, draft: Draft) -> None:
        name = name_of(aside)
        if name == "txbxContent":
            self.write(aside, draft)
        elif name == "textpath":
            draft.paragraph(aside.get("string", ""))
        elif name in NOTE_REFERENCES:
            self.write_note(_note_key(aside), draft)
        else:
            write_drawing(aside, self._package, self._part, draft)

    def _write_table(self, table: Element, draft: Draft) -> None:
        rows = [row for row in _within(table, "tr") if find(row, "trPr/del") is None]
        cells = [list(_within(row, "tc")) for row in rows]
        if self._is_layout(cells):
            for cell in (cell for row in cells for cell in row):
                self.write(cell, draft)
            return
        header = True if is_on(rows[0], "trPr/tblHeader") else False if _is_form(cells) else None
        grid = [self._row(row, own, draft) for row, own in zip(rows, cells, strict=True)]
        draft.items(table_lines(grid, header))

    def _is_layout(self, cells: list[list[Element]]) -> bool:
        """One column, or headings below the first row: a page design rather than data."""
        paragraphs = (p for row in cells[1:] or cells for cell in row for p in _within(cell, "p"))
        return max(map(len, cells), default=0) < 2 or any(
            self._document.styles.heading_level(paragraph) in (0, 1, 2) for paragraph in paragraphs
        )

    def _row(self, row: Element, cells: list[Element], draft: Draft) -> Row:
        texts, column = {}, number_at(row, "trPr/gridBefore", 0)
        for cell in cells:
            if find(cell, "tcPr/cellDel") is None and (text := self.text_of(cell, draft)):
                texts[column] = text
            column += max(1, number_at(cell, "tcPr/gridSpan", 1))
        return texts

    def _write_imported(self, part: str, draft: Draft) -> None:
        """Report generators embed HTML or a whole document, for Word to merge on opening."""
        source = Source(self._package.read(part), part, self._document.source.settings)
        scratch = draft.scratch()
        try:
            for _ in read_any(source, scratch):
                pass
        except UnreadableFileError as error:
            if error.code not in SKIP_CODES:
                raise
            draft.warnings.append(f"An embedded part was not read. {error}")
        draft.paragraph(scratch.text)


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
