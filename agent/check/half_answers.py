"""Tells an answer that rests on one passage where its question takes two."""

from collections.abc import Sequence, Set

from agent.check.claims import Submission
from agent.check.measures import Comparative, find_comparative
from agent.check.names import find_names
from agent.evidence.pairs import LACKING_TERMS, file_name_of, is_named, subject_keys
from agent.evidence.question import Question
from agent.evidence.source import Sentence, Source, keys_of, sentences_of, titled_keys_of
from agent.evidence.terms import analyse, outside, overlap


def is_one_sided(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """The question names a subject that the quotes are not on."""
    question = submission.question
    if question.is_comparison:
        return _misses_subject(question, quotes)
    named = _named_elsewhere(submission, {quote.source for quote in quotes})
    if question.is_yes_or_no:
        return bool(named)
    if question.offers_answers and (comparative := find_comparative(question)):
        return bool(named) or _misses_option(question, comparative, quotes)
    # A handbook need not name its company, so the other document must also fit better.
    fit = overlap(question.terms, titled_keys_of(quotes))
    return any(overlap(question.terms, one.titled_keys) > fit for one in sentences_of(named))


def _named_elsewhere(submission: Submission, cited: Set[Source]) -> list[Source]:
    """The run's other documents that the question names, by a name that the cited ones lack.

    Contracts often share a title, and then only their files' names tell them apart.
    """
    question = submission.question
    unmet = outside(find_names(question.text, question.language, acronyms=True), keys_of(cited))
    return [
        source
        for source in submission.sources.values()
        if overlap(unmet, analyse(file_name_of(source), question.language).keys)
        or (is_named(source, question) and overlap(unmet, subject_keys(source)))
    ]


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
