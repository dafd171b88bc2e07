"""Runs the agent, for a worker or for a caller's own process."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from agent.blocking import in_thread
from agent.loop import spans
from agent.loop.cells import OVER_BUDGET, as_cell, cell_request
from agent.loop.options import resolve_options
from agent.loop.request import RunOutcome, RunRequest
from agent.loop.resources import RunnerResources
from agent.loop.run import AccessChangedError, Run
from agent.loop.state import RunState
from agent.loop.trace import Journal, NoJournal
from agent.loop.workflow import CitingWorkflow
from agent.models.throttle import Throttle
from agent.tools.cells import CellPlace, CellRunner, CellTerms, FilledCells
from agent.tools.table_query import TABLE_QUERY
from citeloop.errors import CiteloopError, DeadlineExceededError, ModelError, UnavailableError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.paths import clean_paths
from citeloop.schemas import Document, Owner, ReviewCell, Usage
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

_KNOWLEDGE_THREADS = 8
_CELLS_AT_ONCE = 8


class Runner:
    """One for each process, used from one event loop. It can hold hundreds of runs at once."""

    def __init__(self, settings: Settings, knowledge: KnowledgeBase | None = None) -> None:
        self._settings = settings
        self._knowledge = knowledge or KnowledgeBase(settings)
        self._threads = ThreadPoolExecutor(_KNOWLEDGE_THREADS, thread_name_prefix="knowledge")
        self._throttle = Throttle()
        self._loading = asyncio.Lock()
        self._warming_up: asyncio.Task[None] | None = None
        self._loaded: tuple[RunnerResources, CitingWorkflow] | None = None

    async def run(
        self,
        request: RunRequest,
        journal: Journal,
        checkpoint: str | None = None,
        cells: CellRunner | None = None,
    ) -> RunOutcome:
        """Answer or decline. A `CiteloopError` is a failure; cancelling stops every call.

        Without `cells`, those of `ask_each` run in this process.
        """
        resources, workflow = await self._load()
        spans.describe_run(resources.model)
        options = resolve_options(request, self._settings, resources.model.profile)
        state = RunState.resume(checkpoint) if checkpoint else RunState()
        try:
            async with asyncio.timeout(options.seconds_left) as deadline:
                await resources.learn_windows()
                offer = await resources.registry.offer(options.tools)
                if offer.tools.get("table_query") is TABLE_QUERY and not await self._has_tables(
                    request
                ):
                    del offer.tools["table_query"]
                cells = cells or partial(self._run_cells, request.owner)
                while True:
                    run = Run(resources, request, options, journal, state, offer, cells)
                    try:
                        result = await workflow.answer(run)
                        break
                    except AccessChangedError:
                        state = RunState(usage=state.usage, cell_usage=state.cell_usage)
        except TimeoutError:
            if not deadline.expired():
                raise
            raise DeadlineExceededError(
                f"The run used up its timeout of {options.timeout:g} seconds. "
                "Ask a narrower question, or raise the timeout."
            ) from None
        spans.describe_result(result)
        return RunOutcome(result, state.question, state.clearance, state.usage)

    async def run_cell(
        self,
        terms: CellTerms,
        place: CellPlace,
        owner: Owner,
        journal: Journal,
        checkpoint: str | None = None,
    ) -> tuple[ReviewCell, Usage]:
        """A document with no text fails with the reason. It must not pass for "not found"."""
        request = cell_request(terms, place, owner, self._settings.tool_names)
        await in_thread(self._threads, self._knowledge.view(owner).read, place.path, 0, 0)
        result = (await self.run(request, journal, checkpoint)).result
        return await asyncio.to_thread(as_cell, terms.columns[place.column], result), result.usage

    async def documents(self, owner: Owner, paths: Sequence[str] | None) -> list[Document]:
        view = self._knowledge.view(owner)
        return await in_thread(self._threads, view.described, clean_paths(paths))

    async def warm_up(self) -> None:
        """Load what the first run would wait for. What fails here, each run reports."""
        try:
            resources, _ = await self._load()
            self._warming_up = self._warming_up or asyncio.create_task(resources.warm_up_models())
            await in_thread(self._threads, self._knowledge.warm_up)
        except CiteloopError as error:
            logger.warning("The agent is not ready: %s", error)

    async def admission(self, *, is_background: bool = False) -> None:
        """Wait until the model has room for one more run."""
        await self._throttle.admission(is_background=is_background)

    async def aclose(self) -> None:
        if self._warming_up:
            self._warming_up.cancel()
            await asyncio.wait([self._warming_up])
        self._throttle.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._loaded:
            await self._loaded[0].aclose()

    async def _has_tables(self, request: RunRequest) -> bool:
        view = self._knowledge.view(request.owner)
        try:
            return await in_thread(self._threads, view.has_tables, clean_paths(request.paths))
        except UnavailableError:  # The run will meet the outage itself, once it is screened.
            return True

    async def _run_cells(
        self, owner: Owner, terms: CellTerms, places: Sequence[CellPlace]
    ) -> FilledCells:
        free, used = asyncio.Semaphore(_CELLS_AT_ONCE), Usage()

        async def fill(place: CellPlace) -> tuple[CellPlace, ReviewCell]:
            nonlocal used
            async with free:
                try:
                    if terms.token_budget is not None and used.total >= terms.token_budget:
                        raise ModelError(OVER_BUDGET)
                    cell, usage = await self.run_cell(terms, place, owner, NoJournal())
                except CiteloopError as error:
                    name = terms.columns[place.column].name
                    return place, ReviewCell(column=name, outcome="failed", answer=str(error))
                used += usage
                return place, cell

        return FilledCells(await asyncio.gather(*map(fill, places)), used)

    async def _load(self) -> tuple[RunnerResources, CitingWorkflow]:
        async with self._loading:
            if self._loaded is None:
                parts = (self._settings, self._knowledge, self._threads, self._throttle)
                resources = await in_thread(self._threads, RunnerResources, *parts)
                self._loaded = resources, CitingWorkflow(resources.model.llm)
            return self._loaded
