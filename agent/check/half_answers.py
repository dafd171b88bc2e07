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
    """The question is on two subjects, and the quotes are on one."""
    question, cited = submission.question, {quote.source for quote in quotes}
    if question.is_comparison:
        return _misses_subject(question, quotes)
    if not (question.is_yes_or_no or (question.offers_answers and find_comparative(question))):
        return False
    # The question names another document of the run, and what is cited never mentions it.
    unmet = outside(find_names(question.text, question.language), keys_of(cited))
    others = (source for source in submission.sources.values() if source not in cited)
    return any(is_named(one, question) and overlap(unmet, subject_keys(one)) for one in others)


def _misses_subject(question: Question, quotes: Sequence[Sentence]) -> bool:
    """A line on one thing, from a passage that mentions another, is no comparison of the two."""
    found = [quote for quote in quotes if quote.source.evidence.form == "passage"]
    keys = frozenset().union(*(quote.titled_keys for quote in found))
    return bool(found and outside(question.subject, keys))


def is_one_step(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """Another passage speaks of what the cited one lacks, so the question takes two steps."""
    cited, question = {quote.source for quote in quotes}, submission.question
    if len(cited) > 1 or any(source.evidence.form != "passage" for source in cited):
        return False
    lacking = outside(question.terms, keys_of(cited))
    others = sentences_of(source for source in submission.sources.values() if source not in cited)
    return any(overlap(lacking, sentence.titled_keys) >= LACKING_TERMS for sentence in others)
