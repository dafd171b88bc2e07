"""Draws an answer's Markdown in a terminal. Rich's own Markdown would make links of links."""

from collections.abc import Iterator
from typing import Literal, cast

from markdown_it.tree import SyntaxTreeNode
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from citeloop.cli.terminal import plain
from citeloop.client.answer_markdown import MARKER, alignment, parse_answer

_NARROWEST_COLUMN = 10
_STYLES = {"strong": "bold", "em": "italic", "heading": "bold underline"}


def drawn_answer(answer: str, width: int) -> RenderableType:
    parts = [part for block in parse_answer(answer).children for part in ("", _block(block, width))]
    return Group(*parts[1:])


def _block(node: SyntaxTreeNode, width: int) -> RenderableType:
    match node.type:
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "table":
            return _table(node, width)
        case "fence":
            return plain(node.content.rstrip("\n"), "yellow")
        case "hr":
            return plain("───", "dim")
    return _spans(node)


def _list(node: SyntaxTreeNode, width: int) -> Table:
    drawn = Table.grid(padding=(0, 1))
    drawn.add_column(justify="right", no_wrap=True)
    drawn.add_column(overflow="fold")
    for item in node.children:
        sign = f"{item.info}{item.markup}" if item.info else "•"
        blocks = (_block(child, width - len(sign) - 1) for child in item.children)
        drawn.add_row(plain(sign), Group(*blocks))
    return drawn


def _table(node: SyntaxTreeNode, width: int) -> RenderableType:
    header, *rows = (row.children for part in node.children for row in part.children)
    if len(header) * _NARROWEST_COLUMN > width:  # Rich leaves out columns that it has no room for.
        return Group(*(Text(" | ").join(map(_spans, row)) for row in [header, *rows]))
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for cell in header:
        to = cast(Literal["left", "center", "right"], alignment(cell))
        drawn.add_column(_spans(cell), justify=to, overflow="fold")
    for row in rows:
        drawn.add_row(*map(_spans, row))
    return drawn


def _spans(node: SyntaxTreeNode) -> Text:
    return Text.assemble(*_pieces(node), style=_STYLES.get(node.type, ""))


def _pieces(node: SyntaxTreeNode) -> Iterator[Text]:
    for child in node.children:
        if child.type == "text":
            text = plain(child.content)
            text.highlight_regex(MARKER, "cyan")
            yield text
        elif child.type == "code_inline":
            yield plain(child.content, "yellow")
        else:
            yield Text("\n") if child.type.endswith("break") else _spans(child)
