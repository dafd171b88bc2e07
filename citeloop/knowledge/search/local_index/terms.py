"""Turns text into the terms of the keyword index."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import pairwise

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from citeloop.languages import ENGLISH, FUNCTION_WORDS, RUSSIAN, UNSPACED_LETTERS, language_of

# Python's \w leaves out combining marks, which Indic scripts write vowels with.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
_WORD = rf"(?:[a-z0-9]++|[^\W_{UNSPACED_LETTERS}]|[{_MARKS}])++"
_SEPARATOR = re.compile(r"[-‐–_./]")
_TOKEN = re.compile(rf"[{UNSPACED_LETTERS}]+|{_WORD}(?:{_SEPARATOR.pattern}{_WORD})*")
_AROUND_A_CODE = re.compile(r"/|\.[a-z]{2,4}$")
_UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
# NFKC would make 752 of 75 with footnote 2, and 31⁄2 of 3½.
_FIGURE_ENDS = re.compile(r"(?<=[0-9])(?=[¹²³⁰⁴-⁹₀-₉¼-¾⅐-⅞])")
_GROUPED = re.compile(
    r"(?<![\d.,])\d{1,3}(?:(?:,\d{2,3})*,\d{3}|(?:['’]\d{3})+|([. ])\d{3}(?:\1\d{3})*)(?!\d)"
)
_NOT_A_DIGIT = re.compile(r"\D")
_RUN = re.compile(r"[^\W\d_]{3,}|\d{4,}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SHORT_YEAR = re.compile(r"[fc]y(\d\d)")
_LONGEST_TERM = 64
_MOST_QUERY_TOKENS = 256


def index_terms(text: str, language: str) -> str:
    """The terms of `text`, with a space between them."""
    return " ".join([_terms(token, language) for token in _tokens(text)])


def query_terms(query: str, languages: Collection[str]) -> Counter[str]:
    """Each with how often it stands. A query is too short to show its language, so it is stemmed
    as each of `languages`.
    """
    tokens = _tokens(query)[:_MOST_QUERY_TOKENS]
    # Scaling would lift a chunk that shares only "how" and "the" level with the nearest vector.
    stop_words = FUNCTION_WORDS.get(language_of(query) or ENGLISH, frozenset())
    stop_words -= {acronym.lower() for acronym in re.findall(r"\b[A-Z]{2,}\b", query)}
    terms: Counter[str] = Counter()
    for token in [token for token in tokens if token not in stop_words] or tokens:
        terms.update({term: 1 for name in languages for term in _terms(token, name).split()})
    return terms


def run_together(query: str, languages: Collection[str]) -> set[str]:
    """Each two words as one, since a file's name often has no space: Blue Harbour, BLUEHARBOUR."""
    pairs = (first + second for first, second in pairwise(_tokens(query)[:_MOST_QUERY_TOKENS]))
    words = (pair[:_LONGEST_TERM] for pair in pairs if pair.isalnum() and pair.isascii())
    return {_stem(word, language) for word in words for language in languages}


def codes_in(query: str) -> list[str]:
    """The terms for identifiers such as INV-2024-117, which mean that string and none like it."""
    tokens = _tokens(query)[:_MOST_QUERY_TOKENS]
    return [_joined(token) for token in tokens if _is_code(token)]


def _tokens(text: str) -> list[str]:
    parted = text if text.isascii() else _FIGURE_ENDS.sub(" ", text)
    return _TOKEN.findall(_GROUPED.sub(_figure, unicodedata.normalize("NFKC", parted).casefold()))


def _figure(grouped: re.Match[str]) -> str:
    """1,250,000 as 1250000. A point or a space may not be grouping it, so that form stays too."""
    digits = _NOT_A_DIGIT.sub("", grouped[0])
    return f"{digits} {grouped[0]}" if grouped[1] else digits


def _is_code(token: str) -> bool:
    """FY2024 is a way to write a year, and names no one thing."""
    digits = _NOT_A_DIGIT.sub("", token)
    return len(token) >= 5 and len(digits) >= 3 and not _YEAR.fullmatch(digits)


def _joined(token: str) -> str:
    return _SEPARATOR.sub("_", token)[:_LONGEST_TERM]


@lru_cache(maxsize=50_000)
def _terms(token: str, language: str) -> str:
    if _UNSPACED.match(token):
        return " ".join([*token, *(token[at : at + 2] for at in range(len(token) - 1))])
    words = _SEPARATOR.split(token)
    terms = [_stem(word[:_LONGEST_TERM], language) for word in words]
    # FY2024 and budget2024 are found by their parts too, and FY24 by its year.
    runs = (run for word in words if not word.isalpha() for run in _RUN.findall(word))
    terms += [_stem(run[:_LONGEST_TERM], language) for run in runs if run not in words]
    terms += [f"20{year[1]}" for word in words if (year := _SHORT_YEAR.fullmatch(word))]
    if len(words) > 1 and any(map(str.isdigit, token)):
        # A code also stands in a path, a file's name or a list: scans/INV-2024-117.pdf.
        wholes = dict.fromkeys([token, *_AROUND_A_CODE.split(token)])
        terms += [_joined(whole) for whole in wholes if _SEPARATOR.search(whole)]
    return " ".join(terms)


def _stem(word: str, language: str) -> str:
    if any(map(str.isdigit, word)):
        return word
    if _CYRILLIC.match(word):
        word, language = word.replace("ё", "е"), RUSSIAN
    elif language not in FUNCTION_WORDS:
        language = ENGLISH
    return _stemmer(language).analyze(word)[0]


@cache
def _stemmer(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language))
    return builder.filter(Filter.ascii_fold()).build()
