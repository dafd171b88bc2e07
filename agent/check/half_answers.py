"""Tells an answer that rests on one passage where its question takes two."""

from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.measures import Comparative, find_comparative
from agent.check.names import find_names
from agent.evidence.pairs import LACKING_TERMS, goes_by
from agent.evidence.question import Question
from agent.evidence.source import Sentence, Source, keys_of, sentences_of, titled_keys_of
from agent.evidence.terms import outside, overlap


def is_one_sided(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """The question names a subject that the quotes are not on."""
    question = submission.question
    if question.is_comparison:
        return _misses_subject(question, quotes)
    comparative = question.offers_answers and find_comparative(question)
    if comparative and not question.is_yes_or_no and _misses_option(question, comparative, quotes):
        return True
    sources = list(submission.sources.values())
    names = find_names(question.text, question.language, acronyms=True)
    for name in outside(names, keys_of(quote.source for quote in quotes)):
        named = [source for source in sources if goes_by(source, name, question)]
        holders = {source.evidence.source for source in sources if name.within(source.keys)}
        # A name that several documents have may be the company's, which a handbook need not say.
        is_meant = len(holders) == 1 or question.is_yes_or_no or comparative
        if named and (is_meant or _fits_better(named, quotes, question)):
            return True
    return False


def _fits_better(sources: Sequence[Source], quotes: Sequence[Sentence], question: Question) -> bool:
    fit = overlap(question.terms, titled_keys_of(quotes))
    return any(overlap(question.terms, one.titled_keys) > fit for one in sentences_of(sources))


def _misses_subject(question: Question, quotes: Sequence[Sentence]) -> bool:
    """A line on one thing, from a passage that mentions another, is no comparison of the two."""
    found = [quote for quote in quotes if quote.source.evidence.form == "passage"]
    return bool(found and outside(question.subject, titled_keys_of(found)))


def _misses_option(question: Question, asked: Comparative, quotes: Sequence[Sentence]) -> bool:
    """One item's price does not say which of two costs more. "It is the cheapest" does."""
    stated = (find_comparative(Question(quote.text, question.language)) for quote in quotes)
    if any(one and one.template == asked.template for one in stated):
        return False
    numbers = [term for term in question.terms if term.text.isdigit()]
    options = [*find_names(question.text, question.language), *numbers]
    return bool(outside(options, titled_keys_of(quotes)))


def is_one_step(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """Another passage speaks of what the cited one lacks, so the question takes two steps."""
    cited, question = {quote.source for quote in quotes}, submission.question
    if len(cited) > 1 or any(source.evidence.form != "passage" for source in cited):
        return False
    lacking = outside(question.terms, keys_of(cited))
    others = sentences_of(source for source in submission.sources.values() if source not in cited)
    return any(overlap(lacking, sentence.titled_keys) >= LACKING_TERMS for sentence in others)
