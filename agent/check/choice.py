"""Answers a question on two subjects, for a model too small to do that.

"Which contract ends first?" becomes one question for each side, which a small encoder can answer,
and code puts the two results together. Any doubt leaves the question open.
"""

import re
from dataclasses import replace

from agent.check.entailment import Infer
from agent.check.measures import Comparative, find_comparative, infer_of, order_sides
from agent.check.values import find_values
from agent.evidence.ledger import PairVerdict
from agent.evidence.pairs import Pair, subject_of
from agent.evidence.question import Question
from agent.evidence.shortlist import SURE_MARGIN
from agent.evidence.source import Sentence, captioned
from agent.evidence.terms import analyse, outside, spanned, words_of
from citeloop.inference.encoders import AnswerFinder

_LIKELY = 0.7
_SURE = 0.9
_NEGATION = re.compile(r"\b(?:not|no|never|neither)\b|n['’]t\b", re.IGNORECASE)
_BOUND = re.compile(
    r"\b(?:more|less|fewer|than|least|most|over|under|above|below|up to|within|before|after)\b",
    re.IGNORECASE,
)
_SHARING_WORDS = "both common share mutual"
_SAME = re.compile(r"\bsame (?P<what>[^?]+)", re.IGNORECASE)


def decide_pair(question: Question, pair: Pair, finder: AnswerFinder, infer: Infer) -> Pair:
    """The pair with a verdict, if its evidence leads to one."""
    if _NEGATION.search(question.text):
        return pair
    if not question.asks_of_both and (comparative := find_comparative(question)):
        return _by_measure(question, comparative, pair, finder, infer)
    if question.asks_what_is_shared:
        text = _what_is_shared(question, pair, finder, infer)
    elif same := _SAME.search(question.text, pair.naming[1]):
        text = _are_same(same["what"].strip(), pair, finder, infer) if question.is_yes_or_no else ""
    else:
        text = _by_condition(question, pair, infer)
    return replace(pair, verdict=PairVerdict(text, "entailment")) if text else pair


def _by_measure(
    question: Question, comparative: Comparative, pair: Pair, finder: AnswerFinder, infer: Infer
) -> Pair:
    """The sides become the sentences that hold the two values."""
    # "Later than 2021" and "two years longer" ask more than which of the two it is.
    has_third = any(value.unit for value in find_values(question.text, "en")) or (
        question.is_yes_or_no and " than " not in question.text[slice(*pair.naming)]
    )
    ordered = None if has_third else order_sides(comparative, pair.sentences, finder, infer)
    if not ordered:
        return pair
    sides, is_first = ordered
    text = _yes_or_no(is_first) if question.is_yes_or_no else subject_of(sides[not is_first].source)
    return replace(pair, sentences=sides, verdict=PairVerdict(text, "wording"))


def _by_condition(question: Question, pair: Pair, infer: Infer) -> str:
    """What the question says besides the two names is tested on each side."""
    condition = _besides_names(question, pair)
    if not condition or (question.is_yes_or_no and not question.asks_of_both):
        return ""
    # The model does no arithmetic: it takes "within 30 days" to contradict "30 days or more".
    if _BOUND.search(question.text) and find_values(condition, "en"):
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
        if own := _answer_of(one, what, finder):
            found = infer_of(other, f"its {what} is {own}", infer)
            if max(found.entailment, found.contradiction) >= _SURE:
                return _yes_or_no(found.entailment >= _SURE)
    return ""


def _what_is_shared(question: Question, pair: Pair, finder: AnswerFinder, infer: Infer) -> str:
    """The words that stand in both sides' answers, if each side bears them out."""
    asked = analyse(_besides_names(question, pair), "en").terms
    what = words_of(outside(asked, analyse(_SHARING_WORDS, "en").keys))
    ours, theirs = (analyse(_answer_of(side, what, finder), "en") for side in pair.sentences)
    shared = words_of(t for t in outside(ours.terms, question.keys) if t.within(theirs.keys))
    confirmed = (infer_of(side, shared, infer).entailment >= _LIKELY for side in pair.sentences)
    return shared[0].upper() + shared[1:] if shared and all(confirmed) else ""


def _answer_of(side: Sentence, what: str, finder: AnswerFinder) -> str:
    """The side's `what`, or without one what the side is. Empty if the finder is unsure."""
    subject = subject_of(side.source)
    asked = f"What is the {what} of {subject}?" if what else f"What is {subject}?"
    found = finder.find(asked, captioned([side]))
    return found.text if found.margin >= SURE_MARGIN and found.text in side.text else ""


def _besides_names(question: Question, pair: Pair) -> str:
    start, end = pair.naming
    parts = question.text[:start], question.text[end:]
    return " ".join(filter(None, (spanned(part, analyse(part, "en").terms) for part in parts)))


def _yes_or_no(is_yes: bool) -> str:
    return "Yes" if is_yes else "No"
