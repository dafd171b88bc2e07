"""Finds which of two subjects is the earlier, longer or dearer, by a value in a passage on each."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.check.entailment import Infer
from agent.check.values import Value, find_values, order
from agent.evidence.pairs import subject_keys, subject_of
from agent.evidence.question import Question
from agent.evidence.shortlist import FINDER_NEIGHBOURS, SURE_MARGIN
from agent.evidence.source import Sentence, around, captioned, rank
from agent.evidence.terms import Term, analyse, outside, words_of
from citeloop.inference.encoders import AnswerFinder, Inference

Sides = tuple[Sentence, Sentence]

_LIKELY = 0.5
# What the answer finder is asked of each side, and the words for the lower and the higher value.
_SCALES = {
    "When was {subject} born or made?": ("olde(r|st)", "(young|new)e(r|st)"),
    "When was {subject} {aspect}?": (
        "first|(earli|soon)e(r|st)",
        "last(?! (the )?long)|late(r|st)|mo(re|st) recent(ly)?",
    ),
    "How long is the {aspect} of {subject}?": ("shorte(r|st)", "longe(r|st)"),
    "How large is the {aspect} of {subject}?": ("smalle(r|st)", "(larg|bigg)e(r|st)"),
    "How much is the {aspect} of {subject}?": ("lowe(r|st)", "(high|great)e(r|st)"),
    "How much does {subject} cost?": (
        "cheape(r|st)|le(ss|ast) expensive|costs? less",
        "mo(re|st) expensive|costs? more",
    ),
    "How many {aspect} does {subject} have?": ("fewe(r|st)|le(ss|ast)", "mo(re|st)"),
}
# $400 a month is not less than $3,000 a year, nor is 4 "in millions" less than 30 "in thousands".
_PERIODS = ("hour", "da[iy]", "week", "month", "quarter", "year|annu")
_BASES = (*_PERIODS, "thousand", "million", "billion")


class Comparative(NamedTuple):
    template: str
    wants_lower: bool
    terms: Sequence[Term]
    """The question's other terms."""
    compared: Sequence[Term]
    """The one that follows it, as in "longer notice"."""


class _Measure(NamedTuple):
    sentence: Sentence
    value: Value

    @property
    def alike(self) -> list[Value]:
        """The sentence's values of the same kind."""
        values = find_values(self.sentence.text, "en")
        return [value for value in values if value.dimension == self.value.dimension]

    @property
    def basis(self) -> set[str]:
        text, value = self.sentence.text, self.value
        around_value = f"{text[: value.start]} {text[value.end :]}"
        return {basis for basis in _BASES if re.search(rf"(?i)\b(?:{basis})", around_value)}


def infer_of(side: Sentence, condition: str, infer: Infer) -> Inference:
    """Whether the sentence says this of its document's subject."""
    return infer(captioned([side]), f"{subject_of(side.source)}: {condition}.")


def find_comparative(question: Question) -> Comparative | None:
    for template, (lower, higher) in _SCALES.items():
        if word := re.search(rf"(?i)\b((?P<lower>{lower})|{higher})\b", question.text):
            terms = outside(question.terms, analyse(word[0], "en").keys)
            compared = [term for term in terms if term.start == word.end() + 1]
            return Comparative(template, bool(word["lower"]), terms, compared)
    return None


def order_sides(
    comparative: Comparative, sides: Sides, finder: AnswerFinder, infer: Infer
) -> tuple[Sides, bool] | None:
    """The sentences with the two values, and whether the comparative holds of the first."""
    subjects = subject_keys(sides[0].source) | subject_keys(sides[1].source)
    # In "the Acme lease or the Bolt one", the last word is no number.
    aspect = [term for term in outside(comparative.terms, subjects) if term.text != "one"]
    one, other = (_measure(side, comparative.template, aspect, finder) for side in sides)
    if not (one and other and (sign := order(one.value, other.value))):
        return None
    if one.value.dimension != "date":
        # After "reduced from £15,000 to £9,000", either may have been marked.
        signs = {order(ours, theirs) for ours in one.alike for theirs in other.alike}
        if one.basis != other.basis or -sign in signs:
            return None
    # Both must speak of what is compared: "more affordable" would turn the order of prices round.
    if outside(comparative.compared, one.sentence.titled_keys & other.sentence.titled_keys):
        return None
    # The finder also marks the 24 months in "It gives no warranty, but keeps records 24 months".
    for side, value in (one, other):
        if infer_of(side, f"{words_of(aspect)} {value.text}", infer).entailment < _LIKELY:
            return None
    return (one.sentence, other.sentence), (sign < 0) == comparative.wants_lower


def _measure(
    side: Sentence, template: str, aspect: Sequence[Term], finder: AnswerFinder
) -> _Measure | None:
    """The one value near `side` that answers. An unsure finder needs the question's words too."""
    asked = template.format(subject=subject_of(side.source), aspect=words_of(aspect))
    read = around([side], FINDER_NEIGHBOURS)
    found = finder.find(asked, captioned(read))
    holders = rank((sentence for sentence in read if found.text in sentence.text), aspect)
    has_words = holders and aspect and not outside(aspect, holders[0].titled_keys)
    if not (has_words or (holders and found.margin >= SURE_MARGIN)):
        return None
    start = holders[0].text.index(found.text)
    values = [
        value
        for value in find_values(holders[0].text, "en")
        if value.start < start + len(found.text) and start < value.end and not value.doubtful
    ]
    return _Measure(holders[0], values[0]) if len(values) == 1 else None
