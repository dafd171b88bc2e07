"""What the synchronous code of an index job sees of its task."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from citeloop.events import ProgressEvent
from citeloop.jobs.task import Task, TaskStopped


class IndexRun:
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
