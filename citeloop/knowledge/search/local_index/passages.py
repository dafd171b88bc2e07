"""Joins a document's chunks into passages, which are what a search ranks and returns.

A chunk ends where the embedder's window does, often within a paragraph or a table. A passage puts
such parts together again, so that a hit comes with what it needs to be answered from.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citeloop.knowledge.chunks import MOST_CHARACTERS
from citeloop.knowledge.rows import is_row
from citeloop.knowledge.store.contents import DocumentContent, StoredChunk
from citeloop.readers.extraction import TRAIL_SEPARATOR, landmarks_within
from citeloop.schemas import Landmark

_LONGEST_LEAD_IN = 300


class PassageText(NamedTuple):
    start: int
    text: str
    page: int | None
    heading: str | None
    landmarks: list[Landmark]
    vectors: list[int]


def passages_of(content: DocumentContent) -> Iterator[PassageText]:
    run: list[StoredChunk] = []
    for chunk in content.chunks:
        if run and not _continues(content.text, run, chunk):
            yield _passage(content, run)
            run = []
        run.append(chunk)
    if run:
        yield _passage(content, run)


def _continues(text: str, run: Sequence[StoredChunk], chunk: StoredChunk) -> bool:
    first, last = run[0], run[-1]
    if chunk.end - first.start > MOST_CHARACTERS or not _is_within(chunk.heading, last.heading):
        return False
    before, after = text[last.start : last.end], text[chunk.start : chunk.end]
    line, leads_to_table = before.rpartition("\n")[2], is_row(after.partition("\n")[0])
    if chunk.page != last.page:
        return chunk.heading == last.heading and is_row(line) and leads_to_table
    if chunk.heading != last.heading or leads_to_table:
        is_lead_in = last.end - first.start <= _LONGEST_LEAD_IN
        if is_lead_in and is_row(after):
            return True
    is_one_paragraph = text.count("\n", last.end, chunk.start) < 2
    return line.endswith((":", "：")) or (is_one_paragraph and _is_same(chunk, last, line))


def _is_same(chunk: StoredChunk, last: StoredChunk, line: str) -> bool:
    """Under one heading, or two parts of one long row."""
    return chunk.heading == last.heading or is_row(line)


def _is_within(heading: str | None, parent: str | None) -> bool:
    return not parent or f"{heading}{TRAIL_SEPARATOR}".startswith(f"{parent}{TRAIL_SEPARATOR}")


def _passage(content: DocumentContent, run: Sequence[StoredChunk]) -> PassageText:
    first, end = run[0], run[-1].end
    return PassageText(
        first.start,
        content.text[first.start : end],
        first.page,
        first.heading,
        landmarks_within(content.landmarks, first.start, end),
        list(dict.fromkeys(chunk.vector for chunk in run)),
    )
