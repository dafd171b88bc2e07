"""Web pages: the text that a browser would show."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.characters import one_line, subscript, superscript
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import html_properties
from citeloop.readers.text.html_styles import PageStyles
from citeloop.readers.text.html_tables import HtmlTable, number_in
from citeloop.readers.text_builder import inline_text
from citeloop.settings.reading import ReadingSettings

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl"}
    | {"dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "main"}
    | {"nav", "ol", "p", "section", "summary", "table", "td", "th", "tr", "ul"}
)
_SET_APART = frozenset({"button", "label", "textarea", "text", "img"})
_SPACES = re.compile(r"\s+")
# XHTML may close any tag on itself. As HTML, such a tag would hide the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|iframe|textarea)\b[^<>]*/>", re.I)
_WORDLESS_INPUTS = ("hidden", "password", "file", "image", "color", "range")
_LONGEST_MARK = 40

_Step = LexborNode | Callable[[], None]


def read(file: InputFile) -> Iterator[Block]:
    return read_markup(file.text, file.settings, is_document=True)


def read_markup(
    markup: str, settings: ReadingSettings, is_document: bool = False
) -> Iterator[Block]:
    """The properties of a chapter, or of a message's body, are not those of the document."""
    page = LexborHTMLParser(_SELF_CLOSED.sub("", markup))
    title, first_heading = page.css_first("head > title"), page.css_first("h1")
    if title and not (first_heading and one_line(first_heading.text()) == one_line(title.text())):
        yield blocks.Paragraph(one_line(title.text()))
    if is_document:
        yield html_properties(page)
    if page.body:
        yield from _PageWalker(settings, PageStyles(page)).blocks(page.body)


class _PageWalker:
    """Walks with a stack of its own, since unclosed tags nest deeper than Python recurses."""

    def __init__(self, settings: ReadingSettings, styles: PageStyles) -> None:
        self._settings, self._styles = settings, styles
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
            elif self._styles.is_shown(step):
                self._visit(step, step.tag or "")
            while self._found:
                yield self._found.pop(0)

    def _visit(self, node: LexborNode, tag: str) -> None:
        if tag == "br":
            self._words.append("\n")
        elif tag in ("input", "select"):
            self._words.append(f" {one_line(_form_value(node))} ")
        elif tag in _BLOCKS or tag in _HEADINGS or tag in ("li", "pre"):
            self._flush()
            self._visit_block(node, tag)
        elif self._styles.is_raised(node) or self._styles.is_lowered(node):
            self._descend(node, then=partial(self._set_off_line, node, len(self._words)))
        elif tag in _SET_APART or (tag == "a" and node.prev and node.prev.tag == "a"):
            # Style sheets keep these apart, with no space in the markup.
            self._words.append(" ")
            self._descend(node, then=partial(self._words.append, " " * (tag != "a")))
        else:
            self._descend(node)

    def _set_off_line(self, node: LexborNode, start: int) -> None:
        """Raises or lowers the words that were gathered since `start`."""
        if len(self._words) - start > _LONGEST_MARK:
            return
        text, before = "".join(self._words[start:]), "".join(self._words[start - 1 : start])
        raised = self._styles.is_raised(node)
        self._words[start:] = [superscript(text) if raised else subscript(text, before)]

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
        elif tag == "table" and (table := HtmlTable(node, self._styles)).holds_data():
            self._found.append(table.block(self._text_of))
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
        following = self._numbers.get(parent.mem_id, number_in(parent, "start"))
        number = number_in(item, "value", following)
        self._numbers[parent.mem_id] = number + 1
        return f"{number}."

    def _text_of(self, node: LexborNode) -> str:
        return inline_text(_PageWalker(self._settings, self._styles).blocks(node), self._settings)


def _form_value(field: LexborNode) -> str:
    """What a field shows: its text, its tick, or the wording of the choice that was made."""
    if field.tag == "select":
        options = field.css("option")
        chosen = [option for option in options if "selected" in option.attributes]
        shown = chosen or options[: "multiple" not in field.attributes]
        return ", ".join(option.attributes.get("label") or option.text() for option in shown)
    kind = (field.attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in field.attributes else "☐"
    return "" if kind in _WORDLESS_INPUTS else field.attributes.get("value") or ""
