"""What `eval` prints: as JSON, the model itself."""

from citeloop.evaluation.answer_scores import AnswerScores
from citeloop.evaluation.retrieval import RetrievalScores
from citeloop.schemas import Response, SearchMode
from citeloop.wording import plural


class Evaluation(Response):
    documents: int
    questions: int
    embedder: str | None = None
    """None for a remote service, which does not say."""
    model: str | None = None
    retrieval: dict[SearchMode, RetrievalScores]
    answers: AnswerScores | None = None

    def lines(self) -> list[str]:
        sizes = plural(self.documents, "document"), plural(self.questions, "question")
        lines = [", ".join(filter(None, [*sizes, self.embedder, self.model]))]
        if self.retrieval:
            lines += ["", "mode     nDCG@10  recall@10  MRR@10"]
        for mode, s in self.retrieval.items():
            lines.append(f"{mode:8} {s.ndcg_at_10:7.3f} {s.recall_at_10:10.3f} {s.mrr_at_10:7.3f}")
        if self.answers:
            lines += ["", *_answer_lines(self.answers), *_threshold_lines(self.answers)]
        return lines


def _answer_lines(scores: AnswerScores) -> list[str]:
    shares = {
        "accuracy": scores.accuracy,
        "precision": scores.precision,
        "declined, answerable": scores.declined_answerable,
        "declined, unanswerable": scores.declined_unanswerable,
        "cite a supporting document": scores.cites_support,
        "valid citations": scores.valid_citations,
    }
    lines = [
        f"{label:27} {_percent(share.rate):>6}  ({share.count:,} of {share.total:,})"
        for label, share in shares.items()
    ]
    if cost := scores.mean_cost:
        lines.append(
            f"a question takes {cost.steps:.1f} steps, {cost.input_tokens:,.0f} tokens in, "
            f"{cost.output_tokens:,.0f} out, and {cost.seconds:.1f} s"
        )
    if failed := [attempt for attempt in scores.attempts if attempt.outcome is None]:
        lines.append(f"{len(failed):,} failed, the first with: {failed[0].answer}")
    return lines


def _threshold_lines(scores: AnswerScores) -> list[str]:
    rows = [
        f"{row.threshold:9.2f} {_percent(row.coverage.rate):>9} {_percent(row.precision.rate):>10}"
        for row in scores.by_threshold
    ]
    return ["", "threshold  coverage  precision", *rows] if rows else []


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"
