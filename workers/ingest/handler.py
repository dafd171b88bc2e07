"""Runs each task of the `ingest` queue on a thread, and records how it ended."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from citeloop.jobs.task import Claim, Task
from citeloop.schemas import IndexRequest
from citeloop.settings import Settings
from workers.ingest.blocking_task import IndexRun
from workers.ingest.steps import FanOut, IndexSteps

Result = TypeVar("Result")


class IndexWork:
    def __init__(self, settings: Settings) -> None:
        self._steps = IndexSteps(settings)
        self._threads = ThreadPoolExecutor(settings.ingest_concurrency, "ingest")

    async def warm_up(self) -> None:
        await self._on_thread(self._steps.warm_up)

    async def admit(self, task: Task) -> None:
        """A free slot is all that an index job waits for."""

    async def perform(self, task: Task, claim: Claim) -> None:
        await task.start()
        run = IndexRun(task, claim.checkpoint, asyncio.get_running_loop())
        if task.is_batch:
            result = await self._on_thread(lambda: self._steps.run_batch(run, claim.payload))
            await task.finish_batch(result)
            return
        request = IndexRequest.model_validate_json(claim.payload)
        batches = await task.batch_outcomes()
        step = await self._on_thread(
            lambda: self._steps.coordinate(run, request, claim.checkpoint, batches)
        )
        if isinstance(step, FanOut):
            await task.fan_out(step.payloads, step.state)
        else:
            await task.indexed(step)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._steps.close)

    async def _on_thread(self, function: Callable[[], Result]) -> Result:
        context = contextvars.copy_context()
        return await asyncio.wrap_future(self._threads.submit(context.run, function))
