"""What a kind of job must implement, and how a worker finds that through the registry."""

import asyncio
import pkgutil
from typing import Protocol

from citeloop.jobs.kinds import JobKind
from citeloop.jobs.task import Lease, Task
from citeloop.settings import Settings


class JobHandler(Protocol):
    """Made from the settings, once for each process. A task can run again after a crash."""

    async def warm_up(self) -> None: ...

    async def run(self, task: Task, lease: Lease) -> None:
        """Call `task.start`, and end with `succeed`, `fan_out` or, in a batch, `finish_batch`."""

    async def aclose(self) -> None: ...


class HandlerCache:
    """Imports a handler when it is first needed. Kinds that name the same one share it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[str, JobHandler] = {}
        self._loading = asyncio.Lock()

    async def get(self, kind: JobKind) -> JobHandler:
        async with self._loading:
            if kind.handler not in self._loaded:
                self._loaded[kind.handler] = await asyncio.to_thread(
                    lambda: pkgutil.resolve_name(kind.handler)(self._settings)
                )
        return self._loaded[kind.handler]

    async def aclose(self) -> None:
        await asyncio.gather(*(handler.aclose() for handler in self._loaded.values()))
