"""One attempt at a task, from its claim to whatever way it ends. Both queues share this."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import Protocol

from citeloop.errors import CiteloopError, UnavailableError
from citeloop.jobs.connection import Connection
from citeloop.jobs.messages import Queue
from citeloop.jobs.task import Claim, Task, TaskStopped
from citeloop.logs import Scrubber, job_context
from citeloop.settings import Settings
from workers.runtime.heartbeat import Heartbeat
from workers.runtime.loop_thread import LoopThread

logger = logging.getLogger(__name__)

RunApart = Callable[[Task, Claim], Awaitable[None]]

_HAND_OVER_SECONDS = 3


class Work(Protocol):
    """What a queue's tasks do."""

    async def warm_up(self) -> None: ...

    async def admit(self, task: Task) -> None:
        """Return when a job that has never started may start."""

    async def perform(self, task: Task, claim: Claim) -> None:
        """Start the task, and record its result."""

    async def aclose(self) -> None: ...


def load_work(settings: Settings, queue: Queue) -> Work:
    """Each worker imports only what its own queue needs."""
    if queue == "queries":
        from workers.query.handler import QueryWork

        return QueryWork(settings)
    from workers.ingest.handler import IndexWork

    return IndexWork(settings)


class Attempts:
    """Its coroutines run on `thread`. Without `run_apart`, suspects run here too."""

    def __init__(self, settings: Settings, queue: Queue, run_apart: RunApart | None) -> None:
        self.thread = LoopThread("runs")
        self.heartbeat = Heartbeat(settings, queue, self.thread)
        self._settings = settings
        self._queue = queue
        self._run_apart = run_apart
        self._connection = Connection(settings)
        self._scrub = Scrubber(settings)
        self._work: Work | None = None
        self._loading = asyncio.Lock()
        self._attempts: dict[Task, asyncio.Task[None]] = {}
        self._unstarted: set[Task] = set()
        self._draining = False

    async def warm_up(self) -> None:
        """A worker that cannot work still starts, so that its jobs fail with the cause."""
        try:
            await (await self._load()).warm_up()
        except CiteloopError as error:
            logger.warning("not ready: %s", error, extra={"code": error.code})

    async def attempt(self, task_id: str, holder: str | None = None) -> None:
        """A second delivery of a task is harmless: its claim is refused."""
        task = Task(self._settings, self._connection, self._queue, task_id, holder)
        with job_context(task.job_id), contextlib.suppress(TaskStopped):
            claim = await task.claim()
            if self._draining:
                await task.hand_over()
                return
            running = self._attempts[task] = asyncio.create_task(self._settle(task, claim))
            try:
                loop = self.thread.loop
                with self.heartbeat.holding(
                    task, lambda: loop.call_soon_threadsafe(running.cancel)
                ):
                    await asyncio.wait([running])
            finally:
                del self._attempts[task]
            if not running.cancelled():
                running.result()

    async def drain(self, seconds: float) -> None:
        """Let started tasks finish for `seconds`, and hand all others over."""
        self._draining = True
        await self._hand_over(set(self._unstarted))
        if self._attempts:
            await asyncio.wait(self._attempts.values(), timeout=seconds)
        await self._hand_over(set(self._attempts))
        if self._work:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._work.aclose(), _HAND_OVER_SECONDS)

    async def _settle(self, task: Task, claim: Claim) -> None:
        try:
            await self._perform(task, claim)
        except TaskStopped:
            return
        except UnavailableError as error:
            await task.postpone(UnavailableError(self._scrub(str(error)), code=error.code))
        except CiteloopError as error:
            await task.fail(CiteloopError(self._scrub(str(error)), code=error.code))
        except (Exception, SystemExit) as error:  # SystemExit would end the shared loop.
            logger.exception("unexpected error")
            name = type(error).__name__
            await task.fail(CiteloopError(f"The job met a bug ({name}). See the worker's log."))

    async def _perform(self, task: Task, claim: Claim) -> None:
        if claim.is_suspect and self._run_apart:
            await self._run_apart(task, claim)
            return
        work = await self._load()
        if claim.is_new:
            self._unstarted.add(task)
            try:
                await work.admit(task)
            finally:
                self._unstarted.remove(task)
        await work.perform(task, claim)

    async def _load(self) -> Work:
        async with self._loading:
            if self._work is None:
                self._work = await asyncio.to_thread(load_work, self._settings, self._queue)
        return self._work

    async def _hand_over(self, tasks: set[Task]) -> None:
        async def hand_over(task: Task) -> None:
            with job_context(task.job_id), contextlib.suppress(TaskStopped):
                await task.hand_over()

        for task in tasks:
            task.stopped.set()
            self._attempts[task].cancel()
        # With Redis down this fails, and the leases lapse instead.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*map(hand_over, tasks)), _HAND_OVER_SECONDS)
