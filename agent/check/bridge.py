"""Finds the first step of a two-step answer that cites only its second.

Asked where a project's leader was born, a model looks up the leader, searches for her, and
cites her birthplace. That evidence bears on the question only beside the one that named her.
"""

from collections.abc import Sequence

from agent.check.claims import Submission
from agent.evidence.source import Sentence, halves_of, keys_of, rank
from agent.evidence.terms import analyse, outside, overlap


def find_bridge(submission: Submission, quotes: Sequence[Sentence]) -> Sentence | None:
    """A sentence of earlier evidence that ties the question to a name that was searched for."""
    question, cited, quoted = submission.question, {q.source for q in quotes}, keys_of(quotes)
    searches = "\n".join(source.evidence.query or "" for source in cited)
    searched = analyse(searches, question.language)
    # A search for the answer itself leads nowhere new.
    answer = analyse(" ".join(claim.text for claim in submission.claims), question.language)
    if not outside(answer.terms, searched.keys | question.keys):
        return None
    links = [t for t in outside(searched.terms, question.keys) if t.text.istitle()]
    links = [link for link in links if link.within(quoted)]
    unmet = outside(question.terms, quoted)
    candidates = [
        sentence
        for source in submission.sources.values()
        if links and source not in cited and source.n < max(other.n for other in cited)
        for sentence in source.sentences
        if overlap(unmet, sentence.titled_keys) and overlap(links, sentence.keys)
        if overlap(outside(question.terms, sentence.keys), quoted)
    ]
    return next(iter(rank(candidates, unmet)), None)


def find_partner(submission: Submission, quotes: Sequence[Sentence]) -> Sentence | None:
    """The other half of the pair that the built-in model was shown, unless it is quoted."""
    cited = dict.fromkeys(quote.source for quote in quotes)
    halves = (half for one in cited for half in halves_of(one, submission.sources.values()))
    return next((half for half in halves if half.source not in cited), None)
