"""Decides whether a draft may leave as an answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from agent.check import talk
from agent.check.bearing import window
from agent.check.citations import cite
from agent.check.doubts import FaultError
from agent.check.draft import parse_draft
from agent.check.examination import Findings, examine
from agent.check.judge import Judge, judge_answer, judge_small_talk
from agent.check.question import Question
from agent.check.reading import Reading
from agent.check.second_opinion import second_opinion
from agent.check.shortlist import Excerpt, rank_evidence, rank_excerpts
from agent.check.source import Source
from agent.check.terms import analyse, coverage, outside
from agent.evidence.language import Language
from agent.evidence.ledger import Ledger, LedgerEntry
from citeloop.inference.encoders import AnswerFinder, CrossEncoder
from citeloop.schemas import Citation

# The confidence of an answer that only the judge could vouch for.
_JUDGED = 0.75
# Below this, evidence is so far from the question that no judge is asked.
_HOPELESS = 0.25
_BESIDE_THE_POINT = (
    "The evidence that the answer cites does not bear on the question closely enough."
)
_HOW_TO_CITE = (
    "State only what the evidence says and end each sentence with its marker, such as [1]. "
    "Search further if you need to, or say that you could not find the answer."
)
_PARTIAL_NOTES: dict[Language, str] = {
    "en": "This answer is partial: it rests on results that were cut off.",
    "de": "Diese Antwort ist unvollständig: Sie beruht auf gekürzten Ergebnissen.",
    "ru": "Ответ неполный: он основан на сокращённых результатах.",
    "zh": "此回答不完整：它所依据的结果已被截断。",
}


@dataclass(frozen=True)
class Review:
    verdict: Literal["answered", "replied", "declined", "rejected"]
    answer: str = ""
    """What may be released. Empty for a rejected draft, and for a decline that states facts."""
    citations: list[Citation] = field(default_factory=list)
    confidence: float = 0.0
    partial: bool = False
    reason: str = ""
    """Why it was rejected, written for the model."""


class AnswerCheck:
    """One serves every run of a process. Its work is done in threads."""

    def __init__(self, relevance: CrossEncoder, finder: AnswerFinder | None = None) -> None:
        """`finder` gives a second opinion on each answer, for a model that cannot judge."""
        self._relevance, self._finder = relevance, finder
        # Reflection, a second draft and the nearest passages all ask about the same pairs.
        self._score = lru_cache(maxsize=4096)(lambda *pair: relevance.score([pair])[0])

    async def review(
        self,
        question: str,
        draft: str,
        ledger: Ledger,
        *,
        threshold: float,
        judge: Judge | None = None,
        earlier: Sequence[str] = (),
    ) -> Review:
        """`earlier` are the thread's questions so far, oldest first."""
        reading, outcome = await asyncio.to_thread(self._examine, question, earlier, draft, ledger)
        if isinstance(outcome, Findings):
            return await _decide(reading, outcome, ledger, threshold, judge)
        if outcome is not None:
            return outcome
        if judge and await judge_small_talk(judge, question, draft):
            return Review("replied", reading.draft.text)
        return _reject("The answer cites no evidence.")

    async def strength(self, question: str, evidence: Sequence[LedgerEntry]) -> float:
        """The confidence that an answer from the best of this evidence could reach."""
        ranked = await asyncio.to_thread(rank_evidence, question, evidence, 2, self._score)
        return ranked[0][0] if ranked else 0.0

    async def nearest(self, question: str, ledger: Ledger, k: int = 3) -> list[Citation]:
        """The sentences that came closest to an answer, best first."""
        evidence = [item for item in ledger if item.form not in ("listing", "totals")]
        ranked = await asyncio.to_thread(rank_evidence, question, evidence, k + 1, self._score)
        return [citation for _, sentence in ranked[:k] for citation in cite([sentence])]

    async def best_sentences(self, question: str, texts: Sequence[str], k: int) -> list[Excerpt]:
        """For a model that can read only a few. Best first."""
        models = self._relevance, self._finder
        return await asyncio.to_thread(rank_excerpts, question, texts, k, *models)

    def _examine(
        self, message: str, earlier: Sequence[str], text: str, ledger: Ledger
    ) -> tuple[Reading, Findings | Review | None]:
        """None is for a reply that may be small talk, in words that are not known as such."""
        draft = parse_draft(text)
        reading = Reading(Question.read(message, earlier, reply=text), draft, ledger)
        if reading.declines:
            is_clean = not (draft.cited or reading.assertions or reading.gaps_say_more)
            return reading, Review("declined", draft.text if is_clean else "")
        if not draft.statements:
            return reading, _reject("The answer is empty.")
        if not draft.cited:
            return reading, _review_uncited(reading, Question.read(message))
        try:
            findings = examine(reading, self._score)
        except FaultError as fault:
            return reading, _reject(str(fault))
        if self._finder and (doubt := second_opinion(reading.question, findings, self._finder)):
            findings.doubts.append(doubt)
        return reading, findings


def _review_uncited(reading: Reading, message: Question) -> Review | None:
    texts = [statement.text for statement in reading.draft.statements]
    assents = message.is_yes_or_no and talk.is_assent(texts[0])
    evades = message.is_request and (assents or not any(map(talk.asks_back, texts)))
    if not reading.assertions and not evades:
        return Review("replied", reading.draft.text)
    if message.is_request or reading.sources or not reading.names_nothing:
        return _reject("The answer cites no evidence.")
    return None


async def _decide(
    reading: Reading, findings: Findings, ledger: Ledger, threshold: float, judge: Judge | None
) -> Review:
    confidence, question, ruling = findings.bearing, reading.question, None
    if judge and _is_open(question, findings, threshold):
        ruling = await judge_answer(
            judge,
            "\n".join([*question.earlier[-2:], question.text]),
            [statement.text for statement in reading.assertions],
            [window([quote]) for quote in findings.quotes],
        )
    if ruling:
        confidence = max(confidence, _JUDGED)
    elif failed := [doubt for doubt in findings.doubts if ruling is False or not doubt.passes]:
        return _reject(failed[0].reason)
    if confidence >= threshold:
        return _accept(reading, findings, ledger, confidence)
    if reading.gaps:
        return Review("declined", confidence=confidence)
    return _reject(_BESIDE_THE_POINT, confidence)


def _is_open(question: Question, findings: Findings, threshold: float) -> bool:
    """Whether a ruling could change the verdict."""
    if findings.bearing >= threshold:
        return bool(findings.doubts)
    is_reworded = any(_may_be_reworded(question, quote.source) for quote in findings.quotes)
    return threshold <= _JUDGED and (findings.bearing >= _HOPELESS or is_reworded)


def _may_be_reworded(question: Question, source: Source) -> bool:
    """Whether the model found its evidence in another language, or under other words.

    The search proves nothing, so all that it can earn is a hearing.
    """
    searched = analyse(source.evidence.query or "", source.language).terms
    found = bool(outside(searched, question.keys)) and coverage(searched, source.keys) > 0.5
    return found or source.language != question.language


def _accept(reading: Reading, findings: Findings, ledger: Ledger, confidence: float) -> Review:
    answer = reading.draft.with_markers(
        {
            statement: list(dict.fromkeys(quote.source.n for quote in support.quotes))
            for statement, support in findings.supports.items()
        }
    )
    if partial := _is_partial(reading.question, findings, ledger):
        answer += "\n\n" + _PARTIAL_NOTES.get(reading.language, _PARTIAL_NOTES["en"])
    return Review("answered", answer, cite(findings.quotes), confidence, partial)


def _is_partial(question: Question, findings: Findings, ledger: Ledger) -> bool:
    """One fact from a cut-off result is still whole. A list or a summary is not."""
    sources = {quote.source for quote in findings.quotes}
    forms = [source.evidence.form for source in sources if ledger.is_cut_off(source.evidence)]
    if not set(forms) - {"totals"}:
        return False
    if any(statement.shape == "item" for statement in findings.supports):
        return True
    wants_all = question.is_survey or "listing" in forms
    return forms.count("match") > 1 or (wants_all and not question.wants_quantity)


def _reject(reason: str, confidence: float = 0.0) -> Review:
    return Review("rejected", confidence=confidence, reason=f"{reason} {_HOW_TO_CITE}")
