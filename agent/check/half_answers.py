"""Tells an answer that rests on one passage where its question takes two."""

from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.measures import find_comparative
from agent.check.names import find_names
from agent.evidence.pairs import LACKING_TERMS, is_named, subject_keys
from agent.evidence.question import Question
from agent.evidence.source import Sentence, keys_of, sentences_of
from agent.evidence.terms import outside, overlap


def is_one_sided(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """The question names a subject that the quotes are not on."""
    question, cited = submission.question, {quote.source for quote in quotes}
    if question.is_comparison:
        return _misses_subject(question, quotes)
    if _misses_option(question, quotes):
        return True
    # The question names another document of the run, and what is cited never mentions it.
    unmet = outside(find_names(question.text, question.language), keys_of(cited))
    others = (source for source in submission.sources.values() if source not in cited)
    named = [s for s in others if is_named(s, question) and overlap(unmet, subject_keys(s))]
    if question.is_yes_or_no or (question.offers_answers and find_comparative(question)):
        return bool(named)
    # A handbook need not name its company, so the other document must also fit better.
    fit = overlap(question.terms, _titled_keys(quotes))
    return any(overlap(question.terms, one.titled_keys) > fit for one in sentences_of(named))


def _misses_subject(question: Question, quotes: Sequence[Sentence]) -> bool:
    """A line on one thing, from a passage that mentions another, is no comparison of the two."""
    found = [quote for quote in quotes if quote.source.evidence.form == "passage"]
    return bool(found and outside(question.subject, _titled_keys(found)))


def _misses_option(question: Question, quotes: Sequence[Sentence]) -> bool:
    """One item's price does not say which of two costs more. "It is the cheapest" does."""
    asked = question.offers_answers and not question.is_yes_or_no and find_comparative(question)
    stated = (find_comparative(Question(quote.text, question.language)) for quote in quotes)
    if not asked or any(one and one.template == asked.template for one in stated):
        return False
    numbers = [term for term in question.terms if term.text.isdigit()]
    options = [*find_names(question.text, question.language), *numbers]
    return bool(outside(options, _titled_keys(quotes)))


def is_one_step(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """Another passage speaks of what the cited one lacks, so the question takes two steps."""
    cited, question = {quote.source for quote in quotes}, submission.question
    if len(cited) > 1 or any(source.evidence.form != "passage" for source in cited):
        return False
    lacking = outside(question.terms, keys_of(cited))
    others = sentences_of(source for source in submission.sources.values() if source not in cited)
    return any(overlap(lacking, sentence.titled_keys) >= LACKING_TERMS for sentence in others)


def _titled_keys(quotes: Sequence[Sentence]) -> frozenset[str]:
    return frozenset().union(*(quote.titled_keys for quote in quotes))
