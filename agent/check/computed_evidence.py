"""Settles a claim that only reports what code computed: a statement's result, or a count.

The entailment model cannot read SQL. So such a claim passes by its words, if it adds none and
keeps each value with its row. Whether the statement fits the question is the judge's to say.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.check.claims import Submission
from agent.check.findings import Finding, holders
from agent.check.names import unknown_names
from agent.check.values import find_values
from agent.evidence.ledger import Tally
from agent.evidence.source import Sentence, Source, keys_of, sentences_of
from agent.evidence.terms import Term, analyse, outside, overlap, weigh

_REPORTING = """
    average mean count row sum come came add reach generate earn bring brought stand stood record
    across respectively follow highest lowest largest smallest most least top only
"""
_NEGATION = re.compile(r"\b(?:not|no|none|never|nothing|without|except|excluding)\b|n['’]t", re.I)
_NONE = re.compile(r"\W*(?:none|no)\b(?!,)", re.I)
_ALL = re.compile(r"\W*(?:all|every|each)\b", re.I)
_HIGH = re.compile(r"\b(?:highest|largest|biggest|most|top|best|leads?|led|more|higher)\b", re.I)
_LOW = re.compile(r"\b(?:lowest|smallest|least|fewest|worst|less|fewer|lower)\b", re.I)
_BELOW_ZERO = re.compile(
    r"[-−(]\W?\d|\b(?:minus|negative|los[st]|deficit|fell|down|decl|decr)", re.I
)
_CURRENCY = re.compile(r"[$€£¥₹]")


def settle_table(finding: Finding, submission: Submission) -> bool:
    """Whether it only reports a statement's result. One that garbles it gets a fault."""
    sources, text = finding.sources, finding.claim.in_full
    if not all(source.evidence.statement for source in sources):
        return False
    asked, lines = submission.question, sentences_of(sources)
    if not _keeps_rows(finding, submission, [line for line in lines if line.is_row]):
        finding.fault = (
            "does not fit the result's rows. Give each figure right after its row's name"
        )
    elif _loses_sign(finding):
        finding.fault = "leaves out the minus sign of its figure"
    figures = [value.number for line in lines[1:2] for value in find_values(line.text, "en")]
    says_none = figures == [0] and lines[0].text.endswith(" 1 row.") and _NEGATION.search(text)
    is_anchored = finding.values.places or overlap(finding.terms, keys_of(lines) - asked.keys)
    signs = set(_CURRENCY.findall(" ".join(line.text for line in lines)))
    # "Revenue in the North" must have been selected, and not only asked for.
    unselected = unknown_names(text, submission.language, keys_of(sources))
    return bool(
        not finding.fault
        and (is_anchored or says_none or finding.claim.introduces)
        and not unselected
        and weigh(_new_terms(finding, keys_of(sources) | asked.keys)) <= 1
        and (says_none or not _NEGATION.search(text) or _NEGATION.search(asked.text))
        and (not signs or signs >= set(_CURRENCY.findall(text)))
    )


def counted_by(finding: Finding) -> Source | None:
    """The tally of `ask_each` that bears out "four contracts", "none" or "all", if one does."""
    count = _compare_count(finding)
    return count.source if count and count.fits else None


def wrong_count(finding: Finding) -> str | None:
    """No judge overrides this."""
    count = _compare_count(finding)
    if not count or count.fits or not count.tally.is_yes_or_no:
        return None
    return f"does not fit the count, which is {len(count.tally.matching)} of {count.tally.total}"


class _ComparedCount(NamedTuple):
    source: Source
    tally: Tally
    fits: bool


def _compare_count(finding: Finding) -> _ComparedCount | None:
    """Only of a claim in the words of the question counted. Others may mean its opposite."""
    source = next((source for source in finding.sources if source.evidence.tally), None)
    if not (source and (tally := source.evidence.tally)) or _new_terms(finding, source.keys):
        return None
    if (stated := _stated_count(finding.claim.text, source.subject, tally.total)) is None:
        return None
    is_of_reading = weigh(outside(finding.terms, keys_of(source.sentences))) <= 1
    counted = tally.read if is_of_reading else len(tally.matching)
    return _ComparedCount(source, tally, stated == counted)


def _stated_count(text: str, question: str, total: int) -> int | None:
    if _NONE.match(text):
        return 0
    if _NEGATION.search(text) or _NEGATION.search(question):
        return None
    if _ALL.match(text):
        return total
    numbers = [value.number for value in find_values(text, "en") if value.kind == "number"]
    is_own = numbers and all(value.number != numbers[0] for value in find_values(question, "en"))
    return int(numbers[0]) if is_own else None


def _new_terms(finding: Finding, known: frozenset[str]) -> list[Term]:
    reporting = analyse(_REPORTING, "en").keys
    return outside(finding.terms, known | reporting | _value_keys(finding.claim.in_full))


def _value_keys(text: str) -> frozenset[str]:
    return analyse(" ".join(value.text for value in find_values(text, "en")), "en").keys


def _loses_sign(finding: Finding) -> bool:
    texts = {source.n: source.evidence.text for source in finding.sources}
    negatives = (
        all(texts[p.n][p.start] == "-" for p in some) for some in finding.values.places if some
    )
    return any(negatives) and not _BELOW_ZERO.search(finding.claim.text)


def _keeps_rows(finding: Finding, submission: Submission, rows: Sequence[Sentence]) -> bool:
    """Read from the left, its labels and values must fall into groups that each fit one row."""
    if len(rows) < 2 or finding.values.operands:
        return True
    text = finding.claim.in_full
    mentions = [
        (term.start, {row for row in rows if term.within(row.keys)})
        for term in finding.terms
        if not term.text[0].isdigit()
    ]
    for start, places in zip(finding.values.starts, finding.values.places, strict=True):
        mentions.append((start, set(holders(finding, places)) & set(rows)))
    asked = [row for row in rows if overlap(submission.question.terms, _own_keys(row, rows))]
    groups: list[tuple[set[Sentence], int]] = [({*asked}, 1)] if len(asked) == 1 else []
    for _, fitting in sorted(mentions, key=lambda mention: mention[0]):
        if groups and (common := groups[-1][0] & fitting) and len(fitting) < len(rows):
            groups[-1] = common, groups[-1][1] + 1
        elif 0 < len(fitting) < len(rows):
            groups.append((fitting, 1))
    has_values = any(set(holders(finding, places)) & set(rows) for places in finding.values.places)
    if has_values and any(size < 2 for _, size in groups):
        return False
    ranks = [best for words, best in ((_HIGH, max), (_LOW, min)) if words.search(text)]
    if not (ranks and groups):
        return True
    figures = {row: _last_figure(row) for row in rows}
    return len(ranks) == 1 and any(figures[r] == ranks[0](figures.values()) for r in groups[0][0])


def _own_keys(row: Sentence, rows: Sequence[Sentence]) -> frozenset[str]:
    return row.keys - keys_of(other for other in rows if other is not row)


def _last_figure(row: Sentence) -> float:
    return next((float(value.number) for value in reversed(find_values(row.text, "en"))), 0.0)
