"""The measures of the agent's answers."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Self

from citeloop.schemas import Outcome, Response, Usage

_THRESHOLDS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Attempt(Response):
    """What became of one question."""

    id: str
    answerable: bool
    outcome: Outcome | None = None
    """None: the run failed, and `answer` says why."""
    answer: str = ""
    confidence: float = 0
    right: bool = False
    """It was answered, and holds one of the expected answers."""
    cites_support: bool = False
    """It was answered, and cites one of the supporting documents."""
    citations: int = 0
    """Those of documents. Others have no text to be held against."""
    valid_citations: int = 0
    steps: int = 0
    usage: Usage = Usage()
    seconds: float = 0


class Share(Response):
    count: int
    total: int
    rate: float | None
    """None when there was nothing to count."""

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        return cls(count=count, total=total, rate=count / total if total else None)


class Cost(Response):
    steps: float
    input_tokens: float
    output_tokens: float
    seconds: float


class ThresholdScores(Response):
    """If only the answers of at least this confidence had been given."""

    threshold: float
    coverage: Share
    precision: Share


class AnswerScores(Response):
    accuracy: Share
    """Right answers, of the answerable questions."""
    precision: Share
    """Right answers, of all that were given. One to an unanswerable question is wrong."""
    declined_answerable: Share
    declined_unanswerable: Share
    cites_support: Share
    """Of the answers to answerable questions."""
    valid_citations: Share
    mean_cost: Cost | None
    """Of the runs that did not fail."""
    failed: int
    by_threshold: list[ThresholdScores]
    attempts: list[Attempt]


def score_answers(attempts: Sequence[Attempt]) -> AnswerScores:
    answerable = [attempt for attempt in attempts if attempt.answerable]
    unanswerable = [attempt for attempt in attempts if not attempt.answerable]
    answered = [attempt for attempt in attempts if attempt.outcome == "answered"]
    ended = [attempt for attempt in attempts if attempt.outcome]
    return AnswerScores(
        accuracy=_share(attempt.right for attempt in answerable),
        precision=_share(attempt.right for attempt in answered),
        declined_answerable=_share(attempt.outcome == "declined" for attempt in answerable),
        declined_unanswerable=_share(attempt.outcome == "declined" for attempt in unanswerable),
        cites_support=_share(attempt.cites_support for attempt in answered if attempt.answerable),
        valid_citations=Share.of(
            sum(attempt.valid_citations for attempt in answered),
            sum(attempt.citations for attempt in answered),
        ),
        mean_cost=_mean_cost(ended) if ended else None,
        failed=len(attempts) - len(ended),
        by_threshold=_by_threshold(answered, len(attempts)) if answered else [],
        attempts=list(attempts),
    )


def _share(findings: Iterable[bool]) -> Share:
    found = list(findings)
    return Share.of(sum(found), len(found))


def _mean_cost(attempts: Sequence[Attempt]) -> Cost:
    return Cost(
        steps=fmean(attempt.steps for attempt in attempts),
        input_tokens=fmean(attempt.usage.input_tokens for attempt in attempts),
        output_tokens=fmean(attempt.usage.output_tokens for attempt in attempts),
        seconds=fmean(attempt.seconds for attempt in attempts),
    )


def _by_threshold(answered: Sequence[Attempt], questions: int) -> list[ThresholdScores]:
    """From the highest threshold that every answer meets: the run withheld what lay below."""
    least = min(attempt.confidence for attempt in answered)
    first = max(threshold for threshold in _THRESHOLDS if threshold <= least)
    rows = []
    for threshold in _THRESHOLDS[_THRESHOLDS.index(first) :]:
        kept = [attempt.right for attempt in answered if attempt.confidence >= threshold]
        coverage = Share.of(len(kept), questions)
        rows.append(ThresholdScores(threshold=threshold, coverage=coverage, precision=_share(kept)))
    return rows
