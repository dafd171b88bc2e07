"""Finds, with no judge, another document that says otherwise: an amendment or another version."""

from agent.check.claims import Submission
from agent.check.entailment import Infer
from agent.check.findings import Finding
from agent.check.values import differ, find_values
from agent.evidence.source import Sentence, Source, captioned, keys_of
from agent.evidence.terms import analyse, coverage, outside

_SAME_SUBJECT = 0.6
_CONTRADICTED = 0.8
_MOST_RIVALS = 2


def find_conflicts(finding: Finding, submission: Submission, infer: Infer) -> list[Sentence]:
    """Sentences that contradict a claim, from documents that the answer does not cite."""
    if finding.claim.introduces or submission.language != "en":
        return []
    cited = {source.evidence.source for source in [*submission.cited, *finding.sources]}
    rivals = [
        rival
        for source in submission.sources.values()
        if source.evidence.kind == "document" and source.evidence.source not in cited
        if (rival := _rival_in(source, finding, submission))
    ]
    quote = finding.quotes[0].text
    return [
        rival
        for rival in rivals[:_MOST_RIVALS]
        if infer(captioned([rival]), quote).contradiction >= _CONTRADICTED
    ]


def _rival_in(source: Source, finding: Finding, submission: Submission) -> Sentence | None:
    quote = finding.quotes[0]
    words = [term for term in analyse(quote.text, "en").terms if not term.text[0].isdigit()]
    # Contracts on one template differ in everything, and the question says which one is meant.
    asked = [term for term in submission.question.terms if term.within(quote.source.keys)]
    if words and not outside(asked, source.keys):
        best = max(source.sentences, key=lambda s: coverage(words, s.keys), default=None)
        if best and coverage(words, best.keys) >= _SAME_SUBJECT and best.text != quote.text:
            return best
    if not _refers_to(source, quote.source, submission):
        return None
    claimed = find_values(finding.claim.text, "en")
    for sentence in source.sentences:
        stated = find_values(sentence.text, "en")
        if any(differ(one, other) for one in claimed for other in stated if other.kind != "code"):
            return sentence
    return None


def _refers_to(source: Source, cited: Source, submission: Submission) -> bool:
    """An amendment shares few words with what it amends, but gives its reference."""
    name = cited.evidence.source
    document = [s for s in submission.sources.values() if s.evidence.source == name]
    codes = [v.text for v in find_values(source.evidence.text, "en") if v.kind == "code"]
    is_prose = not any(sentence.is_row for sentence in source.sentences)
    return is_prose and any(analyse(code, "en").keys <= keys_of(document) for code in codes)
