"""Takes the judge's place, where the run's model is too small to be one.

Such a model often writes a sentence on the right subject that does not answer, or adds what it
half remembers. So it is held close to the evidence's words, and the answer finder, whose
mistakes are seldom the same ones, reads the evidence too.
"""

import re
from collections.abc import Set

from agent.check.bearing import is_english, window
from agent.check.doubts import Doubt
from agent.check.examination import Findings
from agent.check.question import Question
from agent.check.shortlist import FINDER_NEIGHBOURS, SURE_MARGIN
from agent.check.support import Support
from agent.check.terms import analyse, coverage, outside, weigh
from agent.evidence.sentences import is_prose, split_sentences
from agent.guardrails import MASK
from citeloop.inference.encoders import AnswerFinder

_BEYOND_DOUBT = 0.95
# Of the terms that a sentence adds to the question, how many may be the model's own.
_OWN_TERMS, _OWN_SHARE = 1, 1 / 3


def second_opinion(question: Question, findings: Findings, finder: AnswerFinder) -> Doubt | None:
    for statement, support in findings.supports.items():
        if _strays(support):
            return Doubt(f"{statement.quoted} must keep to the words of the evidence.")
    if question.is_comparison and _misses_subject(question, findings):
        return Doubt("The answer covers only a part of what was asked.")
    return _ask_finder(question, findings, finder) if _suits_finder(question, findings) else None


def _strays(support: Support) -> bool:
    """Held to the quotes, since a long text has most words somewhere."""
    near = analyse(window(support.quotes), support.claim.language).keys
    near = near.union(*(quote.titled_keys for quote in support.quotes))
    own = [term for term in outside(support.news, near) if term.start not in support.facts.settled]
    return weigh(own) > max(_OWN_TERMS, _OWN_SHARE * weigh(support.news))


def _misses_subject(question: Question, findings: Findings) -> bool:
    """A line on one thing, from a passage that mentions another, is no comparison of the two."""
    found = [quote for quote in findings.quotes if quote.source.evidence.form == "passage"]
    keys = frozenset().union(*(quote.titled_keys for quote in found))
    return bool(found and outside(question.subject, keys))


def _suits_finder(question: Question, findings: Findings) -> bool:
    """It knows nothing of yes and no, threads, sums, tables, code, masks, whole files or tools."""
    evidence = [quote.source.evidence for quote in findings.quotes]
    return is_english(question, findings.quotes) and not (
        question.is_yes_or_no
        or question.standalone_forms
        or any(support.facts.computed for support in findings.supports.values())
        or any(MASK in quote.text for quote in findings.quotes)
        or not any(is_prose(quote.text) or quote.text.endswith(":") for quote in findings.quotes)
        or (question.is_survey and any(item.form != "passage" for item in evidence))
        or any(item.kind == "tool" for item in evidence)
    )


def _ask_finder(question: Question, findings: Findings, finder: AnswerFinder) -> Doubt | None:
    """It is often unsure of a terse or informal question, so its doubt alone is not enough."""

    def lacks_terms(text: str) -> bool:
        return coverage(question.terms, analyse(text, "en").keys) < 1

    quotes = findings.quotes
    passage = window(quotes, FINDER_NEIGHBOURS)
    found = finder.find(question.text, passage)
    if found.margin < 0 and lacks_terms(passage) and findings.bearing < _BEYOND_DOUBT:
        return Doubt("The evidence that the answer cites does not answer the question.")
    if found.margin >= SURE_MARGIN or lacks_terms(window(quotes, 0)):
        given = question.keys.union(*(quote.source.title_keys for quote in quotes))
        answer = " ".join(support.claim.text for support in findings.supports.values())
        if _words(_gist(found.text, given)) not in _words(answer):
            return Doubt("The answer lacks the words of the evidence that answer the question.")
    return None


def _gist(found: str, given: Set[str]) -> str:
    """Its first sentence or list item, from the first to the last term that is not given."""
    opening = next((found[start:end] for start, end in split_sentences(found)), "")
    news = outside(analyse(opening, "en").terms, given)
    return opening[news[0].start : news[-1].start + len(news[-1].text)] if news else ""


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
