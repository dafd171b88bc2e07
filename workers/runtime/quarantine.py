"""Runs tasks that were there at two crashes in child processes, to find the one to blame.

A task that kills its worker makes suspects of the hundreds beside it, and a process for each would
cost too much. So suspects share two isolated workers. When one dies, its suspects move on
to two new ones, and so on, until the task that is to blame dies alone.
"""

import asyncio
import contextlib
import logging
import os
import sys

from citeloop.errors import UnavailableError
from citeloop.jobs.kinds import Queue
from citeloop.jobs.task import Lease, Task
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

READY = b"ready\n"

# Each needs a worker's memory, and a lack of memory may be what the suspects died of.
_MAX_PROCESSES = 3
_START_SECONDS = 180


class _IsolatedWorker:
    def __init__(self, settings: Settings, queue: Queue, limit: asyncio.Semaphore) -> None:
        self.suspects: set[Task] = set()
        self._to_send: asyncio.Queue[Task | None] = asyncio.Queue()
        self.exited = asyncio.create_task(self._run_process(settings, queue, limit))

    def add(self, task: Task) -> None:
        self.suspects.add(task)
        self._to_send.put_nowait(task)

    def remove(self, task: Task) -> None:
        self.suspects.remove(task)
        if not self.suspects:
            self._to_send.put_nowait(None)

    async def _run_process(self, settings: Settings, queue: Queue, limit: asyncio.Semaphore) -> int:
        """Returns how many suspects the process held when it ended."""
        async with limit:
            if self.suspects:
                process = await _start_process(settings, queue)
                assert process.stdin
                sending = asyncio.create_task(self._send(process.stdin))
                await process.wait()
                sending.cancel()
        return len(self.suspects)

    async def _send(self, pipe: asyncio.StreamWriter) -> None:
        while task := await self._to_send.get():
            pipe.write(f"{task.id} {task.lease_token}\n".encode())
        pipe.close()


async def _start_process(settings: Settings, queue: Queue) -> asyncio.subprocess.Process:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "workers.runtime.isolated_worker", queue),
        env=os.environ | settings.as_environment(),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    assert process.stdout
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            if await process.stdout.readline() == READY:
                return process
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.wait()
    raise UnavailableError("A worker cannot start a child process. See the worker's log.")


class Quarantine:
    def __init__(self, settings: Settings, queue: Queue) -> None:
        self._settings = settings
        self._queue = queue
        self._process_limit = asyncio.Semaphore(_MAX_PROCESSES)
        self._workers: dict[int, list[_IsolatedWorker]] = {}

    async def run(self, task: Task, lease: Lease) -> None:
        """The child shares our lease. Ending the task ends the lease, which cancels this call."""
        logger.warning("running apart, after two crashes")
        worker = self._worker_for(lease.splits)
        worker.add(task)
        try:
            suspects = await asyncio.shield(worker.exited)
        finally:
            worker.remove(task)
        await task.crashed_in_isolation(alone=suspects == 1)
        logger.warning("crashed apart", extra={"suspects": suspects})

    def _worker_for(self, splits: int) -> _IsolatedWorker:
        workers = self._workers[splits] = [
            worker
            for worker in self._workers.get(splits, [])
            if worker.suspects and not worker.exited.done()
        ]
        if len(workers) < 2:
            workers.append(_IsolatedWorker(self._settings, self._queue, self._process_limit))
        return min(workers, key=lambda worker: len(worker.suspects))
