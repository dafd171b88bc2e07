"""Runs the tasks of an index job, each on a thread."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from citeloop.errors import CiteloopError
from citeloop.events import IndexedEvent
from citeloop.inference.encoders import load_embedder
from citeloop.jobs.task import BatchOutcome, Lease, Task
from citeloop.knowledge.sync import Batch, Indexer, merge_results
from citeloop.schemas import IndexRequest, IndexResult
from citeloop.settings import Settings
from workers.ingest.progress import BatchProgress, BlockingTask

Result = TypeVar("Result")

_KILLS_WORKERS = (
    "Workers keep dying while they index it. Split the file, or give them more memory and "
    "run `citeloop index --rebuild`."
)


class FanOut(NamedTuple):
    """Run each payload as a batch, then coordinate again with `state` and their outcomes."""

    payloads: list[str]
    state: str


class IndexHandler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._indexer = Indexer(settings)
        self._threads = ThreadPoolExecutor(settings.ingest_concurrency, "ingest")

    async def warm_up(self) -> None:
        await self._on_thread(lambda: load_embedder(self._settings))

    async def run(self, task: Task, lease: Lease) -> None:
        await task.start()
        blocking = BlockingTask(task, lease.checkpoint, asyncio.get_running_loop())
        if task.is_batch:
            result = await self._on_thread(lambda: self.run_batch(blocking, lease.payload))
            await task.finish_batch(result)
            return
        request = IndexRequest.model_validate_json(lease.payload)
        batches = await task.batch_outcomes()
        step = await self._on_thread(
            lambda: self.coordinate(blocking, request, lease.checkpoint, batches)
        )
        if isinstance(step, FanOut):
            await task.fan_out(step.payloads, step.state)
        else:
            await task.succeed(step, IndexedEvent(result=step), "indexed")

    async def aclose(self) -> None:
        await asyncio.to_thread(self._indexer.close)

    def coordinate(
        self,
        task: BlockingTask,
        request: IndexRequest,
        state: str | None,
        batches: list[BatchOutcome],
    ) -> IndexResult | FanOut:
        """`state` is the result so far."""
        if state is None:
            plan = self._indexer.plan(request, task.job_id)
            results, todo = [plan.result], plan.batches
            task.progress(0, sum(len(batch.files) for batch in todo))
        else:
            results, todo = [IndexResult.model_validate_json(state)], []
        for outcome in batches:
            if outcome.result is not None:
                results.append(IndexResult.model_validate_json(outcome.result))
            elif len((batch := _crashed(outcome)).files) > 1:
                todo += [batch.model_copy(update={"files": [file]}) for file in batch.files]
            else:
                results.append(self._indexer.give_up(batch.files[0].path, _KILLS_WORKERS))
        if todo:
            payloads = [batch.model_dump_json() for batch in todo]
            return FanOut(payloads, merge_results(results).model_dump_json())
        return self._indexer.finish(results)

    def run_batch(self, task: BlockingTask, payload: str) -> str:
        batch = Batch.model_validate_json(payload)
        watcher = BatchProgress(task, batch.total)
        result = self._indexer.run(batch, watcher)
        result.chunks_embedded += watcher.embedded_before
        return result.model_dump_json()

    async def _on_thread(self, function: Callable[[], Result]) -> Result:
        context = contextvars.copy_context()
        return await asyncio.wrap_future(self._threads.submit(context.run, function))


def _crashed(outcome: BatchOutcome) -> Batch:
    """A crash may be one file's fault. Any other error is the whole job's."""
    assert outcome.error is not None
    if outcome.error.code != "worker_crashed":
        raise CiteloopError(outcome.error.message, code=outcome.error.code)
    return Batch.model_validate_json(outcome.payload)
