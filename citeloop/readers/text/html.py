"""Web pages: the text that a browser would show."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Row
from citeloop.readers.characters import one_line, superscript
from citeloop.readers.input_file import InputFile
from citeloop.readers.text_builder import inline_text
from citeloop.settings.reading import ReadingSettings

_UNSHOWN = frozenset(
    {"script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist"}
    | {"del", "rt", "rp", "annotation", "desc", "metadata", "-comment"}
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl"}
    | {"dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "main"}
    | {"nav", "ol", "p", "section", "summary", "table", "td", "th", "tr", "ul"}
)
_SET_APART = frozenset({"button", "option", "label", "textarea", "text", "img"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SPACES = re.compile(r"\s+")
# XHTML may close any tag on itself. As HTML, such a tag would hide the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|iframe|textarea)\b[^<>]*/>", re.I)
_WIDEST_SPAN = 1000

_Step = LexborNode | Callable[[], None]


def read(file: InputFile) -> Iterator[Block]:
    return read_markup(file.text, file.settings)


def read_markup(markup: str, settings: ReadingSettings) -> Iterator[Block]:
    page = LexborHTMLParser(_SELF_CLOSED.sub("", markup))
    title, first_heading = page.css_first("head > title"), page.css_first("h1")
    if title and not (first_heading and one_line(first_heading.text()) == one_line(title.text())):
        yield blocks.Paragraph(one_line(title.text()))
    if page.body:
        yield from _PageWalker(settings).blocks(page.body)


class _PageWalker:
    """Walks with a stack of its own, since unclosed tags nest deeper than Python recurses."""

    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings
        self._found: list[Block] = []
        self._words: list[str] = []
        self._steps: list[_Step] = []
        self._list_depth = 0
        self._marker = ""
        self._numbers: dict[int, int] = {}

    def blocks(self, container: LexborNode) -> Iterator[Block]:
        self._descend(container, then=self._flush)
        while self._steps:
            step = self._steps.pop()
            if callable(step):
                step()
            elif step.tag == "-text":
                self._words.append(_SPACES.sub(" ", step.text_content or ""))
            elif _is_shown(step):
                self._visit(step, step.tag or "")
            while self._found:
                yield self._found.pop(0)

    def _visit(self, node: LexborNode, tag: str) -> None:
        if tag == "br":
            self._words.append("\n")
        elif tag == "sup" and not node.css_first("sup *"):
            self._words.append(superscript(node.text()))
        elif tag in _SET_APART or (tag == "a" and node.prev and node.prev.tag == "a"):
            # Style sheets keep these apart, with no space in the markup.
            self._words.append(" ")
            self._descend(node, then=partial(self._words.append, " " * (tag != "a")))
        elif tag in _BLOCKS or tag in _HEADINGS or tag in ("li", "pre"):
            self._flush()
            self._visit_block(node, tag)
        else:
            self._descend(node)

    def _visit_block(self, node: LexborNode, tag: str) -> None:
        if tag in _HEADINGS and not node.css_first("p, div, table, li"):
            self._found.append(blocks.Heading(self._text_of(node).rstrip("¶ "), _HEADINGS[tag]))
        elif tag == "pre":
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            self._found.append(blocks.Paragraph(node.text()))
        elif tag == "li":
            self._list_depth += 1
            self._marker = self._list_marker(node)
            self._descend(node, then=self._leave_item)
        elif tag == "table" and _holds_data(node):
            self._visit_table(node)
        else:
            self._descend(node, then=self._flush)

    def _descend(self, node: LexborNode, then: Callable[[], None] | None = None) -> None:
        if then:
            self._steps.append(then)
        self._steps.extend(reversed(list(node.iter(include_text=True))))

    def _flush(self) -> None:
        lines = [one_line(line) for line in "".join(self._words).split("\n")]
        self._words.clear()
        if not any(lines):
            return
        if self._list_depth:
            self._found.append(blocks.ListItem(f"{self._marker} {' '.join(lines)}"))
            self._marker = ""
        else:
            self._found.append(blocks.Paragraph("\n".join(lines)))

    def _leave_item(self) -> None:
        self._flush()
        self._list_depth -= 1

    def _list_marker(self, item: LexborNode) -> str:
        if not (parent := item.parent) or parent.tag != "ol":
            return "-"
        number = _number(item, "value", self._numbers.get(parent.mem_id, _number(parent, "start")))
        self._numbers[parent.mem_id] = number + 1
        return f"{number}."

    def _text_of(self, node: LexborNode) -> str:
        return inline_text(_PageWalker(self._settings).blocks(node), self._settings)

    def _visit_table(self, table: LexborNode) -> None:
        for caption in (child for child in table.iter() if child.tag == "caption"):
            self._found.append(blocks.Paragraph(self._text_of(caption)))
        rows = _rows(table)
        tags = [cell.tag for cell in next(row for row in rows if len(row) > 1)]
        header = None if "th" not in tags else "td" not in tags[1:]
        self._found.append(blocks.Table(self._grid(rows), header))

    def _grid(self, rows: list[list[LexborNode]]) -> Iterator[Row]:
        """A cell that spans rows is repeated in each, since each must make sense alone."""
        hanging: dict[int, tuple[int, str]] = {}
        for index, cells in enumerate(rows):
            hanging = {column: held for column, held in hanging.items() if held[0] > index}
            column = 0
            for cell in cells:
                while column in hanging:
                    column += 1
                text, until = self._text_of(cell), index + max(1, _number(cell, "rowspan"))
                for offset in range(max(1, min(_number(cell, "colspan"), _WIDEST_SPAN))):
                    hanging[column + offset] = (until, "" if offset else text)
            yield {column: text for column, (_, text) in sorted(hanging.items()) if text}


def _is_shown(node: LexborNode) -> bool:
    if node.tag in _UNSHOWN:
        return False
    attributes = node.attributes
    hidden = "hidden" in attributes and attributes["hidden"] != "until-found"
    return not hidden and not _HIDING_STYLE.search(attributes.get("style") or "")


def _rows(table: LexborNode) -> list[list[LexborNode]]:
    sections = [section for section in table.iter() if section.tag in ("thead", "tbody", "tfoot")]
    sections.sort(key=lambda section: section.tag == "tfoot")
    rows = (row for section in sections for row in section.iter() if row.tag == "tr")
    cells = (
        [cell for cell in row.iter() if cell.tag in ("td", "th") and _is_shown(cell)]
        for row in filter(_is_shown, rows)
    )
    return [row for row in cells if row]


def _holds_data(table: LexborNode) -> bool:
    """Old pages and e-mail lay out whole articles in tables."""
    rows = _rows(table)
    if table.attributes.get("role") == "presentation" or max(map(len, rows), default=0) < 2:
        return False
    if any(cell.tag == "th" for row in rows for cell in row):
        return True
    return not table.css_first("h1, h2, h3") and len(table.css("table")) == 1


def _number(node: LexborNode, attribute: str, default: int = 1) -> int:
    value = (node.attributes.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
