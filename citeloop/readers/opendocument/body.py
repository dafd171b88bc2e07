"""Walks paragraphs, lists, tables and shapes, which are spelt alike in every kind of file.

A note, comment or shape follows the paragraph or table that it is anchored in.
"""

import re
from collections.abc import Iterable, Iterator

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.input_file import InputFile
from citeloop.readers.office.elements import Element, attribute, name_of
from citeloop.readers.opendocument.numbering import Numbering
from citeloop.readers.opendocument.package import Package
from citeloop.readers.opendocument.styles import Look, OpenDocumentStyles
from citeloop.readers.opendocument.table import RowReader
from citeloop.readers.runs import Position, Run, join_runs
from citeloop.readers.sheets.gaps import with_empty_rows
from citeloop.readers.text_builder import inline_text

# Deleted text, templates, fields that differ by page, and descriptions of pictures.
_UNSHOWN = frozenset(
    {"tracked-changes", "forms", "index-title-template", "ruby-text", "binary-data", "script"}
    | {"page-number", "page-count", "number", "desc", "note-citation", "event-listeners"}
    | {"change-start", "change-end"}
)
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_LINE_BREAK = re.compile(r"\n[ \t\n]*")
_DEEPEST_HEADING = 10


class BodyReader:
    def __init__(self, file: InputFile) -> None:
        self.package = Package(file)
        self.styles = OpenDocumentStyles()
        self.master = self.package.styles()
        self.styles.load(self.master)
        self.rows = RowReader(self._cell_text, self.styles, file.settings)
        self._settings = file.settings
        self._anchored: list[Element] = []
        self._headings = Numbering(self.styles.lists.get(None, {}))
        self._lists: dict[str | None, Numbering] = {}  # By id, and the latest of each style.
        self._deletions: set[str | None] = set()
        self._open_deletions: set[str | None] = set()

    def read(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            if name_of(element) in ("text", "section") and _is_shown(element):
                yield from self.read(element)
            else:
                yield from self._block(element, Look())
                yield from self.read_anchored()

    def _cell_text(self, element: Element, look: Look) -> str:
        if len(element) == 1 and name_of(element[0]) == "p" and not len(element[0]):
            return self._text(element[0], look)  # Most cells.
        self._anchored += filter(_is_anchored, element)
        inline = (child for child in element if not _is_anchored(child))
        return inline_text(self._children(inline, look), self._settings)

    def read_anchored(self) -> Iterator[Block]:
        anchored, self._anchored = self._anchored, []
        yield from self.read(anchored)

    def _children(self, element: Element, look: Look) -> Iterator[Block]:
        for child in element:
            yield from self._block(child, look)

    def _block(self, element: Element, look: Look) -> Iterator[Block]:
        name = name_of(element)
        if not _is_shown(element):
            self._track_changes(element)
            return
        if name == "p":
            yield blocks.Paragraph(self._text(element, look))
        elif name == "h":
            yield self._heading(element, look)
        elif name == "list":
            yield from self._list(element, look, self._numbering(element), depth=1)
        elif name == "table":
            yield blocks.Table(list(with_empty_rows(self.rows.numbered(_rows_of(element)))))
        elif name in ("note", "annotation"):
            kind = (attribute(element, "note-class") or "comment").title()
            if text := inline_text(self._children(element, Look()), self._settings):
                yield blocks.Paragraph(f"{kind}: {text}")
        elif name == "object":
            yield from self._object(self.package.embedded(element))
        else:
            yield from self._children(element, look)

    def _heading(self, element: Element, look: Look, label: str | None = None) -> Block:
        level = min(int(attribute(element, "outline-level") or 1), _DEEPEST_HEADING)
        text = self._text(element, look)
        if label is None and attribute(element, "is-list-header") != "true":
            label = self._headings.next_label(level, attribute(element, "start-value"))
        return blocks.Heading(f"{label} {text}" if text and label and label != "-" else text, level)

    def _numbering(self, listing: Element) -> Numbering:
        style, numbering = attribute(listing, "style-name"), None
        if earlier := attribute(listing, "continue-list"):
            numbering = self._lists.get(f"#{earlier}")
        elif attribute(listing, "continue-numbering") == "true":
            numbering = self._lists.get(style)
        numbering = numbering or Numbering(self.styles.lists.get(style or "", {}))
        self._lists[style] = self._lists[f"#{attribute(listing, 'id')}"] = numbering
        return numbering

    def _list(
        self, listing: Element, look: Look, numbering: Numbering, depth: int
    ) -> Iterator[Block]:
        for item in listing:
            is_counted = name_of(item) == "list-item"
            for child in item:
                if (name := name_of(child)) == "list":
                    yield from self._list(child, look, numbering, depth + 1)
                elif name in ("p", "h"):
                    restart = attribute(item, "start-value")
                    label = numbering.next_label(depth, restart) if is_counted else ""
                    is_counted = False
                    if name == "h":
                        yield self._heading(child, look, label)
                    elif (text := self._text(child, look)).strip():
                        yield blocks.ListItem(f"{label} {text}")

    def _object(self, root: Element) -> Iterator[Block]:
        """A formula as it was typed, or a chart's titles and figures."""
        formula = root.findtext(".//{*}semantics/{*}annotation")
        if formula is not None:
            yield blocks.Paragraph(formula)
        elif (body := next(root.iter("{*}body"), None)) is not None:
            yield from self._children(body, Look())

    def _text(self, paragraph: Element, look: Look) -> str:
        return join_runs(self._runs(paragraph, look))

    def _runs(self, element: Element, outer: Look) -> Iterator[Run]:
        look = self.styles.look(attribute(element, "style-name"), outer)
        yield _collapsed(element.text), self._position(look)
        for child in element:
            if (name := name_of(child)) in _SPACES:
                yield _SPACES[name], self._position(look)
            elif _is_anchored(child):
                self._anchored += [child] * (self._position(look) is not Position.REMOVED)
            elif _is_shown(child):
                yield from self._runs(child, look)
            else:
                self._track_changes(child)
            yield _collapsed(child.tail), self._position(look)

    def _position(self, look: Look) -> Position:
        return Position.REMOVED if self._open_deletions else look.position

    def _track_changes(self, element: Element) -> None:
        """Deleted text is usually kept in the list of changes, but may stand between two marks."""
        name, change = name_of(element), attribute(element, "change-id")
        if name == "tracked-changes":
            self._deletions = {attribute(e.getparent(), "id") for e in element.iter("{*}deletion")}
        elif name == "change-start":
            self._open_deletions |= {change} & self._deletions
        elif name == "change-end":
            self._open_deletions.discard(change)


def _is_shown(element: Element) -> bool:
    name = name_of(element)
    if name == "section":
        return attribute(element, "display") != "none"
    return name not in _UNSHOWN and not (
        name == "hidden-text" and attribute(element, "is-hidden") == "true"
    )


def _is_anchored(element: Element) -> bool:
    return name_of(element) in ("note", "annotation") or ":drawing:" in str(element.tag)


def _rows_of(parent: Element) -> Iterator[Element]:
    for child in parent:
        if (name := name_of(child)) == "table-row":
            yield child
        elif name in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows_of(child)


def _collapsed(text: str | None) -> str:
    """A line break in the XML is only a space."""
    return _LINE_BREAK.sub(" ", text) if text else ""
