"""Live traces for any number of readers, over one subscription.

Pub/sub drops messages, and a reader may be slow. So what is published is only a short cut: a
reader that cannot go on from it without a gap reads the stream instead.
"""

import asyncio
import contextlib
import re
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from typing import NamedTuple

from citeloop.errors import UnavailableError
from citeloop.jobs.connection import RECONNECT_PAUSE, Connection

PAGE = 100
"""The most events that one reader holds, from the stream and from pub/sub each."""

_QUIET_SECONDS = 15
_HEAD = re.compile(r'\{"seq":(\d+),"job_id":"(\w+)","type":"(\w+)"')
_TERMINAL = frozenset({"answer", "indexed", "failed", "cancelled"})

ReadTrace = Callable[[int], Awaitable[tuple[list[str], bool]]]
"""Gives a page of the events after a `seq`, and whether the job had ended."""


class _Published(NamedTuple):
    seq: int
    text: str
    terminal: bool


class _Inbox:
    def __init__(self) -> None:
        self.events: deque[_Published] = deque(maxlen=PAGE)
        self.in_doubt = False
        self.bell = asyncio.Event()

    def doubt(self) -> None:
        self.in_doubt = True
        self.bell.set()

    async def take(self, after: int) -> _Published | None:
        """The event that follows `after`, or None if the stream must be read."""
        while True:
            while self.events:
                event = self.events.popleft()
                if event.seq == after + 1:
                    return event
                if event.seq > after or event.terminal:
                    return None
            if self.in_doubt:
                return None
            self.bell.clear()
            timer = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self.doubt)
            try:
                await self.bell.wait()
            finally:
                timer.cancel()


class Feed:
    def __init__(self, connection: Connection, patience: float) -> None:
        self._connection = connection
        self._patience = patience
        self._inboxes: dict[str, set[_Inbox]] = {}
        self._listener: asyncio.Task[None] | None = None

    async def follow(
        self, job_id: str, after: int, read: ReadTrace
    ) -> AsyncGenerator[tuple[int, str]]:
        with self._inbox(job_id) as inbox:
            while True:
                inbox.in_doubt = False
                events, ended = await self._read_patiently(read, after)
                for text in events:
                    after += 1
                    yield after, text
                if len(events) == PAGE:
                    continue
                if ended:
                    return
                while event := await inbox.take(after):
                    after = event.seq
                    yield after, event.text
                    if event.terminal:
                        return

    async def aclose(self) -> None:
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])

    async def _read_patiently(self, read: ReadTrace, after: int) -> tuple[list[str], bool]:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                return await read(after)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(4 * RECONNECT_PAUSE)

    @contextlib.contextmanager
    def _inbox(self, job_id: str) -> Iterator[_Inbox]:
        if self._listener is None:
            self._listener = asyncio.create_task(self._connection.listen("traces", self._deliver))
        inbox = _Inbox()
        readers = self._inboxes.setdefault(job_id, set())
        readers.add(inbox)
        try:
            yield inbox
        finally:
            readers.remove(inbox)
            if not readers:
                del self._inboxes[job_id]

    def _deliver(self, text: str | None) -> None:
        if text is None:
            for readers in self._inboxes.values():
                for inbox in readers:
                    inbox.doubt()
        elif head := _HEAD.match(text):
            for inbox in self._inboxes.get(head[2], ()):
                inbox.events.append(_Published(int(head[1]), text, head[3] in _TERMINAL))
                inbox.bell.set()
