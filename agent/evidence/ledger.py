"""The numbered text that a run has shown its model, which is all that an answer may cite.

Only code adds to the ledger. Text that merely looks like `[3] something` is not evidence.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, RootModel

from citeloop.readers.extraction import landmark_at, text_version
from citeloop.schemas import CheckedBy, Citation, Date, Landmark

Kind = Literal["document", "web", "tool"]
Form = Literal["passage", "match", "reading", "listing", "totals", "table", "section"]

_MARKER_LOOKALIKE = re.compile(r"\[(\d[\d,;\s–-]*)\]")


class PageRange(BaseModel):
    """Which part of a paged result the model saw: `start` to `end` of `total`, in any unit."""

    series: str
    """The same for every page of one result, such as a document's path or a pattern."""
    start: int
    end: int
    total: int
    page: tuple[int, int] | None = None
    """The start and end of a document's page, if the model asked for that page alone."""


class Tally(BaseModel):
    """What `ask_each` counted."""

    total: int
    read: int
    matching: list[str]
    """The documents that had an answer other than no."""
    is_yes_or_no: bool


class PairVerdict(NamedTuple):
    """The answer to a question on two subjects: the name of one, or a yes or no."""

    text: str
    checked_by: CheckedBy


class ShownPair(BaseModel):
    """Two sentences that the built-in model was shown together."""

    halves: list[tuple[int, int]]
    """For each, the number of its evidence and its offset there."""
    verdict: PairVerdict | None = None
    """What code made of the two."""


class LedgerEntry(BaseModel):
    n: int
    kind: Kind = "document"
    """`tool` is text that a tool wrote itself, and that stands in no document or page."""
    form: Form = "passage"
    """A `listing` or `totals` must not repeat the model's arguments: it could cite them."""
    source: str
    version: str
    text: str
    start: int = 0
    """Where `text` begins in its document."""
    page: int | None = None
    heading: str | None = None
    landmarks: list[Landmark] = []
    """For text that spans pages or headings. Their offsets count from the document's start."""
    title: str | None = None
    date: Date | None = None
    """Its document's. The date may be only the file's, so it proves nothing."""
    pair: ShownPair | None = None
    query: str | None = None
    """The search that found it. The model wrote this, so it proves nothing."""
    portion: PageRange | None = None
    statement: str | None = None
    """The SQL that gave the text, from the tables of `documents`."""
    documents: list[str] | None = None
    tally: Tally | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        """Two statements, or two counts, can give the same text and mean other things."""
        counted = self.tally and (self.query, self.tally)
        return self.source, self.version, self.start, self.text, self.statement, counted

    def place(self, offset: int) -> Landmark:
        """The page and heading at an offset into `text`."""
        first = Landmark(start=-1, page=self.page, heading=self.heading)
        return landmark_at([first, *self.landmarks], self.start + offset)

    def cite(self, start: int, end: int) -> Citation:
        """Quote `text[start:end]`."""
        place = self.place(start)
        return Citation(
            n=self.n,
            kind=self.kind,
            source=self.source,
            version=self.version,
            quote=self.text[start:end],
            start=self.start + start,
            end=self.start + end,
            page=place.page,
            heading=place.heading,
            statement=self.statement,
            documents=self.documents,
        )


class Ledger(RootModel[list[LedgerEntry]]):
    """A run's evidence, numbered from 1."""

    root: list[LedgerEntry] = []

    def add(self, *, text: str, version: str | None = None, **fields: Any) -> LedgerEntry:
        """Number the text. A span that is already there keeps its number."""
        version = version or text_version(text)
        new = LedgerEntry(n=len(self.root) + 1, text=text, version=version, **fields)
        for known in self.root:
            if known.identity == new.identity:
                known.query = new.query or known.query
                known.portion = new.portion or known.portion
                known.form = known.form if new.form == "passage" else new.form
                return known
        self.root.append(new)
        return new

    def get(self, n: int) -> LedgerEntry | None:
        return self.root[n - 1] if 1 <= n <= len(self.root) else None

    def is_cut_off(self, evidence: LedgerEntry, *, whole_document: bool = False) -> bool:
        """Whether some of the result that `evidence` came from was never shown.

        A page that was asked for is a result of its own, unless the `whole_document` is wanted.
        """
        if evidence.portion is None:
            return False
        portions = [
            other.portion
            for other in self.root
            if other.portion and other.portion.series == evidence.portion.series
        ]
        reached, end = 0, max(portions, key=lambda portion: portion.end).total
        if evidence.portion.page and not whole_document:
            reached, end = evidence.portion.page
        for portion in sorted(portions, key=lambda portion: portion.start):
            if portion.start <= reached:
                reached = max(reached, portion.end)
        return reached < end

    def __iter__(self) -> Iterator[LedgerEntry]:  # type: ignore[override]
        return iter(self.root)

    def __len__(self) -> int:
        return len(self.root)


def render(evidence: LedgerEntry, text: str | None = None) -> str:
    """The evidence as the model reads it. `text` shows a shortened form in place of the whole."""
    place = evidence.place(0)
    origin = [evidence.source, place.heading, f"page {place.page}" if place.page else None]
    label = "web page" if evidence.kind == "web" else "source"
    facts = [", ".join(filter(None, origin))]
    if evidence.title and evidence.title not in facts[0]:
        facts.append(f"title: {evidence.title}")
    if evidence.date:
        facts.append(f"date: {evidence.date}")
    where = " ".join("; ".join(facts).split())
    shown = evidence.text if text is None else text
    return f"[{evidence.n}] " + escape_markers(f"{shown.strip()}\n({label}: {where})")


def escape_markers(text: str) -> str:
    """Keep a footnote's `[3]`, or a planted one, from reading as evidence. The length stays."""
    return _MARKER_LOOKALIKE.sub(r"⟦\1⟧", text)
