"""Renews this process's leases, stops the tasks whose lease is gone, and recovers others' tasks.

It has a thread and a connection of its own: on the loop of hundreds of runs, a busy second would
make a healthy worker look dead.
"""

import asyncio
import concurrent.futures
import contextlib
import logging
import os
import secrets
import socket
import time
from collections.abc import Callable, Iterator

from citeloop.errors import CiteloopError
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.kinds import Queue
from citeloop.jobs.task import SUSPECT_AFTER, Task
from citeloop.settings import Settings
from workers.runtime.loop_thread import LoopThread

logger = logging.getLogger(__name__)

_BEATS_A_LEASE = 8
_HUNG_AFTER_BEATS = 120


class Heartbeat:
    def __init__(self, settings: Settings, queue: Queue, watched: LoopThread) -> None:
        self._queue = queue
        self._interval = settings.lease / _BEATS_A_LEASE
        self._watched = watched
        self._unanswered = 0
        self._connection = RedisConnection(settings)
        self._leased: dict[Task, Callable[[], object]] = {}
        self._worker: str | None = None
        self._thread = LoopThread("heartbeat")
        self._thread.start(self._beat_for_ever())
        self._thread.start(self._connection.listen("cancellations", self._job_cancelled))

    @contextlib.contextmanager
    def renewing(self, task: Task, stop: Callable[[], object]) -> Iterator[None]:
        """Renew the task's lease. If it is lost, call `stop` from the heartbeat's thread."""
        self._leased[task] = stop
        try:
            yield
        finally:
            self._leased.pop(task, None)

    def register_worker(self) -> None:
        """From now on this process counts as a worker."""
        self._worker = f"{socket.gethostname()}/{secrets.token_hex(8)}"
        self._thread.start(self._beat())

    def unregister_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            call = self._connection.run("unregister_worker", queue=self._queue, worker=worker)
            concurrent.futures.wait([self._thread.start(call)], timeout=1)

    async def _beat_for_ever(self) -> None:
        problem = None
        while True:
            began = time.monotonic()
            earlier, problem = problem, await self._beat()
            if problem != earlier:
                logger.warning("%s", problem or "Redis is back.")
            self._end_if_hung()
            await asyncio.sleep(max(self._interval - (time.monotonic() - began), 0.05))

    async def _beat(self) -> str | None:
        """What went wrong, if anything."""
        tasks = {task.lease_token: task for task in self._leased.copy()}
        try:
            lost = await self._connection.run(
                "heartbeat",
                queue=self._queue,
                worker=self._worker,
                tasks={lease_token: task.id for lease_token, task in tasks.items()},
                suspect_after=SUSPECT_AFTER,
            )
        except CiteloopError as error:
            return str(error)
        for lease_token in lost:
            self._stop(tasks[lease_token])
        return None

    def _job_cancelled(self, job_id: str | None) -> None:
        for task in self._leased.copy():
            if task.job_id == job_id:
                task.has_ended_job = not task.is_batch
                self._stop(task)

    def _stop(self, task: Task) -> None:
        if stop := self._leased.pop(task, None):
            task.stopped.set()
            stop()

    def _end_if_hung(self) -> None:
        """A loop that is blocked for good would keep its leases for good. Crash instead."""
        self._unanswered += 1
        if self._unanswered > _HUNG_AFTER_BEATS:
            logger.critical("The event loop is blocked, perhaps by a tool. Ending this process.")
            os._exit(1)
        self._watched.loop.call_soon_threadsafe(self._answer)

    def _answer(self) -> None:
        self._unanswered = 0
