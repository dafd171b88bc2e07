"""Settles a claim that only reports what code computed: a statement's result, or a count.

The entailment model cannot read SQL. So such a claim passes by its words, if it adds none and
keeps each value with its row. Whether the statement fits the question is the judge's to say.
"""

import re
from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.findings import Finding, holders
from agent.check.names import find_names
from agent.check.values import find_values
from agent.evidence.source import Sentence, Source, keys_of, sentences_of
from agent.evidence.terms import analyse, outside, overlap, weigh

_REPORTING = """
    average mean count row sum come came add reach generate earn bring brought stand stood record
    across respectively follow highest lowest largest smallest most least top only
"""
_NEGATION = re.compile(r"\b(?:not|no|none|never|nothing|without|except|excluding)\b|n['’]t", re.I)
_NONE = re.compile(r"\W*(?:none|no)\b(?!,)", re.I)
_ALL = re.compile(r"\W*(?:all|every|each)\b", re.I)
_HIGH = re.compile(r"\b(?:highest|largest|biggest|most|top|best|leads?|led|more|higher)\b", re.I)
_LOW = re.compile(r"\b(?:lowest|smallest|least|fewest|worst|less|fewer|lower)\b", re.I)
_CURRENCY = re.compile(r"[$€£¥₹]")


def reports_table(finding: Finding, submission: Submission) -> bool:
    sources, text = finding.sources, finding.claim.in_full
    if not all(source.evidence.statement for source in sources):
        return False
    asked, evidence = submission.question, keys_of(sources)
    lines = sentences_of(sources)
    is_anchored = finding.values.places or overlap(finding.terms, keys_of(lines) - asked.keys)
    signs = set(_CURRENCY.findall(" ".join(line.text for line in lines)))
    # "Revenue in the North" must have been selected, and not only asked for.
    is_selected = not outside(find_names(text, submission.language), evidence)
    return bool(
        (is_anchored or finding.claim.introduces)
        and is_selected
        and _adds_nothing(finding, submission)
        and (not _NEGATION.search(text) or _NEGATION.search(asked.text))
        and (not signs or signs >= set(_CURRENCY.findall(text)))
        and _keeps_rows(finding, submission, [line for line in lines if line.is_row])
    )


def settle_count(finding: Finding, submission: Submission) -> Source | None:
    """The tally of `ask_each` that bears out "four contracts", "none" or "all", if one does."""
    text = finding.claim.text
    tally = next((source for source in finding.sources if source.evidence.tally), None)
    if not (tally and (counts := tally.evidence.tally) and _adds_nothing(finding, submission)):
        return None
    numbers = [v.number for v in find_values(text, submission.language) if v.kind == "number"]
    if _NONE.match(text):
        stated = 0
    elif _NEGATION.search(text) or not (numbers or _ALL.match(text)):
        return None
    else:
        stated = counts.total if _ALL.match(text) else int(numbers[0])
    if weigh(outside(finding.terms, keys_of(tally.sentences))) <= 1 and stated == counts.read:
        return tally  # It says no more than how many were read.
    if stated == len(counts.matching):
        return tally
    if counts.is_yes_or_no:
        finding.fault = f"does not fit the count, which is {len(counts.matching)}"
    return None


def _adds_nothing(finding: Finding, submission: Submission) -> bool:
    known = keys_of(finding.sources) | submission.question.keys | analyse(_REPORTING, "en").keys
    spelled = analyse(" ".join(v.text for v in find_values(finding.claim.in_full, "en")), "en").keys
    return weigh(outside(finding.terms, known | spelled)) <= 1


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
