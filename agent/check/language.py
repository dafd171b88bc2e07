"""Tells apart the languages that the check treats differently, and folds and stems their words."""

import re
import threading
import unicodedata
from functools import lru_cache
from typing import Literal

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from agent.check.lexicon import FUNCTION_WORDS

Language = Literal["en", "de", "ru", "zh", "other"]

# Japanese and Thai are read as Chinese is: by pairs of characters, for want of spaces.
UNSPACED = "\u3400-\u9fff\u3040-\u30ff\u0e00-\u0e7f"
WORD = re.compile(rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+")

_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_STEMMERS = {
    code: TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(name)).build()
    for code, name in (("en", "english"), ("de", "german"), ("ru", "russian"))
}
_STEMMING = threading.Lock()  # An analyzer keeps state.


def detect_language(text: str, default: Language = "en") -> Language:
    """`default` is for text that gives no sign, such as a name or a row of figures."""
    words = WORD.findall(text)
    if len(_UNSPACED_CHARACTER.findall(text)) > len(words) / 2:
        return "zh"
    if sum(bool(_CYRILLIC.match(word)) for word in words) > len(words) / 3:
        return "ru"
    if sum(word[0] > "\u036f" for word in words) > len(words) / 2:
        return "other"
    lowered = [word.lower() for word in words if len(word) > 1]
    candidates: list[Language] = ["en", "de", "other"]
    votes = {name: sum(word in FUNCTION_WORDS[name] for word in lowered) for name in candidates}
    winner = max(candidates, key=lambda name: (votes[name], name == default))
    # One foreign word may be part of a name: "von", "de".
    is_clear = winner == "en" or votes[winner] > 1 or (winner == "de" and len(words) > 5)
    return winner if votes[winner] and is_clear else default


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_LETTERS)


@lru_cache(maxsize=50_000)
def stem(word: str, language: Language) -> str:
    name = "ru" if _CYRILLIC.match(word) else "de" if language == "de" else "en"
    with _STEMMING:
        return fold("".join(_STEMMERS[name].analyze(word.lower() if name == "ru" else fold(word))))


def is_function_word(word: str, language: Language) -> bool:
    lowered = word.lower()
    return lowered in FUNCTION_WORDS.get(language, FUNCTION_WORDS["en"]) or (
        lowered in FUNCTION_WORDS["ru"]
    )
