"""Finds the paragraphs and headings among lines of text. A PDF marks neither."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from citeloop.readers import blocks
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Line, merge
from citeloop.readers.pdf.scripts import SHAPED, UNSPACED

SENTENCE_END = re.compile(r"[.!?:;。！？؟।][\"”’)]?[⁰¹²³⁴-⁹]*$")
HEADING_SCALE = 1.15

_BULLET = r"[-–•·◦▪●○■□*➢►☐☒]|\((?:\d{1,2}|[a-zA-Z]|[ivx]+)\)|(?:\d{1,2}|[a-z]|[ivx]+)[.)]"
_LIST_ITEM = re.compile(rf"(?:{_BULLET}) |[•◦▪●○■]")
_MARKER = re.compile(rf"{_BULLET}|[o§†‡]|\*+|[A-Z][.)]|[IVX]+\.|[⁰¹²³⁴-⁾]+|[1-9]\d?(?:\.\d\d?)+\.?")
_NUMBERING = re.compile(r"^[\d.]+\s|\W")
_LONGEST_HEADING = 150


class Font(NamedTuple):
    size: float
    bold: bool


class Prose(NamedTuple):
    """A paragraph or a heading, with the lines that it was made from."""

    block: blocks.Paragraph | blocks.Heading
    lines: Sequence[Line]


class ParagraphFinder:
    def __init__(self, body: Font, bookmarks: dict[int, dict[str, int]], joiner: LineJoiner):
        self._body, self._joiner = body, joiner
        self._bookmarks = {
            page: {_title_key(title): level for title, level in titles.items()}
            for page, titles in bookmarks.items()
        }

    def find(self, lines: Sequence[Line], page: int) -> Iterator[Prose]:
        titles, leading = self._bookmarks.get(page, {}), _usual_leading(lines)
        group: list[Line] = []
        for line in lines:
            alone = bool(titles) and _title_key(line.text) in titles
            if group and (alone or _is_parted(group[-1], line, leading)):
                yield self._prose(group, titles)
                group = []
            if alone:
                yield self._prose([line], titles)
            else:
                group.append(line)
        if group:
            yield self._prose(group, titles)

    def _prose(self, group: list[Line], titles: dict[str, int]) -> Prose:
        margin = max(line.right for line in group)
        wrapped = [[group[0].text]]
        flows = any(runs_on(line.spans[0].text) for line in group[1:])
        for above, below in pairwise(group):
            if not _wraps(above, below, margin, flows):
                wrapped.append([])
            wrapped[-1].append(below.text)
        text = "\n".join(map(self._joiner.join, wrapped))
        level = titles.get(_title_key(text)) if titles else self._level_by_type(group, text)
        return Prose(blocks.Heading(text, level) if level else blocks.Paragraph(text), group)

    def _level_by_type(self, group: list[Line], text: str) -> int | None:
        """Only where there is no outline to go by. Larger type ranks higher, then bold type."""
        if self._bookmarks or len(text) > _LONGEST_HEADING or text.endswith((".", ",")):
            return None
        line = group[0]
        if sum(map(str.isalpha, text)) < 2 or line.spans[0].is_field:
            return None
        emphasised = line.bold and not self._body.bold and len(group) == 1 and len(line.spans) < 3
        stands_out = line.size >= (1 if emphasised else HEADING_SCALE) * self._body.size
        return -round(line.size) if stands_out else None


def with_marker_joined(line: Line) -> Line:
    """A bullet or a clause's number stands apart from its text, and is no column."""
    if len(line.spans) < 2 or not _MARKER.fullmatch(line.spans[0].text):
        return line
    marker, text, *others = line.spans
    is_number = marker.text[0].isdigit() and marker.text[-1].isdigit()
    if not any(map(str.isalpha, text.text)) or text.left - marker.right > 6 * line.size:
        return line
    if others and (is_number or marker.text in "-–☐☒"):
        return line
    item = merge([marker, text], f"{marker.text} {text.text}")
    return line._replace(spans=[item._replace(parts=()), *others])


def starts_item(text: str) -> bool:
    return bool(_LIST_ITEM.match(text))


def runs_on(text: str) -> bool:
    """Whether it starts as no sentence would."""
    return text[0].islower() and not starts_item(text)


def is_caseless(text: str) -> bool:
    return bool(UNSPACED.match(text) or SHAPED.match(text))


def is_wordy(text: str, words: int) -> bool:
    return text.count(" ") >= words - 1 or (len(text) > 2 * words and bool(UNSPACED.search(text)))


def _title_key(title: str) -> str:
    return _NUMBERING.sub("", title).casefold() or title


def _usual_leading(lines: Sequence[Line]) -> float:
    """The distance between the lines of a paragraph, in font sizes."""
    steps = Counter(
        round((below.baseline - above.baseline) / below.size, 1)
        for above, below in pairwise(lines)
        if (text := below.spans[0].text)[0].islower() or is_caseless(text)
    )
    return min(steps.most_common(1)[0][0], 2.5) if steps else 1.3


def _is_parted(above: Line, below: Line, leading: float) -> bool:
    if abs(above.size - below.size) > 0.1 * below.size:
        return True
    small = below.spans[0].text[0].islower()
    if above.bold != below.bold and not small:
        return True
    step = (below.baseline - above.baseline) / below.size
    in_mid_sentence = small and not SENTENCE_END.search(above.spans[-1].text[-8:])
    return step > max(leading, 1.1) + (0.8 if in_mid_sentence else 0.3)


def _wraps(above: Line, below: Line, margin: float, flows: bool) -> bool:
    """Whether a line broke only because it was full, so that a sentence is to be one line."""
    text, following = above.text, below.text
    if above.spans[-1].is_field or below.spans[0].is_field or starts_item(following):
        return False
    if text[-1] in "-‐" and text[-2:-1].isalnum():
        return True
    if SENTENCE_END.search(text[-8:]) or len(text) < 20:
        return False
    if following[0].islower():
        return True
    # With no small letter to go by, only a line of prose with no room for the next word wraps.
    room = (margin - above.right) / above.size
    next_word = 0.6 * min(len(following.split()[0]), 15)
    return is_wordy(text, 4 if flows else 6) and room < next_word + 1 and len(below.spans) == 1
