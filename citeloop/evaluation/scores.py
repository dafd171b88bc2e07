"""The measures of an evaluation."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from statistics import fmean

from citeloop.schemas import Outcome, Response, SearchMode

CUT_OFF = 10


class RetrievalScores(Response):
    """Means over the questions that have a relevant document, by document and not by chunk."""

    ndcg_at_10: float
    recall_at_10: float
    mrr_at_10: float


class Attempt(Response):
    """What became of one question."""

    id: str
    answerable: bool
    outcome: Outcome | None
    """None: the run failed, and `answer` says why."""
    answer: str
    correct: bool = False
    """It was answered, and holds one of the expected answers."""
    cites_support: bool = False
    """It was answered, and cites one of the supporting documents."""


class AnswerScores(Response):
    answerable: int
    correct: int
    cites_support: int
    wrongly_declined: int
    unanswerable: int
    rightly_declined: int
    failed: int
    attempts: list[Attempt]


class Evaluation(Response):
    documents: int
    questions: int
    embedder: str
    retrieval: dict[SearchMode, RetrievalScores]
    answers: AnswerScores | None = None

    def lines(self) -> list[str]:
        lines = [f"{self.documents:,} documents, {self.questions:,} questions, {self.embedder}"]
        if self.retrieval:
            lines.append("mode     nDCG@10  recall@10  MRR@10")
        for mode, s in self.retrieval.items():
            lines.append(f"{mode:8} {s.ndcg_at_10:7.3f} {s.recall_at_10:10.3f} {s.mrr_at_10:7.3f}")
        if a := self.answers:
            lines += [
                f"{a.answerable} answerable: {a.correct} right, {a.cites_support} cite a "
                f"supporting document, {a.wrongly_declined} declined",
                f"{a.unanswerable} unanswerable: {a.rightly_declined} declined",
            ]
            if failed := [attempt for attempt in a.attempts if attempt.outcome is None]:
                lines.append(f"{len(failed)} failed, the first with: {failed[0].answer}")
        return lines


def score_retrieval(runs: Sequence[tuple[Sequence[str], Mapping[str, int]]]) -> RetrievalScores:
    """Each run is a ranking of documents, and the grades of the relevant ones."""
    ndcg, recall, reciprocal_rank = [], [], []
    for ranking, grades in runs:
        gains = [grades.get(document, 0) for document in ranking[:CUT_OFF]]
        ndcg.append(_dcg(gains) / _dcg(sorted(grades.values(), reverse=True)[:CUT_OFF]))
        recall.append(sum(gain > 0 for gain in gains) / len(grades))
        reciprocal_rank.append(next((1 / rank for rank, gain in enumerate(gains, 1) if gain), 0))
    return RetrievalScores(
        ndcg_at_10=fmean(ndcg), recall_at_10=fmean(recall), mrr_at_10=fmean(reciprocal_rank)
    )


def score_answers(attempts: Sequence[Attempt]) -> AnswerScores:
    answerable = [attempt for attempt in attempts if attempt.answerable]
    unanswerable = [attempt for attempt in attempts if not attempt.answerable]
    return AnswerScores(
        answerable=len(answerable),
        correct=sum(attempt.correct for attempt in answerable),
        cites_support=sum(attempt.cites_support for attempt in answerable),
        wrongly_declined=sum(attempt.outcome == "declined" for attempt in answerable),
        unanswerable=len(unanswerable),
        rightly_declined=sum(attempt.outcome == "declined" for attempt in unanswerable),
        failed=sum(attempt.outcome is None for attempt in attempts),
        attempts=list(attempts),
    )


def holds_answer(answer: str, expected: Sequence[str]) -> bool:
    """By whole words, so that 27 is not found in 127, nor 1 in the marker [1]."""
    words = _words(re.sub(r"\[\d+\]", " ", answer))
    return any(wanted.strip() and wanted in words for wanted in map(_words, expected))


def _words(text: str) -> str:
    """Each Chinese or Japanese character counts as a word. Articles do not count."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", text).casefold())
    words = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text)
    return f" {' '.join(word for word in words if word not in ('a', 'an', 'the'))} "


def _dcg(gains: Sequence[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
