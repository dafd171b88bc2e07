"""Ranks sentences by how well they answer a question.

Shared terms pick the few that are worth the cross-encoder's time.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.evidence.ledger import LedgerEntry
from agent.evidence.question import Question
from agent.evidence.source import Sentence, Source, rank, sentences_of, window
from agent.evidence.terms import overlap
from citeloop.inference.encoders import AnswerFinder, CrossEncoder

# From this margin, the answer finder's words are right nearly nine times in ten.
SURE_MARGIN = 5.0
# How many sentences it reads on either side of a quote.
FINDER_NEIGHBOURS = 3

_CANDIDATES_AN_EXCERPT = 4


class Excerpt(NamedTuple):
    """A sentence of the text at `index`."""

    index: int  # type: ignore[assignment]
    start: int
    end: int
    score: float


def rank_excerpts(
    question: str,
    texts: Sequence[str],
    k: int,
    relevance: CrossEncoder,
    finder: AnswerFinder | None = None,
) -> list[Excerpt]:
    """The score is a logit for English, and otherwise a count of shared terms."""
    asked = Question.read(question)
    sources = [
        Source(LedgerEntry(n=index, source="", version="", text=text), asked.language)
        for index, text in enumerate(texts)
    ]
    candidates = rank(sentences_of(sources), asked.terms)[: _CANDIDATES_AN_EXCERPT * k]
    if is_english := {asked.language, *(source.language for source in sources)} == {"en"}:
        scores = relevance.score([(question, sentence.text) for sentence in candidates])
    else:
        scores = [overlap(asked.terms, sentence.keys) for sentence in candidates]
    scored = dict(zip(candidates, scores, strict=True))
    if finder and scored and is_english and asked.wants_one_fact:
        best = max(scored, key=scored.__getitem__)
        if answering := _answering_sentence(question, best, finder):
            scored[answering] = scored[best]
    excerpts = [
        Excerpt(sentence.source.n, sentence.start, sentence.end, score)
        for sentence, score in scored.items()
    ]
    return sorted(excerpts, key=lambda excerpt: -excerpt.score)[:k]


def _answering_sentence(question: str, best: Sentence, finder: AnswerFinder) -> Sentence | None:
    """The sentence that names the subject ranks first, and the answer may stand in the next."""
    found = finder.find(question, window([best], FINDER_NEIGHBOURS))
    if found.margin < SURE_MARGIN:
        return None
    words = re.compile(rf"(?<!\w){re.escape(found.text)}(?!\w)")
    holders = [sentence for sentence in best.source.sentences if words.search(sentence.text)]
    return min(holders, key=lambda sentence: abs(sentence.index - best.index), default=None)
