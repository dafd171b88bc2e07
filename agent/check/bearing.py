"""Measures how far evidence bears on a question. This is where confidence comes from.

A real quote can still be beside the point. Neither the draft nor the model's search takes part
here, since the model could write its own claim into both.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent.check.question import Question
from agent.check.source import Sentence, Source
from agent.check.terms import coverage

Scorer = Callable[[str, str], float]

# How many sentences on either side of a quote give it its context.
_NEAR = 1
_AROUND = 5
_WINDOW_CHARACTERS = 1400
_COUNTS_MENTIONS = re.compile(
    r"match|mention|occur|appear|times|often|document|file|contain|erwähn|oft\b|datei|dokument"
    r"|упомина|документ|раз\b|次|文[件档]",
    re.IGNORECASE,
)


class Signals(NamedTuple):
    logit: float
    """The cross-encoder's score for the quotes in their context."""
    quoted: float
    """The share of the question's terms in the quotes."""
    around: float
    """The same for the sentences around them."""
    unnamed: float
    """The share of the question's names that the evidence lacks."""
    length: float
    """The logarithm of the number of the question's terms."""


class Weights(NamedTuple):
    bias: float
    signals: Signals

    def probability(self, signals: Signals) -> float:
        odds = self.bias + sum(w * x for w, x in zip(self.signals, signals, strict=True))
        return 1 / (1 + math.exp(-odds))


# Fitted by `python -m benchmarks.answer_check --fit`.
ENGLISH = Weights(-2.5, Signals(logit=0.5, quoted=2, around=3, unnamed=-1.5, length=0))
LEXICAL = Weights(-3, Signals(logit=0, quoted=4, around=4, unnamed=-1, length=0))


def measure(question: Question, quotes: Sequence[Sentence], score: Scorer) -> float:
    """From 0 to 1."""
    quotes = [quote for quote in quotes if _can_answer(quote.source, question)]
    if not quotes:
        return 0.0
    alone = _measure(question, quotes, score)
    # The earlier question alone must not carry a follow-up that the evidence is silent on.
    if coverage(question.subject, _keys(quotes, _AROUND)) < 0.5 and not question.rewritten:
        return alone
    return max([alone, *(_measure(form, quotes, score) for form in question.standalone_forms)])


def read_signals(question: Question, quotes: Sequence[Sentence], score: Scorer | None) -> Signals:
    sources = {quote.source for quote in quotes}
    named = [any(source.mentions.has(name) for source in sources) for name in question.names]
    return Signals(
        logit=score(question.text, window(quotes)) if score else 0,
        quoted=coverage(question.terms, _keys(quotes, 0)),
        around=coverage(question.terms, _keys(quotes, _AROUND)),
        unnamed=named.count(False) / len(named) if named else 0,
        length=math.log(1 + len(question.terms)),
    )


def is_english(question: Question, quotes: Sequence[Sentence]) -> bool:
    """The cross-encoder knows no other language. On Chinese it approves of anything."""
    return {question.language, *(quote.source.language for quote in quotes)} == {"en"}


def window(quotes: Sequence[Sentence]) -> str:
    """The quotes with their neighbours, as far as there is room."""
    for reach in (_NEAR, 0):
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
        found = coverage(question.subject, frozenset().union(*map(_subject_keys, sources)))
        if found >= 0.6:
            return 0.5 + 0.45 * found
    if not question.terms:
        return 0.0
    if is_english(question, quotes):
        return ENGLISH.probability(read_signals(question, quotes, score))
    return LEXICAL.probability(read_signals(question, quotes, None))


def _can_answer(source: Source, question: Question) -> bool:
    """Seven matches for "employee" are not seven employees."""
    return source.evidence.form != "totals" or bool(_COUNTS_MENTIONS.search(question.text))


def _subject_keys(source: Source) -> frozenset[str]:
    return source.keys | source.pattern_keys


def _neighbourhood(quotes: Sequence[Sentence], reach: int) -> list[Sentence]:
    near = {
        sentence
        for quote in quotes
        for sentence in quote.source.sentences[
            max(0, quote.index - reach) : quote.index + reach + 1
        ]
    }
    return sorted(near, key=lambda sentence: (sentence.source.n, sentence.index))


def _keys(quotes: Sequence[Sentence], reach: int) -> frozenset[str]:
    # A text's first line names its subject, or the columns of its table.
    openings = [quote.source.sentences[0] for quote in quotes if reach]
    return frozenset().union(
        *(sentence.wording.keys for sentence in [*_neighbourhood(quotes, reach), *openings]),
        *(quote.source.title_keys for quote in quotes),
    )
