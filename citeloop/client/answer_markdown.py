"""Reads an answer's Markdown, for the command line and the page to draw.

The answer has been checked, so drawing must not change what it says. Markdown as usual would
take the signs out of `2*3*4`, `__init__` and `> 5 kg`, hide a link's address, and drop the
cells beyond a table's header. Here all those stay.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

MARKER = re.compile(r"\[(\d{1,9})\]")

_DEEPEST = 20
_NO_EMPHASIS = re.compile(
    r"(?<=[A-Za-z0-9)])\*+(?=[A-Za-z0-9(])"  # A product or a power.
    r"|(?<![^\s/])\*+(?=/)|(?<=/)\*+(?=\.)|(?<!\S)\*(?=\.\w)"  # A pattern of file names.
    r"|__+"
)


def parse_answer(answer: str) -> SyntaxTreeNode:
    """Paragraphs, headings, lists, tables, rules and code, with emphasis inside them."""
    tokens = _PARSER.parse(answer)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser drops what is deeper.
        return SyntaxTreeNode(MarkdownIt("zero").enable("newline").parse(answer))
    if widened := _with_wide_headers(answer, tokens):
        tokens = _PARSER.parse(widened)
    return SyntaxTreeNode(tokens)


def alignment(cell: SyntaxTreeNode) -> str:
    return str(cell.attrs.get("style", "left")).removeprefix("text-align:")


def _keep_signs(state: StateInline, silent: bool) -> bool:
    if not (signs := _NO_EMPHASIS.match(state.src, state.pos)):
        return False
    if not silent:
        state.pending += signs[0]
    state.pos = signs.end()
    return True


def _with_wide_headers(answer: str, tokens: list[Token]) -> str | None:
    """The answer with each header as wide as its widest row, or None if all of them are."""
    lines, is_changed = re.split(r"\r\n?|\n", answer), False
    for first, end in (token.map for token in tokens if token.type == "table_open" and token.map):
        widths = [_width(line) for line in lines[first + 1 : end]]
        if missing := max(widths) - widths[0]:
            for at, cell in ((first, "| "), (first + 1, "|-")):
                lines[at] = re.sub(r"(?<!\\)\|$", "", lines[at].rstrip()) + cell * missing + "|"
            is_changed = True
    return "\n".join(lines) if is_changed else None


def _width(row: str) -> int:
    cells = escapedSplit(row.strip())
    return len(cells) - (not cells[0]) - (not cells[-1])


_PARSER = MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable(
    ["table", "fence", "hr", "list", "heading", "newline", "backticks", "emphasis"]
)
_PARSER.inline.ruler.before("emphasis", "keep_signs", _keep_signs)
