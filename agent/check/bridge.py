"""Finds the first step of a two-step answer that cites only its second.

Asked where a project's leader was born, a model looks up the leader, searches for her, and
cites her birthplace. That evidence bears on the question only beside the one that named her.
"""

from collections.abc import Sequence

from agent.check.names import Mentions, find_names
from agent.check.question import Question
from agent.check.source import Sentence, Source, rank
from agent.check.terms import outside, overlap


def find_bridge(
    question: Question, quotes: Sequence[Sentence], sources: Sequence[Source], answer: str
) -> Sentence | None:
    """A sentence of earlier evidence that ties the question to a name that was searched for."""
    cited = {quote.source for quote in quotes}
    searched = Mentions("\n".join(s.evidence.query or "" for s in cited), question.language)
    links = [
        name
        for quote in quotes
        for name in find_names(quote.text, quote.source.language)
        if searched.has(name) and not question.mentions.has(name)
    ]
    answered = Mentions(answer, question.language)
    quoted = frozenset().union(*(quote.wording.keys for quote in quotes))
    # A search for the answer itself leads nowhere new, and neither does a quote off the subject.
    adds_name = any(not searched.has(name) for name in find_names(answer, question.language))
    links = [name for name in links if adds_name or not answered.has(name)]
    unmet = outside(question.terms, quoted)
    candidates = [
        sentence
        for source in sources
        if links and source not in cited and source.n < max(other.n for other in cited)
        for sentence in source.sentences
        if overlap(unmet, sentence.titled_keys)
        and overlap(outside(question.terms, sentence.wording.keys), quoted)
        and any(map(sentence.mentions.has, links))
    ]
    return next(iter(rank(candidates, unmet)), None)
