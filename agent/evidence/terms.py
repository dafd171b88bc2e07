"""Reduces a text to its terms, by which sentences are ranked. Terms say nothing of meaning."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from agent.evidence.language import UNSPACED, WORD, Language, is_function_word, stem
from agent.evidence.stop_words import CHINESE_FUNCTION_WORDS, FRAMING_WORDS, SMALL_TALK

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_CHINESE_FUNCTION_WORD = re.compile("|".join(sorted(CHINESE_FUNCTION_WORDS, key=len, reverse=True)))
# German joins words, so a compound is also known by its two ends.
_COMPOUND_PART = 6


class Term(NamedTuple):
    """A word, a number or a Chinese character. It stands in a text that has any of its keys."""

    text: str
    keys: frozenset[str]
    start: int
    weight: float = 1.0

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def within(self, keys: Set[str]) -> bool:
        return not self.keys.isdisjoint(keys)


@dataclass(frozen=True)
class Wording:
    terms: Sequence[Term]
    """Without function words and framing."""
    keys: frozenset[str]


@lru_cache(maxsize=1024)
def analyse(text: str, language: Language) -> Wording:
    terms = [
        Term(number[0], frozenset({re.sub("[.,]", "", number[0])}), number.start())
        for number in _NUMBER.finditer(text)
    ]
    keys: set[str] = set()
    for match in WORD.finditer(text):
        word = match.group()
        if is_function_word(word, language) and not (len(word) > 1 and word.isupper()):
            continue
        keys |= word_keys(word, language)
        if stem(word, language) not in _framing_stems(language):
            terms.append(Term(word, word_keys(word, language), match.start()))
    for run in _UNSPACED_RUN.finditer(text):
        terms += _characters(run)
        keys.update(run.group())
    keys.update(key for term in terms for key in term.keys)
    return Wording(sorted(terms, key=lambda term: term.start), frozenset(keys))


def word_keys(word: str, language: Language) -> frozenset[str]:
    root = stem(word, language)
    if language == "de":
        return frozenset({root[:_COMPOUND_PART], root[-_COMPOUND_PART:]})
    return frozenset({root})


def beyond_small_talk(text: str, language: Language) -> list[Term]:
    return outside(analyse(text, language).terms, analyse(SMALL_TALK, language).keys)


def outside(terms: Iterable[Term], keys: Set[str]) -> list[Term]:
    return [term for term in terms if not term.within(keys)]


def words_of(terms: Iterable[Term]) -> str:
    return " ".join(dict.fromkeys(term.text for term in terms))


def spanned(text: str, terms: Sequence[Term]) -> str:
    """The text from the first of these terms of it to the last."""
    return text[terms[0].start : terms[-1].end] if terms else ""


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
