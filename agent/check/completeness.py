"""Whether an answer about many documents, or about all of one, rests on having read them.

Each claim of such an answer can be true while the answer is not: a search finds three of four.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Literal

from agent.check.notes import COVERS_PAGES, COVERS_SHARE
from agent.check.verdict import Review
from agent.evidence.language import Language, stem
from agent.evidence.ledger import Ledger, LedgerEntry
from agent.evidence.question import Question
from agent.evidence.sentences import Span
from agent.evidence.terms import analyse, outside
from citeloop.readers.extraction import landmark_at
from citeloop.readers.page_ranges import page_ranges
from citeloop.schemas import Claim, DocumentText

_DOCUMENTS = """
    document file contract agreement lease nda policy report filing invoice letter email memo
    minutes manual handbook paper presentation proposal deck dokument datei vertrag verträge bericht
"""
_EXHAUSTIVE = re.compile(
    r"\b(?:only|sole|all|every|none|neither|no other|no(?= \w+ (?!than))"
    r"|nur|alle|kein\w*|только|все)\b|只有|所有|全部",
    re.IGNORECASE,
)
_ASKS_OF_MANY = re.compile(
    r"\b(?:which|what|how many|list|any|all|every|each|welche|wie ?viele)\b"
    r"(?: of)?(?: all)?(?: the| our| these| my)?(?P<what>(?: [\w-]+){1,3})",
    re.IGNORECASE,
)
_QUANTIFIED = re.compile(r"\b(?:which|only|sole|any|every|each|no|no other) (\w+)", re.I)
_ABOUT_WORDS = re.compile(r"\b(?:mention|contain|match|appear|occur|refer|word|phrase|hold)", re.I)
# The folder in reports/flood.md speaks of no other reports.
_FOLDER = re.compile(r"\b[\w-]+/(?=[\w/-]+\.\w)")
_NEARLY_ALL = 0.95


def collection_gap(
    question: Question, review: Review, ledger: Ledger
) -> Literal["stated", "implied"] | None:
    """Whether it says "only" or "all" of documents that were not all read, or answers "which"."""
    cited = [entry for n in {c.n for c in review.citations} if (entry := ledger.get(n))]
    paths = {entry.source for entry in cited if entry.kind == "document"}
    if _is_counted(question, cited, paths, ledger):
        return None
    kinds = analyse(_DOCUMENTS, "en").keys.union(
        *(analyse(str(PurePosixPath(path).parent), "en").keys for path in paths)
    )
    # One document can speak of many: "Three policies apply to contractors."
    quoted = _plurals(" ".join(c.quote for c in review.citations)) if len(paths) == 1 else set()
    if len(paths) == 1 and all("|" in citation.quote for citation in review.citations):
        return None
    message = _FOLDER.sub("", question.text)
    asked = {noun for match in _ASKS_OF_MANY.finditer(message) for noun in _plurals(match["what"])}
    is_asked = bool(asked & kinds - quoted)
    # "Only Acme" is about documents if Acme is the name of one.
    names = analyse(" ".join(PurePosixPath(path).stem for path in paths), "en").keys - question.keys
    for claim in review.claims:
        said = _FOLDER.sub("", claim.text)
        nouns = _plurals(said) | _quantified(f"{message} {said}")
        names_one = asked and analyse(claim.text, "en").keys & names
        if (is_asked or names_one or nouns & kinds - quoted) and _is_exhaustive(claim, review):
            return "stated"
    return "implied" if is_asked else None


def summarised_document(question: Question, review: Review) -> str | None:
    """The document, if all of one was to be summarised, and not a page or a topic of it."""
    paths = {citation.source for citation in review.citations if citation.kind == "document"}
    if len(paths) != 1 or not question.wants_content or question.names_page:
        return None
    title = analyse(f"{min(paths)} {_DOCUMENTS} entire full annual section", "en").keys
    return None if outside(question.subject, title) else min(paths)


def part_covered(
    document: DocumentText, review: Review, ledger: Ledger, language: Language
) -> str | None:
    """A sentence on the part that was read, unless that is all. A section must also be cited."""
    cited = {citation.n for citation in review.citations}
    entries = (e for e in ledger if e.source == document.path and e.kind == "document")
    spans = _joined(
        _span(entry) for entry in entries if entry.form != "section" or entry.n in cited
    )
    share = sum(end - start for start, end in spans) / document.characters
    if share >= _NEARLY_ALL:
        return None
    if not document.pages:
        return COVERS_SHARE[language].format(f"{max(share, 0.01):.0%}")
    pages = {
        page
        for start, end in spans
        for page in range(_page(document, start), _page(document, end - 1) + 1)
    }
    return COVERS_PAGES[language].format(page_ranges(sorted(pages)), document.pages)


def _is_counted(
    question: Question, cited: Sequence[LedgerEntry], paths: set[str], ledger: Ledger
) -> bool:
    """Whether code has looked at all that the answer is about, and the answer leaves none out."""
    if tallies := [(entry, entry.tally) for entry in ledger if entry.tally]:
        entry, tally = tallies[-1]
        is_only_count = entry in cited and not paths
        omits = tally.is_yes_or_no and not is_only_count and set(tally.matching) - paths
        return tally.read == tally.total and not omits
    # A search for exact text counts where words stand, and not what they mean.
    asks_for_words = question.wants_inventory or _ABOUT_WORDS.search(question.text)
    counted = ("table", "listing", *(["totals", "match"] if asks_for_words else []))
    return any(entry.form in counted or entry.kind == "web" for entry in cited) or all(
        entry.kind == "tool" and entry.form == "passage" for entry in cited
    )


def _is_exhaustive(claim: Claim, review: Review) -> bool:
    """Unless its own evidence says as much: "All contracts need two signatures."."""
    quotes = " ".join(review.citations[index].quote for index in claim.citations).lower()
    said = {word.lower() for word in _EXHAUSTIVE.findall(claim.text)}
    return bool(said - set(_EXHAUSTIVE.findall(quotes)))


def _plurals(text: str) -> set[str]:
    words = re.findall(r"\b[^\W\d_]+(?:[^\Ws]s|äge|nte|eien|chte)\b", text.lower())
    return {stem(word, "en") for word in words}


def _quantified(text: str) -> set[str]:
    return {stem(noun.lower(), "en") for noun in _QUANTIFIED.findall(text)}


def _span(entry: LedgerEntry) -> Span:
    if entry.portion and entry.portion.series == entry.source:
        return entry.portion.start, entry.portion.end
    return entry.start, entry.start + len(entry.text)


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _page(document: DocumentText, offset: int) -> int:
    return landmark_at(document.landmarks, offset).page or 1
