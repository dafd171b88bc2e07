"""Decides whether a draft may leave as an answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from agent.check import talk
from agent.check.bearing import measure, window
from agent.check.citations import cite
from agent.check.draft import parse_draft
from agent.check.examination import Examination, FaultError, Findings
from agent.check.judge import Judge, judge_answer, judge_small_talk
from agent.check.language import Language
from agent.check.question import Question
from agent.check.source import Sentence, Source, rank, sentences_of
from agent.check.terms import analyse, coverage, outside, overlap
from agent.evidence import Evidence, Ledger
from citeloop.knowledge.encoders import CrossEncoder
from citeloop.schemas import Citation

# The confidence of an answer that only the judge could vouch for.
_JUDGED = 0.75
# Below this, evidence is so far from the question that no judge is asked.
_HOPELESS = 0.25
_CANDIDATES = 3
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


class Excerpt(NamedTuple):
    """A sentence of one of several texts."""

    index: int  # type: ignore[assignment]
    start: int
    end: int
    score: float


class AnswerCheck:
    """One serves every run of a process. Its work is done in threads."""

    def __init__(self, relevance: CrossEncoder) -> None:
        # Reflection, a second draft and the nearest passages all ask about the same pairs.
        self._score = lru_cache(maxsize=4096)(lambda *pair: relevance.score([pair])[0])
        self._relevance = relevance

    async def review(
        self,
        question: str,
        draft: str,
        ledger: Ledger,
        *,
        threshold: float,
        judge: Judge | None = None,
        earlier: Sequence[str] = (),
        standalone: str | None = None,
    ) -> Review:
        """`earlier` are the thread's questions so far; `standalone` is this one, rewritten."""

        def examine() -> tuple[Examination, Findings | Review]:
            asked = Question.read(question, earlier, standalone, reply=draft)
            examination = Examination(asked, parse_draft(draft), ledger, self._score)
            return examination, _examine(examination, Question.read(question))

        examination, outcome = await asyncio.to_thread(examine)
        if isinstance(outcome, Findings):
            return await _decide(examination, outcome, ledger, threshold, judge)
        is_chat = not (len(ledger) or examination.draft.cited or Question.read(question).is_request)
        if outcome.verdict == "rejected" and judge and is_chat and examination.names_nothing():
            if await judge_small_talk(judge, question, draft):
                return Review("replied", examination.draft.text)
        return outcome

    async def strength(self, question: str, evidence: Sequence[Evidence]) -> float:
        """The confidence that an answer from the best of this evidence could reach."""
        ranked = await asyncio.to_thread(self._rank, question, evidence, _CANDIDATES - 1)
        return ranked[0][0] if ranked else 0.0

    async def nearest(self, question: str, ledger: Ledger, k: int = 3) -> list[Citation]:
        """The sentences that came closest to an answer, best first."""
        evidence = [item for item in ledger if item.form not in ("listing", "totals")]
        ranked = await asyncio.to_thread(self._rank, question, evidence, k + 1)
        return [citation for _, sentence in ranked[:k] for citation in cite([sentence])]

    async def best_sentences(self, question: str, texts: Sequence[str], k: int) -> list[Excerpt]:
        """For a model that can read only a few. Best first."""
        return await asyncio.to_thread(self._best_sentences, question, texts, k)

    def _rank(
        self, question: str, evidence: Sequence[Evidence], most: int
    ) -> list[tuple[float, Sentence]]:
        """Shared terms pick the few sentences that are worth the cross-encoder's time."""
        asked = Question.read(question)
        sources = [Source(item, asked.language) for item in evidence]
        best = [s for source in sources for s in rank(source.sentences, asked.terms)[:1]]
        best.sort(key=lambda s: -overlap(asked.terms, s.wording.keys | s.source.title_keys))
        scored = [(measure(asked, [sentence], self._score), sentence) for sentence in best[:most]]
        return sorted(scored, key=lambda pair: -pair[0])

    def _best_sentences(self, question: str, texts: Sequence[str], k: int) -> list[Excerpt]:
        asked = Question.read(question)
        sources = [
            Source(Evidence(n=index, source="", version="", text=text), asked.language)
            for index, text in enumerate(texts)
        ]
        candidates = rank(sentences_of(sources), asked.terms)[: 4 * k]
        scores = [overlap(asked.terms, sentence.wording.keys) for sentence in candidates]
        if {asked.language, *(source.language for source in sources)} == {"en"}:
            scores = self._relevance.score([(question, s.text) for s in candidates])
        excerpts = [
            Excerpt(sentence.source.n, sentence.start, sentence.end, score)
            for sentence, score in zip(candidates, scores, strict=True)
        ]
        return sorted(excerpts, key=lambda excerpt: -excerpt.score)[:k]


def _examine(examination: Examination, message: Question) -> Findings | Review:
    draft = examination.draft
    if examination.declines():
        is_clean = not draft.cited and not examination.claims()
        return Review("declined", draft.text if is_clean else "")
    if not draft.statements:
        return _reject("The answer is empty.")
    if not draft.cited:
        asks_back = any(talk.asks_back(statement.text) for statement in draft.statements)
        assents = message.is_yes_or_no and talk.is_assent(draft.statements[0].text)
        if examination.claims() or (message.is_request and (assents or not asks_back)):
            return _reject("The answer cites no evidence.")
        return Review("replied", draft.text)
    try:
        return examination.run()
    except FaultError as fault:
        return _reject(str(fault))


async def _decide(
    examination: Examination,
    findings: Findings,
    ledger: Ledger,
    threshold: float,
    judge: Judge | None,
) -> Review:
    confidence, question = findings.bearing, examination.question
    is_weak = confidence < threshold
    is_open = threshold <= _JUDGED and (
        confidence >= _HOPELESS or _may_be_reworded(question, findings)
    )
    ruling = None
    if judge and (is_open if is_weak else findings.doubts):
        ruling = await judge_answer(
            judge,
            "\n".join([*question.earlier[-2:], question.text]),
            [statement.text for statement in findings.supports],
            [window([quote]) for quote in findings.quotes],
        )
    if ruling:
        confidence = max(confidence, _JUDGED)
    elif failed := [doubt for doubt in findings.doubts if ruling is False or not doubt.passes]:
        return _reject(failed[0].reason)
    if confidence < threshold:
        if examination.gaps:
            return Review("declined", confidence=confidence)
        reason = "The evidence that the answer cites does not bear on the question closely enough."
        return _reject(reason, confidence)
    return _accept(examination, findings, ledger, confidence)


def _may_be_reworded(question: Question, findings: Findings) -> bool:
    """Whether the model found its evidence in another language, or under other words.

    The search proves nothing, so all that it can earn is a hearing.
    """
    for quote in findings.quotes:
        source = quote.source
        searched = analyse(source.evidence.query or "", source.language).terms
        own_words = outside(searched, question.keys)
        if source.language != question.language or (
            own_words and coverage(searched, source.keys) > 0.5
        ):
            return True
    return False


def _accept(
    examination: Examination, findings: Findings, ledger: Ledger, confidence: float
) -> Review:
    used = {
        statement: list(dict.fromkeys(quote.source.n for quote in support.quotes))
        for statement, support in findings.supports.items()
        if support.quotes
    }
    answer = examination.draft.with_markers(used)
    cut_off = [
        evidence
        for evidence in (quote.source.evidence for quote in findings.quotes)
        if ledger.is_cut_off(evidence) and evidence.form != "totals"
    ]
    is_list = any(statement.shape == "item" for statement in used)
    partial = bool(cut_off) and (
        examination.question.is_survey
        or is_list
        or any(evidence.form == "listing" for evidence in cut_off)
        or sum(evidence.form == "match" for evidence in cut_off) > 1
    )
    if partial:
        answer += "\n\n" + _PARTIAL_NOTES.get(examination.language, _PARTIAL_NOTES["en"])
    return Review("answered", answer, cite(findings.quotes), confidence, partial)


def _reject(reason: str, confidence: float = 0.0) -> Review:
    return Review("rejected", confidence=confidence, reason=f"{reason} {_HOW_TO_CITE}")
