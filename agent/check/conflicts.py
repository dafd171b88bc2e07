"""Finds, with no judge, another document that says otherwise: an amendment or another version."""

import re
from collections.abc import Sequence

from agent.check.claims import Submission
from agent.check.entailment import Infer
from agent.check.findings import Finding
from agent.check.values import differ, find_values
from agent.evidence.source import Sentence, Source, captioned, keys_of
from agent.evidence.terms import analyse, coverage, outside, overlap

_SAME_SUBJECT = 0.6
_CONTRADICTED = 0.8
_MOST_RIVALS = 2
_AMENDS = re.compile(r"amend|addend|replac|supersed|chang|rais|increas|reduc|extend", re.IGNORECASE)


def find_conflicts(
    finding: Finding, findings: Sequence[Finding], submission: Submission, infer: Infer
) -> list[Sentence]:
    """Sentences that contradict a claim, and that the answer passes over."""
    if finding.claim.introduces or submission.language != "en":
        return []
    cited = {source.evidence.source for source in [*submission.cited, *finding.sources]}
    others = [s for s in submission.sources.values() if s.evidence.kind == "document"]
    quote = _main_quote(finding)
    uncited = [source for source in others if source.evidence.source not in cited]
    rivals = [rival for source in uncited if (rival := _counterpart(source, finding, submission))]
    for rival in rivals[:_MOST_RIVALS]:
        if infer(captioned([rival]), quote.text).contradiction >= _CONTRADICTED:
            return [rival]
    # To cite an amendment's other sentences is not to own up to it.
    quoted = {one for other in findings for one in other.quotes}
    others = [source for source in others if source.evidence.source != quote.source.evidence.source]
    amending = (one for source in others for one in _amending(source, finding, submission))
    return [sentence for sentence in amending if sentence not in quoted][:1]


def _main_quote(finding: Finding) -> Sentence:
    """Another may only give the document's title or date."""
    return max(
        finding.quotes,
        key=lambda quote: overlap(finding.terms, quote.keys - quote.source.title_keys),
    )


def _counterpart(source: Source, finding: Finding, submission: Submission) -> Sentence | None:
    """The sentence that stands in the quote's place in another version."""
    quote = _main_quote(finding)
    words = [term for term in analyse(quote.text, "en").terms if not term.text[0].isdigit()]
    # Contracts on one template differ in everything, and a name says which one is meant.
    asked = [term for term in submission.question.terms if term.within(quote.source.keys)]
    named = [t for t in finding.terms if t.within(quote.source.title_keys) and t.text.istitle()]
    if not words or outside([*asked, *named], source.keys):
        return None
    best = max(source.sentences, key=lambda one: coverage(words, one.keys), default=None)
    is_alike = best and best.text != quote.text and coverage(words, best.keys) >= _SAME_SUBJECT
    return best if is_alike else None


def _amending(source: Source, finding: Finding, submission: Submission) -> list[Sentence]:
    """An amendment shares few words with what it amends, but gives its reference and a value."""
    claimed = [value for value in find_values(finding.claim.text, "en") if value.kind != "code"]
    amending = [
        sentence
        for sentence in source.sentences
        if _AMENDS.search(sentence.text) and not sentence.is_row
        if any(differ(one, other) for one in claimed for other in find_values(sentence.text, "en"))
    ]
    return amending if amending and _refers_to(source, finding.quotes[0].source, submission) else []


def _refers_to(source: Source, cited: Source, submission: Submission) -> bool:
    name = cited.evidence.source
    document = [s for s in submission.sources.values() if s.evidence.source == name]
    codes = [v.text for v in find_values(source.evidence.text, "en") if v.kind == "code"]
    return any(analyse(code, "en").keys <= keys_of(document) for code in codes)
