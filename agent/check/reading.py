"""Sorts a draft's statements into those that need evidence and those that state no fact."""

from collections.abc import Sequence
from functools import cached_property

from agent.check import talk
from agent.check.claim import Claim
from agent.check.draft import Draft, Statement
from agent.check.figures import Figure
from agent.check.negation import is_negated
from agent.check.question import Question
from agent.check.source import Source, rank, sentences_of
from agent.check.terms import analyse, coverage, outside
from agent.evidence.language import detect_language
from agent.evidence.ledger import Ledger

# A gap that has this share of the question's terms is the whole question.
_WHOLE_QUESTION = 0.75
_SAME_STATEMENT = 0.6


class Reading:
    """A draft, read beside its question and the run's evidence."""

    def __init__(self, question: Question, draft: Draft, ledger: Ledger) -> None:
        self.question = question
        self.draft = draft
        self.language = detect_language(draft.text, question.language)
        self.sources = {evidence.n: Source(evidence, question.language) for evidence in ledger}
        self.cited = self.look_up(draft.cited)
        self.gaps = [statement for statement in draft.statements if self._is_gap(statement)]

    def look_up(self, numbers: Sequence[int]) -> list[Source]:
        return [self.sources[n] for n in numbers if n in self.sources]

    @cached_property
    def assertions(self) -> list[Statement]:
        """The statements that need evidence. A yes or no leaves that to the reasons after it."""
        found = [s for s in self.draft.statements if not self._states_no_fact(s)]
        reasons = [statement for statement in found if not talk.is_verdict(statement.text)]
        return reasons if reasons or (self.gaps and self.draft.cited) else found

    def claim(self, statement: Statement, stated: Sequence[Figure] = ()) -> Claim:
        text = statement.text
        if talk.is_verdict(text) and not talk.is_denial(text):
            text = self.question.text  # A bare yes asserts what was asked.
        wording = analyse(text, self.language)
        is_title = statement.shape == "title"
        return Claim(wording, self.language, self.question, is_title, statement.items_below, stated)

    @property
    def declines(self) -> bool:
        """Whether it says, before anything else, that the question itself found no answer."""
        if not self.gaps or not self.draft.cited or not self.assertions:
            return bool(self.gaps)
        topic = talk.gap_topic(self.gaps[0].text, self.language)
        keys = frozenset().union(*(term.keys for term in topic))
        is_whole = not topic or coverage(self.question.subject, keys) > _WHOLE_QUESTION
        return is_whole and self.gaps[0].end < self.assertions[0].end

    @property
    def names_nothing(self) -> bool:
        """But for first words, which may be names or greetings."""
        claims = map(self.claim, self.assertions)
        return not any(claim.figures or any(n.start for n in claim.names) for claim in claims)

    @property
    def gaps_say_more(self) -> bool:
        return any(map(self._strays, self.gaps))

    def _strays(self, gap: Statement) -> bool:
        """Whether it speaks of anything that the question did not."""
        return bool(outside(talk.gap_topic(gap.text, self.language), self.question.keys))

    def _is_gap(self, statement: Statement) -> bool:
        if not talk.is_gap(statement.text):
            return False
        # The evidence may itself say that "the contract does not specify a period".
        terms = analyse(statement.text, self.language).terms
        best = rank(sentences_of(self.look_up(statement.cited)), terms)[:1]
        return not any(
            is_negated(s.text) and coverage(terms, s.wording.keys) > _SAME_STATEMENT for s in best
        )

    def _states_no_fact(self, statement: Statement) -> bool:
        text = statement.text
        if statement in self.gaps:
            asserts = talk.gap_asserts(text) and self._strays(statement)
            return not asserts and self._names_only(statement)
        if statement.markers:
            return False
        if talk.asks_back(text):
            # "Do you mean the Berlin or the Lisbon office?" may name what the search turned up.
            return self._names_only(statement, uncited=" or " in text)
        asker = analyse(" ".join(name.text for name in self.question.names), self.language)
        return talk.is_courtesy(text, self.language, asker.keys) and self._names_only(statement)

    def _names_only(self, statement: Statement, *, uncited: bool = False) -> bool:
        """Whether its names and numbers all come from the question or the cited evidence."""
        known: list[Question | Source] = [self.question]
        known += self.sources.values() if uncited else self.cited
        claim = self.claim(statement)
        names = [name for name in claim.names if talk.beyond_small_talk(name.text, self.language)]
        figures = [figure for figure in claim.figures if not figure.doubtful]
        return all(
            name.may_be_noun or any(text.mentions.has(name) for text in known) for name in names
        ) and all(any(any(map(f.equals, text.figures)) for text in known) for f in figures)
