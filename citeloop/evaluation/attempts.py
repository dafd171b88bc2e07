"""Puts each question to the service, and judges what comes back."""

import re
import unicodedata
import uuid
from collections.abc import Sequence
from typing import cast

from citeloop.client import Client
from citeloop.errors import CiteloopError, InvalidInputError, NotFoundError
from citeloop.evaluation.answer_scores import Attempt
from citeloop.evaluation.attempt_log import AttemptLog
from citeloop.evaluation.labelled_set import Case, Corpus
from citeloop.extensions import MASK
from citeloop.progress import Reporter
from citeloop.schemas import Citation, Query, QueryOptions
from citeloop.settings import Settings
from citeloop.stack.clients import cancel_if_interrupted
from citeloop.wording import plural

# These count against one question. Any other, such as a model that is down, would fail the rest.
_FAILURES_OF_A_QUESTION = (
    "context_exceeded",
    "deadline_exceeded",
    "internal_error",
    "model_filtered",
    "worker_crashed",
)
_WAIT_SECONDS = 25


def ask_all(
    client: Client,
    settings: Settings,
    corpus: Corpus,
    cases: Sequence[Case],
    attempt_log: AttemptLog,
    reporter: Reporter,
) -> list[Attempt]:
    """One at a time, so that each question's seconds are its own."""
    # The web would answer what the set expects to be declined.
    options = QueryOptions(tools=[name for name in settings.tool_names if name != "web_search"])
    attempts = attempt_log.attempts
    saved = len(attempts)
    if saved:
        reporter.say(f"Going on after the {plural(saved, 'question')} of a stopped run.")
    try:
        for case in cases[saved:]:
            reporter.advance("Answering", len(attempts), len(cases))
            attempt_log.add(_judge(client, case, _ask(client, case.text, options), corpus))
    except (KeyboardInterrupt, CiteloopError):
        done = f"{len(attempts):,} of {plural(len(cases), 'question')}"
        reporter.say(f"Stopped after {done}. The same command goes on from there.")
        raise
    reporter.advance("Answering", len(cases), len(cases))
    # A shorter run has only looked at the start of a longer one, which can still go on.
    if saved < len(cases):
        attempt_log.discard()
    return attempts[: len(cases)]


def _ask(client: Client, question: str, options: QueryOptions) -> Query:
    # Memories belong to a user. With one for each question, no answer helps the next.
    user = f"eval-{uuid.uuid4().hex}"
    query = client.submit(question, user=user, options=options)
    with cancel_if_interrupted(client, [query]):
        while not query.finished:
            query = cast(Query, client.job(query, wait=_WAIT_SECONDS))
    client.clear_memories(user)
    if query.error and query.error.code not in _FAILURES_OF_A_QUESTION:
        raise CiteloopError(query.error.message, code=query.error.code)
    return query


def _judge(client: Client, case: Case, query: Query, corpus: Corpus) -> Attempt:
    attempt = Attempt(id=case.id, answerable=bool(case.answers))
    if query.started_at and query.finished_at:
        attempt.seconds = (query.finished_at - query.started_at).total_seconds()
    if query.error:
        attempt.answer = query.error.message
    if result := query.result:
        attempt.outcome, attempt.answer = result.outcome, result.answer
        attempt.steps, attempt.usage = result.steps, result.usage
    if result and result.outcome == "answered":
        cited = [citation for citation in result.citations if citation.kind == "document"]
        attempt.confidence = result.confidence
        attempt.right = holds_answer(result.answer, case.answers or [])
        attempt.cites_support = any(corpus.id_of(c.source) in case.relevant for c in cited)
        attempt.citations = len(cited)
        attempt.valid_citations = sum(is_verbatim(client, citation) for citation in cited)
    return attempt


def is_verbatim(client: Client, citation: Citation) -> bool:
    """Whether the quote stands in its document at its offsets, but for a guardrail's masks."""
    try:
        text = client.read(citation.source, citation.start, citation.end - citation.start).text
    except (NotFoundError, InvalidInputError):
        return False
    pairs = zip(citation.quote, text, strict=True)
    return len(text) == len(citation.quote) and all(
        quoted in (real, MASK) for quoted, real in pairs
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
