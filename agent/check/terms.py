"""Reduces a text to the terms that carry its meaning, so that two texts can be compared."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from agent.check.figures import Figure, find_figures
from agent.check.lexicon import KINDRED_WORDS
from agent.evidence.language import UNSPACED, WORD, Language, is_function_word, stem
from agent.evidence.stop_words import CHINESE_FUNCTION_WORDS, FRAMING_WORDS

_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_CHINESE_FUNCTION_WORD = re.compile("|".join(sorted(CHINESE_FUNCTION_WORDS, key=len, reverse=True)))
_KINSHIP = {stem(word, "en"): f"~{group[0]}" for group in KINDRED_WORDS for word in group}
# What a text has without saying so: "write to a@b.example" gives an email address.
_SHAPES = [
    (re.compile(r"\w@\w"), "email address contact"),
    (re.compile(r"\+\d[\d ().-]{7}|\d{3}[ .-]\d{4}\b"), "phone contact"),
    (re.compile(r"https?://|www\."), "url link website address"),
    (re.compile(r"[$€£]|\d (?:euros?|dollars?|pounds?|EUR|USD|GBP)\b"), "price"),
]
# Words that agree this far are taken for one: "Urlaub" and "Urlaubstage".
_ROOT = 6


class Term(NamedTuple):
    """A word, a number or a Chinese character. It stands in a text that has any of its keys."""

    text: str
    keys: frozenset[str]
    start: int
    weight: float = 1.0

    def within(self, keys: Set[str]) -> bool:
        return not self.keys.isdisjoint(keys)


@dataclass(frozen=True)
class Wording:
    text: str
    terms: Sequence[Term]
    """Without function words and framing."""
    keys: frozenset[str]
    figures: Sequence[Figure]


@lru_cache(maxsize=1024)
def analyse(text: str, language: Language) -> Wording:
    figures = find_figures(text, language)
    numeric = {offset for figure in figures for offset in range(figure.start, figure.end)}
    terms = [
        Term(text[figure.start : figure.end], figure.keys, figure.start)
        for figure in figures
        if not (figure.doubtful and language in ("de", "zh") and figure.value == 1)
    ]
    keys: set[str] = set()
    for match in WORD.finditer(text):
        word = match.group()
        acronym = len(word) > 1 and word.isupper()
        if match.start() in numeric or (is_function_word(word, language) and not acronym):
            continue
        keys |= word_keys(word, language)
        if stem(word, language) not in _framing_stems(language):
            terms.append(Term(word, word_keys(word, language), match.start()))
    for run in _UNSPACED_RUN.finditer(text):
        terms += (term for term in _characters(run) if term.start not in numeric)
        keys.update(run.group())
    for shape, words in _SHAPES:
        if shape.search(text):
            keys.update(key for word in words.split() for key in word_keys(word, "en"))
    keys.update(key for term in terms for key in term.keys)
    return Wording(text, sorted(terms, key=lambda term: term.start), frozenset(keys), figures)


@lru_cache(maxsize=20_000)
def word_keys(word: str, language: Language) -> frozenset[str]:
    root = stem(word, language)
    keys = {root[:_ROOT], _KINSHIP.get(root, root[:_ROOT])}
    if language == "de" and len(root) > _ROOT + 3:
        keys.add(root[-_ROOT:])
    return frozenset(keys)


def outside(terms: Iterable[Term], keys: Set[str]) -> list[Term]:
    return [term for term in terms if not term.within(keys)]


def weigh(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in {term.keys: term for term in terms}.values())


def overlap(terms: Iterable[Term], keys: Set[str]) -> float:
    return weigh(term for term in terms if term.within(keys))


def coverage(terms: Sequence[Term], keys: Set[str]) -> float:
    """The share of `terms` that stand among `keys`; 1 if there are none."""
    return overlap(terms, keys) / weigh(terms) if terms else 1.0


@cache
def _framing_stems(language: Language) -> frozenset[str]:
    return frozenset(stem(word, language) for word in FRAMING_WORDS)


def _characters(run: re.Match[str]) -> Iterator[Term]:
    """A character counts as found where it has the same neighbour on either side."""
    text = _CHINESE_FUNCTION_WORD.sub(lambda word: " " * len(word.group()), run.group())
    for word in re.finditer(r"\S+", text):
        characters = word.group()
        pairs = [characters[i : i + 2] for i in range(max(1, len(characters) - 1))]
        for i, character in enumerate(characters):
            keys = frozenset(pairs[max(0, i - 1) : i + 1])
            yield Term(character, keys, run.start() + word.start() + i, weight=0.5)
