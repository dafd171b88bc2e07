"""Asks the answer finder whether a true answer is the answer, for a model too small to judge.

Such a model often copies a sentence on the right subject that does not answer. Entailment has
nothing against that, and the cross-encoder little.
"""

from collections.abc import Sequence, Set

from agent.check.claims import Submission
from agent.check.findings import Finding
from agent.check.measures import find_comparative
from agent.check.names import find_names
from agent.check.relevance import is_english
from agent.check.wording import plain
from agent.evidence.pairs import LACKING_TERMS, is_named, subject_keys
from agent.evidence.question import Question
from agent.evidence.sentences import is_prose, split_sentences
from agent.evidence.shortlist import FINDER_NEIGHBOURS, SURE_MARGIN
from agent.evidence.source import Sentence, keys_of, sentences_of, window
from agent.evidence.terms import analyse, coverage, outside, overlap
from agent.guardrails import MASK
from citeloop.inference.encoders import AnswerFinder

_BEYOND_DOUBT = 0.95
_LONG_QUESTION = 6
"""In terms."""


def second_opinion(
    submission: Submission, findings: Sequence[Finding], relevance: float, finder: AnswerFinder
) -> str | None:
    """The objection, if any. The finder is often unsure of a terse question, so doubt is none."""

    def lacks_terms(text: str) -> bool:
        return coverage(question.terms, analyse(text, "en").keys) < 1

    question = submission.question
    quotes = [quote for finding in findings for quote in finding.quotes]
    if _is_one_sided(submission, quotes):
        return "The answer covers only a part of what was asked."
    if not _suits_finder(question, quotes) or any(f.values.operands for f in findings):
        return None
    if _is_half(submission, quotes):
        return "The answer covers only a part of what was asked."
    passage = window(quotes, FINDER_NEIGHBOURS)
    found = finder.find(question.text, passage)
    # One passage often covers most of a long question, and is still only its first step.
    is_long = len(question.terms) >= _LONG_QUESTION and not question.offers_answers
    may_be_half = is_long and len({quote.source for quote in quotes}) == 1
    if found.margin < 0 and (may_be_half or (lacks_terms(passage) and relevance < _BEYOND_DOUBT)):
        return "The evidence that the answer cites does not answer the question."
    if found.margin >= SURE_MARGIN or lacks_terms(window(quotes, 0)):
        given = question.keys.union(*(quote.source.title_keys for quote in quotes))
        answer = " ".join(finding.claim.text for finding in findings)
        if plain(_gist(found.text, given)) not in plain(answer):
            return "The answer lacks the words of the evidence that answer the question."
    return None


def _is_one_sided(submission: Submission, quotes: Sequence[Sentence]) -> bool:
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


def _is_half(submission: Submission, quotes: Sequence[Sentence]) -> bool:
    """Another passage speaks of what the cited one lacks, so the question takes two steps."""
    cited, question = {quote.source for quote in quotes}, submission.question
    if len(cited) > 1 or any(source.evidence.form != "passage" for source in cited):
        return False
    lacking = outside(question.terms, keys_of(cited))
    others = sentences_of(source for source in submission.sources.values() if source not in cited)
    return any(overlap(lacking, sentence.titled_keys) >= LACKING_TERMS for sentence in others)


def _suits_finder(question: Question, quotes: Sequence[Sentence]) -> bool:
    """It knows nothing of yes and no, threads, tables, code, masks, whole files or tools."""
    evidence = [quote.source.evidence for quote in quotes]
    return is_english(question, quotes) and not (
        question.is_yes_or_no
        or (any(item.partner for item in evidence) and not question.wants_link)
        or question.standalone_forms
        or any(MASK in quote.text for quote in quotes)
        or not any(is_prose(quote.text) or quote.text.endswith(":") for quote in quotes)
        or (question.is_survey and any(item.form != "passage" for item in evidence))
        or any(item.kind == "tool" for item in evidence)
    )


def _gist(found: str, given: Set[str]) -> str:
    """Its first sentence or list item, from the first to the last term that is not given."""
    opening = next((found[start:end] for start, end in split_sentences(found)), "")
    news = outside(analyse(opening, "en").terms, given)
    return opening[news[0].start : news[-1].end] if news else ""
