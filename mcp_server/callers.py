"""Whom an MCP request is from, and the entry that it leaves in the audit log."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import anyio.from_thread
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext

from citeloop.access.caller import Caller
from citeloop.schemas import AuditAction
from citeloop.settings import Settings

_caller: ContextVar[Caller] = ContextVar("caller")


async def note_caller(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    """Middleware. Each message has its own caller, since an SSE session's can come from anyone."""
    token = _caller.set(ctx.request.scope["user"] if ctx.request else Caller())
    try:
        return await call_next(ctx)
    finally:
        _caller.reset(token)


def current_caller() -> Caller:
    return _caller.get()


class AuditLog:
    """The only part of this server that needs Redis."""

    def __init__(self, settings: Settings) -> None:
        from citeloop.jobs.connection import RedisConnection
        from citeloop.jobs.oversight import Oversight

        self._oversight = Oversight(settings, RedisConnection(settings))

    def record(self, action: AuditAction, paths: Sequence[str], text: str | None) -> None:
        """Call it from one of the SDK's threads."""
        anyio.from_thread.run(self._oversight.record, current_caller(), action, paths, text)
