"""Runs the agent: for a query, or for a cell of a review or of `ask_each`."""

import asyncio
from contextlib import ExitStack
from functools import partial

from agent.loop.request import RunRequest
from agent.loop.runner import Runner
from citeloop.events import WaitingEvent
from citeloop.jobs.records import QueryPayload
from citeloop.jobs.task import Lease, Task
from citeloop.knowledge.base import KnowledgeBase
from citeloop.schemas import QueryOptions
from citeloop.settings import Settings
from workers.query.answer import write_answer
from workers.query.cells import WaitsForCells, ended_cells, run_cell, start_cells
from workers.query.journal import RedisJournal
from workers.query.review import run_review

_TOKEN_DELAY = 0.05
_TOKEN_WRITES_A_SECOND = 400
_SAY_WAITING_AFTER = 1.0


class QueryHandler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._knowledge, self._background = KnowledgeBase(settings), ExitStack()
        self._runner = Runner(settings, self._knowledge)
        self._tools = settings.tool_names
        self._running = 0

    async def warm_up(self) -> None:
        self._background.enter_context(self._knowledge.following())
        await self._runner.warm_up()

    async def run(self, task: Task, lease: Lease) -> None:
        if task.is_batch:
            await run_cell(task, lease, self._runner, self._settings)
        elif lease.kind.name == "review":
            await run_review(task, lease, self._runner, self._settings)
        else:
            try:
                await self._answer(task, lease)
            except WaitsForCells as waiting:
                await start_cells(task, waiting.terms, waiting.places, self._settings)

    async def aclose(self) -> None:
        self._background.close()
        await self._runner.aclose()

    async def _answer(self, task: Task, lease: Lease) -> None:
        if task.is_queued:
            await self._wait_for_the_model(task)
        payload = QueryPayload.model_validate_json(lease.payload)
        request, owner = payload.request, lease.submitter.owner(self._settings)
        # What a guardrail has blocked once must not reach the model as history.
        turns = [turn for turn in lease.history if turn.outcome != "blocked"]
        run = RunRequest(
            question=request.question,
            history=[*turns, *payload.history],
            paths=request.paths,
            options=request.options or QueryOptions(),
            owner=owner.model_copy(update={"key": payload.key_name, "user": request.user}),
            started_at=await task.start(),
        )
        journal = RedisJournal(task, self._tools, self._token_delay)
        self._running += 1
        try:
            outcome = await self._runner.run(
                run, journal, lease.checkpoint, partial(ended_cells, task)
            )
            await journal.close()
        finally:
            self._running -= 1
            journal.abandon()
        await write_answer(
            task, outcome.result, outcome.question, outcome.clearance, outcome.own_usage
        )

    async def _wait_for_the_model(self, task: Task) -> None:
        admission = asyncio.ensure_future(self._runner.admission())
        try:
            await asyncio.wait([admission], timeout=_SAY_WAITING_AFTER)
            if not admission.done():
                await task.record([WaitingEvent(reason="the model is throttled or busy")])
            await admission
        finally:
            admission.cancel()

    def _token_delay(self) -> float:
        return max(_TOKEN_DELAY, self._running / _TOKEN_WRITES_A_SECOND)
