"""Joins the lines of a paragraph or a cell, telling a true hyphen from one that broke a word."""

import re
from collections.abc import Container, Iterable
from functools import cache, cached_property

from citeloop.readers.pdf.scripts import UNSPACED

_WORD = re.compile(r"\w+(?:-\w+)?")
_BROKEN = re.compile(r"(\w*)[-‐–—/]$")
_FIRST_WORD = re.compile(r"\w*")
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "en", "och", "og"})  # pre- and post-
_LONGEST_WORD = 60


class LineJoiner:
    def __init__(self, document: Iterable[str]) -> None:
        self._document = document

    def join(self, lines: Iterable[str]) -> str:
        pieces: list[str] = []
        for line in lines:
            if pieces:
                pieces[-1] = self._ending(pieces[-1], line)
            pieces.append(line)
        return "".join(pieces)

    def _ending(self, above: str, below: str) -> str:
        """`above`, ready to have `below` added."""
        if UNSPACED.match(above[-1:]) and UNSPACED.match(below):
            return above
        broken = above[-1:] in "-‐–—/" and _BROKEN.search(above[-_LONGEST_WORD:])
        if not broken:
            return f"{above} "
        start, rest = broken[1], "".join(_FIRST_WORD.findall(below)[:1])
        if not start or rest in _CONJUNCTIONS:
            return f"{above} "
        return above[:-1] if above[-1] in "-‐" and self._is_one_word(start, rest) else above

    def _is_one_word(self, start: str, rest: str) -> bool:
        """The document's own spelling decides, and then a dictionary's."""
        if not (start + rest).isalpha() or start[-1].isupper() != rest[:1].isupper():
            return False
        capitals, start, rest = start.isupper(), start.lower(), rest.lower()
        if f"{start}-{rest}" in self._words:
            return False
        if start + rest in self._words or start + rest in _english():
            return True
        return not capitals and len(start) > 1 and not (start in _english() and rest in _english())

    @cached_property
    def _words(self) -> set[str]:
        words = {word for line in self._document for word in line.lower().split()}
        return set(_WORD.findall(" ".join(words)))


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker  # Its list takes a quarter of a second to load.

    return SpellChecker().word_frequency.dictionary.keys()
