"""Works through a draft's statements with local signals alone. This blocks: it is CPU work."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.check import talk
from agent.check.bearing import Scorer, measure, window
from agent.check.bridge import find_bridge
from agent.check.draft import Draft, Statement
from agent.check.facts import Claim
from agent.check.figures import Figure
from agent.check.language import detect_language
from agent.check.question import Question
from agent.check.source import Sentence, Source, rank, sentences_of
from agent.check.support import Support, assess
from agent.check.terms import analyse, coverage, outside, overlap, weigh
from agent.evidence import Ledger

# The cross-encoder's logits for a claim against its quotes.
_PARAPHRASE = 2.0
_UNRELATED = -6.0
_TITLE_TERMS = 4
_STANDS_ALONE = 0.7


class FaultError(Exception):
    """The draft is wrong beyond doubt. The message tells the model how."""


@dataclass
class Doubt:
    """What local signals cannot settle. `passes` is their best guess, for want of a judge."""

    reason: str
    passes: bool = False


@dataclass
class Findings:
    supports: dict[Statement, Support] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    bearing: float = 0.0

    @property
    def quotes(self) -> list[Sentence]:
        return list(dict.fromkeys(q for support in self.supports.values() for q in support.quotes))


class Examination:
    def __init__(self, question: Question, draft: Draft, ledger: Ledger, score: Scorer) -> None:
        self.question = question
        self.draft = draft
        self.language = detect_language(draft.text, question.language)
        self._score = score
        self._sources = {evidence.n: Source(evidence, question.language) for evidence in ledger}
        self._cited = [self._sources[n] for n in draft.cited if n in self._sources]
        self.gaps = [statement for statement in draft.statements if self._is_gap(statement)]

    def declines(self) -> bool:
        """Whether the draft opens by saying that the question itself found no answer."""
        if not self.gaps or not self.draft.cited:
            return bool(self.gaps)
        claims = self.claims()
        if not claims:
            return True
        topic = talk.gap_topic(self.gaps[0].text, self.language)
        keys = frozenset().union(*(term.keys for term in topic))
        is_whole = not topic or coverage(self.question.subject, keys) > 0.75
        return is_whole and self.gaps[0].end < claims[0].end

    def claims(self) -> list[Statement]:
        """The statements that need evidence."""
        claims = [s for s in self.draft.statements if not self.states_no_fact(s)]
        if self.gaps:
            return [claim for claim in claims if not talk.is_verdict(claim.text)]
        return claims

    def states_no_fact(self, statement: Statement) -> bool:
        text = statement.text
        is_gap = statement in self.gaps
        if statement.markers and not is_gap:
            return False
        if is_gap and talk.gap_asserts(text):
            return not outside(talk.gap_topic(text, self.language), self.question.keys)
        asks = talk.asks_back(text)
        asker = analyse(" ".join(name.text for name in self.question.names), self.language).keys
        if not (is_gap or asks or talk.is_courtesy(text, self.language, asker)):
            return False
        # "Do you mean the Berlin or the Lisbon office?" may name what the search turned up.
        offers_choice = asks and " or " in text
        sources = list(self._sources.values()) if offers_choice else self._cited
        claim = self._claim(statement)
        names = [name for name in claim.names if talk.beyond_small_talk(name.text, self.language)]
        known = [self.question.mentions, *(source.mentions for source in sources)]
        figures = [*self.question.figures, *(f for source in sources for f in source.figures)]
        return all(any(mentions.has(name) for mentions in known) for name in names) and all(
            figure.doubtful or any(map(figure.equals, figures)) for figure in claim.figures
        )

    def names_nothing(self) -> bool:
        claims = [self._claim(statement) for statement in self.claims()]
        # A first word may be a name or a greeting, which is for the judge to tell.
        return not any(claim.figures or any(n.start for n in claim.names) for claim in claims)

    def run(self) -> Findings:
        """Raises FaultError."""
        if invented := [n for n in self.draft.cited if n not in self._sources]:
            raise FaultError(f"There is no evidence [{invented[0]}] in this run's tool results.")
        findings = Findings()
        claims = self.claims()
        substantive = [s for s in claims if not talk.is_verdict(s.text)] or claims
        stated = self._stated_figures(substantive)
        for statement in substantive:
            support = self._find_support(statement, stated)
            stated += support.facts.computed
            if support.fault:
                raise FaultError(f"{_quoted(statement)} {support.fault}.")
            findings.doubts += self._doubts(statement, support)
            if statement.introduces and len(substantive) > 1:
                support.quotes.clear()
            findings.supports[statement] = support
        findings.doubts += self._check_substance(findings)
        self._measure_bearing(findings)
        return findings

    def _is_gap(self, statement: Statement) -> bool:
        if not talk.is_gap(statement.text):
            return False
        # The evidence may itself say that "the contract does not specify a period".
        terms = analyse(statement.text, self.language).terms
        sources = [self._sources[n] for n in statement.cited if n in self._sources]
        best = rank(sentences_of(sources), terms)[:1]
        return not any(talk.is_gap(s.text) and coverage(terms, s.wording.keys) > 0.6 for s in best)

    def _claim(self, statement: Statement, stated: Sequence[Figure] = ()) -> Claim:
        text = statement.text
        if talk.is_verdict(text) and not talk.is_denial(text):
            text = self.question.text  # A bare yes asserts what was asked.
        wording = analyse(text, self.language)
        is_title = statement.shape == "title"
        return Claim(wording, self.language, self.question, is_title, statement.items_below, stated)

    def _stated_figures(self, statements: Sequence[Statement]) -> list[Figure]:
        cited = [figure for source in self._cited for figure in source.figures]
        return [
            figure
            for statement in statements
            for figure in self._claim(statement).figures
            if not figure.doubtful and any(map(figure.equals, cited))
        ]

    def _find_support(self, statement: Statement, stated: Sequence[Figure]) -> Support:
        """In the evidence that it cites or, failing that, in the evidence that it should have."""
        claim = self._claim(statement, list(stated))
        everything = list(self._sources.values())
        own = [self._sources[n] for n in statement.cited]
        first = assess(claim, own or self._closest_cited(claim), everything)
        if _is_sound(first):
            return first
        counts = [source for source in everything if source.evidence.form == "totals"]
        others = [source for source in everything if own and source not in own]
        others.sort(key=lambda source: -overlap(claim.wording.terms, source.keys))
        for sources in (*([source] for source in others[:3]), self._cited, self._cited + counts):
            other = assess(claim, list(dict.fromkeys(sources)), everything)
            if _is_sound(other) and other.closeness >= first.closeness:
                return other
        return first

    def _closest_cited(self, claim: Claim) -> list[Source]:
        """For a statement without a marker, such as a conclusion or a list's lead-in."""
        return [max(self._cited, key=lambda source: overlap(claim.wording.terms, source.keys))]

    def _doubts(self, statement: Statement, support: Support) -> list[Doubt]:
        unknown = weigh(support.claim.wording.terms) * (1 - support.known)
        is_label = (
            statement.introduces and unknown <= _TITLE_TERMS and not talk.has_verb(statement.text)
        )
        if support.keeps_wording or is_label or (unknown <= 1 and support.known > 0):
            return []
        reason = f"{_quoted(statement)} says more than the evidence it cites."
        if not statement.cited:
            reason = f"{_quoted(statement)} cites no evidence."
        if support.is_translated:
            return [Doubt(reason, passes=bool(statement.cited and support.facts.settled))]
        if self.language == "en" and not support.adds_clause:
            logit = self._score(statement.text, window(support.quotes))
            if logit >= _PARAPHRASE:
                return []
            if logit < _UNRELATED and support.known < 0.2 and unknown >= 2:
                raise FaultError(reason)
        return [Doubt(reason, passes=support.known >= 0.4 and not support.adds_clause)]

    def _check_substance(self, findings: Findings) -> list[Doubt]:
        """An answer adds something to its question, and that must come from the evidence."""
        supports = findings.supports.values()
        if self.question.offers_answers or "█" in self.draft.text:
            return []
        if self.question.wants_quantity and not any(s.claim.wording.figures for s in supports):
            if not any(q.wording.figures for q in findings.quotes):
                return [Doubt("The question asks for a number, and the answer gives none.")]
        if any(weigh(s.founded_news) >= min(1, weigh(s.news)) > 0 for s in supports):
            return []
        if not any(support.news for support in supports):
            return [
                Doubt("The answer only repeats the question.", passes=not self._echoes(findings))
            ]
        news = ", ".join(term.text for support in supports for term in support.news)
        return [Doubt(f"The evidence that the answer cites does not say: {news[:100]}.")]

    def _echoes(self, findings: Findings) -> bool:
        """Unlike "the twin prime conjecture", which picks its words from the question."""
        texts = (support.claim.text for support in findings.supports.values())
        said, asked = (
            analyse(text, self.language) for text in (" ".join(texts), self.question.text)
        )
        return (
            len(said.terms) <= len(asked.terms) and coverage(self.question.terms, said.keys) > 0.8
        )

    def _measure_bearing(self, findings: Findings) -> None:
        quotes = findings.quotes
        findings.bearing = measure(self.question, quotes, self._score)
        if findings.bearing > _STANDS_ALONE or not quotes:
            return
        quoting = next(support for support in findings.supports.values() if support.quotes)
        bridge = find_bridge(
            self.question, quotes, list(self._sources.values()), quoting.claim.text
        )
        if (
            bridge
            and (joint := measure(self.question, [bridge, *quotes], self._score)) > _STANDS_ALONE
        ):
            findings.bearing = joint
            quoting.quotes.append(bridge)


def _is_sound(support: Support) -> bool:
    return (
        not support.fault
        and support.keeps_wording
        and (bool(support.founded_news) or not support.news)
    )


def _quoted(statement: Statement) -> str:
    text = statement.text
    return f'"{text}"' if len(text) <= 120 else f'"{text[:117]}..."'
