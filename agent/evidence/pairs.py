"""Finds two passages that answer a question only together, for a model that cannot plan that.

Either the question names the subjects of both and compares them, or one passage names the subject
of the other: "Project Heron is led by Ada Voss", and "Ada Voss sits in room 12".
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import PurePosixPath
from typing import Literal

from agent.evidence.ledger import LedgerEntry, PairVerdict
from agent.evidence.question import Question
from agent.evidence.sentences import Span, is_prose
from agent.evidence.shortlist import SURE_MARGIN
from agent.evidence.source import Sentence, Source, around, captioned, rank
from agent.evidence.terms import Term, analyse, coverage, outside, overlap, words_of
from citeloop.inference.encoders import AnswerFinder, CrossEncoder

PairKind = Literal["compared", "linked"]

_NAME = re.compile(r"[A-Z][\w'’-]+(?: (?:(?:of|de|van|von) )?[A-Z][\w'’-]+)*")
_JOINING = re.compile(
    r"\W+(?:\w+\W+){0,2}(?:and|or|with|to|from|vs|versus)\W+(?:\w+\W+){0,2}|.*\bthan\b.*"
)
_ASIDE = re.compile(r"\s*\(.*")
_SENTENCES_READ = 4
LACKING_TERMS = 2
"""From this many of the question's terms that the best passage lacks, a second is looked for."""


@dataclass(frozen=True)
class Pair:
    kind: PairKind
    sentences: tuple[Sentence, Sentence]
    """Of a linked pair, the one with the answer comes first."""
    naming: Span = (0, 0)
    """Of a compared pair, the stretch of the question that names the two, in their order."""
    verdict: PairVerdict | None = None


def subject_of(source: Source) -> str:
    """What its document is about: its title, or else its file's name."""
    title = None if source.goes_by_file_name else source.evidence.title
    return _ASIDE.sub("", title or _file_name(source))


def subject_keys(source: Source) -> frozenset[str]:
    return analyse(subject_of(source), "en").keys


def goes_by(source: Source, name: Term, question: Question) -> bool:
    """Whether the question names its document, by this word of its subject or its file's name."""
    return (name.within(subject_keys(source)) and _is_named(source, question)) or (
        name.within(keys := _file_name_keys(source)) and _has_name_in(question, keys)
    )


def _is_named(source: Source, question: Question) -> bool:
    """By its whole subject, or by a name in it: "Leeds" for the Leeds leave policy."""
    return _is_in_full(source, question) or _has_name_in(question, subject_keys(source))


class PairSearch:
    """For one English question. `evidence` are passages, the first search's first."""

    def __init__(
        self,
        question: Question,
        evidence: Sequence[LedgerEntry],
        relevance: CrossEncoder,
        finder: AnswerFinder,
    ) -> None:
        self._question, self._relevance, self._finder = question, relevance, finder
        sources = (Source(entry, question.language) for entry in evidence)
        self._sources = [s for s in sources if s.language == "en" and _statements(s)]
        for source in self._sources:  # Contracts often share a title, such as "Lease Agreement".
            is_called = _has_name_in(question, _file_name_keys(source))
            source.goes_by_file_name = is_called and not _is_named(source, question)

    def find(self) -> Pair | str | None:
        """A pair, or else what to search for to complete one."""
        question = self._question
        if not self._sources or question.language != "en":
            return None
        if question.wants_link:
            return (question.asks_of_each and self._compared()) or self._linked()
        if question.is_survey and not question.is_comparison:
            return None
        return self._compared() or self._lead_to_other_side()

    @cached_property
    def _named(self) -> list[list[Source]]:
        """The passages of each document that the question names, those named in full first."""
        question, named = self._question, dict[str, list[Source]]()
        for source in sorted(self._sources, key=lambda one: not _is_in_full(one, question)):
            if _is_named(source, question):
                named.setdefault(source.evidence.source, []).append(source)
        return [*named.values()]

    def _compared(self) -> Pair | str | None:
        """Where one side's passages are beside the point, what to search for instead."""
        for count, later in enumerate(self._named):
            for earlier in self._named[:count]:
                for one, other in ((earlier, later), (later, earlier)):
                    if naming := self._naming(one[0], other[0]):
                        ours, theirs = subject_keys(one[0]), subject_keys(other[0])
                        first, second = self._best_on(one, theirs), self._best_on(other, ours)
                        if first and second:
                            return Pair("compared", (first, second), naming)
                        return words_of(outside(self._question.terms, ours if first else theirs))
        return None

    def _lead_to_other_side(self) -> str | None:
        question, named = self._question, [sources[0] for sources in self._named]
        found = [source for source in named if _is_in_full(source, question)] or named
        if len(found) != 1 or (question.is_yes_or_no and not question.asks_of_both):
            return None
        return words_of(outside(question.terms, subject_keys(found[0]))) or None

    def _naming(self, first: Source, second: Source) -> Span | None:
        """Where the question has "the first and the second", if it does not only mention both."""
        terms, text = _terms(self._question.text), self._question.text
        ours, theirs = subject_keys(first), subject_keys(second)
        telling = (at for at, term in enumerate(terms) if term.within(ours) != term.within(theirs))
        joins = [
            (last, following)
            for last, following in pairwise(telling)
            if terms[last].within(ours) and terms[following].within(theirs)
            if _JOINING.fullmatch(text, terms[last].end, terms[following].start)
        ]
        if not joins:
            return None
        last, following = min(joins, key=lambda join: join[1] - join[0])
        start = _end_of_name(terms[last::-1], first).start
        return start, _end_of_name(terms[following:], second).end

    def _best_on(self, sources: Sequence[Source], other_subject: frozenset[str]) -> Sentence | None:
        """One side's sentence, for the question as if it had not named the other side."""
        terms = outside(self._question.terms, other_subject - subject_keys(sources[0]))
        aspect = outside(terms, subject_keys(sources[0]))
        statements = [s for source in sources for s in _statements(source)]
        most = max(overlap(aspect, s.titled_keys) for s in statements)
        if not most:  # A document's first sentence says what its subject is, and since when.
            return next((s for s in statements if not s.source.evidence.start), None)
        best = [s for s in statements if overlap(aspect, s.titled_keys) == most][:8]
        scores = self._relevance.score([(words_of(terms), captioned([s])) for s in best])
        return best[scores.index(max(scores))]

    def _linked(self) -> Pair | str | None:
        question = self._question
        first_search = [
            s for s in self._sources if s.evidence.query == self._sources[0].evidence.query
        ]
        scores = self._relevance.score([(question.text, s.evidence.text) for s in first_search])
        first = first_search[scores.index(max(scores))]
        best = rank(_statements(first), question.terms)[0]
        lacking = outside(question.terms, best.titled_keys)
        steps = [*self._steps(first, best, lacking)]
        if not steps:
            missing = len(outside(question.terms, first.keys))
            is_half = min(missing, len(question.terms) - missing) >= LACKING_TERMS
            leads = outside(_terms(" ".join(_NAME.findall(best.text))), question.keys)
            return words_of([*leads, *lacking]) if is_half and leads else None
        scores = self._relevance.score([(question.text, captioned(step)) for step in steps])
        merits = [
            s + overlap(lacking, step[-1].source.keys)
            for s, step in zip(scores, steps, strict=True)
        ]
        return self._answered_by(steps[merits.index(max(merits))])

    def _steps(
        self, first: Source, best: Sentence, lacking: Sequence[Term]
    ) -> Iterator[list[Sentence]]:
        """For each passage that is linked to the first and adds to it: the sentences that count."""
        for second in self._sources:
            if second.evidence.source == first.evidence.source or not overlap(lacking, second.keys):
                continue
            links = [*self._links(first, second), *self._links(second, first)]
            if links:
                link = max(links, key=lambda one: overlap(self._question.terms, one[0].keys))
                yield [best, *link, rank(_statements(second), lacking)[0]]

    def _links(self, naming: Source, named: Source) -> Iterator[tuple[Sentence, Sentence]]:
        """A sentence of `naming`, and one of `named` whose subject stands in it."""
        statements = _statements(named)
        subjects = [(_terms(subject_of(named)), statements[0])]
        for statement in statements:
            opening = _NAME.search(statement.text.partition("|")[0].rpartition(": ")[2])
            is_full_name = opening and not opening.start() and " " in opening[0]
            terms = _terms(opening[0]) if opening and is_full_name else []
            if outside(terms, self._question.keys):
                subjects.append((terms, statement))
        for terms, statement in subjects:
            yield from ((s, statement) for s in _statements(naming) if _stand(terms, s.keys))

    def _answered_by(self, step: Sequence[Sentence]) -> Pair | None:
        sources = dict.fromkeys(sentence.source for sentence in step)
        openings = [s for source in sources for s in _statements(source)[:_SENTENCES_READ]]
        read = around([*step, *openings], 0)
        found = self._finder.find(self._question.text, captioned(read))
        holders = [sentence for sentence in [*step, *read] if found.text in sentence.text]
        if found.margin < SURE_MARGIN or not holders:
            return None
        # A name that stands in both is the link, and the passage that is about it says more.
        answering = max(holders, key=lambda s: coverage(self._question.terms, s.titled_keys))
        other = next(sentence for sentence in step if sentence.source is not answering.source)
        return Pair("linked", (answering, other))


def _end_of_name(terms: Sequence[Term], source: Source) -> Term:
    """The last of the leading `terms` that belong to the source's subject."""
    most, keys = len(_terms(subject_of(source))), subject_keys(source)
    return [*takewhile(lambda term: term.within(keys), terms[:most])][-1]


def _file_name(source: Source) -> str:
    return re.sub("[_-]", " ", PurePosixPath(source.evidence.source).stem)


def _file_name_keys(source: Source) -> frozenset[str]:
    return analyse(_file_name(source), "en").keys


def _statements(source: Source) -> list[Sentence]:
    return [s for s in source.sentences if s.is_row or (is_prose(s.text) and s.text[0] != "#")]


def _terms(text: str) -> Sequence[Term]:
    return analyse(text, "en").terms


def _is_in_full(source: Source, question: Question) -> bool:
    return _stand(_terms(subject_of(source)), question.keys)


def _has_name_in(question: Question, keys: frozenset[str]) -> bool:
    return any(_stand(_terms(name), keys) for name in _NAME.findall(question.text))


def _stand(terms: Sequence[Term], keys: frozenset[str]) -> bool:
    return bool(terms) and not outside(terms, keys)
