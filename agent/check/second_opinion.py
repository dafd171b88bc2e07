"""Asks the answer finder whether a true answer is the answer, for a model too small to judge.

Such a model often copies a sentence on the right subject that does not answer. Entailment has
nothing against that, and the cross-encoder little.
"""

from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.findings import Finding
from agent.check.half_answers import is_one_sided, is_one_step
from agent.check.relevance import is_english
from agent.check.wording import plain
from agent.evidence.pairs import LACKING_TERMS
from agent.evidence.question import Question
from agent.evidence.sentences import is_prose, split_sentences
from agent.evidence.shortlist import FINDER_NEIGHBOURS, SURE_MARGIN
from agent.evidence.source import Sentence, window
from agent.evidence.terms import analyse, outside, spanned, weigh
from agent.guardrails import MASK
from citeloop.inference.encoders.answer_finder import AnswerFinder, FoundAnswer

_BEYOND_DOUBT = 0.95
_LONG_QUESTION = 6
"""In terms."""
_HALF = "The answer covers only a part of what was asked."


def second_opinion(
    submission: Submission, findings: Sequence[Finding], relevance: float, finder: AnswerFinder
) -> str | None:
    """The objection, if any."""
    question = submission.question
    quotes = [quote for finding in findings for quote in finding.quotes]
    if is_one_sided(submission, quotes):
        return _HALF
    if not _suits_finder(question, quotes) or any(f.values.operands for f in findings):
        return None
    if is_one_step(submission, quotes):
        return _HALF
    found = finder.find(question.text, window(quotes, FINDER_NEIGHBOURS))
    lacking = _terms_lacking(question, quotes)
    if _is_unanswered(question, quotes, found, relevance, lacking):
        return "The evidence that the answer cites does not answer the question."
    answer = " ".join(finding.claim.text for finding in findings)
    is_heeded = found.margin >= SURE_MARGIN or lacking
    if is_heeded and not _gives(answer, found, question, quotes):
        return "The answer lacks the words of the evidence that answer the question."
    return None


def _is_unanswered(
    question: Question,
    quotes: Sequence[Sentence],
    found: FoundAnswer,
    relevance: float,
    lacking: float,
) -> bool:
    """The finder is often unsure of a terse question, so its doubt alone is not enough."""
    # One passage often covers most of a long question, and is still only its first step.
    is_long = len(question.terms) >= _LONG_QUESTION and not question.offers_answers
    if is_long and len({quote.source for quote in quotes}) == 1:
        return found.margin < (SURE_MARGIN if lacking >= LACKING_TERMS else 0)
    is_remote = relevance < _BEYOND_DOUBT and _terms_lacking(question, quotes, FINDER_NEIGHBOURS)
    return found.margin < 0 and bool(is_remote)


def _terms_lacking(question: Question, quotes: Sequence[Sentence], neighbours: int = 0) -> float:
    return weigh(outside(question.terms, analyse(window(quotes, neighbours), "en").keys))


def _gives(answer: str, found: FoundAnswer, question: Question, quotes: Sequence[Sentence]) -> bool:
    """Whether it has what is new in the first sentence or list item that the finder marked."""
    opening = next((found.text[start:end] for start, end in split_sentences(found.text)), "")
    unasked = outside(analyse(opening, "en").terms, question.keys)
    if news := outside(unasked, frozenset().union(*(q.source.title_keys for q in quotes))):
        return plain(spanned(opening, news)) in plain(answer)
    # It marked the document's subject, which an unsure finder does for want of anything else.
    return found.margin < SURE_MARGIN or not outside(unasked, analyse(answer, "en").keys)


def _suits_finder(question: Question, quotes: Sequence[Sentence]) -> bool:
    """It knows nothing of yes and no, threads, tables, code, masks, whole files or tools."""
    evidence = [quote.source.evidence for quote in quotes]
    return is_english(question, quotes) and not (
        question.is_yes_or_no
        or (any(item.pair for item in evidence) and not question.wants_link)
        or question.standalone_forms
        or any(MASK in quote.text for quote in quotes)
        or not any(is_prose(quote.text) or quote.text.endswith(":") for quote in quotes)
        or (question.is_survey and any(item.form != "passage" for item in evidence))
        or any(item.kind == "tool" for item in evidence)
    )
