"""Has the answer finder read the cited evidence, where the run's model is too small to judge.

Such a model often writes a sentence on the right subject that does not answer, or answers from
its own knowledge in the evidence's words. The finder's mistakes are seldom the same ones.
"""

import re
from collections.abc import Set

from agent.check.bearing import is_english, window
from agent.check.doubts import Doubt
from agent.check.examination import Findings
from agent.check.question import Question
from agent.check.shortlist import FINDER_NEIGHBOURS, SURE_MARGIN
from agent.check.terms import analyse, coverage, outside
from agent.sentences import split_sentences
from citeloop.knowledge.encoders import AnswerFinder

_BEYOND_DOUBT = 0.95


def second_opinion(question: Question, findings: Findings, finder: AnswerFinder) -> Doubt | None:
    if not _rests_on_one_fact(question, findings):
        return None
    passage = window(findings.quotes, FINDER_NEIGHBOURS)
    found = finder.find(question.text, passage)
    # It often finds nothing for a terse or informal question, so its doubt alone is not enough.
    has_every_term = coverage(question.terms, analyse(passage, "en").keys) == 1
    if found.margin < SURE_MARGIN and has_every_term:
        return None
    if found.margin < 0 and findings.bearing < _BEYOND_DOUBT:
        return Doubt("The evidence that the answer cites does not answer the question.")
    given = question.keys.union(*(quote.source.title_keys for quote in findings.quotes))
    answer = " ".join(support.claim.text for support in findings.supports.values())
    if _words(_gist(found.text, given)) not in _words(answer):
        return Doubt("The answer lacks the words of the evidence that answer the question.")
    return None


def _rests_on_one_fact(question: Question, findings: Findings) -> bool:
    """The finder knows nothing of threads, sums or tools' results."""
    return (
        question.wants_one_fact
        and is_english(question, findings.quotes)
        and not question.standalone_forms
        and not any(support.facts.computed for support in findings.supports.values())
        and all(quote.source.evidence.kind != "tool" for quote in findings.quotes)
    )


def _gist(found: str, given: Set[str]) -> str:
    """Its first sentence or list item, from the first to the last term that is not given."""
    opening = next((found[start:end] for start, end in split_sentences(found)), "")
    news = outside(analyse(opening, "en").terms, given)
    return opening[news[0].start : news[-1].start + len(news[-1].text)] if news else ""


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
