"""What a run tells its journal, and the guardrails that every text passes on the way."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from agent.guardrails import Guardrails, Screening
from agent.loop.state import RunState
from citeloop.events import (
    Event,
    GuardrailEvent,
    GuardrailStage,
    RetractedEvent,
    TokenEvent,
    WaitingEvent,
)
from citeloop.schemas import Usage


class Journal(Protocol):
    async def record(
        self,
        events: Sequence[Event],
        *,
        checkpoint: str | None = None,
        observations: Mapping[str, str] | None = None,
        question: str | None = None,
        usage: Usage | None = None,
    ) -> None:
        """Keep the events, the checkpoint and whole tool results (by call id), all or none.

        `question` replaces the question as it was asked, after a guardrail has masked it.
        `usage` is the run's total so far.
        Each token comes in a call of its own: a journal that pays for writes batches them.
        """


class NoJournal:
    async def record(self, events: Sequence[Event], **_: object) -> None:
        pass


class Trace:
    def __init__(self, journal: Journal, guardrails: Guardrails, state: RunState) -> None:
        self.step = max(len(state.steps), 1)
        self._journal = journal
        self._guardrails = guardrails
        self._state = state
        self._committing = asyncio.Lock()
        self._reported: set[tuple[int, str, str, str]] = set()

    async def emit(self, *events: Event) -> None:
        await self._journal.record(events)

    @asynccontextmanager
    async def commit(
        self, *events: Event, observations: Mapping[str, str] | None = None
    ) -> AsyncIterator[None]:
        """Change the state inside this block. `events` tell of the change.

        Both are kept or neither is. The lock stops one tool's checkpoint from holding a
        second tool's result, whose event a crash would then lose.
        """
        async with self._committing:
            yield
            checkpoint = self._state.checkpoint()
            await self._journal.record(
                events, checkpoint=checkpoint, observations=observations, usage=self._state.usage
            )

    async def waiting(self, reason: str) -> None:
        await self.emit(WaitingEvent(step=self.step, reason=reason))

    async def screen(self, stage: GuardrailStage, text: str) -> Screening:
        """Apply the guardrails. A rule is reported once a step, however many texts it hits."""
        screening = await self._guardrails.apply(stage, text)
        for rule, action in screening.findings:
            if (finding := (self.step, stage, rule, action)) not in self._reported:
                self._reported.add(finding)
                await self.emit(
                    GuardrailEvent(step=self.step, rule=rule, stage=stage, action=action)
                )
        return screening

    async def masked(self, stage: GuardrailStage, text: str) -> str:
        return (await self.screen(stage, text)).text if text else text

    async def screen_question(self, question: str) -> Screening:
        screening = await self.screen("question", question)
        if screening.text != question:
            await self._journal.record([], question=screening.text)
        return screening

    def token_stream(self, *, shown: bool) -> "TokenStream":
        return TokenStream(self, self._guardrails if shown else None)


class TokenStream:
    """The tokens of one attempt at a reply. With no guardrails to pass, none are shown."""

    def __init__(self, trace: Trace, guardrails: Guardrails | None) -> None:
        self._trace = trace
        self._buffer = guardrails.token_buffer() if guardrails else None
        self._shown_any = False

    async def add(self, delta: str) -> None:
        if self._buffer and delta:
            await self._show(await self._buffer.feed(delta))

    async def finish(self) -> None:
        if self._buffer:
            await self._show(await self._buffer.flush())

    async def retract(self, reason: str) -> None:
        if self._shown_any:
            await self._trace.emit(RetractedEvent(step=self._trace.step, reason=reason))

    async def _show(self, text: str) -> None:
        if text:
            self._shown_any = True
            await self._trace.emit(TokenEvent(step=self._trace.step, text=text))
