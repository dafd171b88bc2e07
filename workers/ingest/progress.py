"""How the indexer, on its thread, reports a batch's progress to the task."""

import asyncio
import math
import time
from collections.abc import Coroutine
from typing import Any

from citeloop.events import ProgressEvent
from citeloop.jobs.task import Task, TaskStopped
from citeloop.knowledge.sync import Batch, BatchObserver

_SECONDS_BETWEEN_DETAILS = 0.5


class BatchProgress(BatchObserver):
    """Every method raises `TaskStopped` once the job is cancelled or another worker has it."""

    def __init__(self, task: Task, batch: Batch, embedded_before: int) -> None:
        """Make it on the task's event loop."""
        self._task, self._total, self._embedded_before = task, batch.total, embedded_before
        self._is_hidden = batch.hidden
        self._loop = asyncio.get_running_loop()
        self._done = -1
        self._last_detail_at = -math.inf

    def check(self) -> None:
        if self._task.stopped.is_set():
            raise TaskStopped

    def finished(self, done: int, path: str, chunks_embedded: int) -> None:
        if done != self._done:
            self._done = done
            checkpoint = str(self._embedded_before + chunks_embedded)
            self._call(self._task.record([], checkpoint=checkpoint))
            self._tell(ProgressEvent(done=done, total=self._total, path=path))

    def working(self, done: int, path: str, detail: str) -> None:
        if time.monotonic() - self._last_detail_at >= _SECONDS_BETWEEN_DETAILS:
            self._last_detail_at = time.monotonic()
            self._tell(ProgressEvent(done=done, total=self._total, path=path, detail=detail))

    def recognised(self) -> None:
        self._call(self._task.record([], advanced=True))

    def _tell(self, event: ProgressEvent) -> None:
        if not self._is_hidden:
            self._call(self._task.progress(event))

    def _call(self, write: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(write, self._loop).result()
