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
from citeloop.jobs.connection import RECONNECT_PAUSE, RedisConnection
from citeloop.jobs.kinds import JobKind

PAGE = 100
"""The most events that one reader holds, from the stream and from pub/sub each."""

_QUIET_SECONDS = 15
_HEAD = re.compile(r'\{"seq":(\d+),"job_id":"(\w+)","type":"(\w+)"')

ReadTrace = Callable[[int], Awaitable[tuple[list[str], bool]]]
"""Gives a page of the events after a `seq`, and whether the job had ended."""


class _PublishedEvent(NamedTuple):
    seq: int
    text: str
    type: str


class _Subscriber:
    def __init__(self, kind: JobKind) -> None:
        self.terminal_types = (kind.success_event, "failed", "cancelled")
        self.events: deque[_PublishedEvent] = deque(maxlen=PAGE)
        self.may_have_gap = False
        self.wake_up = asyncio.Event()

    def suspect_gap(self) -> None:
        self.may_have_gap = True
        self.wake_up.set()

    async def take(self, after: int) -> _PublishedEvent | None:
        """The event that follows `after`, or None if the stream must be read."""
        while True:
            while self.events:
                event = self.events.popleft()
                if event.seq == after + 1:
                    return event
                if event.seq > after or event.type in self.terminal_types:
                    return None
            if self.may_have_gap:
                return None
            self.wake_up.clear()
            timer = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self.suspect_gap)
            try:
                await self.wake_up.wait()
            finally:
                timer.cancel()


class TraceFeed:
    def __init__(self, connection: RedisConnection, patience: float) -> None:
        self._connection = connection
        self._patience = patience
        self._subscribers: dict[str, set[_Subscriber]] = {}
        self._listener: asyncio.Task[None] | None = None

    async def follow(
        self, kind: JobKind, job_id: str, after: int, read: ReadTrace
    ) -> AsyncGenerator[tuple[int, str]]:
        with self._subscribe(kind, job_id) as subscriber:
            while True:
                subscriber.may_have_gap = False
                events, ended = await self._read_with_retries(read, after)
                for text in events:
                    after += 1
                    yield after, text
                if len(events) == PAGE:
                    continue
                if ended:
                    return
                while event := await subscriber.take(after):
                    after = event.seq
                    yield after, event.text
                    if event.type in subscriber.terminal_types:
                        return

    async def aclose(self) -> None:
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])

    async def _read_with_retries(self, read: ReadTrace, after: int) -> tuple[list[str], bool]:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                return await read(after)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(4 * RECONNECT_PAUSE)

    @contextlib.contextmanager
    def _subscribe(self, kind: JobKind, job_id: str) -> Iterator[_Subscriber]:
        if self._listener is None:
            self._listener = asyncio.create_task(self._connection.listen("traces", self._deliver))
        subscriber = _Subscriber(kind)
        readers = self._subscribers.setdefault(job_id, set())
        readers.add(subscriber)
        try:
            yield subscriber
        finally:
            readers.remove(subscriber)
            if not readers:
                del self._subscribers[job_id]

    def _deliver(self, text: str | None) -> None:
        if text is None:
            for readers in self._subscribers.values():
                for subscriber in readers:
                    subscriber.suspect_gap()
        elif head := _HEAD.match(text):
            for subscriber in self._subscribers.get(head[2], ()):
                subscriber.events.append(_PublishedEvent(int(head[1]), text, head[3]))
                subscriber.wake_up.set()
