"""Finds a text's names by their capitals."""

import re
from collections.abc import Set

from agent.check.values import find_values
from agent.evidence.language import Language, fold
from agent.evidence.terms import Term, beyond_small_talk, outside

_OPENING = re.compile(r"""(?:^|[:|("“„«‘—–.!?]|\s[-'])\W*$""")
_LABEL = re.compile(r"[^:：|]{1,50}[:：](?!\d|//)")
_AFTER_CAPITAL = re.compile(r"\w\W+[A-ZÄÖÜ]\w+[ -]$")
_SEVERAL_WORDS = re.compile(r"[A-Z]\w+(?: (?:(?:of|and|for) )?[A-Z]\w+){1,6}")
_SHARED_LETTERS = 4


def find_names(text: str, language: Language, *, acronyms: bool = False) -> list[Term]:
    """Each word on its own. Acronyms count only if asked for, since one may shorten anything."""
    label = _LABEL.match(text)
    return [
        term
        for term in beyond_small_talk(text, language)
        if term.text[0].isupper() and (acronyms or not term.text.isupper())
        if not (label and term.end <= label.end()) and _is_marked(text, term, language)
    ]


def unknown_names(text: str, language: Language, known: Set[str]) -> list[str]:
    """A month or a currency belongs to a value, and is checked with it."""
    values = [range(value.start, value.end) for value in find_values(text, language)]
    names = outside(find_names(text, language), known)
    return [name.text for name in names if not any(name.start in value for value in values)]


def invented_names(text: str, language: Language, known: Set[str]) -> list[str]:
    """Those of which no form is known. A model decides whether "Italian" is one of "Italy"."""
    openings = {key[:_SHARED_LETTERS] for key in known}
    shortened = [run for run in _SEVERAL_WORDS.findall(text) if _initials(run) & known]
    return [
        name
        for name in unknown_names(text, language, known)
        if fold(name)[:_SHARED_LETTERS] not in openings and not any(name in r for r in shortened)
    ]


def _initials(name: str) -> set[str]:
    """Of any of its stretches, since "The United Kingdom" is the UK."""
    letters = "".join(re.findall("[A-Z]", name)).lower()
    return {letters[start:end] for end in range(len(letters) + 1) for start in range(end - 1)}


def _is_marked(text: str, word: Term, language: Language) -> bool:
    """A first word has its capital anyway, and so has every German noun that stands alone."""
    before = text[max(0, word.start - 40) : word.start]
    return bool(_AFTER_CAPITAL.search(before)) if language == "de" else not _OPENING.search(before)
