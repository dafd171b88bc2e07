"""Runs the tasks of an index job. The indexer blocks, so it is called on threads."""

import asyncio
import contextvars
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from pydantic import TypeAdapter

from citeloop.errors import CiteloopError
from citeloop.events import IndexedEvent, ProgressEvent
from citeloop.inference.encoders import load_embedder
from citeloop.jobs.index_payload import IndexPayload
from citeloop.jobs.task import BatchOutcome, Lease, Task
from citeloop.knowledge.sync import Batch, BatchResult, Indexer, Slice, merge_results
from citeloop.schemas import IndexResult, Owner
from citeloop.settings import Settings
from workers.ingest.progress import BatchProgress, SliceProgress

Result = TypeVar("Result")

_WORK: TypeAdapter[Batch | Slice] = TypeAdapter(Batch | Slice)
_OCR_TURN_SECONDS = 15
_KILLS_WORKERS = (
    "Workers keep dying while they index it. Split the file, or give them more memory and "
    "run `citeloop index --rebuild`."
)


class IndexHandler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._indexer = Indexer(settings)
        # Each time that a small task waits for the network, threads that cut long texts would
        # keep the interpreter for Python's usual 5 ms.
        sys.setswitchinterval(0.0005)
        # One more for the spare slot.
        self._threads = ThreadPoolExecutor(settings.ingest_concurrency + 1, "ingest")

    async def warm_up(self) -> None:
        await self._on_thread(lambda: load_embedder(self._settings))

    async def run(self, task: Task, lease: Lease) -> None:
        await task.start()
        if not task.is_batch:
            await self._coordinate(task, lease)
        elif isinstance(work := _WORK.validate_json(lease.payload), Batch):
            await self._read(task, work)
        else:
            await self._embed(task, work, embedded_before=int(lease.checkpoint or 0))

    async def aclose(self) -> None:
        await asyncio.to_thread(self._indexer.close)

    async def _coordinate(self, task: Task, lease: Lease) -> None:
        """Plan, fan out until no work is left, and finish. The checkpoint is the result so far.

        All files are read before any is embedded, so that keywords find them soon.
        """
        indexer, request = self._indexer, IndexPayload.model_validate_json(lease.payload)
        owner = lease.submitter.owner(self._settings)
        if lease.checkpoint is None:
            plan = await self._on_thread(lambda: indexer.plan(request, task.job_id, owner))
            results, batches = (
                [plan.result, IndexResult(removed=request.removed or 0)],
                plan.batches,
            )
            await task.progress(ProgressEvent(done=0, total=batches[0].total if batches else 0))
        else:
            results, batches = [IndexResult.model_validate_json(lease.checkpoint)], []
        for outcome in await task.batch_outcomes():
            result, left = await self._on_thread(partial(self._settle, outcome, owner))
            results.append(result)
            batches += left
        todo: list[Batch | Slice] = [*batches]
        is_background = all(batch.ocr for batch in batches)
        if is_background:
            todo[:0] = await self._on_thread(lambda: indexer.slices(request, owner))
        if todo:
            is_quick = len(todo) == 1 and todo[0].is_small
            await task.fan_out(
                [work.model_dump_json() for work in todo],
                merge_results(results).model_dump_json(),
                priority="quick" if is_quick else "background" if is_background else None,
            )
        else:
            result = await self._on_thread(lambda: indexer.finish(results))
            await task.succeed(result, IndexedEvent(result=result), "indexed")

    def _settle(self, outcome: BatchOutcome, owner: Owner) -> tuple[IndexResult, list[Batch]]:
        """What a batch or slice adds to the job's result, and what of it is still to be read."""
        work = _WORK.validate_json(outcome.payload)
        if outcome.result is not None:
            result = BatchResult.model_validate_json(outcome.result)
            return result, result.scans_of(work) if isinstance(work, Batch) else []
        assert outcome.error is not None
        # A crash may be one file's fault. Any other error is the whole job's.
        if outcome.error.code != "worker_crashed":
            raise CiteloopError(outcome.error.message, code=outcome.error.code)
        if isinstance(work, Batch) and len(work.files) > 1:
            return IndexResult(), [work.model_copy(update={"files": [file]}) for file in work.files]
        return self._indexer.give_up(work, _KILLS_WORKERS, owner), []

    async def _read(self, task: Task, batch: Batch) -> None:
        ocr_seconds, progress = _OCR_TURN_SECONDS if batch.ocr else 0, BatchProgress(task, batch)
        result = await self._on_thread(lambda: self._indexer.read(batch, progress, ocr_seconds))
        if batch.ocr and result.scans:
            await task.requeue()
        else:
            told = BatchResult(scans=result.scans) if batch.hidden else result
            await task.finish_batch(told.model_dump_json())

    async def _embed(self, task: Task, part: Slice, embedded_before: int) -> None:
        progress = SliceProgress(task, part, embedded_before)
        embedded = await self._on_thread(lambda: self._indexer.embed(part, progress))
        told = min(embedded_before + embedded, part.chunks)
        await task.finish_batch(IndexResult(chunks_embedded=told).model_dump_json())

    async def _on_thread(self, function: Callable[[], Result]) -> Result:
        context = contextvars.copy_context()
        return await asyncio.wrap_future(self._threads.submit(context.run, function))
