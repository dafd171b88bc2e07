"""The agent's journal in Redis. Tokens are merged, since a write for each would swamp a worker."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence

from citeloop.events import ActionEvent, Event, ObservationEvent, RetractedEvent, TokenEvent
from citeloop.jobs.task import Task, TaskStopped
from citeloop.schemas import Usage


class RedisJournal:
    def __init__(self, task: Task, tools: Sequence[str], token_delay: Callable[[], float]) -> None:
        self._tools = tools
        self._task = task
        self._token_delay = token_delay
        self._tokens: list[TokenEvent] = []
        self._timer: asyncio.TimerHandle | None = None
        self._flushing: set[asyncio.Task[None]] = set()
        self._write_lock = asyncio.Lock()
        self._step_began = time.monotonic()

    async def record(
        self,
        events: Sequence[Event],
        *,
        checkpoint: str | None = None,
        observations: Mapping[str, str] | None = None,
        question: str | None = None,
        usage: Usage | None = None,
    ) -> None:
        tokens = [event for event in events if isinstance(event, TokenEvent)]
        if len(tokens) == len(events) and not (checkpoint or observations or question):
            self._buffer(tokens)
            return
        self._measure(events)
        async with self._write_lock:
            await self._task.record(
                [*self._take_tokens(), *events],
                checkpoint=checkpoint,
                observations=observations,
                question=question,
                usage=usage,
            )

    async def close(self) -> None:
        """Write the tokens that still wait. Nothing is written after this."""
        self._end_step()
        await self._flush()

    def abandon(self) -> None:
        self._take_tokens()
        for flushing in self._flushing:
            flushing.cancel()

    def _buffer(self, tokens: list[TokenEvent]) -> None:
        self._tokens += tokens
        if self._tokens and self._timer is None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(self._token_delay(), self._flush_soon)

    def _flush_soon(self) -> None:
        flushing = asyncio.create_task(self._flush())
        self._flushing.add(flushing)
        flushing.add_done_callback(self._flushing.discard)

    async def _flush(self) -> None:
        async with self._write_lock:
            if tokens := self._take_tokens():
                try:
                    await self._task.record(tokens)
                except TaskStopped:  # The run finds out at its own next write.
                    return

    def _take_tokens(self) -> list[TokenEvent]:
        """The waiting tokens, as one event for each step."""
        if self._timer:
            self._timer.cancel()
        tokens, self._tokens, self._timer = self._tokens, [], None
        texts: dict[int, list[str]] = {}
        for token in tokens:
            texts.setdefault(token.step, []).append(token.text)
        return [TokenEvent(step=step, text="".join(parts)) for step, parts in texts.items()]

    def _measure(self, events: Sequence[Event]) -> None:
        if any(isinstance(event, ActionEvent | RetractedEvent) for event in events):
            self._end_step()
        for event in events:
            if isinstance(event, ObservationEvent):
                # A model can invent any number of tool names, and each would be a series.
                tool = event.tool if event.tool in self._tools else "unknown"
                self._task.metrics.observe("tool_seconds", tool, seconds=event.duration_ms / 1000)
                self._step_began = time.monotonic()

    def _end_step(self) -> None:
        began, self._step_began = self._step_began, time.monotonic()
        self._task.metrics.observe("step_seconds", seconds=self._step_began - began)
