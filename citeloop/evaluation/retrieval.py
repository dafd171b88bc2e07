"""How well each search mode ranks the relevant documents."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import get_args

from citeloop.client import Client
from citeloop.evaluation.labelled_set import Case, Corpus
from citeloop.progress import Reporter
from citeloop.schemas import Response, SearchMode

CUT_OFF = 10
# Enough that ten documents are left when each one's chunks are collapsed.
_PASSAGES = 100


class RetrievalScores(Response):
    """Means over the questions that have a relevant document, by document and not by chunk."""

    ndcg_at_10: float
    recall_at_10: float
    mrr_at_10: float


def search_all(
    client: Client, corpus: Corpus, cases: Sequence[Case], reporter: Reporter
) -> dict[SearchMode, RetrievalScores]:
    judged = [case for case in cases if case.relevant]
    runs: dict[SearchMode, list[tuple[list[str], dict[str, int]]]] = {}
    for done, case in enumerate(judged, 1):
        for mode in get_args(SearchMode):
            passages = client.search(case.text, _PASSAGES, mode).results
            ranking = dict.fromkeys(corpus.id_of(passage.path) for passage in passages)
            runs.setdefault(mode, []).append((list(ranking), case.relevant))
        reporter.advance("Searching", done, len(judged))
    return {mode: score_retrieval(rankings) for mode, rankings in runs.items()}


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


def _dcg(gains: Sequence[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
