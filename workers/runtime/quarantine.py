"""Runs tasks that were there at two crashes in child processes, to find the one to blame.

A task that kills its worker makes suspects of the hundreds beside it, and a process for each would
cost too much. So suspects share two cells. When a cell dies, its suspects move on to two new cells,
and so on, until the culprit dies alone.
"""

import asyncio
import contextlib
import logging
import os
import sys

from citeloop.errors import UnavailableError
from citeloop.jobs.messages import Queue
from citeloop.jobs.task import Claim, Task
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

READY = b"ready\n"

# Each needs a worker's memory, and a lack of memory may be what the suspects died of.
_LIVE_CELLS = 3
_START_SECONDS = 180


class _Cell:
    def __init__(self, settings: Settings, queue: Queue, room: asyncio.Semaphore) -> None:
        self.suspects: set[Task] = set()
        self._orders: asyncio.Queue[Task | None] = asyncio.Queue()
        self.death = asyncio.create_task(self._live(settings, queue, room))

    def admit(self, task: Task) -> None:
        self.suspects.add(task)
        self._orders.put_nowait(task)

    def release(self, task: Task) -> None:
        self.suspects.remove(task)
        if not self.suspects:
            self._orders.put_nowait(None)

    async def _live(self, settings: Settings, queue: Queue, room: asyncio.Semaphore) -> int:
        """Returns how many suspects the process held when it ended."""
        async with room:
            if self.suspects:
                process = await _start_cell(settings, queue)
                assert process.stdin
                sending = asyncio.create_task(self._send(process.stdin))
                await process.wait()
                sending.cancel()
        return len(self.suspects)

    async def _send(self, pipe: asyncio.StreamWriter) -> None:
        while task := await self._orders.get():
            pipe.write(f"{task.id} {task.holder}\n".encode())
        pipe.close()


async def _start_cell(settings: Settings, queue: Queue) -> asyncio.subprocess.Process:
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
        self._room = asyncio.Semaphore(_LIVE_CELLS)
        self._cells: dict[int, list[_Cell]] = {}

    async def run(self, task: Task, claim: Claim) -> None:
        """The cell shares our lease. Ending the task ends the lease, which cancels this call."""
        logger.warning("running apart, after two crashes")
        cell = self._cell_for(claim.splits)
        cell.admit(task)
        try:
            company = await asyncio.shield(cell.death)
        finally:
            cell.release(task)
        await task.crashed_apart(alone=company == 1)
        logger.warning("crashed apart", extra={"suspects": company})

    def _cell_for(self, splits: int) -> _Cell:
        cells = self._cells[splits] = [
            cell for cell in self._cells.get(splits, []) if cell.suspects and not cell.death.done()
        ]
        if len(cells) < 2:
            cells.append(_Cell(self._settings, self._queue, self._room))
        return min(cells, key=lambda cell: len(cell.suspects))
