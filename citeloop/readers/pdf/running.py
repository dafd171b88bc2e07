"""Running headers and footers: lines at a page's edge that its neighbours have too."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citeloop.readers.pdf.page import Line
from citeloop.readers.pdf.paragraphs import HEADING_SCALE

_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(
    r"^\W*(?:[A-Z]-)?(?:\d+|[ivx]+)\W*$|(?i:\b(?:page|p\.|pg\.?|seite|p[aá]gina|side|sida)) ?\d+"
    r"|[|•·–-] \d+$|^\d+ [|•·–-]|\b\d+ ?(?:/|of) ?\d+$"
)
_MOST_LINES = 4
_NEAR = (-2, -1, 1, 2)  # Left and right pages may differ.
_SET_APART = 1.6  # In font sizes, from one baseline to the next.


class PageParts(NamedTuple):
    header: list[Line]
    body: list[Line]
    footer: list[Line]


def split_running(pages: Sequence[list[Line]], body_size: float) -> Iterator[PageParts]:
    """Each header and footer is given once, and again only if more than its page number differs."""
    tops = [lines[:_MOST_LINES] for lines in pages]
    bottoms = [lines[: -_MOST_LINES - 1 : -1] for lines in pages]
    top_keys, bottom_keys = ([[_key(line) for line in edge] for edge in e] for e in (tops, bottoms))
    seen: set[str] = set()
    for at, lines in enumerate(pages):
        start = _count(lines, top_keys, at, body_size)
        end = len(lines) - _count(lines[start:][::-1], bottom_keys, at, body_size)
        header, footer = (
            [line for line in edge if _is_new(line, at, seen)]
            for edge in (lines[:start], lines[end:])
        )
        yield PageParts(header, lines[start:end], footer)


def _key(line: Line) -> str:
    return "0" if _is_page_number(line) else _NUMBER.sub("0", line.text)


def _is_page_number(line: Line) -> bool:
    text = line.text
    return len(text) < 10 and bool(_PAGE_NUMBER.fullmatch(text)) and not re.search(r"[$€£(%]", text)


def _count(inwards: Sequence[Line], keys: Sequence[list[str]], at: int, body_size: float) -> int:
    """How many lines from this edge recur nearby, up to a gap. A table's header has none below."""
    near = {key for step in _NEAR if 0 <= at + step < len(keys) for key in keys[at + step]}
    count = 0
    for index, (line, key) in enumerate(zip(inwards[:-1], keys[at], strict=False)):
        is_row = len(line.spans) > 1 and _shares_columns(line, inwards[index + 1])
        if key not in near or line.size > HEADING_SCALE * body_size or is_row:
            break
        if abs(inwards[index + 1].baseline - line.baseline) > _SET_APART * line.size:
            count = index + 1
    return count


def _shares_columns(line: Line, other: Line) -> bool:
    under = sum(any(s.left < o.right and o.left < s.right for o in other.spans) for s in line.spans)
    is_near = abs(other.baseline - line.baseline) < 3.5 * line.size
    return is_near and len(other.spans) > 1 and under > 1


def _is_new(line: Line, page: int, seen: set[str]) -> bool:
    """`Invoice 1002` follows `Invoice 1001` as a page number would, so the wording must say so."""
    if _is_page_number(line):
        number = "".join(_NUMBER.findall(line.text)) or str(page)
        key = f"page {int(number) - page}"
        is_new = key not in seen and abs(int(number) - page) > 30
    else:
        key = " ".join(_PAGE_NUMBER.sub("", span.text) for span in line.spans)
        if ends := re.fullmatch(r"(.{12,} )(\d{1,3})", key):
            key = f"{ends[1]}{int(ends[2]) - page}" if not line.bold else key
        is_new = key not in seen
    seen.add(key)
    return is_new
