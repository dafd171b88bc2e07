"""`citeloop.Agent`: the agent in the caller's own process, with no API, queue or Redis."""

import threading
import uuid
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from anyio.from_thread import start_blocking_portal

from agent.loop.request import RunOutcome, RunRequest
from agent.loop.runner import Runner
from citeloop.errors import CiteloopError, ConflictError, NotFoundError
from citeloop.events import AnswerEvent, Event, FailedEvent, StartedEvent
from citeloop.knowledge.sources.folder import require_folder
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import (
    IndexResult,
    JobError,
    Owner,
    Query,
    QueryOptions,
    QueryRequest,
    ToolResult,
    Turn,
    Usage,
    build_request,
)
from citeloop.settings import load_settings
from citeloop.stack.holding import hold, named_for_folder

_TRACES_KEPT = 100


class Agent:
    """Answers questions about the folder `data`. Threads may share one.

    Any setting can be a keyword. It starts Chroma and the built-in model if it needs them, and
    indexes the folder unless `sync` is False. With a `chroma_url` and no folder named, it
    searches what is there. Use it in a `with` block, or call `close`.
    """

    def __init__(
        self, data: str | Path | None = None, *, sync: bool = True, **settings: Any
    ) -> None:
        # This process can read Chroma itself, so rules would keep nothing from it.
        wanted = load_settings(data=data, **settings).replace(access_rules=None)
        # Syncing whatever ./data holds into a shared Chroma would remove that one's documents.
        sync = sync and (wanted.chroma_url is None or "data" in wanted.model_fields_set)
        if sync:
            require_folder(wanted.data)
            wanted = named_for_folder(wanted)
        self._turns: defaultdict[tuple[str | None, str], list[Turn]] = defaultdict(list)
        self._thread_locks: dict[tuple[str | None, str], threading.Lock] = {}
        self._journals: OrderedDict[str, _InMemoryJournal] = OrderedDict()
        with ExitStack() as held:
            self._settings = held.enter_context(hold(wanted, {"chroma", "model"}))
            if sync:
                self.index()
            self._portal = held.enter_context(start_blocking_portal())
            self._runner = Runner(self._settings)
            held.callback(self._portal.call, self._runner.aclose)
            self._close = weakref.finalize(self, held.pop_all().close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the servers that this agent started."""
        self._close()

    def index(self, rebuild: bool = False, paths: Sequence[str] | None = None) -> IndexResult:
        """Bring the index in step with the folder."""
        return sync_folder(self._settings, rebuild=rebuild, paths=paths)

    def ask(
        self,
        question: str,
        *,
        thread_id: str | None = None,
        user: str | None = None,
        paths: Sequence[str] | None = None,
        options: QueryOptions | Mapping[str, Any] | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> Query:
        """Return the finished query, which has a `result` or an `error`.

        `on_event` gets each event of the trace as it happens, in the caller's thread.
        Threads last as long as this object; memories are kept in Chroma.
        """
        if not self._close.alive:
            raise ConflictError("This agent is closed. Make a new one.")
        request = build_request(
            QueryRequest,
            question=question,
            thread_id=thread_id,
            user=user,
            paths=paths,
            options=options,
        )
        self._settings.check_options(request.options)
        if thread_id is None:
            return self._answer(request, [], on_event)
        with self._thread_locks.setdefault((user, thread_id), threading.Lock()):
            return self._answer(request, self._turns[user, thread_id], on_event)

    def trace(self, query: Query | str) -> list[Event]:
        """The events of one of the last hundred queries."""
        return list(self._journal_of(query).events)

    def observation(self, query: Query | str, call_id: str) -> ToolResult:
        """The whole of what an `observation` event previews."""
        if (text := self._journal_of(query).observations.get(call_id)) is None:
            raise NotFoundError("That query has no such tool call. Its trace gives the ids.")
        return ToolResult(call_id=call_id, text=text)

    def _journal_of(self, query: Query | str) -> "_InMemoryJournal":
        if journal := self._journals.get(query if isinstance(query, str) else query.id):
            return journal
        raise NotFoundError(f"That query is not among this agent's last {_TRACES_KEPT}.")

    def _answer(
        self, request: QueryRequest, turns: list[Turn], on_event: Callable[[Event], None] | None
    ) -> Query:
        journal = _InMemoryJournal(request.question)
        self._journals[journal.query_id] = journal
        if len(self._journals) > _TRACES_KEPT:
            self._journals.popitem(last=False)
        run = RunRequest(
            question=request.question,
            history=tuple(turns),
            paths=request.paths,
            options=request.options or QueryOptions(),
            owner=Owner(user=request.user),
        )
        running = self._portal.start_task_soon(self._run, run, journal)
        running.add_done_callback(lambda _: journal.live.put(None))
        try:
            while event := journal.live.get():
                if on_event:
                    on_event(event)
            end = running.result()
        finally:
            running.cancel()  # After Ctrl-C the run must not live on.
        result = end.result if isinstance(end, RunOutcome) else None
        if result and result.outcome != "blocked":
            turn = result.model_dump(include={"answer", "outcome", "citations"})
            turns.append(Turn(question=journal.question, query_id=journal.query_id, **turn))
        return Query(
            id=journal.query_id,
            status="succeeded" if result else "failed",
            attempts=1,
            created_at=run.started_at,
            started_at=run.started_at,
            finished_at=datetime.now(UTC),
            question=journal.question,
            thread_id=request.thread_id,
            user=request.user,
            result=result,
            error=end if isinstance(end, JobError) else None,
        )

    async def _run(self, request: RunRequest, journal: "_InMemoryJournal") -> RunOutcome | JobError:
        await journal.record([StartedEvent(attempt=1)])
        try:
            outcome = await self._runner.run(request, journal)
        except CiteloopError as error:
            failure = JobError(code=error.code, message=str(error))
            await journal.record([FailedEvent(error=failure)])
            return failure
        await journal.record([AnswerEvent(result=outcome.result, step=outcome.result.steps)])
        return outcome


class _InMemoryJournal:
    def __init__(self, question: str) -> None:
        self.query_id = uuid.uuid4().hex
        self.question = question
        self.events: list[Event] = []
        self.observations: dict[str, str] = {}
        self.live: SimpleQueue[Event | None] = SimpleQueue()

    async def record(
        self,
        events: Sequence[Event],
        *,
        checkpoint: str | None = None,
        observations: Mapping[str, str] | None = None,
        question: str | None = None,
        usage: Usage | None = None,
    ) -> None:
        self.question = question or self.question
        self.observations |= observations or {}
        for event in events:
            event.job_id, event.seq = self.query_id, len(self.events) + 1
            self.events.append(event)
            self.live.put(event)
