"""Spots English evidence that is about the question's neighbour.

A passage on annual leave shares every word but one with a question on sick leave, so both the
cross-encoder and a count of terms take it for relevant.
"""

import re
from collections.abc import Set
from itertools import pairwise

from agent.check.names import Mentions, find_names, join_names
from agent.check.question import Question
from agent.check.terms import Term, analyse, overlap

_FOCUS = re.compile(r"(?:what|who)(?:['’]s| is| was) the (\w+) of (?:the )?[A-Z]", re.IGNORECASE)
_OF_A_NAME = r"\b({}) of (?:the )?([A-Z]\w+)"
# A question for a measure, and what evidence that gives one would have.
_DIMENSIONS = {
    "how heavy|weigh": r"weigh|heav|mass|kilo|gram|\bton|pound|ounce|\d ?(?:[km]?g|t|lbs?|oz)\b",
    "how (?:tall|far|deep|wide)|height": r"height|met(?:re|er)|mile|f[eo]{2}t|inch|yard|stor"
    r"|minute|hour|\d ?(?:[kcm]?m|ft|in)\b",
    "how (?:hot|cold|warm)|temperature": r"temperature|degree|°|celsius|fahrenheit|kelvin",
}
# In a longer question, one odd word is more often a description than a distinction.
_SHORT_QUESTION = 5


def asks_about_something_else(question: Question, passage: str, keys: Set[str]) -> bool:
    """`keys` are those of the passage and what surrounds it."""
    if _has_other_identifier(question, passage, keys) or _has_one_of_two(question, keys):
        return True
    return len(question.terms) <= _SHORT_QUESTION and (
        _lacks_dimension(question, passage)
        or _has_other_qualifier(question, passage, keys)
        or _has_other_owner(question, passage)
    )


def lacks_focus(question: Question, keys: Set[str]) -> bool:
    """For "What is the capital of Australia?", whether nothing speaks of a capital."""
    focus = _FOCUS.search(question.text)
    return any(
        focus and term.start == focus.start(1) and not term.within(keys) for term in question.terms
    )


def _has_other_identifier(question: Question, passage: str, keys: Set[str]) -> bool:
    """Asked for one invoice or one year, it has another."""
    mentions = Mentions(passage, "en")
    for code in (name for name in question.names if name.is_code and "." not in name.text):
        if not mentions.has(code) and re.search(re.sub(r"\d+", r"\\d+", code.text), passage):
            return True
    asked, given = (
        [figure for figure in analyse(text, "en").figures if figure.is_year]
        for text in (question.text, passage)
    )
    if not all(year.keys.isdisjoint(keys) for year in asked):
        return False
    is_short = len(question.terms) <= _SHORT_QUESTION
    return any(is_short or year.unit == other.unit != "" for year in asked for other in given)


def _lacks_dimension(question: Question, passage: str) -> bool:
    """Asked how heavy a pump is, it has litres a minute."""
    return any(
        re.search(rf"\b(?:{asked})", question.text, re.IGNORECASE)
        and not re.search(given, passage, re.IGNORECASE)
        for asked, given in _DIMENSIONS.items()
    )


def _has_one_of_two(question: Question, keys: Set[str]) -> bool:
    """Asked whether two things are alike, it has nothing on one of them."""
    if not (question.is_yes_or_no and re.search(r"\b(?:both|same)\b", question.text)):
        return False
    return any(
        not overlap(analyse(" ".join(name.text for name in run), "en").terms, keys)
        for run in join_names(question.text, question.names)
    )


def _has_other_qualifier(question: Question, passage: str, keys: Set[str]) -> bool:
    """Asked for sick leave, it has annual leave."""
    asked = [
        noun
        for qualifier, noun in _compounds(question.text)
        if qualifier in question.terms and not qualifier.within(keys)
    ]
    return any(
        other.text.lower() == noun.text.lower() and not qualifier.within(question.keys)
        for noun in asked
        for qualifier, other in _compounds(passage)
    )


def _compounds(text: str) -> list[tuple[Term, Term]]:
    return [
        (first, second)
        for first, second in pairwise(analyse(text, "en").terms)
        if text[first.start : second.start] == f"{first.text} "
        and second.text.islower()
        and not re.search(r"(?:[^s]s|ed|ly|\d)$", first.text)
        and not second.text.endswith(("ed", "back", "free"))
    ]


def _has_other_owner(question: Question, passage: str) -> bool:
    """Asked for the capital of Australia, it has the capital of New South Wales."""
    asked = re.search(_OF_A_NAME.format("[a-z]+"), question.text)
    if asked is None or re.search(rf"{asked[2]}\w*(?:['’]s)? (?:\w+ )?{asked[1]}", passage):
        return False
    owners = [match[2] for match in re.finditer(_OF_A_NAME.format(asked[1]), passage)]
    mentions = Mentions(question.text, "en")
    names = find_names(f"of {' and '.join(owners)}", "en")
    return bool(names) and not any(map(mentions.has, names))
