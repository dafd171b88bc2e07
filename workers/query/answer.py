"""How a query ends: its answer, its thread's turn and its token counts, in one write."""

from citeloop.events import AnswerEvent
from citeloop.jobs.records import StoredTurn
from citeloop.jobs.task import Task
from citeloop.schemas import QueryResult, Usage


async def write_answer(
    task: Task,
    result: QueryResult,
    question: str,
    clearance: str | None = None,
    own_usage: Usage | None = None,
) -> None:
    """`question` is the redacted one, and replaces the one that was submitted.

    `own_usage` leaves out the cells of `ask_each`, which were counted as they ran.
    """
    turn = StoredTurn(
        question=question,
        answer=result.answer,
        outcome=result.outcome,
        citations=result.citations,
        query_id=task.job_id,
        clearance=clearance,
    )
    task.metrics.count("tokens", "input", amount=result.usage.input_tokens)
    task.metrics.count("tokens", "output", amount=result.usage.output_tokens)
    event = AnswerEvent(result=result, step=result.steps)
    await task.succeed(
        result,
        event,
        result.outcome,
        question=question,
        turn=turn,
        usage=own_usage or result.usage,
        cited=result.cited_documents,
    )
