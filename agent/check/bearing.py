"""Measures how far evidence bears on a question. This is where confidence comes from.

A real quote can still be beside the point. Neither the draft nor the model's search takes part
here, since the model could write its own claim into both.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent.check.near_miss import asks_about_something_else, lacks_focus
from agent.check.question import Question
from agent.check.source import Sentence, Source
from agent.check.terms import coverage, outside, overlap

Scorer = Callable[[str, str], float]

# How many sentences on either side of a quote are scored with it, and searched for terms.
_NEAR = 1
_AROUND = 5
_WINDOW_CHARACTERS = 1400
# Past this, no other reading of the question is worth a score.
_CONVINCED = 0.9
# The cross-encoder knows web prose. It gives table rows and plain synonyms low scores.
_EVERY_TERM_FOUND = 0.8
_NEAR_MISS = 0.5
_SURE_LOGIT = 5.0
_SAME_SUBJECT = 0.6
_COUNTS_MENTIONS = re.compile(
    r"match|mention|occur|appear|times|often|document|file|contain|search|find|list|erwähn|oft\b"
    r"|datei|dokument|упомина|документ|раз\b|次|文[件档]",
    re.IGNORECASE,
)


class Signals(NamedTuple):
    logit: float
    """The cross-encoder's score for the quotes in their context."""
    shortfall: float
    """How much higher it scores once the terms that the evidence lacks leave the question."""
    found: float
    """The share of the question's terms in the quotes and around them."""
    unnamed: float
    """The share of the question's names that the evidence lacks."""
    length: float
    """The logarithm of the number of the question's terms."""


class Weights(NamedTuple):
    bias: float
    signals: Signals

    def confidence(self, signals: Signals) -> float:
        odds = self.bias + sum(w * x for w, x in zip(self.signals, signals, strict=True))
        return 1 / (1 + math.exp(-odds))


# From `python -m benchmarks.answer_check DATA_FOLDER --fit`.
ENGLISH = Weights(
    2.11, Signals(logit=0.38, shortfall=-0.36, found=2.83, unnamed=-2.34, length=-0.82)
)
LEXICAL = Weights(-3.15, Signals(logit=0, shortfall=0, found=8.02, unnamed=-1.13, length=-0.01))


def measure(question: Question, quotes: Sequence[Sentence], score: Scorer) -> float:
    """From 0 to 1."""
    quotes = [quote for quote in quotes if _can_answer(quote.source, question)]
    if not quotes:
        return 0.0
    keys = _keys(quotes)
    # Alone, "and the older ones?" would be answered by anything that is older.
    is_adrift = question.antecedents and not overlap(question.antecedents, keys)
    # The earlier question alone must not carry a follow-up that the evidence is silent on.
    is_followed = coverage(question.subject, keys) >= 0.5
    forms = [(question, _NEAR_MISS if is_adrift else 1.0)]
    forms += [(part, 1.0) for part in question.parts]
    forms += [(form, 1.0 if is_followed else _NEAR_MISS) for form in question.standalone_forms]
    best = 0.0
    for form, most in forms:
        if best < min(most, _CONVINCED):
            best = max(best, min(most, _measure(form, quotes, score)))
    return best


def read_signals(question: Question, quotes: Sequence[Sentence], score: Scorer) -> Signals:
    sources = {quote.source for quote in quotes}
    named = [any(source.mentions.has(name) for source in sources) for name in question.names]
    keys = _keys(quotes)
    logit = shortfall = 0.0
    if is_english(question, quotes):
        passage, remainder = window(quotes), question.text
        for term in reversed(outside(question.terms, keys)):
            remainder = remainder[: term.start] + remainder[term.start + len(term.text) :]
        logit = score(question.text, passage)
        if remainder != question.text and logit > -_SURE_LOGIT:
            shortfall = max(0.0, score(remainder, passage) - logit)
    return Signals(
        logit,
        shortfall,
        found=coverage(question.terms, keys),
        unnamed=named.count(False) / len(named) if named else 0,
        length=math.log(1 + len(question.terms)),
    )


def is_english(question: Question, quotes: Sequence[Sentence]) -> bool:
    """The cross-encoder knows no other language. On Chinese it approves of anything."""
    return {question.language, *(quote.source.language for quote in quotes)} == {"en"}


def window(quotes: Sequence[Sentence], neighbours: int = _NEAR) -> str:
    """The quotes with their neighbours on either side, as far as there is room."""
    for reach in range(neighbours, -1, -1):
        parts: list[str] = []
        for sentence in _neighbourhood(quotes, reach):
            if (caption := f"{sentence.source.caption(sentence)}.") not in parts:
                parts.append(caption)
            parts.append(sentence.text)
        if len(text := " ".join(parts)) <= _WINDOW_CHARACTERS:
            break
    return text[:_WINDOW_CHARACTERS]


def _measure(question: Question, quotes: Sequence[Sentence], score: Scorer) -> float:
    sources = {quote.source for quote in quotes}
    if question.is_survey or any(source.evidence.kind == "tool" for source in sources):
        # Nothing in a document answers "summarise it": it is enough that it is the one meant.
        keys = frozenset().union(*(source.keys | source.subject.keys for source in sources))
        if (found := coverage(question.subject, keys)) >= _SAME_SUBJECT:
            return 0.5 + 0.45 * found
    if not question.terms:
        return 0.0
    signals = read_signals(question, quotes, score)
    if not is_english(question, quotes):
        return LEXICAL.confidence(signals)
    confidence, keys = ENGLISH.confidence(signals), _keys(quotes)
    if asks_about_something_else(question, window(quotes), keys) or (
        signals.logit < _SURE_LOGIT and lacks_focus(question, keys)
    ):
        return min(confidence, _NEAR_MISS)
    quoted = (quote.titled_keys for quote in quotes)
    if signals.found == 1 and any(overlap(question.terms, keys) for keys in quoted):
        return max(confidence, _EVERY_TERM_FOUND)
    return confidence


def _can_answer(source: Source, question: Question) -> bool:
    """Seven matches for "employee" are not seven employees, and a file's name is no summary."""
    if source.evidence.form == "listing":
        return not question.wants_content
    return source.evidence.form != "totals" or bool(_COUNTS_MENTIONS.search(question.text))


def _neighbourhood(quotes: Sequence[Sentence], reach: int) -> list[Sentence]:
    near: set[Sentence] = set()
    for quote in quotes:
        near.update(quote.source.sentences[max(0, quote.index - reach) : quote.index + reach + 1])
    return sorted(near, key=lambda sentence: (sentence.source.n, sentence.index))


def _keys(quotes: Sequence[Sentence]) -> frozenset[str]:
    # A text's first line names its subject, or the columns of its table.
    openings = [quote.source.sentences[0] for quote in quotes]
    return frozenset().union(
        *(sentence.wording.keys for sentence in [*_neighbourhood(quotes, _AROUND), *openings]),
        *(quote.source.title_keys for quote in quotes),
    )
