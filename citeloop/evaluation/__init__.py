"""Scores retrieval, answers and declining on a labelled set, through the service's own API."""

import hashlib
from pathlib import Path

from citeloop.client import Client
from citeloop.errors import CiteloopError, InvalidInputError
from citeloop.evaluation.answer_scores import score_answers
from citeloop.evaluation.attempt_log import open_attempt_log
from citeloop.evaluation.attempts import ask_all
from citeloop.evaluation.labelled_set import Corpus, has_corpus, read_cases, write_corpus
from citeloop.evaluation.report import Evaluation
from citeloop.evaluation.retrieval import search_all
from citeloop.events import ProgressEvent
from citeloop.inference.encoders import load_embedder
from citeloop.knowledge.sources.folder import require_folder
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.schemas import IndexResult
from citeloop.settings import Settings
from citeloop.stack import hold
from citeloop.stack.clients import cancel_if_interrupted, client_of

__all__ = ["Evaluation", "evaluate"]


def evaluate(
    folder: Path,
    settings: Settings,
    limit: int | None = None,
    reporter: Reporter = LOG_REPORTER,
    *,
    answers: bool = True,
) -> Evaluation:
    """Score the service at `settings.url` as it is, or else a local stack of the set's own.

    A set with no corpus asks about the data folder, and names documents by path.
    """
    cases = read_cases(folder)
    answers = answers and cases[0].answers is not None

    def score(client: Client, corpus: Corpus) -> Evaluation:
        versions = _versions(client)
        chosen = cases[:limit]
        scores = Evaluation(
            documents=len(versions),
            questions=len(chosen),
            retrieval=search_all(client, corpus, chosen, reporter),
        )
        if answers:
            with open_attempt_log(settings, cases, versions) as attempt_log:
                attempts = ask_all(client, settings, corpus, chosen, attempt_log, reporter)
            scores.answers = score_answers(attempts)
        return scores

    if settings.url:
        _require_no_corpus(folder)
        with client_of(settings) as client:
            return score(client, Corpus(settings.data))

    own, corpus = _own_knowledge_base(folder, settings)
    parts = {"api", "worker-ingest", *(["worker-queries"] if answers else [])}
    with hold(own, parts, reporter) as held, client_of(held) as client:
        _index(client, reporter)
        scores = score(client, corpus)
    scores.embedder = load_embedder(settings).name
    scores.model = settings.model if answers else None
    return scores


def _require_no_corpus(folder: Path) -> None:
    if has_corpus(folder):
        raise InvalidInputError(
            f"{folder} brings documents of its own, which a remote service does not have. "
            "Leave out --url and CITELOOP_URL.",
            code="bad_labelled_set",
        )


def _own_knowledge_base(folder: Path, settings: Settings) -> tuple[Settings, Corpus]:
    """It is kept, so that a second run embeds nothing."""
    documents = folder.resolve() if has_corpus(folder) else settings.data
    identity = f"{documents}\0{settings.embedding_model}"
    name = f"eval-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:12]}"
    corpus = write_corpus(folder, settings.home / "evaluations" / name) or Corpus(settings.data)
    require_folder(corpus.folder)
    # The port is that of the data folder's own stack, which may be running.
    return settings.replace(data=corpus.folder, knowledge_base=name, port=None), corpus


def _index(client: Client, reporter: Reporter) -> None:
    job = client.index(wait=False)
    with cancel_if_interrupted(client, [job]):
        for event in client.trace(job):
            if isinstance(event, ProgressEvent) and event.chunks:
                reporter.advance("Embedding", event.embedded or 0, event.chunks)
            elif isinstance(event, ProgressEvent):
                reporter.advance("Indexing", event.done, event.total)
    ended = client.job(job)
    if ended.error:
        raise CiteloopError(ended.error.message, code=ended.error.code)
    if isinstance(ended.result, IndexResult):
        for problem in ended.result.failed + ended.result.skipped:
            reporter.say(f"{problem.path} is left out. {problem.reason}")


def _versions(client: Client) -> dict[str, str]:
    """Of each document that can be searched."""
    pages = [client.documents()]
    while cursor := pages[-1].next:
        pages.append(client.documents(cursor=cursor))
    return {item.path: item.version for page in pages for item in page.items if item.version}
