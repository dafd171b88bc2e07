"""Scores retrieval, answers and declining on a labelled set, through the real index and agent."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from citeloop import stack
from citeloop.evaluation.answers import ask_all
from citeloop.evaluation.labelled_set import Case, Corpus, read_cases, write_corpus
from citeloop.evaluation.scores import Evaluation, RetrievalScores, score_retrieval
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.encoders import prepare_embedder
from citeloop.knowledge.sync import sync_folder
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.schemas import SearchMode
from citeloop.settings import Settings

__all__ = ["Evaluation", "evaluate"]

_PASSAGES = 100
"""Enough that ten documents are left when each one's chunks are collapsed."""


def evaluate(
    folder: Path,
    settings: Settings,
    limit: int | None = None,
    reporter: Reporter = LOG_REPORTER,
    *,
    answers: bool = True,
) -> Evaluation:
    """A set with no corpus of its own asks about the data folder, and names documents by path.

    Either way it gets a knowledge base of its own, which is kept: a second run embeds nothing.
    """
    cases = read_cases(folder)[:limit]
    identity = f"{folder.resolve()}\0{settings.embedding_model}"
    name = f"eval-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:12]}"
    corpus = write_corpus(folder, settings.home / "evaluations" / name) or Corpus(settings.data)
    settings = settings.replace(data=corpus.folder, knowledge_base=name)
    prepare_embedder(settings, reporter)
    answers = answers and cases[0].answers is not None
    parts = {"chroma", "model"} if answers else {"chroma"}
    with stack.hold(settings, parts, reporter=reporter) as settings:
        synced = sync_folder(settings, reporter=reporter)
        for problem in synced.failed + synced.skipped:
            reporter.say(f"{problem.path} is left out. {problem.reason}")
        knowledge = KnowledgeBase(settings)
        return Evaluation(
            documents=knowledge.state().ready,
            questions=len(cases),
            embedder=knowledge.embedder.name,
            retrieval=_retrieval(knowledge, corpus, cases, reporter),
            answers=ask_all(settings, corpus, cases, reporter) if answers else None,
        )


def _retrieval(
    knowledge: KnowledgeBase, corpus: Corpus, cases: Sequence[Case], reporter: Reporter
) -> dict[SearchMode, RetrievalScores]:
    judged = [case for case in cases if case.relevant]
    runs: dict[SearchMode, list[tuple[list[str], dict[str, int]]]] = {}
    for done, case in enumerate(judged, 1):
        for mode in get_args(SearchMode):
            passages = knowledge.search(case.text, _PASSAGES, mode).results
            ranking = dict.fromkeys(corpus.id_of(passage.path) for passage in passages)
            runs.setdefault(mode, []).append((list(ranking), case.relevant))
        reporter.advance("Searching", done, len(judged))
    return {mode: score_retrieval(rankings) for mode, rankings in runs.items()}
