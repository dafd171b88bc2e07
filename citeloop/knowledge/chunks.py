"""Cuts a document into chunks that fit the embedder, along its own structure.

Filling chunks from the top would let one edit move every later cut, and the whole document would
be embedded again. So text is cut into pieces that fit, and neighbours are joined in an order that
their own content decides: an edit then reaches only the chunks around it.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from citeloop.inference.encoders import Embedder
from citeloop.readers.extraction import TRAIL_SEPARATOR, Extraction

# Raise it when the same text would give other chunks.
CHUNKER_VERSION = 1

# A chunk must fit the cross-encoder's 512 tokens together with a question.
MOST_TOKENS = 384
# A tokenizer may count a megabyte of base64 as one unknown token.
MOST_CHARACTERS = 2400

# Text is cut after a match, and by a later pattern only if it is still too long.
SEPARATORS = tuple(
    re.compile(pattern)
    for pattern in (
        r"\n[ \t]*\n",
        # A row or list item. A line that starts in lower case was only wrapped, if it has no label.
        r"\n(?:(?![a-zß-ÿа-я])|(?=[^\n:]{1,40}: ))",
        r"[.!?…][\"'”’»)\]]{0,3}\s(?![a-zß-ÿа-я])|[。！？।؟][”’」』）]{0,3}",
        r"[;:,|]\s|[\n；：，、]",
        r"\s",
        r"(?s).{1,24}",
    )
)


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    text: str
    page: int | None
    heading: str | None
    embedding_text: str
    """The text under its headings. It holds no path, so a renamed file keeps its vectors."""


class _Section(NamedTuple):
    start: int
    body: int
    """Where the text begins, after any lines that only state the heading."""
    end: int
    page: int | None
    heading: str | None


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
    return [
        chunk
        for section in _sections(extraction)
        for chunk in _SectionSplitter(extraction.text, section, window, count).chunks()
    ]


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
        self._context, taken = self._short_heading()
        self._room = self._window - taken

    def chunks(self) -> list[Chunk]:
        start, body, end, _, heading = self._section
        # The first chunk shows the heading's own lines. Where the context has them, once will do.
        repeated = self._context == f"{heading}\n" and body < min(end, start + MOST_CHARACTERS)
        pieces = self._cut(body if repeated else start, end, level=0)
        first, *rest = (chunk for a, b, _ in pieces for chunk in self._fitted(a, b))
        return [self._chunk(start, first.end, first.embedding_text), *rest]

    def _short_heading(self) -> tuple[str, int]:
        """The heading, shortened from the left until it takes at most a quarter of the window."""
        heading = (self._section.heading or "")[-MOST_CHARACTERS:]
        while heading:
            tokens = self._count(f"{heading}\n")
            if tokens <= self._window // 4:
                return f"{heading}\n", tokens
            heading = heading[len(heading) // 8 + 1 :]
        return "", 0

    def _cut(self, start: int, end: int, level: int) -> list[_TextPiece]:
        if end - start <= MOST_CHARACTERS:
            tokens = self._count(self._text[start:end])
            if tokens <= self._room or level == len(SEPARATORS):
                return [_TextPiece(start, end, tokens)]
        cuts = [
            start,
            *(match.end() for match in SEPARATORS[level].finditer(self._text, start, end)),
            end,
        ]
        spans = (_trim(self._text, *span) for span in pairwise(cuts))
        return self._join(
            [piece for a, b in spans if a < b for piece in self._cut(a, b, level + 1)]
        )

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

    def _fitted(self, start: int, end: int) -> list[Chunk]:
        """Pieces can have more tokens together than apart, so count again, and halve if need be."""
        embedding_text = self._context + self._text[start:end]
        if end - start == 1 or self._count(embedding_text) <= self._window:
            return [self._chunk(start, end, embedding_text)]
        middle = (start + end) // 2
        space = self._text.find(" ", middle, end)
        middle = middle if space < 0 else space
        halves = _trim(self._text, start, middle), _trim(self._text, middle, end)
        return [chunk for half in halves for chunk in self._fitted(*half)]

    def _chunk(self, start: int, end: int, embedding_text: str) -> Chunk:
        page, heading = self._section.page, self._section.heading
        return Chunk(start, end, self._text[start:end], page, heading, embedding_text)
