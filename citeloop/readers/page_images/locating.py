"""Finds a quote in a page's text, which has the order of drawing and none of our layout.

Each word of the quote may stand in many places. The places are chosen together: a word earns its
length, and moving across the page between two words costs more the farther it is.
"""

import heapq
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:[.,]\d+)*")
# What a table's row is given beyond its cells: their names, and its scale.
_ADDED = re.compile(r"(?:^|(?<=\| ))[^|]*?: |\| \([^|]*[^\W\d]{3}[^|]*\)$")
_LONGEST_QUOTE, _MOST_PLACES, _BEAM = 10_000, 300, 8

# Scores and costs count letters of the quote.
_ADDED_WEIGHT, _UNSPACED_WEIGHT = 0.05, 3
_SKIP, _STEP, _STEP_PER_LETTER, _JUMP = 0.1, 2, 0.04, 25
_SURE, _LEAST_SHARE = 40, 0.5


class _Path(NamedTuple):
    score: float  # With _SKIP of the quote so far added, so that a path need not be updated.
    start: int
    end: int
    before: "_Path | None"


def locate(quote: str, text: str) -> list[tuple[int, int]]:
    """The ranges of `text` that hold the quote. There are none if too little of it is there."""
    page, words = _Letters(text), list(_weighted_words(quote[:_LONGEST_QUOTE]))
    ending_at: dict[int, _Path] = {}
    leaders: list[_Path] = []
    best, best_score, passed = None, 0.0, 0.0
    for word, weight in words:
        paths = []
        for start in page.places(word):
            score, before = _way_to(start, ending_at.get(start), leaders, _SKIP * passed)
            paths.append(_Path(score + (1 + _SKIP) * weight, start, start + len(word), before))
        passed += weight
        for path in paths:
            if path.score > ending_at.setdefault(path.end, path).score:
                ending_at[path.end] = path
            if (score := path.score - _SKIP * passed) > best_score:
                best, best_score = path, score
        leaders = heapq.nlargest(_BEAM, leaders + paths, key=lambda path: path.score)
    if best_score < min(_SURE, _LEAST_SHARE * passed):
        return []
    return [page.source_range(start, end) for start, end in _stretches(best)]


def _way_to(
    start: int, adjoining: _Path | None, leaders: list[_Path], afresh: float
) -> tuple[float, _Path | None]:
    ways = [(afresh, None), *([(adjoining.score, adjoining)] if adjoining else [])]
    for path in leaders:
        cost = min(_JUMP, _STEP + _STEP_PER_LETTER * abs(start - path.end))
        ways.append((path.score - cost, path))
    return max(ways, key=lambda way: way[0])


def _stretches(path: _Path | None) -> Iterator[tuple[int, int]]:
    while path:
        end = path.end
        while path.before and path.before.end == path.start:
            path = path.before
        yield path.start, end
        path = path.before


def _weighted_words(quote: str) -> Iterator[tuple[str, float]]:
    """What the reader may have added is worth little, so it is marked only where it fits."""
    for line in quote.splitlines():
        added = [found.span() for found in _ADDED.finditer(line)] if " | " in line else []
        for found in _WORD.finditer(line):
            if word := _folded(found[0]):
                weight = _UNSPACED_WEIGHT if re.match(f"[{_UNSPACED}]", word) else len(word)
                is_added = any(start <= found.start() < end for start, end in added)
                yield word, weight * (_ADDED_WEIGHT if is_added else 1)


class _Letters:
    """A text's letters and digits alone, so that spaces and hyphens make no difference."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._sources: list[int] = []
        self._boundaries = {0}
        pieces = []
        for word in _WORD.finditer(text):
            for index in range(*word.span()):
                pieces.append(folded := _folded(text[index]))
                self._sources += [index] * len(folded)
            self._boundaries.add(len(self._sources))
        self._letters = "".join(pieces)

    def places(self, word: str) -> list[int]:
        starts = (found.start() for found in re.finditer(f"(?={re.escape(word)})", self._letters))
        whole = [at for at in starts if {at, at + len(word)} <= self._boundaries]
        return whole[:_MOST_PLACES]

    def source_range(self, start: int, end: int) -> tuple[int, int]:
        """With the signs that cling to it, such as `$` and a full stop."""
        start, end = self._sources[start], self._sources[end - 1] + 1
        while start and _is_sign(self._text[start - 1]):
            start -= 1
        while end < len(self._text) and _is_sign(self._text[end]):
            end += 1
        return start, end


def _is_sign(character: str) -> bool:
    return not character.isspace() and not character.isalnum()


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
