"""Finds the paragraphs, headings and tables among a PDF page's lines. A PDF marks none of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, Row
from citeloop.readers.pdf.lines import TextLine, TextSpan
from citeloop.readers.tables.headers import is_value

_LIST_MARKER = re.compile(r"[-–•◦▪●○■*]|\(?(?:\d{1,2}|[a-z])[.)] ")
_SENTENCE_END = re.compile(r"[.!?:;。！？][\"”’)]?$")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_NUMBERING = re.compile(r"^[\d.]+\s|\W")
_HEADING_SCALE = 1.15
_LONGEST_HEADING = 150
_LONGEST_CELL = 60


class LayoutAnalyser:
    """One for a document, since the size of body text is learnt as the pages go by."""

    def __init__(self, bookmarks: dict[int, dict[str, int]]) -> None:
        self._bookmarks = {
            page: {_title_key(title): level for title, level in titles.items()}
            for page, titles in bookmarks.items()
        }
        self._fonts: Counter[tuple[float, bool]] = Counter()

    def blocks(self, lines: Sequence[TextLine], page: int) -> Iterator[Block]:
        for line in lines:
            self._fonts[line.size, line.bold] += len(line.text)
        titles, leading = self._bookmarks.get(page, {}), _usual_leading(lines)
        group: list[TextLine] = []
        at = 0
        while at < len(lines):
            line, rows = lines[at], _table_at(lines, at)
            alone = bool(rows) or _title_key(line.text) in titles
            if group and (alone or _parted(group[-1], line, leading)):
                yield self._paragraph_or_heading(group, titles)
                group = []
            if rows:
                yield blocks.Table(rows, header_rows=1)
            elif alone:
                yield self._paragraph_or_heading([line], titles)
            else:
                group.append(line)
            at += len(rows) or 1
        if group:
            yield self._paragraph_or_heading(group, titles)

    def _paragraph_or_heading(self, group: list[TextLine], titles: dict[str, int]) -> Block:
        text = _unwrap(group)
        if level := titles.get(_title_key(text)) or self._level_by_type(group, text):
            return blocks.Heading(text, level)
        return blocks.Paragraph(text)

    def _level_by_type(self, group: list[TextLine], text: str) -> int | None:
        """Only where there is no outline to go by. Larger type ranks higher, then bold type."""
        worded = sum(map(str.isalpha, text)) > 1 and not text.endswith((".", ","))
        if self._bookmarks or not worded or len(text) > _LONGEST_HEADING:
            return None
        line, (body_size, body_is_bold) = group[0], self._fonts.most_common(1)[0][0]
        emphasised = line.bold and not body_is_bold and len(group) == 1 and len(line.spans) < 3
        stands_out = line.size >= (1 if emphasised else _HEADING_SCALE) * body_size
        return -round(line.size) if stands_out else None


def _title_key(title: str) -> str:
    return _NUMBERING.sub("", title).casefold() or title


def _usual_leading(lines: Sequence[TextLine]) -> float:
    """The distance between the lines of a paragraph, in font sizes."""
    steps = Counter(
        round((above.bottom - below.top) / below.size, 1)
        for above, below in pairwise(lines)
        if below.text[0].islower() and above.bottom > below.top
    )
    return min(steps.most_common(1)[0][0], 2.5) if steps else 1.3


def _parted(above: TextLine, below: TextLine, leading: float) -> bool:
    if abs(above.size - below.size) > 0.1 * below.size:
        return True
    if above.bold != below.bold and not below.text[0].islower():
        return True
    step = (above.bottom - below.top) / below.size
    if step < -1:
        # A sentence can run on at the top of the next column.
        return not below.text[0].islower()
    in_mid_sentence = below.text[0].islower() and not _SENTENCE_END.search(above.text)
    return step > max(leading, 1.1) + (0.8 if in_mid_sentence else 0.3)


def _unwrap(group: list[TextLine]) -> str:
    """Join lines that broke only because they were full, so that a sentence is one line."""
    margin = max(line.spans[-1].right for line in group)
    pieces = [group[0].text]
    for above, below in pairwise(group):
        if not _wraps(above, below, margin):
            pieces.append("\n")
        elif not (_UNSPACED_SCRIPT.match(above.text[-1]) and _UNSPACED_SCRIPT.match(below.text)):
            pieces.append(" ")
        pieces.append(below.text)
    return "".join(pieces)


def _wraps(above: TextLine, below: TextLine, margin: float) -> bool:
    if _LIST_MARKER.match(below.text) or _SENTENCE_END.search(above.text) or len(above.text) < 20:
        return False
    if below.text[0].islower():
        return len(above.spans) < 3 and len(below.spans) < 3
    # With no small letter to go by, only a line of prose with no room for the next word wraps.
    room = (margin - above.spans[-1].right) / above.size
    next_word = 0.6 * min(len(below.text.split()[0]), 15)
    prose = len(above.text.split()) > 6 or bool(_UNSPACED_SCRIPT.search(above.text))
    return prose and room < next_word + 1 and len(below.spans) == 1


def _table_at(lines: Sequence[TextLine], start: int) -> list[Row]:
    """A line of three or more names, above at least two lines whose cells stand under them."""
    header = lines[start].spans
    if len(header) < 3 or any(is_value(c.text) and len(c.text) != 4 for c in header):
        return []
    if any(len(cell.text) > _LONGEST_CELL / 2 or cell.text.endswith(":") for cell in header):
        return []
    rows = [dict(enumerate(cell.text for cell in header))]
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        row = _under(header, line.spans)
        if not row or not 0 < above.bottom - line.top < 4 * line.size:
            break
        rows.append(row)
    return rows if len(rows) > 2 else []


def _under(header: list[TextSpan], cells: list[TextSpan]) -> Row:
    """Empty unless each cell stands under one name of its own."""
    row: Row = {}
    for cell in cells:
        over = [
            c for c, name in enumerate(header) if name.left < cell.right > cell.left < name.right
        ]
        if len(over) != 1 or over[0] in row or len(cell.text) > _LONGEST_CELL:
            return {}
        row[over[0]] = cell.text
    return row if len(row) > 1 else {}
