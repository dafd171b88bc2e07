"""A piece of evidence, read sentence by sentence."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.check.figures import Figure
from agent.check.names import Mentions
from agent.check.terms import Term, Wording, analyse, overlap
from agent.evidence.language import Language, detect_language
from agent.evidence.ledger import LedgerEntry
from agent.evidence.sentences import split_sentences

_TERSE = 120


@dataclass(frozen=True, eq=False)
class Sentence:
    source: "Source"
    index: int
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.evidence.text[self.start : self.end]

    @property
    def is_row(self) -> bool:
        return "|" in self.text or "\t" in self.text

    @cached_property
    def wording(self) -> Wording:
        return analyse(self.text, self.source.language)

    @cached_property
    def titled_keys(self) -> frozenset[str]:
        """A sentence need not repeat what its document's name and headings say."""
        return self.wording.keys | self.source.title_keys

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.text, self.source.language)


class Source:
    """Everything is worked out on first use, since most evidence is never cited."""

    def __init__(self, evidence: LedgerEntry, language: Language) -> None:
        self.evidence = evidence
        self._asked_in = language

    @property
    def n(self) -> int:
        return self.evidence.n

    @cached_property
    def language(self) -> Language:
        return detect_language(self.evidence.text[:2000], self._asked_in)

    @cached_property
    def sentences(self) -> list[Sentence]:
        spans = split_sentences(self.evidence.text)
        return [Sentence(self, index, *span) for index, span in enumerate(spans)]

    @cached_property
    def title(self) -> str:
        """The document's name and headings, which the model saw beside the text."""
        evidence = self.evidence
        headings = [evidence.heading, *(landmark.heading for landmark in evidence.landmarks)]
        return "\n".join(filter(None, [evidence.source, *dict.fromkeys(headings)]))

    @cached_property
    def title_keys(self) -> frozenset[str]:
        return analyse(self.title, self.language).keys

    @cached_property
    def subject(self) -> Wording:
        """What a tool was asked, where its result means nothing alone: "7 matches", "shipped".

        The model wrote it, so it counts only as far as the asker said the same.
        """
        is_terse = self.evidence.kind == "tool" and len(self.evidence.text) <= _TERSE
        asked = self.evidence.query if is_terse else None
        return analyse(re.sub(r"\\\w", " ", asked or ""), self.language)

    @cached_property
    def keys(self) -> frozenset[str]:
        return self.title_keys.union(*(sentence.wording.keys for sentence in self.sentences))

    @cached_property
    def figures(self) -> list[Figure]:
        # The digits of a URL or a file's name are seldom facts, but a year there is one.
        path, _, headings = self.title.partition("\n")
        figures = [figure for figure in analyse(path, self.language).figures if figure.is_year]
        figures += analyse(headings, self.language).figures
        return figures + [figure for s in self.sentences for figure in s.wording.figures]

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(f"{self.title}\n{self.evidence.text}", self.language)

    def caption(self, sentence: Sentence) -> str:
        """Tells a cross-encoder what the text at `sentence` is about."""
        name = re.sub(r"\.\w{1,5}$", "", self.evidence.source.rstrip("/").rpartition("/")[2])
        heading = self.evidence.place(sentence.start).heading
        return ". ".join(dict.fromkeys(filter(None, [re.sub("[_-]", " ", name), heading])))


def rank(sentences: Iterable[Sentence], *wanted: Sequence[Term]) -> list[Sentence]:
    """Those that hold the most of the terms first."""
    terms = [term for group in wanted for term in group]
    return sorted(sentences, key=lambda sentence: -overlap(terms, sentence.wording.keys))


def sentences_of(sources: Iterable[Source]) -> list[Sentence]:
    return [sentence for source in sources for sentence in source.sentences]


def keys_of(sources: Iterable[Source]) -> frozenset[str]:
    return frozenset().union(*(source.keys for source in sources))
