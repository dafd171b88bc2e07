"""Chooses what the entailment model reads. A long premise costs more, and misleads it more."""

from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.findings import Finding, holds, rank_by_rare_terms
from agent.check.values import differ, find_values
from agent.evidence.source import Sentence, around, keys_of, rank, sentences_of, titled_keys_of
from agent.evidence.terms import outside, overlap

_SENTENCES = 4
_CHARACTERS = 1500


def premise(finding: Finding) -> list[Sentence]:
    """The quotes alone, which are most often enough."""
    stating = {place.n for places in finding.values.places for place in places}
    # What another document says instead, as an amended contract does, is no contradiction.
    chosen = [
        q for q in finding.quotes if q.source.n in stating or not _has_rival_value(q, finding)
    ]
    while len(chosen) > 1 and _length(chosen) > _CHARACTERS:
        chosen.pop()
    return around(chosen, 0)


def widened(finding: Finding, submission: Submission) -> list[Sentence]:
    """With the sentences most like the claim, and those that hold its other terms."""
    chosen = premise(finding)
    ranked = rank_by_rare_terms(finding, submission.question.terms)
    if len(ranked) > _SENTENCES:
        ranked = [sentence for sentence in ranked if overlap(finding.terms, sentence.keys)]
    others = [sentence for sentence in [*ranked, *around(finding.quotes, 1)] if not sentence.is_row]
    while others := [s for s in others if s not in chosen and _length([*chosen, s]) <= _CHARACTERS]:
        missing = outside(finding.terms, titled_keys_of(chosen))
        best = max(others, key=lambda sentence: overlap(missing, sentence.keys))
        adds_terms = overlap(missing, best.keys)
        if len(chosen) >= _SENTENCES and not adds_terms:
            break
        is_beside = adds_terms and any(best.source is one.source for one in chosen)
        if is_beside or not _has_rival_value(best, finding):
            chosen.append(best)
        others = [sentence for sentence in others if sentence is not best]
    return around(chosen, 0)


def with_rival(finding: Finding, submission: Submission) -> list[Sentence] | None:
    """With a sentence that has another value and words of the claim which the quotes lack.

    "Probation is seven weeks" seems to follow from "Notice is seven weeks", until it is read
    beside "Probation lasts three months".
    """
    chosen = premise(finding)
    missing = outside([*finding.terms, *submission.question.terms], keys_of(chosen))
    others = sentences_of(dict.fromkeys(sentence.source for sentence in chosen))
    for sentence in rank(others, missing)[:_SENTENCES]:
        is_closer = overlap(missing, sentence.keys) and not sentence.is_row
        if is_closer and _has_rival_value(sentence, finding):
            return around([*chosen, sentence], 0)
    return None


def about_question(finding: Finding, submission: Submission) -> list[Sentence]:
    """What a yes or no is held against, whatever reason comes with it."""
    closest = rank(sentences_of(finding.sources), submission.question.terms)[:2]
    return around([*closest, *finding.quotes[:2]], 0)


def _has_rival_value(sentence: Sentence, finding: Finding) -> bool:
    """The model would take the subject from such a sentence, and the value from another."""
    places = [place for places in finding.values.places for place in places]
    if not places or any(holds(sentence, place) for place in [*places, *finding.values.operands]):
        return False
    claimed = [value for value in find_values(finding.claim.text, "en") if value.kind == "number"]
    return any(differ(one, other) for one in claimed for other in find_values(sentence.text, "en"))


def _length(sentences: Sequence[Sentence]) -> int:
    return sum(len(sentence.text) for sentence in sentences)
