"""Runs the tasks of an index job. The indexer blocks, so it is called on threads."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from citeloop.errors import CiteloopError
from citeloop.events import IndexedEvent, ProgressEvent
from citeloop.inference.encoders import load_embedder
from citeloop.jobs.task import BatchOutcome, Lease, Task
from citeloop.knowledge.sync import Batch, Indexer, UnfinishedBatch, merge_results
from citeloop.schemas import IndexRequest, IndexResult
from citeloop.settings import Settings
from workers.ingest.progress import BatchProgress

Result = TypeVar("Result")

_OCR_TURN_SECONDS = 15
_KILLS_WORKERS = (
    "Workers keep dying while they index it. Split the file, or give them more memory and "
    "run `citeloop index --rebuild`."
)


class IndexHandler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._indexer = Indexer(settings)
        self._threads = ThreadPoolExecutor(settings.ingest_concurrency, "ingest")

    async def warm_up(self) -> None:
        await self._on_thread(lambda: load_embedder(self._settings))

    async def run(self, task: Task, lease: Lease) -> None:
        await task.start()
        await (self._run_batch if task.is_batch else self._coordinate)(task, lease)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._indexer.close)

    async def _coordinate(self, task: Task, lease: Lease) -> None:
        """Plan, fan out until no batch is left, and finish. The checkpoint is the result so far."""
        indexer = self._indexer
        if lease.checkpoint is None:
            request = IndexRequest.model_validate_json(lease.payload)
            owner = lease.submitter.owner(self._settings)
            plan = await self._on_thread(lambda: indexer.plan(request, task.job_id, owner))
            results, todo = [plan.result], plan.batches
            await task.progress(ProgressEvent(done=0, total=todo[0].total if todo else 0))
        else:
            results, todo = [IndexResult.model_validate_json(lease.checkpoint)], []
        for outcome in await task.batch_outcomes():
            if outcome.result is not None:
                results.append(IndexResult.model_validate_json(outcome.result))
            elif len((batch := _crashed(outcome)).files) > 1:
                todo += [batch.model_copy(update={"files": [file]}) for file in batch.files]
            else:
                give_up = partial(indexer.give_up, batch.files[0].path, _KILLS_WORKERS)
                given_up = await self._on_thread(give_up)
                results += [] if batch.hidden else [given_up]
        if todo:
            payloads = [batch.model_dump_json() for batch in todo]
            await task.fan_out(payloads, merge_results(results).model_dump_json())
        else:
            result = await self._on_thread(lambda: indexer.finish(results))
            await task.succeed(result, IndexedEvent(result=result), "indexed")

    async def _run_batch(self, task: Task, lease: Lease) -> None:
        """The checkpoint counts the chunks that earlier attempts and turns embedded."""
        batch = Batch.model_validate_json(lease.payload)
        embedded_before = int(lease.checkpoint or 0)
        progress = BatchProgress(task, batch, embedded_before)
        # The first turn is without OCR, so that no file of the job waits for a scan.
        ocr_seconds = 0 if lease.checkpoint is None else _OCR_TURN_SECONDS
        try:
            result = await self._on_thread(lambda: self._indexer.run(batch, progress, ocr_seconds))
        except UnfinishedBatch as rest:
            await task.requeue(checkpoint=str(embedded_before + rest.chunks_embedded))
        else:
            result.chunks_embedded += embedded_before
            await task.finish_batch((IndexResult() if batch.hidden else result).model_dump_json())

    async def _on_thread(self, function: Callable[[], Result]) -> Result:
        context = contextvars.copy_context()
        return await asyncio.wrap_future(self._threads.submit(context.run, function))


def _crashed(outcome: BatchOutcome) -> Batch:
    """A crash may be one file's fault. Any other error is the whole job's."""
    assert outcome.error is not None
    if outcome.error.code != "worker_crashed":
        raise CiteloopError(outcome.error.message, code=outcome.error.code)
    return Batch.model_validate_json(outcome.payload)
