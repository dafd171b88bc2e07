"""Puts each question to the agent."""

from collections.abc import Sequence

import citeloop
from citeloop.evaluation.labelled_set import Case, Corpus
from citeloop.evaluation.scores import AnswerScores, Attempt, holds_answer, score_answers
from citeloop.progress import Reporter
from citeloop.schemas import Query, QueryOptions
from citeloop.settings import Settings

# The web would answer what the set expects to be declined.
_OPTIONS = QueryOptions(tools=["vector_search", "file_search", "file_read"])


def ask_all(
    settings: Settings, corpus: Corpus, cases: Sequence[Case], reporter: Reporter
) -> AnswerScores:
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    given["memory"] = False  # It would let one question help the next.
    attempts: list[Attempt] = []
    with citeloop.Agent(sync=False, **given) as agent:
        for case in cases:
            reporter.advance("Answering", len(attempts), len(cases))
            attempts.append(_judge(case, agent.ask(case.text, options=_OPTIONS), corpus))
    reporter.advance("Answering", len(cases), len(cases))
    return score_answers(attempts)


def _judge(case: Case, query: Query, corpus: Corpus) -> Attempt:
    result = query.result
    attempt = Attempt(
        id=case.id,
        answerable=bool(case.answers),
        outcome=result.outcome if result else None,
        answer=result.answer if result else query.error.message if query.error else "",
    )
    if result and result.outcome == "answered":
        cited = {corpus.id_of(citation.source) for citation in result.citations}
        attempt.correct = holds_answer(result.answer, case.answers or [])
        attempt.cites_support = not cited.isdisjoint(case.relevant)
    return attempt
