"""One more slot for an ingest worker, kept for tasks that are over soon.

Parsing a long file cannot be paused, so without it an upload or a deletion would wait for minutes.
Celery cannot keep a slot for some messages only, so this takes them from the queue itself.
"""

import asyncio
import contextlib

from citeloop.errors import CiteloopError
from citeloop.jobs.connection import RedisConnection
from citeloop.settings import Settings
from workers.runtime.attempts import AttemptRunner

_SECONDS_BETWEEN_LOOKS = 0.03


async def run_spare_slot(settings: Settings, attempts: AttemptRunner) -> None:
    """Until the worker drains. It asks Redis only while all other slots are taken."""
    async with contextlib.aclosing(RedisConnection(settings)) as connection:
        while not attempts.is_draining:
            with contextlib.suppress(CiteloopError):  # The heartbeat reports an outage.
                is_full = attempts.running >= settings.ingest_concurrency
                if is_full and (task_id := await connection.run("pop_quick_task", queue="ingest")):
                    await attempts.attempt(task_id)
                    continue
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
