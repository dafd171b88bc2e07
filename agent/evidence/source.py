"""A piece of evidence, read sentence by sentence."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.evidence.language import Language, detect_language
from agent.evidence.ledger import LedgerEntry
from agent.evidence.sentences import Span, split_sentences
from agent.evidence.terms import Term, analyse, overlap
from citeloop.schemas import Citation

_TERSE = 120
# A shorter line with no full stop is a title or a signature.
_SHORTEST_CUT = 40
_WINDOW_CHARACTERS = 1400
# Quotes this close are given as one, with the text between them.
_JOINED_GAP = 200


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
    def keys(self) -> frozenset[str]:
        return analyse(self.text, self.source.language).keys

    @cached_property
    def titled_keys(self) -> frozenset[str]:
        """A sentence need not repeat what its document's name and headings say."""
        return self.keys | self.source.title_keys

    @property
    def caption(self) -> str:
        """Tells a model what the sentence is about."""
        evidence = self.source.evidence
        name = re.sub(r"\.\w{1,5}$", "", evidence.source.rstrip("/").rpartition("/")[2])
        heading = evidence.place(self.start).heading
        title = None if (evidence.title or "") in (heading or "") else evidence.title
        parts = [re.sub("[_-]", " ", name), title, heading, self.source.subject]
        return ". ".join(dict.fromkeys(filter(None, parts)))


class Source:
    """Everything is worked out on first use, since most evidence is never cited."""

    def __init__(self, evidence: LedgerEntry, language: Language) -> None:
        self.evidence = evidence
        self._asked_in = language
        self.goes_by_file_name = False
        """The question calls its document so, and not by its title."""

    @property
    def n(self) -> int:
        return self.evidence.n

    @cached_property
    def language(self) -> Language:
        return detect_language(self.evidence.text[:2000], self._asked_in)

    @cached_property
    def sentences(self) -> list[Sentence]:
        spans: list[Span] = []
        for start, end in split_sentences(self.evidence.text):
            if spans and self._runs_on(spans[-1], start):
                start = spans.pop()[0]
            spans.append((start, end))
        return [Sentence(self, index, *span) for index, span in enumerate(spans)]

    def _runs_on(self, before: Span, start: int) -> bool:
        """Whether a page's end has cut a sentence."""
        evidence, text = self.evidence, self.evidence.text[slice(*before)]
        if not evidence.landmarks or len(text) < _SHORTEST_CUT or "|" in text:
            return False
        last, following = evidence.place(before[1] - 1), evidence.place(start)
        is_open = text[-1].isalnum() or text[-1] == ","
        return is_open and last.page != following.page and last.heading == following.heading

    @cached_property
    def title(self) -> str:
        """The document's name, title and headings, which the model saw beside the text."""
        evidence = self.evidence
        headings = [evidence.heading, *(landmark.heading for landmark in evidence.landmarks)]
        parts = [
            evidence.source,
            *dict.fromkeys([evidence.title, *headings]),
            self.subject,
            " ".join((evidence.statement or "").split()),
        ]
        return "\n".join(filter(None, parts))

    @cached_property
    def title_keys(self) -> frozenset[str]:
        return analyse(self.title, self.language).keys

    @property
    def subject(self) -> str:
        """What a tool was asked, where its result means nothing alone: "7 matches", "shipped"."""
        is_terse = self.evidence.kind == "tool" and len(self.evidence.text) <= _TERSE
        return (
            re.sub(r"\\\w", " ", self.evidence.query or "")
            if is_terse or self.evidence.tally
            else ""
        )

    @cached_property
    def keys(self) -> frozenset[str]:
        return self.title_keys.union(*(sentence.keys for sentence in self.sentences))


def rank(sentences: Iterable[Sentence], terms: Sequence[Term]) -> list[Sentence]:
    """Those that hold the most of the terms first."""
    return sorted(sentences, key=lambda sentence: -overlap(terms, sentence.keys))


def sentences_of(sources: Iterable[Source]) -> list[Sentence]:
    return [sentence for source in sources for sentence in source.sentences]


def halves_of(source: Source, sources: Iterable[Source]) -> list[Sentence]:
    """The sentences of the pair that `source` was shown in, as far as `sources` have them."""
    halves = source.evidence.pair.halves if source.evidence.pair else []
    paired = sentences_of(other for other in sources if other.n in dict(halves))
    return [one for half in halves for one in paired if (one.source.n, one.start) == half]


def keys_of(texts: Iterable[Source | Sentence]) -> frozenset[str]:
    return frozenset().union(*(text.keys for text in texts))


def titled_keys_of(sentences: Iterable[Sentence]) -> frozenset[str]:
    return frozenset().union(*(sentence.titled_keys for sentence in sentences))


def around(sentences: Iterable[Sentence], reach: int) -> list[Sentence]:
    """With `reach` more on either side of each, in the order of the evidence."""
    near: set[Sentence] = set()
    for one in sentences:
        near.update(one.source.sentences[max(0, one.index - reach) : one.index + reach + 1])
    return sorted(near, key=lambda sentence: (sentence.source.n, sentence.index))


def captioned(sentences: Iterable[Sentence]) -> str:
    """As one text for a model, each run of sentences after its caption."""
    parts: list[str] = []
    caption = ""
    for sentence in sentences:
        if sentence.caption != caption:
            parts.append(f"{(caption := sentence.caption)}.")
        parts.append(sentence.text)
    return " ".join(parts)


def window(quotes: Sequence[Sentence], neighbours: int = 1) -> str:
    """The quotes with their neighbours on either side, as far as there is room."""
    for reach in range(neighbours, -1, -1):
        if len(text := captioned(around(quotes, reach))) <= _WINDOW_CHARACTERS:
            break
    return text[:_WINDOW_CHARACTERS]


def join_quotes(quotes: Iterable[Sentence]) -> list[list[Sentence]]:
    """One run for each citation. A long reading that is quoted in several places gives several."""
    runs: list[list[Sentence]] = []
    for quote in around(quotes, 0):
        if runs and _continues(runs[-1][-1], quote):
            runs[-1].append(quote)
        else:
            runs.append([quote])
    return runs


def cite(run: Sequence[Sentence]) -> Citation:
    return run[0].source.evidence.cite(run[0].start, run[-1].end)


def _continues(last: Sentence, quote: Sentence) -> bool:
    evidence = quote.source.evidence
    return (
        last.source is quote.source
        and quote.start - last.end <= _JOINED_GAP
        and evidence.place(last.start) == evidence.place(quote.start)
    )
