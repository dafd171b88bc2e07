"""Turns the findings on a draft's claims into its verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from agent.check import talk
from agent.check.answer import write_answer
from agent.check.bridge import find_bridge, find_partner
from agent.check.claims import Submission
from agent.check.draft import Statement
from agent.check.findings import Finding
from agent.check.judge import Ruling
from agent.check.notes import CONFLICT, CUT_OFF, LEFT_OUT
from agent.check.relevance import Relevance
from agent.check.second_opinion import second_opinion
from agent.check.values import find_values
from agent.evidence.question import Question
from agent.evidence.terms import analyse, outside
from agent.guardrails import MASK
from citeloop.inference.encoders import AnswerFinder
from citeloop.schemas import Citation, Claim

_CONVINCING = 0.9
_JUDGED_RELEVANT = 0.85
_JUDGED_IRRELEVANT = 0.3
_LIKELY = 0.7
_FAULTS_NAMED = 5
_LONGEST_QUOTE = 120
_BESIDE_THE_POINT = (
    "The evidence that the answer cites does not bear on the question closely enough."
)
_HOW_TO_CITE = (
    "State only what the evidence says and end each sentence with its marker, such as [1]. "
    "Search further if you need to, or say that you could not find the answer."
)


@dataclass(frozen=True)
class Review:
    verdict: Literal["answered", "replied", "declined", "rejected"]
    answer: str = ""
    """What may be released. Empty for a rejected draft, and for a decline that states facts."""
    citations: list[Citation] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    confidence: float = 0.0
    partial: bool = False
    reason: str = ""
    """Why it was rejected, written for the model."""
    notices: list[str] = field(default_factory=list)
    """For the trace."""
    remainder: "Review | None" = None
    """Of a rejected draft, the verified claims as an answer, if they still are one."""


def reject(reason: str, confidence: float = 0.0) -> Review:
    return Review("rejected", confidence=confidence, reason=f"{reason} {_HOW_TO_CITE}")


@dataclass(frozen=True)
class Decision:
    submission: Submission
    rulings: Mapping[Statement, Ruling]
    threshold: float
    relevance: Relevance
    finder: AnswerFinder | None

    def verdict(self, findings: Sequence[Finding]) -> Review:
        failed = [finding.claim for finding in findings if not finding.holds]
        objections = [text for finding in findings if (text := _objection(finding))]
        if not objections:
            return self._deliver(findings, [])
        rest = self._deliver([f for f in findings if f.holds], self._with_dependants(failed))
        if rest.verdict != "answered" and self.submission.gives_up:
            return Review("declined", self.submission.decline)
        rejection = reject(" ".join(objections[:_FAULTS_NAMED]))
        # Code with a line left out is other code.
        remains = rest.verdict == "answered" and not (failed and "```" in rest.answer)
        return replace(rejection, remainder=rest if remains else None)

    def _deliver(self, verified: Sequence[Finding], left_out: Sequence[Statement]) -> Review:
        submission = self.submission
        verified = [finding for finding in verified if finding.claim not in left_out]
        stating = [finding for finding in verified if not finding.claim.introduces]
        if not (findings := stating if stating or left_out else verified):
            return reject("The answer states nothing.")
        if objection := self._lacks_substance(findings):
            return reject(objection)
        if partner := find_partner(submission, [q for f in findings for q in f.quotes]):
            findings[0].quotes.append(partner)
        relevance = self._relevance(findings, is_remainder=bool(left_out))
        confidence = min(relevance, *(finding.support for finding in findings))
        if confidence < self.threshold:
            if submission.gaps:
                return Review("declined", submission.decline, confidence=confidence)
            weakest = min(findings, key=lambda finding: finding.support)
            unsure = f"{_quoted(weakest.claim)} must keep closer to the evidence."
            return reject(_BESIDE_THE_POINT if relevance < self.threshold else unsure, confidence)
        finder = None if self.rulings else self.finder
        if finder and (objection := second_opinion(submission, findings, relevance, finder)):
            return reject(objection)
        answer, citations, claims = write_answer(submission.draft, findings, left_out)
        partial = LEFT_OUT if left_out else CUT_OFF if self._is_cut_off(findings) else None
        notes = [partial[submission.language]] if partial else []
        if rivals := sorted({s.source.n for finding in findings for s in finding.conflicts}):
            notes.insert(0, CONFLICT[submission.language].format("".join(f"[{n}]" for n in rivals)))
        answer = "\n\n".join([answer, *notes])
        return Review("answered", answer, citations, claims, confidence, bool(partial))

    def _with_dependants(self, failed: Sequence[Statement]) -> list[Statement]:
        """What cannot stand without the claims that failed.

        That is a yes or no, "three rules:" above two, and a table whose cells seem to be mixed up.
        """
        statements = self.submission.draft.statements if failed else []
        cells = Counter(claim.table for claim in failed if claim.table)
        kept = {s.table for s in statements if s.shape == "cell" and s not in failed}
        lost_tables = {table for table, count in cells.items() if count > 1 or table not in kept}
        shortened = {claim.lead_in for claim in failed}
        listing = {s.lead_in for s in statements if s not in failed}
        return [
            one
            for one in statements
            if one in failed
            or one.table in lost_tables
            or talk.is_verdict(one.text)
            or (one in shortened and (one not in listing or find_values(one.text, "en")))
        ]

    def _lacks_substance(self, findings: Sequence[Finding]) -> str | None:
        """An answer adds something to its question. A judge would have seen to that."""
        question = self.submission.question
        said = " ".join(finding.claim.text for finding in findings)
        evidence = [quote.source.evidence for finding in findings for quote in finding.quotes]
        if question.wants_inventory and not any(
            item.kind == "tool" or item.source.rpartition("/")[2] in said for item in evidence
        ):
            return "The answer names no document. Read the folder . to list them."
        if self.rulings or question.offers_answers or MASK in said:
            return None
        adds = analyse(said, self.submission.language).keys - question.keys
        return None if adds else "The answer only repeats the question."

    def _relevance(self, findings: Sequence[Finding], *, is_remainder: bool) -> float:
        question = self.submission.question
        quotes = list(dict.fromkeys(quote for finding in findings for quote in finding.quotes))
        estimate = Relevance(self.relevance.score)
        rulings = [self.rulings.get(finding.claim) for finding in findings]
        opinions = {ruling and ruling.answers_question for ruling in rulings}
        if True in opinions:
            return max(estimate.measure(question, quotes), _JUDGED_RELEVANT)
        if opinions == {False}:
            return _JUDGED_IRRELEVANT
        # So that a copied sentence on the very subject does not load the entailment model.
        is_read = any(finding.checked_by == "entailment" for finding in findings)
        # A fragment was read as the answer to its question, and the finder has a test of its own.
        is_strict = is_remainder or not (self.finder or findings[0].is_fragment)
        gauge = replace(self.relevance, is_strict=is_strict)
        if not is_read and estimate.is_evident(question, quotes):
            gauge = estimate
        relevance = gauge.measure(question, quotes)
        if relevance < _CONVINCING and (said := _own_words(findings, question)):
            relevance = max(relevance, estimate.measure(question, quotes, said))
        if bridge := find_bridge(self.submission, quotes):
            joint = gauge.measure(question, [bridge, *quotes])
            if joint > max(relevance, _LIKELY):
                findings[0].quotes.append(bridge)
                return joint
        return relevance

    def _is_cut_off(self, findings: Sequence[Finding]) -> bool:
        """One fact from a cut-off result is still whole. A list or a summary is not."""
        question, ledger = self.submission.question, self.submission.ledger
        sources = {quote.source for finding in findings for quote in finding.quotes}
        whole = question.wants_content and not question.names_page
        evidence = (source.evidence for source in sources)
        forms = [item.form for item in evidence if ledger.is_cut_off(item, whole_document=whole)]
        if not set(forms) - {"totals"}:
            return False
        if "table" in forms or any(f.claim.shape in ("item", "cell") for f in findings):
            return True
        wants_all = question.is_survey or "listing" in forms
        return forms.count("match") > 1 or (wants_all and not question.wants_quantity)


def _own_words(findings: Sequence[Finding], question: Question) -> str:
    """The claims that show their relevance better than their quotes do.

    Those are a sum, a count, a translation, and an entailed claim with all of the question in it.
    """

    def counts(finding: Finding) -> bool:
        sources = [quote.source for quote in finding.quotes]
        if any(s.language != question.language or s.evidence.form == "totals" for s in sources):
            return True
        keys = analyse(finding.claim.in_full, question.language).keys
        restates = finding.support >= _CONVINCING and not outside(question.terms, keys)
        return bool(finding.values.operands) or (restates and finding.checked_by == "entailment")

    return " ".join(finding.claim.in_full for finding in findings if counts(finding))


def _objection(finding: Finding) -> str | None:
    if finding.fault:
        return f"{_quoted(finding.claim)} {finding.fault}."
    for rival in finding.conflicts:
        return (
            f'{_quoted(finding.claim)} conflicts with [{rival.source.n}], which says "{rival.text}"'
            " Say that the sources differ, and which one applies, and cite both."
        )
    return None


def _quoted(claim: Statement) -> str:
    text = claim.in_full
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[: _LONGEST_QUOTE - 3]}..."'
