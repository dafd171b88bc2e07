"""Catches a value that was taken from another row of a table than the one that the claim names."""

from collections.abc import Sequence

from agent.check.findings import Finding, holders
from agent.check.values import find_values
from agent.evidence.language import Language
from agent.evidence.source import Sentence, keys_of
from agent.evidence.terms import Term, analyse, outside


def wrong_row(finding: Finding, language: Language) -> str | None:
    """Sure only for one row and one value: a claim with several may be comparing rows."""
    is_single = (
        sum(value.kind != "code" for value in find_values(finding.claim.text, language)) == 1
    )
    for source in finding.sources if is_single else ():
        rows = [sentence for sentence in source.sentences if sentence.is_row]
        held = [found for p in finding.values.places if (found := holders(finding, p))]
        held = [found for found in held if set(found) <= set(rows)]
        named = [row for row in rows if held and _is_named(row, rows, finding.terms)]
        if len(named) == 1 and any(named[0] not in found for found in held):
            return f'takes a value from another row than the one that it names, "{named[0].text}"'
    return None


def _is_named(row: Sentence, rows: Sequence[Sentence], terms: Sequence[Term]) -> bool:
    """Whether the claim has the last word of the row's first cell, and no other row has it."""
    key = analyse(row.text.partition("|")[0].rpartition(": ")[2], row.source.language)
    said = frozenset().union(*(term.keys for term in terms))
    if not key.terms or outside(key.terms[-1:], said):
        return False
    return bool(outside(key.terms[-1:], keys_of(other for other in rows if other is not row)))
