"""Tells a text's language from its script and its commonest words."""

import re
from collections.abc import Mapping, Set

ENGLISH = "english"
RUSSIAN = "russian"
UNSPACED = "unspaced"
"""Chinese, Japanese, Korean and Thai, whose words are found as pairs of characters."""
OTHER = "other"

UNSPACED_LETTERS = (
    "\u0e01-\u0e4e\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0002ffff"
)

# Each key names a Snowball stemmer. English comes first, and so wins a tie.
_COMMON_WORDS = {
    ENGLISH: "the of and to in is are was were for that with on by at from it as an a be do does "
    "did has have what which who when where how why this or not i we you my our "
    "me can there they their its about",
    "german": "der die das und ist nicht ein eine einer einen den dem des von zu mit für auf im in "
    "sich sind wird wurde wurden werden wie was wer wo wann warum welche welcher welches hat war",
    "french": "le la les des du de et est un une dans pour que qui sur pas au aux en avec sont "
    "quel quelle comment combien où",
    "spanish": "el la los las de del es un una en para que por con se su al como más qué cuál "
    "cómo cuándo dónde quién",
    "italian": "il la le gli di del della un una in per che con non sono nel dei quale quando "
    "dove chi",
    "portuguese": "os as de do da dos das um uma em no na para que por com não são qual "
    "quando onde quem",
    "dutch": "de het een en van is in op te dat die voor met niet zijn aan wordt wat wie waar hoe "
    "welke",
    "swedish": "och att det som en ett är på av för med den inte har till om vad vem hur när",
}
FUNCTION_WORDS = {name: frozenset(words.split()) for name, words in _COMMON_WORDS.items()}

_WORD = re.compile(r"[^\W\d_]{2,}")
_SCRIPTS = {
    RUSSIAN: re.compile("[\u0400-\u04ff]"),
    UNSPACED: re.compile(f"[{UNSPACED_LETTERS}]"),
    OTHER: re.compile("[\u0370-\u03ff\u0530-\u0dff]"),
}
_SAMPLE = 2000


def language_of(text: str, function_words: Mapping[str, Set[str]] = FUNCTION_WORDS) -> str | None:
    """A script's name or a key of `function_words`. None for no hint, as in a name or a code."""
    sample = text[:_SAMPLE].lower()
    if not sample.isascii():
        for language, letter in _SCRIPTS.items():
            if len(letter.findall(sample)) > len(sample) / 5:
                return language
    # One word proves nothing, however often it stands: a table may have a column "No".
    words = set(_WORD.findall(sample))
    hints = {language: len(words & common) for language, common in function_words.items()}
    best = max(hints, key=hints.__getitem__)
    return best if hints[best] >= 2 else None
