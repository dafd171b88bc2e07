"""The knowledge base behind the server, opened on first use.

A client keeps this process for days and gives `initialize` only seconds. So nothing starts before
the first call, and a Chroma that has moved since, after `down` for instance, is found again.
"""

import shlex
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TypeVar

from citeloop.errors import ConfigurationError, NotFoundError, UnavailableError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import AuditAction, IndexState
from citeloop.settings import Settings
from citeloop.stack import hold
from mcp_server.callers import AuditLog, current_caller

Result = TypeVar("Result")


def refuse_remote_service(settings: Settings) -> None:
    """Whoever names a service means its documents, and would get the local folder's instead."""
    if settings.url and not settings.chroma_url:
        raise ConfigurationError(
            "The MCP server reads Chroma itself, so it cannot use --url or CITELOOP_URL. For that "
            "service's documents, set its CITELOOP_CHROMA_URL and CITELOOP_KNOWLEDGE_BASE. For "
            "the local folder's, leave the URL out."
        )


class LazyKnowledge:
    """Thread-safe. Holds the folder's Chroma from the first call until `close`."""

    def __init__(self, settings: Settings, audit_log: AuditLog | None = None) -> None:
        self._settings, self._audit_log = settings, audit_log
        self._lock = threading.Lock()
        self._held = ExitStack()
        self._base: KnowledgeBase | None = None

    def call(self, use: Callable[[KnowledgeView], Result]) -> Result:
        """With the view of whoever sent the request."""
        base, owner = self._open(), current_caller().owner()
        try:
            return use(base.view(owner))
        except UnavailableError as error:
            if self._settings.chroma_url or error.code == "download_failed":
                raise
        return use(self._open(instead_of=base).view(owner))

    def audit(self, action: AuditAction, paths: Sequence[str], text: str | None = None) -> None:
        if self._audit_log:
            self._audit_log.record(action, paths, text)

    def call_if_indexed(self, use: Callable[[KnowledgeView], Result]) -> Result:
        """As `call`, but an empty index is an error: no results would read as a true no."""

        def checked(view: KnowledgeView) -> Result:
            if not (state := view.state()).ready:
                raise self.empty_index_error(state)
            return use(view)

        return self.call(checked)

    def empty_index_error(self, state: IndexState) -> NotFoundError:
        folder = self._settings.data
        command = f"`citeloop index --data {shlex.quote(str(folder))}`"
        if self._settings.access_rules and not (state.pending or state.skipped):
            return NotFoundError("There is no document that you may read.", code="index_empty")
        if state.pending:
            advice = f"Files are waiting to be indexed. Try again soon, or run {command}."
        elif state.skipped:
            advice = "No file could be read: list_documents gives the reasons."
        elif folder.is_dir():
            advice = f"Put documents in that folder and run {command}."
        elif self._settings.chroma_url:
            advice = "Run `citeloop index` against the service, and check CITELOOP_KNOWLEDGE_BASE."
        else:
            advice = (
                f"There is no folder {folder}. Start this server with --data and an absolute "
                "path, as `citeloop mcp --print-config` shows, and run `citeloop index`."
            )
        return NotFoundError(f"The index is empty. {advice}", code="index_empty")

    def open(self) -> None:
        """For a server that should have its keyword index ready before the first call."""
        self._open()

    def close(self) -> None:
        self._held.close()

    def _open(self, instead_of: KnowledgeBase | None = None) -> KnowledgeBase:
        with self._lock:
            if self._base is None or self._base is instead_of:
                self._base = None
                self._held.close()
                self._base = KnowledgeBase(
                    self._held.enter_context(hold(self._settings, {"chroma"}))
                )
                self._held.enter_context(self._base.following())
            return self._base
