"""Cuts a document into chunks that fit the embedder, along its own structure.

Filling chunks from the top would let one edit move every later cut, and the whole document would
be embedded again. So text is cut into pieces that fit, and neighbours are joined in an order that
their own content decides: an edit then reaches only the chunks around it.
"""

import re
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from citeloop.inference.encoders import Embedder
from citeloop.knowledge.rows import condense, is_row, row_key
from citeloop.readers.extraction import TRAIL_SEPARATOR, Extraction

# Raise it when the same text would give other chunks.
CHUNKER_VERSION = 2

# A chunk must fit the cross-encoder's 512 tokens together with a question.
MOST_TOKENS = 384
# A tokenizer may count a megabyte of base64 as one unknown token.
MOST_CHARACTERS = 2400

# How far into the next page a sentence is followed.
_LONGEST_TAIL = 600
# A shorter line with no full stop is a title or a signature, and no cut sentence.
_SHORTEST_PROSE = 40
_SENTENCE_END = r"[.!?…][\"'”’»)\]]{0,3}(?:\s(?![a-zß-ÿа-я])|$)|[。！？।؟][”’」』）]{0,3}"
_TAIL = re.compile(rf"(?:(?!\n\n).){{1,{_LONGEST_TAIL}}}?(?:{_SENTENCE_END})", re.DOTALL)

# Text is cut after a match, and by a later pattern only if it is still too long.
SEPARATORS = tuple(
    re.compile(pattern)
    for pattern in (
        r"\n[ \t]*\n",
        # A row or list item. A line that starts in lower case was only wrapped, if it has no label.
        r"\n(?:(?![a-zß-ÿа-я])|(?=[^\n:]{1,40}: ))",
        _SENTENCE_END,
        r"[;:,|]\s|[\n；：，、]",
        r"\s",
        r"(?s).{1,24}",
    )
)
_WITHIN_A_LINE = 2
"""The first of the separators that cut a line."""


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    text: str
    page: int | None
    """Where it starts. Its last sentence may end on the next."""
    heading: str | None
    """A later part of a long row has the row's key as its last step."""
    embedding_text: str
    """The text under its headings. It holds no path, so a renamed file keeps its vectors."""


class _Section(NamedTuple):
    start: int
    body: int
    """Where the text begins, after any lines that only state the heading."""
    end: int
    page: int | None
    heading: str | None


class _ChunkSpan(NamedTuple):
    start: int
    end: int
    heading: str | None
    embedding_text: str


class _TextPiece(NamedTuple):
    start: int
    end: int
    tokens: int


def split(
    extraction: Extraction, embedder: Embedder, check: Callable[[], None] = lambda: None
) -> list[Chunk]:
    """Chunks in order, holding all the text but the white space between them.

    A long text takes minutes, so `check` is called often, and may raise to end the work.
    """

    def count(text: str) -> int:
        check()
        return embedder.count_tokens([text])[0]

    window = min(embedder.max_tokens, MOST_TOKENS)
    sections, joined = _join_cut_sentences(extraction.text, list(_sections(extraction)))
    return [
        Chunk(start, end, extraction.text[start:end], section.page, heading, embedding_text)
        for section in sections
        for start, end, heading, embedding_text in _SectionSplitter(
            joined, section, window, count
        ).spans()
    ]


def _join_cut_sentences(text: str, sections: list[_Section]) -> tuple[list[_Section], str]:
    """Give a page the rest of its last sentence. The text has spaces for each such page break."""
    kept, parts, copied = sections[:1], [], 0
    for section in sections[1:]:
        last = kept[-1]
        if end := _end_of_cut_sentence(text, last, section):
            parts += [text[copied : last.end], " " * (section.start - last.end)]
            copied = section.start
            kept[-1] = last._replace(end=_trim(text, last.start, end)[1])
            start = _trim(text, end, section.end)[0]
            section = section._replace(start=start, body=start)
        if section.start < section.end:
            kept.append(section)
    return kept, "".join([*parts, text[copied:]])


def _end_of_cut_sentence(text: str, before: _Section, after: _Section) -> int | None:
    if before.page == after.page or before.heading != after.heading:
        return None
    ending = text[max(before.body, before.end - MOST_CHARACTERS) : before.end]
    line, tail = ending.rpartition("\n")[2], _TAIL.match(text, after.start, after.end)
    if not (line and tail) or is_row(line) or is_row(tail[0]):
        return None
    is_open = line[-1].isalnum() or line[-1] in ",-，、"
    is_prose = len(ending.rpartition("\n\n")[2]) >= _SHORTEST_PROSE
    return tail.end() if tail[0][0].islower() or (is_open and is_prose) else None


def _sections(extraction: Extraction) -> Iterator[_Section]:
    """The stretches of one page and heading. A bare heading joins what follows on its page."""
    text = extraction.text
    marks = [(0, None, None), *((m.start, m.page, m.heading) for m in extraction.landmarks)]
    waiting: _Section | None = None
    for (start, page, heading), (end, _, _) in pairwise([*marks, (len(text), None, None)]):
        start, end = _trim(text, start, end)
        if start == end:
            continue
        section = _Section(start, _after_heading(text, start, end, heading), end, page, heading)
        if waiting and waiting.page == page and _is_under(heading, waiting.heading):
            section = section._replace(start=waiting.start)
        elif waiting:
            yield waiting
        waiting = section if section.body == end else None
        if not waiting:
            yield section
    if waiting:
        yield waiting


def _is_under(heading: str | None, parent: str | None) -> bool:
    return bool(heading and heading.startswith(f"{parent}{TRAIL_SEPARATOR}"))


def _after_heading(text: str, start: int, end: int, heading: str | None) -> int:
    line = text[start : min(end, start + MOST_CHARACTERS)].partition("\n")[0]
    title = line.strip("# \t")
    states_it = heading and title and f"{TRAIL_SEPARATOR}{heading}".endswith(f"> {title}")
    return _trim(text, start + len(line), end)[0] if states_it else start


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


class _SectionSplitter:
    def __init__(
        self, text: str, section: _Section, window: int, count: Callable[[str], int]
    ) -> None:
        self._text, self._section, self._window, self._count = text, section, window, count
        self._long_rows: list[tuple[int, int]] = []
        self._context, taken = self._short(section.heading)
        self._room = self._window - taken

    def spans(self) -> list[_ChunkSpan]:
        start, body, end, _, heading = self._section
        # The first chunk shows the heading's own lines. Where the context has them, once will do.
        repeated = self._context == f"{heading}\n" and body < min(end, start + MOST_CHARACTERS)
        pieces = self._cut(body if repeated else start, end, level=0)
        first, *rest = (span for a, b, _ in pieces for span in self._fitted(a, b))
        return [first._replace(start=start), *rest]

    def _short(self, heading: str | None) -> tuple[str, int]:
        """The heading, shortened from the left until it takes at most a quarter of the window."""
        heading = (heading or "")[-MOST_CHARACTERS:]
        while heading:
            tokens = self._count(f"{heading}\n")
            if tokens <= self._window // 4:
                return f"{heading}\n", tokens
            heading = heading[len(heading) // 8 + 1 :]
        return "", 0

    def _cut(self, start: int, end: int, level: int) -> list[_TextPiece]:
        if end - start <= MOST_CHARACTERS:
            tokens = self._count(self._as_embedded(start, end))
            if tokens <= self._room or level == len(SEPARATORS):
                return [_TextPiece(start, end, tokens)]
        cuts = [
            start,
            *(match.end() for match in SEPARATORS[level].finditer(self._text, start, end)),
            end,
        ]
        spans = (_trim(self._text, *span) for span in pairwise(cuts))
        pieces = self._join(
            [piece for a, b in spans if a < b for piece in self._cut(a, b, level + 1)]
        )
        if level == _WITHIN_A_LINE and len(pieces) > 1 and self._is_one_row(start, end):
            self._long_rows.append((start, end))
            # Counted as full, so that no other row joins a part and comes under its key.
            return [piece._replace(tokens=self._window) for piece in pieces]
        return pieces

    def _is_one_row(self, start: int, end: int) -> bool:
        return is_row(text := self._text[start:end]) and "\n" not in text

    def _as_embedded(self, start: int, end: int) -> str:
        """If it follows the line above it in one chunk."""
        if not is_row(text := self._text[start:end]):
            return text
        above = self._text[max(self._section.start, start - MOST_CHARACTERS) : start]
        line = above[:-1].rpartition("\n")[2] if above.endswith("\n") else ""
        return condense(text, figures=False, above=line)

    def _join(self, pieces: Sequence[_TextPiece]) -> list[_TextPiece]:
        """Close each gap where the two sides fit together, in the order of the content's hash."""
        ranks = [zlib.crc32(self._text[a:b].encode(errors="replace")) for a, b, _ in pieces]
        # For the first and the last piece of each run: the run's other end, and its tokens.
        other_end = list(range(len(pieces)))
        tokens = [piece.tokens for piece in pieces]
        for right in sorted(range(1, len(pieces)), key=ranks.__getitem__):
            first, last = other_end[right - 1], other_end[right]
            together = tokens[first] + tokens[last]
            if together <= self._room and pieces[last].end - pieces[first].start <= MOST_CHARACTERS:
                other_end[first], other_end[last] = last, first
                tokens[first] = tokens[last] = together
        runs, first = [], 0
        while first < len(pieces):
            last = other_end[first]
            runs.append(_TextPiece(pieces[first].start, pieces[last].end, tokens[first]))
            first = last + 1
        return runs

    def _fitted(self, start: int, end: int) -> list[_ChunkSpan]:
        """Pieces can have more tokens together than apart, so count again, and halve if need be."""
        heading = self._heading_at(start)
        context = self._context if heading == self._section.heading else self._short(heading)[0]
        embedding_text = context + condense(self._text[start:end], figures=False)
        if end - start == 1 or self._count(embedding_text) <= self._window:
            return [_ChunkSpan(start, end, heading, embedding_text)]
        middle = (start + end) // 2
        gaps = (self._text.find(gap, middle, end) for gap in "\n ")
        middle = next((gap for gap in gaps if gap >= 0), middle)
        halves = _trim(self._text, start, middle), _trim(self._text, middle, end)
        return [span for half in halves for span in self._fitted(*half)]

    def _heading_at(self, offset: int) -> str | None:
        heading = self._section.heading
        if place := bisect_left(self._long_rows, (offset,)):
            start, end = self._long_rows[place - 1]
            if offset < end:
                key = row_key(self._text[start : start + MOST_CHARACTERS])
                return TRAIL_SEPARATOR.join(filter(None, [heading, key]))
        return heading
