"""How the synchronous code of an index job reports to its task."""

import asyncio
import math
import time
from collections.abc import Coroutine
from typing import Any

from citeloop.events import ProgressEvent
from citeloop.jobs.task import Task, TaskStopped
from citeloop.knowledge.sync import BatchObserver

_SECONDS_BETWEEN_DETAILS = 0.5


class BlockingTask:
    """Every method raises `TaskStopped` once the job is cancelled or another worker has it."""

    def __init__(self, task: Task, checkpoint: str | None, loop: asyncio.AbstractEventLoop) -> None:
        self.job_id = task.job_id
        self.checkpoint = checkpoint
        self._task = task
        self._loop = loop

    def progress(
        self, done: int, total: int, path: str | None = None, detail: str | None = None
    ) -> None:
        """`done` counts the files of this batch, and `total` those of the whole job."""
        event = ProgressEvent(done=done, total=total, path=path, detail=detail)
        self._call(self._task.progress(event))

    def save(self, checkpoint: str) -> None:
        """Keep `checkpoint` for a rerun of this batch."""
        self._call(self._task.record([], checkpoint=checkpoint))

    def raise_if_stopped(self) -> None:
        """Costs no round trip, so call it often."""
        if self._task.stopped.is_set():
            raise TaskStopped

    def _call(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()


class BatchProgress(BatchObserver):
    def __init__(self, task: BlockingTask, total: int) -> None:
        self._task, self._total = task, total
        self.embedded_before = int(task.checkpoint or 0)
        self._done = -1
        self._last_detail_at = -math.inf

    def check(self) -> None:
        self._task.raise_if_stopped()

    def finished(self, done: int, path: str, chunks_embedded: int) -> None:
        if done != self._done:
            self._done = done
            self._task.save(str(self.embedded_before + chunks_embedded))
            self._task.progress(done, self._total, path)

    def working(self, done: int, path: str, detail: str) -> None:
        if time.monotonic() - self._last_detail_at >= _SECONDS_BETWEEN_DETAILS:
            self._last_detail_at = time.monotonic()
            self._task.progress(done, self._total, path, detail)
