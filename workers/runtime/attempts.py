"""One attempt at a task, from its lease to whatever way it ends. Every kind shares this."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import starmap

from citeloop import telemetry
from citeloop.access.rules_file import RulesFileError
from citeloop.errors import CiteloopError, UnavailableError
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.kinds import Queue, kinds_on
from citeloop.jobs.task import Lease, Task, TaskStopped
from citeloop.logs import Scrubber, job_context
from citeloop.settings import Settings
from workers.runtime.handlers import HandlerCache
from workers.runtime.heartbeat import Heartbeat
from workers.runtime.loop_thread import LoopThread

logger = logging.getLogger(__name__)

RunIsolated = Callable[[Task, Lease], Awaitable[None]]

_HAND_OVER_SECONDS = 3


class AttemptRunner:
    """Its coroutines run on `thread`. Without `run_isolated`, suspects run here too."""

    def __init__(self, settings: Settings, queue: Queue, run_isolated: RunIsolated | None) -> None:
        telemetry.is_on()  # Its imports must not block the event loop.
        self.thread = LoopThread("runs")
        self.heartbeat = Heartbeat(settings, queue, self.thread)
        self._settings = settings
        self._queue = queue
        self._run_isolated = run_isolated
        self._connection = RedisConnection(settings)
        self._scrub = Scrubber(settings)
        self._handlers = HandlerCache(settings)
        self._attempts: dict[Task, asyncio.Task[None]] = {}
        self.is_draining = False

    @property
    def running(self) -> int:
        return len(self._attempts)

    async def warm_up(self) -> None:
        """A worker that cannot work still starts, so that its jobs fail with the cause."""
        for kind in kinds_on(self._queue):
            try:
                await (await self._handlers.get(kind)).warm_up()
            except CiteloopError as error:
                logger.warning("not ready: %s", error, extra={"code": error.code})

    async def attempt(self, task_id: str, lease_token: str | None = None) -> None:
        """A second delivery of a task is harmless: it gets no lease."""
        task = Task(self._settings, self._connection, self._queue, task_id, lease_token)
        with job_context(task.job_id), contextlib.suppress(TaskStopped):
            lease = await task.acquire()
            if self.is_draining:
                await task.hand_over()
                return
            running = self._attempts[task] = asyncio.create_task(self._run(task, lease))
            try:
                stop = partial(self.thread.loop.call_soon_threadsafe, _interrupt, task, running)
                with self.heartbeat.renewing(task, stop):
                    await asyncio.wait([running])
            finally:
                del self._attempts[task]
            if not running.cancelled():
                running.result()

    async def drain(self, seconds: float) -> None:
        """Let started tasks finish for `seconds`, and hand all others over."""
        self.is_draining = True
        await self._hand_over({task for task in self._attempts if task.is_queued})
        if self._attempts:
            await asyncio.wait(self._attempts.values(), timeout=seconds)
        await self._hand_over(set(self._attempts))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._handlers.aclose(), _HAND_OVER_SECONDS)
        await asyncio.to_thread(telemetry.flush)

    async def _run(self, task: Task, lease: Lease) -> None:
        with telemetry.job_span(
            f"process {self._queue}",
            {"citeloop.job.id": task.job_id, "citeloop.job.kind": lease.kind.name},
            task.job_id,
            lease.traceparent,
            lease.started_at,
            has_ended=lambda: task.has_ended_job,
        ):
            await self._run_to_its_end(task, lease)

    async def _run_to_its_end(self, task: Task, lease: Lease) -> None:
        try:
            if lease.is_suspect and self._run_isolated:
                await self._run_isolated(task, lease)
            else:
                await (await self._handlers.get(lease.kind)).run(task, lease)
        except TaskStopped:
            return
        except (UnavailableError, RulesFileError) as error:
            telemetry.current().fail(error.code)
            await task.postpone(UnavailableError(self._scrub(str(error)), code=error.code))
        except CiteloopError as error:
            telemetry.current().fail(error.code)
            await task.fail(CiteloopError(self._scrub(str(error)), code=error.code))
        except (Exception, SystemExit) as error:  # SystemExit would end the shared loop.
            logger.exception("unexpected error")
            telemetry.current().fail(name := type(error).__name__)
            await task.fail(CiteloopError(f"The job met a bug ({name}). See the worker's log."))

    async def _hand_over(self, tasks: set[Task]) -> None:
        async def hand_over(task: Task, running: asyncio.Task[None]) -> None:
            if task.is_releasing:
                await asyncio.wait([running])
            with job_context(task.job_id), contextlib.suppress(TaskStopped):
                await task.hand_over()

        attempts = [(task, self._attempts[task]) for task in tasks]
        for task, running in attempts:
            task.stopped.set()
            _interrupt(task, running)
        # With Redis down this fails, and the leases lapse instead.
        with contextlib.suppress(TimeoutError):
            handed_over = asyncio.gather(*starmap(hand_over, attempts))
            await asyncio.wait_for(handed_over, _HAND_OVER_SECONDS)


def _interrupt(task: Task, running: asyncio.Task[None]) -> None:
    """A task's last write ends its lease, and a heartbeat can hear of that first.

    The task must still read the reply, or the job's end gets no span and no line in the log.
    """
    if not task.is_releasing:
        running.cancel()
