"""Holds a claim's names and numbers against its evidence. Nothing overrides this."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.check.claim import Claim
from agent.check.claimed_figures import figure_stands, find_operands, is_no_fact, may_repeat_figure
from agent.check.claimed_names import are_nouns, is_translated, may_repeat_name, name_stands
from agent.check.figures import Figure
from agent.check.names import join_names
from agent.check.source import Source


@dataclass
class Facts:
    missing: list[str] = field(default_factory=list)
    has_translated_names: bool = False
    computed: list[Figure] = field(default_factory=list)
    operands: list[Figure] = field(default_factory=list)
    settled: set[int] = field(default_factory=set)
    """The offsets of names and figures that hold, though perhaps in other words."""


def check_facts(claim: Claim, sources: Sequence[Source], nearby: Sequence[Source]) -> Facts:
    """`nearby` is other evidence from the same documents, which may name their subject."""
    facts = Facts()
    for run in join_names(claim.text, claim.names):
        span = range(run[0].start, run[-1].end)
        if name_stands(claim, run, sources):
            facts.settled.update(span)
        elif are_nouns(claim, run, sources):
            continue
        elif is_translated(claim, run, sources):
            facts.has_translated_names = True
        elif not may_repeat_name(claim, run, sources, nearby):
            facts.missing.append(claim.text[span.start : span.stop])
    cited = [figure for source in sources for figure in source.figures]
    for figure in claim.figures:
        span = range(figure.start, figure.end)
        if figure_stands(claim, figure, cited, sources):
            facts.settled.update(span)
        elif (operands := find_operands(claim, figure, sources, facts.computed)) is not None:
            facts.computed.append(figure)
            facts.operands += operands
            facts.settled.update(span)
        elif not (is_no_fact(claim, figure, cited) or may_repeat_figure(claim, figure, sources)):
            facts.missing.append(claim.text[span.start : span.stop])
    return facts
