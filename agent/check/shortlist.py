"""Ranks sentences by how well they answer a question.

Shared terms pick the few that are worth the cross-encoder's time.
"""

from collections.abc import Sequence
from typing import NamedTuple

from agent.check.bearing import Scorer, measure
from agent.check.question import Question
from agent.check.source import Sentence, Source, rank, sentences_of
from agent.check.terms import overlap
from agent.evidence import Evidence
from citeloop.knowledge.encoders import CrossEncoder

_CANDIDATES_AN_EXCERPT = 4


class Excerpt(NamedTuple):
    """A sentence of the text at `index`."""

    index: int  # type: ignore[assignment]
    start: int
    end: int
    score: float


def rank_evidence(
    question: str, evidence: Sequence[Evidence], most: int, score: Scorer
) -> list[tuple[float, Sentence]]:
    """The best sentence of the likeliest evidence, with its bearing. Best first."""
    asked = Question.read(question)
    sources = [Source(item, asked.language) for item in evidence]
    best = [sentence for source in sources for sentence in rank(source.sentences, asked.terms)[:1]]
    best.sort(key=lambda s: -overlap(asked.terms, s.wording.keys | s.source.title_keys))
    scored = [(measure(asked, [sentence], score), sentence) for sentence in best[:most]]
    return sorted(scored, key=lambda pair: -pair[0])


def rank_excerpts(
    question: str, texts: Sequence[str], k: int, relevance: CrossEncoder
) -> list[Excerpt]:
    """The score is a logit for English, and otherwise a count of shared terms."""
    asked = Question.read(question)
    sources = [
        Source(Evidence(n=index, source="", version="", text=text), asked.language)
        for index, text in enumerate(texts)
    ]
    candidates = rank(sentences_of(sources), asked.terms)[: _CANDIDATES_AN_EXCERPT * k]
    if {asked.language, *(source.language for source in sources)} == {"en"}:
        scores = relevance.score([(question, sentence.text) for sentence in candidates])
    else:
        scores = [overlap(asked.terms, sentence.wording.keys) for sentence in candidates]
    excerpts = [
        Excerpt(sentence.source.n, sentence.start, sentence.end, score)
        for sentence, score in zip(candidates, scores, strict=True)
    ]
    return sorted(excerpts, key=lambda excerpt: -excerpt.score)[:k]
