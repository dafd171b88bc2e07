"""What is known of one claim, and the sentences of its evidence that it would rest on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.check import talk
from agent.check.claims import Submission
from agent.check.draft import Statement
from agent.check.values import Place, ValueCheck
from agent.evidence.source import Sentence, Source, sentences_of, titled_keys_of
from agent.evidence.terms import Term, analyse, outside, overlap
from citeloop.schemas import CheckedBy

_MOST_QUOTES = 4


@dataclass(eq=False)
class Finding:
    """It is open until it has a `fault` or a `checked_by`."""

    claim: Statement
    terms: Sequence[Term]
    sources: Sequence[Source]
    values: ValueCheck
    quotes: list[Sentence] = field(default_factory=list)
    fault: str | None = None
    """Follows the quoted claim, in a message to the model."""
    checked_by: CheckedBy | None = None
    support: float = 0.0
    is_fragment: bool = False
    conflicts: list[Sentence] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return not (self.fault or self.checked_by)

    @property
    def holds(self) -> bool:
        return bool(self.checked_by and not self.fault)

    def accept(self, checked_by: CheckedBy, support: float) -> None:
        self.checked_by, self.support = checked_by, support


def claim_terms(claim: Statement, submission: Submission) -> Sequence[Term]:
    """A bare yes or no is about what was asked."""
    text = submission.question.text if talk.is_verdict(claim.text) else claim.in_full
    return analyse(text, submission.language).terms


def rank_by_rare_terms(finding: Finding, asked: Sequence[Term]) -> list[Sentence]:
    """A term that stands in every sentence picks out none. The question's terms break ties."""
    sentences = sentences_of(finding.sources)
    terms = {term.keys: term for term in finding.terms}.values()
    counts = Counter(term for one in sentences for term in terms if term.within(one.keys))

    def merit(sentence: Sentence) -> tuple[float, float]:
        found = (term.weight / counts[term] ** 0.5 for term in terms if term.within(sentence.keys))
        return sum(found), overlap(asked, sentence.titled_keys)

    return sorted(sentences, key=merit, reverse=True)


def pick_quotes(
    finding: Finding, asked: Sequence[Term], named: Sequence[Sentence] = ()
) -> list[Sentence]:
    """Those that the judge `named`, or else the fewest that hold the claim's terms.

    Either way, each value is quoted where it stands.
    """
    ranked = rank_by_rare_terms(finding, asked)
    quotes = [*named]
    operands = [[place] for place in finding.values.operands]
    for places in [*finding.values.places, *operands]:
        held = holders(finding, places)
        if not set(held) & set(quotes):
            quotes += sorted(held, key=ranked.index)[:1]
    if named:
        return quotes
    quotes = quotes or ranked[:1]
    for _ in range(_MOST_QUOTES - len(quotes)):
        quoted = titled_keys_of(quotes)
        missing = outside(finding.terms, quoted)
        best = max(ranked, key=lambda one: overlap(missing, one.keys), default=None)
        if not best or overlap(missing, best.keys) < 2:
            break
        quotes.append(best)
    # A passage that the claim cites stays if it adds anything, such as a comparison's other side.
    for sentence in ranked:
        source = sentence.source
        if source.n in finding.claim.cited and all(quote.source is not source for quote in quotes):
            quoted = titled_keys_of(quotes)
            if overlap(outside([*finding.terms, *asked], quoted), sentence.titled_keys):
                quotes.append(sentence)
    return quotes


def holders(finding: Finding, places: Sequence[Place]) -> list[Sentence]:
    """The sentences in which a value stands."""
    sentences = sentences_of(finding.sources)
    return [one for one in sentences if any(holds(one, place) for place in places)]


def holds(sentence: Sentence, place: Place) -> bool:
    return sentence.source.n == place.n and sentence.start <= place.start < sentence.end
