"""Works through a draft's claims with local signals alone. This blocks: it is CPU work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agent.check.bearing import Scorer, measure
from agent.check.bridge import find_bridge
from agent.check.claim import Claim
from agent.check.doubts import Doubt, FaultError, doubt_substance, doubt_wording
from agent.check.draft import Statement
from agent.check.reading import Reading
from agent.check.source import Sentence, Source
from agent.check.support import Support, assess
from agent.check.terms import overlap

# Evidence that bears on the question this well needs no earlier step beside it.
_STANDS_ALONE = 0.7
_OTHER_SOURCES = 3


@dataclass
class Findings:
    supports: dict[Statement, Support] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    bearing: float = 0.0

    @property
    def quotes(self) -> list[Sentence]:
        return list(dict.fromkeys(q for support in self.supports.values() for q in support.quotes))


def examine(reading: Reading, score: Scorer) -> Findings:
    """For a draft with markers. Raises FaultError."""
    if invented := [n for n in reading.draft.cited if n not in reading.sources]:
        raise FaultError(f"There is no evidence [{invented[0]}] in this run's tool results.")
    cited = [figure for source in reading.cited for figure in source.figures]
    stated = [
        figure
        for claim in map(reading.claim, reading.assertions)
        for figure in claim.figures
        if not figure.doubtful and any(map(figure.equals, cited))
    ]
    findings = Findings()
    for statement in reading.assertions:
        support = _find_support(reading, statement, reading.claim(statement, tuple(stated)))
        if support.fault:
            raise FaultError(f"{statement.quoted} {support.fault}.")
        stated += support.facts.computed
        findings.supports[statement] = support
    doubts = [doubt_wording(*pair, score) for pair in findings.supports.items()]
    doubts.append(doubt_substance(reading.question, findings.supports.values()))
    findings.doubts = list(filter(None, doubts))
    if not all(statement.introduces for statement in findings.supports):
        findings.supports = {s: sup for s, sup in findings.supports.items() if not s.introduces}
    if not findings.quotes:
        raise FaultError("The answer states nothing.")
    _measure_bearing(reading, findings, score)
    return findings


def _find_support(reading: Reading, statement: Statement, claim: Claim) -> Support:
    """In the evidence that it cites or, failing that, in the evidence that it should have."""
    everything = list(reading.sources.values())
    own = reading.look_up(statement.cited)
    first = assess(claim, own or _by_likeness(claim, reading.cited)[:1], everything)
    if first.is_sound:
        return first
    # Where its own evidence gives another number, only a closer sentence clears the claim.
    is_contested = bool(own) and first.is_contested
    for sources in _alternatives(reading, claim, own):
        other = assess(claim, sources, everything)
        is_better = other.is_sound or (first.fault and not other.fault and len(sources) > 1)
        lead = other.closeness - first.closeness
        if is_better and (lead > 0 if is_contested else lead >= 0):
            return other
    return first


def _alternatives(reading: Reading, claim: Claim, own: Sequence[Source]) -> Iterator[list[Source]]:
    if own:
        others = [source for source in reading.sources.values() if source not in own]
        yield from ([source] for source in _by_likeness(claim, others)[:_OTHER_SOURCES])
    # A conclusion draws on all that the answer cites, and a list on its search's totals.
    yield reading.cited
    totals = [s for s in reading.sources.values() if s.evidence.form == "totals"]
    yield list(dict.fromkeys([*reading.cited, *totals]))


def _by_likeness(claim: Claim, sources: Sequence[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: -overlap(claim.wording.terms, source.keys))


def _measure_bearing(reading: Reading, findings: Findings, score: Scorer) -> None:
    question, quotes = reading.question, findings.quotes
    findings.bearing = measure(question, quotes, score)
    if any(len(support.facts.operands) > 1 for support in findings.supports.values()):
        findings.bearing = max(findings.bearing, measure(question.without_measure, quotes, score))
    if findings.bearing > _STANDS_ALONE:
        return
    support = next(iter(findings.supports.values()))
    if bridge := find_bridge(question, quotes, list(reading.sources.values()), support.claim.text):
        joint = measure(question, [bridge, *quotes], score)
        if joint > _STANDS_ALONE:
            findings.bearing = joint
            support.quotes.append(bridge)
