"""Runs the agent, for a worker or for a caller's own process."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

from agent.blocking import in_thread
from agent.loop import spans
from agent.loop.options import resolve_options
from agent.loop.request import RunOutcome, RunRequest
from agent.loop.resources import RunnerResources
from agent.loop.run import AccessChangedError, Run
from agent.loop.state import RunState
from agent.loop.trace import Journal
from agent.loop.workflow import CitingWorkflow
from agent.models.throttle import Throttle
from citeloop.errors import CiteloopError, DeadlineExceededError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

_KNOWLEDGE_THREADS = 8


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
        self, request: RunRequest, journal: Journal, checkpoint: str | None = None
    ) -> RunOutcome:
        """Answer or decline. A `CiteloopError` is a failure; cancelling stops every call."""
        resources, workflow = await self._load()
        spans.describe_run(resources.model)
        options = resolve_options(request, self._settings, resources.model.profile)
        state = RunState.resume(checkpoint) if checkpoint else RunState()
        try:
            async with asyncio.timeout(options.seconds_left) as deadline:
                await resources.learn_windows()
                offer = await resources.registry.offer(options.tools)
                while True:
                    run = Run(resources, request, options, journal, state, offer)
                    try:
                        result = await workflow.answer(run)
                        break
                    except AccessChangedError:
                        state = RunState(usage=state.usage)
        except TimeoutError:
            if not deadline.expired():
                raise
            raise DeadlineExceededError(
                f"The run used up its timeout of {options.timeout:g} seconds. "
                "Ask a narrower question, or raise the timeout."
            ) from None
        spans.describe_result(result)
        return RunOutcome(result, state.question, state.clearance)

    async def warm_up(self) -> None:
        """Load what the first run would wait for. What fails here, each run reports."""
        try:
            resources, _ = await self._load()
            self._warming_up = self._warming_up or asyncio.create_task(resources.warm_up_models())
            await in_thread(self._threads, self._knowledge.warm_up)
        except CiteloopError as error:
            logger.warning("The agent is not ready: %s", error)

    async def admission(self) -> None:
        """Wait until the model has room for one more run."""
        await self._throttle.admission()

    async def aclose(self) -> None:
        if self._warming_up:
            self._warming_up.cancel()
            await asyncio.wait([self._warming_up])
        self._throttle.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._loaded:
            await self._loaded[0].aclose()

    async def _load(self) -> tuple[RunnerResources, CitingWorkflow]:
        async with self._loading:
            if self._loaded is None:
                parts = (self._settings, self._knowledge, self._threads, self._throttle)
                resources = await in_thread(self._threads, RunnerResources, *parts)
                self._loaded = resources, CitingWorkflow(resources.model.llm)
            return self._loaded
