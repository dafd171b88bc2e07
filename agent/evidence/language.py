"""Names the languages that the check treats differently, and folds and stems their words."""

import re
import threading
import unicodedata
from functools import lru_cache
from typing import Literal, cast

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from agent.evidence.stop_words import FUNCTION_WORDS
from citeloop import languages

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
    found = languages.language_of(text, FUNCTION_WORDS)
    if found == languages.UNSPACED:
        return "zh" if _UNSPACED_CHARACTER.search(text) else "other"  # Korean has spaces.
    return "ru" if found == languages.RUSSIAN else cast(Language, found or default)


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
