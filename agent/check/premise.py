"""Chooses what the entailment model reads. A long premise costs more, and misleads it more."""

from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.findings import Finding, rank_by_rare_terms
from agent.evidence.source import Sentence, around, sentences_of
from agent.evidence.terms import outside, overlap

_SENTENCES = 4
_CHARACTERS = 1500


def premise(finding: Finding, submission: Submission) -> list[Sentence]:
    """The quotes, and the sentences most like them. Other rows of a table would only mislead."""
    chosen = [*finding.quotes]
    ranked = rank_by_rare_terms(finding, submission.question.terms)
    if len(ranked) > _SENTENCES:
        ranked = [sentence for sentence in ranked if overlap(finding.terms, sentence.keys)]
    for sentence in [*ranked, *around(finding.quotes, 1)]:
        if len(chosen) < _SENTENCES and not (sentence.is_row or sentence in chosen):
            chosen.append(sentence)
    while len(chosen) > 1 and _length(chosen) > _CHARACTERS:
        chosen.pop()
    return around(chosen, 0)


def widened(sentences: Sequence[Sentence], finding: Finding) -> list[Sentence]:
    """With those that hold the claim's other terms, for a claim that sums up a list or a letter."""
    chosen = [*sentences]
    others = [sentence for sentence in sentences_of(finding.sources) if not sentence.is_row]
    while others:
        missing = outside(finding.terms, frozenset().union(*(s.titled_keys for s in chosen)))
        best = max(others, key=lambda sentence: overlap(missing, sentence.keys))
        if not overlap(missing, best.keys) or _length([*chosen, best]) > _CHARACTERS:
            break
        chosen.append(best)
    return around(chosen, 0)


def _length(sentences: Sequence[Sentence]) -> int:
    return sum(len(sentence.text) for sentence in sentences)
