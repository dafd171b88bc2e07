"""Finds what is suspect in an answer whose names and numbers are in order.

Wording alone cannot tell a paraphrase from an invention, so these are questions for a judge.
"""

from collections.abc import Collection
from typing import NamedTuple

from agent.check import talk
from agent.check.bearing import Scorer, window
from agent.check.draft import Statement
from agent.check.negation import affirms, is_negated
from agent.check.question import Question
from agent.check.source import keys_of
from agent.check.support import Support
from agent.check.terms import analyse, coverage, overlap, weigh
from agent.guardrails import MASK

# The cross-encoder's logits for a claim against its quotes.
_PARAPHRASE = 2.0
_UNRELATED = -6.0
# Shares of a claim's terms that the evidence or the question has.
_LOOSE_WORDING = 0.3
_STRANGE_WORDING = 0.2
_LABEL_TERMS = 4
_ECHO = 0.8
_ONLY_REPEATS = "The answer only repeats the question."


class FaultError(Exception):
    """The draft is wrong beyond doubt. The message tells the model how."""


class Doubt(NamedTuple):
    reason: str
    passes: bool = False
    """The best guess of local signals, for want of a judge."""


def doubt_wording(statement: Statement, support: Support, score: Scorer) -> Doubt | None:
    """Raises FaultError for a statement that has nothing to do with its evidence."""
    claim = support.claim
    if support.facts.has_translated_names:
        return Doubt(f"{statement.quoted} must write names as the evidence writes them.")
    if talk.is_verdict(statement.text) and talk.is_denial(statement.text):
        asked = analyse(claim.question.text, claim.language)
        affirmed = any(affirms(quote.wording, asked) for quote in support.quotes)
        return Doubt("The evidence says yes.") if affirmed else None
    unknown = weigh(claim.wording.terms) * (1 - support.known)
    if statement.introduces and unknown <= _LABEL_TERMS and not talk.has_verb(statement.text):
        return None
    fault = "says more than the evidence it cites" if statement.cited else "cites no evidence"
    reason = f"{statement.quoted} {fault}."
    if support.keeps_wording or (unknown <= 1 and support.known > 0):
        return Doubt(reason) if _rests_on_question(support) else None
    if support.is_translated:
        return Doubt(reason, passes=bool(statement.cited and support.facts.settled))
    if claim.language == "en" and not support.adds_clause:
        logit = score(statement.text, window(support.quotes))
        if logit >= _PARAPHRASE:
            return None
        if logit < _UNRELATED and support.known < _STRANGE_WORDING and unknown >= 2:
            raise FaultError(reason)
    least = _STRANGE_WORDING if claim.question.is_survey else _LOOSE_WORDING
    is_loose = support.known >= least and not support.adds_clause
    return Doubt(reason, passes=is_loose and bool(statement.cited))


def doubt_substance(question: Question, supports: Collection[Support]) -> Doubt | None:
    """An answer adds something to its question, and that must come from the evidence."""
    said = analyse(" ".join(support.claim.text for support in supports), question.language)
    evidence = [quote.source.evidence for support in supports for quote in support.quotes]
    if question.wants_inventory and not any(
        item.kind == "tool" or item.source.rpartition("/")[2] in said.text for item in evidence
    ):
        return Doubt("The answer names no document. Read the folder . to list them.")
    if question.offers_answers or MASK in said.text:
        return None
    if question.is_survey:
        adds = any(support.news for support in supports)
        return None if adds else Doubt(_ONLY_REPEATS)
    quoted = any(quote.wording.figures for support in supports for quote in support.quotes)
    if question.wants_quantity and not (said.figures or quoted):
        return Doubt("The question asks for a number, and the answer gives none.")
    if any(weigh(s.founded_news) >= min(1, weigh(s.news)) > 0 for s in supports):
        return None
    if news := [term.text for support in supports for term in support.news]:
        return Doubt(f"The evidence that the answer cites does not say: {', '.join(news[:8])}.")
    # "The twin prime conjecture" picks its words from the question, and still answers it.
    asked = analyse(question.text, question.language)
    echoes = len(said.terms) <= len(asked.terms) and coverage(question.terms, said.keys) > _ECHO
    return Doubt(_ONLY_REPEATS, passes=not echoes)


def _rests_on_question(support: Support) -> bool:
    """What the asker said is no evidence."""
    claim = support.claim
    is_exempt = support.facts.settled or is_negated(claim.text) or len(claim.wording.terms) < 2
    is_terse = any(source.subject.terms for source in support.sources)
    return not (is_exempt or is_terse or overlap(claim.wording.terms, keys_of(support.sources)))
