"""Decides whether evidence says what a claim says, and picks the sentences that do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agent.check.claim import Claim
from agent.check.facts import Facts, check_facts
from agent.check.figures import Figure
from agent.check.negation import contradicts, is_negated
from agent.check.source import Sentence, Source, keys_of, rank, sentences_of
from agent.check.terms import Term, coverage, outside, overlap, weigh

# With this share of its terms in the evidence or the question, a claim keeps to its source.
_CLOSE_WORDING = 0.6
# So many unknown terms in a clause with no known one are a claim of their own.
_FOREIGN_CLAUSE = 3
_PERIODS = ("minute", "hour", "day", "week", "month", "year")
_CLAUSE_BREAK = re.compile(r"[,;，；—(]|\b(?:and|but|because|which|plus|while|und|weil|и)\b")


@dataclass
class Support:
    claim: Claim
    sources: Sequence[Source]
    facts: Facts
    quotes: list[Sentence] = field(default_factory=list)
    fault: str | None = None
    """What is wrong beyond doubt."""
    known: float = 1.0
    """The share of the claim's terms that the evidence or the question has."""
    adds_clause: bool = False

    @property
    def keeps_wording(self) -> bool:
        return self.known >= _CLOSE_WORDING and not self.adds_clause

    @property
    def is_sound(self) -> bool:
        return not self.fault and self.keeps_wording and bool(self.founded_news or not self.news)

    @property
    def is_contested(self) -> bool:
        """Whether its best quote gives another number in the unit of one that is missing."""
        lacking = [f for f in self.claim.figures if f.start not in self.facts.settled and f.unit]
        given = [figure for quote in self.quotes[:1] for figure in quote.wording.figures]
        spare = [f for f in given if not any(map(f.equals, self.claim.figures))]
        return any(figure.unit == other.unit for figure in lacking for other in spare)

    @property
    def is_translated(self) -> bool:
        return any(source.language != self.claim.language for source in self.sources)

    @property
    def news(self) -> list[Term]:
        """What the claim adds to the question."""
        return outside(self.claim.wording.terms, self.claim.question.keys)

    @property
    def founded_news(self) -> list[Term]:
        keys = keys_of(self.sources)
        return [term for term in self.news if term.within(keys) or term.start in self.facts.settled]

    @property
    def closeness(self) -> float:
        """How much its best sentence holds, apart from the new facts, which could be anywhere."""
        claim = self.claim
        facts = {name.start for name in claim.names} | {figure.start for figure in claim.figures}
        terms = [term for term in claim.wording.terms if term.start not in facts]
        terms += claim.question.terms
        found = (quote.titled_keys for quote in self.quotes)
        return max((overlap(terms, keys) for keys in found), default=0)


def assess(claim: Claim, sources: Sequence[Source], everything: Sequence[Source]) -> Support:
    documents = {source.evidence.source for source in sources}
    nearby = [source for source in everything if source.evidence.source in documents]
    facts = check_facts(claim, sources, nearby)
    support = Support(claim, sources, facts, _pick_quotes(claim, sources, facts))
    terms = claim.wording.terms
    unknown = outside(terms, keys_of(sources) | claim.question.keys)
    unknown = [term for term in unknown if term.start not in facts.settled]
    support.known = 1 - weigh(unknown) / weigh(terms) if terms else 1
    support.adds_clause = _has_foreign_clause(claim, unknown)
    support.fault = _find_fault(support)
    return support


def _find_fault(support: Support) -> str | None:
    claim, quotes = support.claim, support.quotes
    if missing := support.facts.missing:
        return f"has {', '.join(dict.fromkeys(missing))}, which the evidence it cites does not"
    if not quotes:
        return "cites evidence that is empty"
    for figure in claim.figures:
        rival = _rival(claim, figure, support.sources) or _counts_other_things(figure, support)
        if rival and figure not in support.facts.computed:
            return f"has {claim.text[figure.start : figure.end]} where the evidence has {rival}"
    # A bare phrase takes its sense from the question: "What is not refunded?" "Late fees."
    is_phrase = not claim.question.is_yes_or_no and is_negated(claim.question.text)
    evidence = [sentence.wording for sentence in sentences_of(support.sources)]
    if not is_phrase and contradicts(claim.wording, evidence):
        return "says the opposite of the evidence"
    return None


def _rival(claim: Claim, figure: Figure, sources: Sequence[Source]) -> str | None:
    """The number that the evidence gives for this, if the claim took one from another sentence."""
    if figure.doubtful or any(map(figure.equals, claim.question.figures)):
        return None
    words = [term for term in claim.wording.terms if term.start != figure.start]
    if weigh(words) < 3:
        words += claim.question.terms
    sentences = sentences_of(sources)
    holders = [s for s in sentences if any(map(figure.equals, s.wording.figures))]
    best = rank(sentences, words)[0]
    if not holders or coverage(words, best.titled_keys) < _CLOSE_WORDING:
        return None
    held = frozenset().union(*(s.wording.keys for s in holders))
    own = outside(words, best.wording.keys)
    # A table's rows differ in little but the key.
    lead = overlap(words, best.wording.keys) - overlap(words, held)
    if overlap(own, held) or lead < (1 if best.is_row else 2):
        return None
    for other in best.wording.figures:
        alike = best.is_row or other.unit == figure.unit != "" or (other.is_year and figure.is_year)
        if alike and not other.doubtful and not any(map(other.equals, claim.wording.figures)):
            return best.text[other.start : other.end]
    return None


def _counts_other_things(figure: Figure, support: Support) -> str | None:
    """What the evidence counts with this number, if it is no time: "three blocks", not years."""
    if figure.unit not in _PERIODS or figure.doubtful or support.claim.language != "en":
        return None
    holders = [
        (sentence, other)
        for sentence in sentences_of(support.sources)
        for other in sentence.wording.figures
        if figure.equals(other)
    ]
    for sentence, other in holders:
        is_timed = figure.unit in f"{sentence.source.title} {sentence.text}".lower()
        if is_timed or sentence.is_row or other.unit in ("", figure.unit):
            return None
    return " ".join(holders[0][0].text[holders[0][1].start :].split()[:2]) if holders else None


def _has_foreign_clause(claim: Claim, unknown: Sequence[Term]) -> bool:
    breaks = [0, *(match.start() for match in _CLAUSE_BREAK.finditer(claim.text)), len(claim.text)]
    for start, end in pairwise(breaks):
        terms = [term for term in claim.wording.terms if start <= term.start < end]
        if weigh(terms) >= _FOREIGN_CLAUSE and all(term in unknown for term in terms):
            return True
    return False


def _pick_quotes(claim: Claim, sources: Sequence[Source], facts: Facts) -> list[Sentence]:
    """The fewest sentences that hold the claim's facts and terms. The question breaks ties."""
    asked = claim.question.terms
    wanted = [
        term._replace(weight=term.weight * _importance(claim, term, facts))
        for term in claim.wording.terms
    ]
    # A code in the question says which sentence is meant, even if the answer leaves it out.
    codes = [range(name.start, name.end) for name in claim.question.names if name.is_code]
    wanted += [t._replace(weight=1.5) for t in asked if any(t.start in code for code in codes)]
    wanted += [Term("", figure.keys, -1, 6) for figure in facts.operands]

    def merit(sentence: Sentence, terms: Sequence[Term]) -> float:
        keys = sentence.wording.keys
        is_heading = sentence.text.startswith("#") or sentence.text.endswith("?")
        return overlap(terms, keys) + overlap(asked, keys) / 2 - is_heading

    quotes: list[Sentence] = []
    candidates, remaining = sentences_of(sources), wanted
    while candidates:
        best = max(candidates, key=lambda sentence: merit(sentence, remaining))
        quotes.append(best)
        remaining = outside(remaining, best.wording.keys)
        candidates = [s for s in candidates if overlap(remaining, s.wording.keys) >= 3]
    for source in sources:
        if source.sentences and all(quote.source is not source for quote in quotes):
            best = max(source.sentences, key=lambda sentence: merit(sentence, wanted))
            if overlap([*wanted, *asked], best.wording.keys) or source.language != claim.language:
                quotes.append(best)
    return quotes


def _importance(claim: Claim, term: Term, facts: Facts) -> float:
    is_new = not term.within(claim.question.keys)
    if term.start in facts.settled:
        return 6 if is_new else 1.5
    return 2 if is_new else 0.5
