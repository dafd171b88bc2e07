"""How the indexer, on its thread, reports the progress of a batch or a slice to the task."""

import asyncio
import math
import time
from collections.abc import Coroutine
from typing import Any

from citeloop.events import ProgressEvent
from citeloop.jobs.task import Task, TaskStopped
from citeloop.knowledge.sync import Batch, Slice, SyncObserver

_SECONDS_BETWEEN_DETAILS = 0.5


class _TaskObserver(SyncObserver):
    """Every method raises `TaskStopped` once the job is cancelled or another worker has it."""

    def __init__(self, task: Task) -> None:
        """Make it on the task's event loop."""
        self._task, self._loop = task, asyncio.get_running_loop()

    def check(self) -> None:
        if self._task.stopped.is_set():
            raise TaskStopped

    def _call(self, write: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(write, self._loop).result()


class BatchProgress(_TaskObserver):
    def __init__(self, task: Task, batch: Batch) -> None:
        super().__init__(task)
        self._total, self._is_hidden = batch.total, batch.hidden
        self._done = 0
        self._last_detail_at = -math.inf

    def files_read(self, done: int, path: str) -> None:
        if done != self._done:
            self._done = done
            self._call(self._task.record([], checkpoint=str(done)))
            self._tell(ProgressEvent(done=done, total=self._total, path=path))

    def working(self, done: int, path: str, page: int, pages: int) -> None:
        if time.monotonic() - self._last_detail_at >= _SECONDS_BETWEEN_DETAILS:
            self._last_detail_at = time.monotonic()
            event = ProgressEvent(done=done, total=self._total, path=path, page=page, pages=pages)
            event.detail = f"page {page:,} of {pages:,}"
            self._tell(event)

    def recognised(self) -> None:
        self._call(self._task.record([], advanced=True))

    def _tell(self, event: ProgressEvent) -> None:
        if not self._is_hidden:
            self._call(self._task.progress(event))


class SliceProgress(_TaskObserver):
    """The checkpoint counts the chunks that all attempts at the slice have embedded."""

    def __init__(self, task: Task, part: Slice, embedded_before: int) -> None:
        super().__init__(task)
        self._part, self._embedded_before = part, embedded_before

    def embedded(self, share: float, chunks: int) -> None:
        self._call(self._task.record([], checkpoint=str(self._embedded_before + chunks)))
        if told := self._part.chunks:
            self._call(self._task.embedding_progress(round(share * told), self._part.total))
