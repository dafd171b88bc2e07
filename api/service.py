"""What the routes of one API process share."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread

from api.streams import Streams
from citeloop.errors import ConfigurationError
from citeloop.extensions import MASK
from citeloop.jobs.store import JobStore
from citeloop.knowledge.base import KnowledgeBase
from citeloop.settings import Settings
from citeloop.settings.tables import STATEMENTS_AT_ONCE

if TYPE_CHECKING:
    from agent.guardrails import Guardrails

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# A search is mostly CPU work, so more threads would only take turns with the event loop.
_KNOWLEDGE_THREADS = 8
# Each takes a reader's process.
_PAGES_AT_ONCE = 2


class Service:
    """Connects to nothing when built, so the API starts while Redis or Chroma is down."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.streams = Streams(settings.max_streams)
        self.jobs = JobStore(settings)
        self.knowledge = KnowledgeBase(settings)
        self._threads = CapacityLimiter(_KNOWLEDGE_THREADS)
        self.sql_threads = CapacityLimiter(STATEMENTS_AT_ONCE)
        self.drawing_threads = CapacityLimiter(_PAGES_AT_ONCE)

    async def screen(self, question: str) -> str:
        """The question as the guardrails leave it. If they cannot be loaded, none of it."""
        try:
            guardrails = await self.in_thread(lambda: self._guardrails)
        except ConfigurationError:
            return MASK * len(question)
        return (await guardrails.apply("question", question)).text

    @functools.cached_property
    def _guardrails(self) -> "Guardrails":
        from agent.guardrails import Guardrails

        return Guardrails(self.settings)

    async def in_thread(
        self, call: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        """Run a call to a view of the knowledge base, all of which block."""
        bound = functools.partial(call, *args, **kwargs)
        return await to_thread.run_sync(bound, limiter=self._threads)
