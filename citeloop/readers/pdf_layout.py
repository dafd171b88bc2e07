"""Finds the paragraphs, headings and tables among a PDF page's lines. A PDF marks none of them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from citeloop.readers.draft import Draft
from citeloop.readers.pdf_lines import Cell, Line
from citeloop.readers.tables import Row, is_value, table_lines

_LIST_MARKER = re.compile(r"[-–•◦▪●○■*]|\(?(?:\d{1,2}|[a-z])[.)] ")
_SENTENCE_END = re.compile(r"[.!?:;。！？][\"”’)]?$")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_NUMBERING = re.compile(r"^[\d.]+\s|\W")
_HEADING_SCALE = 1.15
_LONGEST_HEADING = 150
_LONGEST_CELL = 60


class Layout:
    """One for a document, since the size of body text is learnt as the pages go by."""

    def __init__(self, bookmarks: dict[int, dict[str, int]]) -> None:
        self._bookmarks = {
            page: {_title_key(title): level for title, level in titles.items()}
            for page, titles in bookmarks.items()
        }
        self._faces: Counter[tuple[float, bool]] = Counter()

    def write(self, lines: Sequence[Line], draft: Draft) -> None:
        for line in lines:
            self._faces[line.size, line.bold] += len(line.text)
        titles, leading = self._bookmarks.get(draft.page or 0, {}), _usual_leading(lines)
        block: list[Line] = []
        at = 0
        while at < len(lines):
            line, rows = lines[at], _table_at(lines, at)
            alone = bool(rows) or _title_key(line.text) in titles
            if block and (alone or _parted(block[-1], line, leading)):
                self._write_block(block, titles, draft)
                block = []
            if rows:
                draft.items(table_lines(rows, header=True))
            elif alone:
                self._write_block([line], titles, draft)
            else:
                block.append(line)
            at += len(rows) or 1
        if block:
            self._write_block(block, titles, draft)

    def _write_block(self, block: list[Line], titles: dict[str, int], draft: Draft) -> None:
        text = _unwrap(block)
        if level := titles.get(_title_key(text)) or self._level_by_type(block, text):
            draft.heading(text, level)
        else:
            draft.paragraph(text)

    def _level_by_type(self, block: list[Line], text: str) -> int | None:
        """Only where there is no outline to go by. Larger type ranks higher, then bold type."""
        worded = sum(map(str.isalpha, text)) > 1 and not text.endswith((".", ","))
        if self._bookmarks or not worded or len(text) > _LONGEST_HEADING:
            return None
        line, (body_size, body_is_bold) = block[0], self._faces.most_common(1)[0][0]
        emphasised = line.bold and not body_is_bold and len(block) == 1 and len(line.cells) < 3
        stands_out = line.size >= (1 if emphasised else _HEADING_SCALE) * body_size
        return -round(line.size) if stands_out else None


def _title_key(title: str) -> str:
    return _NUMBERING.sub("", title).casefold() or title


def _usual_leading(lines: Sequence[Line]) -> float:
    """The distance between the lines of a paragraph, in font sizes."""
    steps = Counter(
        round((above.bottom - below.top) / below.size, 1)
        for above, below in pairwise(lines)
        if below.text[0].islower() and above.bottom > below.top
    )
    return min(steps.most_common(1)[0][0], 2.5) if steps else 1.3


def _parted(above: Line, below: Line, leading: float) -> bool:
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


def _unwrap(block: list[Line]) -> str:
    """Join lines that broke only because they were full, so that a sentence is one line."""
    margin = max(line.cells[-1].right for line in block)
    pieces = [block[0].text]
    for above, below in pairwise(block):
        if not _wraps(above, below, margin):
            pieces.append("\n")
        elif not (_UNSPACED_SCRIPT.match(above.text[-1]) and _UNSPACED_SCRIPT.match(below.text)):
            pieces.append(" ")
        pieces.append(below.text)
    return "".join(pieces)


def _wraps(above: Line, below: Line, margin: float) -> bool:
    if _LIST_MARKER.match(below.text) or _SENTENCE_END.search(above.text) or len(above.text) < 20:
        return False
    if below.text[0].islower():
        return len(above.cells) < 3 and len(below.cells) < 3
    # With no small letter to go by, only a line of prose with no room for the next word wraps.
    room = (margin - above.cells[-1].right) / above.size
    next_word = 0.6 * min(len(below.text.split()[0]), 15)
    prose = len(above.text.split()) > 6 or bool(_UNSPACED_SCRIPT.search(above.text))
    return prose and room < next_word + 1 and len(below.cells) == 1


def _table_at(lines: Sequence[Line], start: int) -> list[Row]:
    """A line of three or more names, above at least two lines whose cells stand under them."""
    header = lines[start].cells
    if len(header) < 3 or any(is_value(c.text) and len(c.text) != 4 for c in header):
        return []
    if any(len(cell.text) > _LONGEST_CELL / 2 or cell.text.endswith(":") for cell in header):
        return []
    rows = [dict(enumerate(cell.text for cell in header))]
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        row = _under(header, line.cells)
        if not row or not 0 < above.bottom - line.top < 4 * line.size:
            break
        rows.append(row)
    return rows if len(rows) > 2 else []


def _under(header: list[Cell], cells: list[Cell]) -> Row:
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
