"""Answers a question on two subjects, for a model too small to do that.

"Which contract ends first?" becomes one question for each side, which a small encoder can answer,
and code puts the two results together. Any doubt leaves the question open.
"""

import re
from dataclasses import replace

from agent.check.entailment import Infer
from agent.check.measures import find_comparative, infer_of, order_sides
from agent.check.values import find_values
from agent.evidence.ledger import PairVerdict
from agent.evidence.pairs import Pair, subject_of
from agent.evidence.question import Question
from agent.evidence.shortlist import SURE_MARGIN
from agent.evidence.source import captioned
from agent.evidence.terms import analyse
from citeloop.inference.encoders import AnswerFinder

_LIKELY = 0.7
_SURE = 0.9
_NEGATION = re.compile(r"\b(?:not|no|never|neither)\b|n['’]t\b", re.IGNORECASE)
_SAME = re.compile(r"\bsame (?P<what>[^?]+)", re.IGNORECASE)


def decide_pair(question: Question, pair: Pair, finder: AnswerFinder, infer: Infer) -> Pair:
    """The pair with a verdict, if its evidence leads to one."""
    if _NEGATION.search(question.text):
        return pair
    start, end = pair.naming
    if not question.asks_of_both and (comparative := find_comparative(question)):
        # "Later than 2021" and "two years longer" ask more than which of the two it is.
        has_third = any(value.unit for value in find_values(question.text, "en")) or (
            question.is_yes_or_no and " than " not in question.text[start:end]
        )
        ordered = None if has_third else order_sides(comparative, pair.sentences, finder, infer)
        if not ordered:
            return pair
        sides, is_first = ordered
        chosen = subject_of(sides[not is_first].source)
        text = _yes_or_no(is_first) if question.is_yes_or_no else chosen
        return replace(pair, sentences=sides, verdict=PairVerdict(text, "wording"))
    if same := _SAME.search(question.text, end):
        text = _are_same(same["what"].strip(), pair, finder, infer) if question.is_yes_or_no else ""
    else:
        text = _by_condition(question, pair, infer)
    return replace(pair, verdict=PairVerdict(text, "entailment")) if text else pair


def _by_condition(question: Question, pair: Pair, infer: Infer) -> str:
    """What the question says besides the two names is tested on each side."""
    start, end = pair.naming
    parts = map(_without_framing, (question.text[:start], question.text[end:]))
    condition = " ".join(filter(None, parts))
    if not condition or (question.is_yes_or_no and not question.asks_of_both):
        return ""
    one, other = (infer_of(side, condition, infer) for side in pair.sentences)
    holds = [found.entailment >= _LIKELY for found in (one, other)]
    if question.is_yes_or_no:
        is_settled = all(holds) or max(one.contradiction, other.contradiction) >= _SURE
        return _yes_or_no(all(holds)) if is_settled else ""
    return subject_of(pair.sentences[holds.index(True)].source) if holds.count(True) == 1 else ""


def _are_same(what: str, pair: Pair, finder: AnswerFinder, infer: Infer) -> str:
    """What one side has is tested on the other, since the same thing has many names."""
    for one, other in (pair.sentences, pair.sentences[::-1]):
        own = finder.find(f"What is the {what} of {subject_of(one.source)}?", captioned([one]))
        if own.margin >= SURE_MARGIN and own.text in one.text:
            found = infer_of(other, f"its {what} is {own.text}", infer)
            if max(found.entailment, found.contradiction) >= _SURE:
                return _yes_or_no(found.entailment >= _SURE)
    return ""


def _without_framing(text: str) -> str:
    """From its first term to its last."""
    terms = analyse(text, "en").terms
    return text[terms[0].start : terms[-1].end] if terms else ""


def _yes_or_no(is_yes: bool) -> str:
    return "Yes" if is_yes else "No"
