"""Markdown, kept as it was written, but for tables and for text that is struck out."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, as_row
from citeloop.readers.characters import normalise
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import front_matter_properties

# Only the block structure is needed, and inline parsing is most of the cost.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
_INLINE = MarkdownIt("commonmark")
_EMBEDDED_IMAGE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")
# Code comes first, so that tildes inside it are matched as code and kept.
_STRUCK = re.compile(
    r"(?P<kept>(?<!`)(`+)[^`]+\2|\\.)"
    r"|(?:(?<!~)~~(?![\s~])(?:[^~]|~(?!~))+(?<!\s)~~|<(del|s|strike)>(?:(?!</?\3>).)*</\3>)"
    r"(?P<space> ?)",
    re.S,
)
_PROSE = ("inline", "html_block")
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_FRONT_MATTER = re.compile(r"---[ \t]*\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)


def read(file: InputFile) -> Iterator[Block]:
    text = _EMBEDDED_IMAGE.sub("", normalise(file.text))
    # To CommonMark, the end of front matter would underline a heading.
    if front_matter := _FRONT_MATTER.match(text):
        yield blocks.Verbatim(front_matter[0])
        yield front_matter_properties(front_matter[0])
        text = text[front_matter.end() :]
    if "~~" in text or "</s" in text or "</del>" in text:
        text = _without_struck(text)
    lines = [f"{line}\n" for line in text.split("\n")]
    tokens = _BLOCKS.parse(text)
    written = 0
    for index, token in enumerate(tokens):
        if token.type not in ("heading_open", "table_open") or not token.map:
            continue
        first, last = token.map
        yield blocks.Verbatim("".join(lines[written:first]))
        written = first
        if token.type == "heading_open":
            yield blocks.SectionStart(_without_markup(tokens[index + 1].content), int(token.tag[1]))
        elif _fits_header(lines[first:last]):
            yield _table(_rows(tokens, index))
            written = last
    yield blocks.Verbatim("".join(lines[written:]))


def _without_struck(text: str) -> str:
    """Only in prose, and line by line in a table, where a pair of marks cannot span rows."""

    def live(found: re.Match[str]) -> str:
        follows_space = found.string[found.start() - 1 : found.start()] in ("", " ")
        return found["kept"] or ("" if follows_space else found["space"])

    lines = text.split("\n")
    prose = {(t.map[0], t.map[1]) for t in _BLOCKS.parse(text) if t.map and t.type in _PROSE}
    pieces, done = [], 0
    for first, last in sorted(prose):
        pieces += [*lines[done:first], _STRUCK.sub(live, "\n".join(lines[first:last]))]
        done = last
    return "\n".join([*pieces, *lines[done:]])


def _table(rows: list[list[str]]) -> blocks.Table:
    """A Markdown table must have a header, so bold labels put their first pair there."""
    label, *values = rows[0]
    is_pair = len(values) == 1 and not values[0].startswith("**") and label.startswith("**")
    is_form = is_pair and all(row[0].startswith("**") for row in rows)
    cells = (as_row(_LINE_BREAK.sub(" ", cell) for cell in row) for row in rows)
    return blocks.Table(cells, header_rows=int(not is_form), in_verbatim=True)


def _without_markup(text: str) -> str:
    spans = _INLINE.parseInline(text)[0].children or []
    shown = ("text", "code_inline", "softbreak")
    return "".join(span.content or " " for span in spans if span.type in shown)


def _fits_header(table: list[str]) -> bool:
    """The parser drops cells beyond the header's, so such a table is better left as it is."""
    bars = [line.replace("\\|", "").strip(" \t>\n").strip("|").count("|") for line in table]
    return max(bars) <= bars[1]


def _rows(tokens: list[Token], index: int) -> list[list[str]]:
    rows: list[list[str]] = []
    while (token := tokens[index]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
        index += 1
    return rows
