"""Sorts a draft's statements into claims, which need evidence, and talk, which states no fact."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from agent.check import talk
from agent.check.draft import Draft, Statement
from agent.check.names import find_names, unknown_names
from agent.check.values import find_values
from agent.evidence.language import detect_language
from agent.evidence.ledger import Ledger
from agent.evidence.question import Question
from agent.evidence.source import Source, keys_of, rank, sentences_of
from agent.evidence.terms import analyse, beyond_small_talk, coverage, outside

# A gap that has this share of the question's terms is the whole question.
_WHOLE_QUESTION = 0.75
_SAME_STATEMENT = 0.6
_DOCUMENT_WORDS = "agreement contract policy handbook report filing"
_FILE_WORDS = """
    attachment attached scan scanned image picture photo pdf spreadsheet archive link linked email
    encrypted password protected unreadable corrupt format separate seems appears stored held
"""


class Submission:
    """A draft, beside its question and the run's evidence."""

    def __init__(self, question: Question, draft: Draft, ledger: Ledger) -> None:
        self.question = question
        self.draft = draft
        self.ledger = ledger
        self.language = detect_language(draft.text, question.language)
        self.sources = {evidence.n: Source(evidence, question.language) for evidence in ledger}
        self.cited = self.look_up(draft.cited)
        self.gaps = [statement for statement in draft.statements if self._is_gap(statement)]

    def look_up(self, numbers: Iterable[int]) -> list[Source]:
        return [self.sources[n] for n in numbers if n in self.sources]

    @cached_property
    def claims(self) -> list[Statement]:
        return [s for s in self.draft.statements if not self._states_no_fact(s)]

    @cached_property
    def remarks(self) -> list[Statement]:
        """Talk with words of its own beside an answer, which a judge may find to be a claim."""
        others = [s for s in self.draft.statements if self.draft.cited and s not in self.claims]
        return [one for one in others if beyond_small_talk(one.text, self.language)]

    @property
    def declines(self) -> bool:
        """Whether it says, before anything else, that the question itself found no answer."""
        if not self.gaps or not self.draft.cited or not self.claims:
            return bool(self.gaps)
        topic = talk.gap_topic(self.gaps[0].text, self.language)
        keys = frozenset().union(*(term.keys for term in topic))
        is_whole = not topic or coverage(self.question.subject, keys) > _WHOLE_QUESTION
        return is_whole and self.gaps[0].end < self.claims[0].end

    @property
    def gives_up(self) -> bool:
        """Whether it says anywhere that something which was asked could not be found."""
        return not all(map(self._strays, self.gaps))

    @property
    def decline(self) -> str:
        """The draft's own words for its decline, if they state no fact."""
        is_clean = not (self.claims or any(map(self._strays, self.gaps)))
        if is_clean and not self.draft.cited:
            return self.draft.text
        reasons = [gap for gap in self.gaps if talk.is_unreadable(gap.text)]
        kept = [gap.text for gap in reasons if gap not in self.claims and not self._strays(gap)]
        return " ".join(text[0].upper() + text[1:].rstrip(".,;") + "." for text in kept)

    def has_specifics(self, statement: Statement) -> bool:
        text = statement.text
        return bool(find_names(text, self.language) or find_values(text, self.language))

    def _strays(self, gap: Statement) -> bool:
        """Whether it speaks of more than the question, or than the file that could not be read."""
        known = self.question.keys.union(*(source.title_keys for source in self.sources.values()))
        known |= analyse(_DOCUMENT_WORDS, "en").keys
        if talk.is_unreadable(gap.text):
            known |= keys_of(self.sources.values()) | analyse(_FILE_WORDS, "en").keys
        return bool(outside(talk.gap_topic(gap.text, self.language), known))

    def _is_gap(self, statement: Statement) -> bool:
        if not talk.is_gap(statement.text):
            return False
        # The evidence may itself say that "the contract does not specify a period".
        terms = analyse(statement.text, self.language).terms
        best = rank(sentences_of(self.look_up(statement.cited)), terms)[:1]
        return not any(
            talk.is_gap(one.text) and coverage(terms, one.keys) > _SAME_STATEMENT for one in best
        )

    def _states_no_fact(self, statement: Statement) -> bool:
        text, everything = statement.text, list(self.sources.values())
        if statement in self.gaps:
            asserts = talk.gap_asserts(text) and self._strays(statement)
            sources = everything if talk.is_unreadable(text) else self.cited
            return not (asserts or self._is_belied(statement)) and self._invents_nothing(
                text, sources
            )
        if talk.notes_conflict(text):
            return len(self.cited) > 1
        if statement.markers:
            return False
        if talk.asks_back(text):
            # "Do you mean the Berlin or the Lisbon office?" may name what the search turned up.
            return self._invents_nothing(text, everything if " or " in text else self.cited)
        names = find_names(self.question.text, self.language)
        asker = frozenset().union(*(name.keys for name in names))
        is_courtesy = talk.is_courtesy(text, self.language, asker)
        return is_courtesy and self._invents_nothing(text, self.cited)

    def _is_belied(self, gap: Statement) -> bool:
        """Whether one cited sentence has all that it says is missing, and was not asked for."""
        topic = talk.gap_topic(gap.text, self.language)
        topic = outside(topic, analyse(_DOCUMENT_WORDS, "en").keys | self.question.keys)
        return len(topic) > 1 and any(not outside(topic, s.keys) for s in sentences_of(self.cited))

    def _invents_nothing(self, text: str, sources: Sequence[Source]) -> bool:
        """Whether its names and digits all come from the question or these sources."""
        known = self.question.keys | keys_of(sources)
        unknown = outside(analyse(text, self.language).terms, known)
        has_digits = any(re.match(r"\d", term.text) for term in unknown)
        return not (has_digits or unknown_names(text, self.language, known))
