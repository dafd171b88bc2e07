"""Holds a folder's local stack: joins it or starts it, and lets go at the end."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from citeloop.errors import UnavailableError
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.settings import Settings
from citeloop.settings.group import ENV_PREFIX
from citeloop.stack import control
from citeloop.stack.downloads import prepare
from citeloop.stack.messages import (
    ControlRequest,
    Granted,
    Holder,
    HoldRequest,
    Refused,
    Reply,
    StackState,
)
from citeloop.stack.parts import with_needs
from citeloop.stack.state_folder import StateFolder, name_after


def state_folder_of(settings: Settings) -> StateFolder:
    named = "knowledge_base" in settings.model_fields_set
    return StateFolder(
        settings.home / (settings.knowledge_base if named else name_after(settings.data))
    )


def named_for_folder(settings: Settings) -> Settings:
    """The settings with the folder's own knowledge base, unless they name one."""
    return settings.replace(knowledge_base=state_folder_of(settings).root.name)


@contextmanager
def hold(
    settings: Settings, parts: Iterable[str], reporter: Reporter = LOG_REPORTER
) -> Iterator[Settings]:
    """Keep `parts` running, and yield the settings with their addresses filled in."""
    # An outside Chroma is a deployment's, unless a local stack has indexed this folder into it.
    # Setting the knowledge base's name, to what it is, keeps the folder from giving it another.
    if settings.chroma_url and not state_folder_of(settings).root.exists():
        settings = settings.replace(knowledge_base=settings.knowledge_base)
    if parts := with_needs(parts, settings.as_environment(), {}):
        with Hold(settings, parts, reporter) as held:
            yield held.settings
    else:
        yield named_for_folder(settings)


class Hold:
    """Once entered, `settings` has the parts' addresses."""

    def __init__(
        self,
        settings: Settings,
        parts: Iterable[str],
        reporter: Reporter = LOG_REPORTER,
        *,
        lasting: bool = False,
    ) -> None:
        self._state_folder = state_folder_of(settings)
        self.settings = named_for_folder(settings)
        self._reporter = reporter
        self._detached = False
        holder = Holder(
            command=Path(sys.argv[0]).name, pid=os.getpid(), parts=list(parts), lasting=lasting
        )
        self._request = HoldRequest(
            holder=holder,
            environment={**os.environ, **self.settings.as_environment()},
            directory=str(Path.cwd()),
        )

    def __enter__(self) -> Self:
        self._state_folder.create(self.settings.data)
        missing = self._missing_parts()
        prepare(missing, self.settings, self._reporter)
        if missing:
            self._reporter.say(f"Starting {', '.join(missing)}")
        self._connection, reply = control.request_hold(self._state_folder, self._request)
        try:
            self._accept(self._await_grant(reply, missing))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._detached:
            self._connection.close()
        else:
            control.wait_if_ending(self._connection.hang_up())

    def detach(self) -> None:
        """Keep the parts running after this process ends, until `down`."""
        self._connection.send(ControlRequest(kind="detach"))
        self._detached = True

    @property
    def has_ended(self) -> bool:
        return self._connection.has_reply()

    def wait(self) -> None:
        """Block until `down` ends this hold."""
        if self._connection.receive() is None:
            raise self._supervisor_gone()

    def _missing_parts(self) -> list[str]:
        state = control.send_request(self._state_folder, "status")
        running = {process.name: process.needs for process in state.processes} if state else {}
        parts = with_needs(self._request.holder.parts, self._request.environment, running)
        return [part for part in parts if part not in running]

    def _await_grant(self, reply: Reply | None, missing: list[str]) -> Granted:
        while isinstance(reply, StackState):
            ready = sum(process.ready for process in reply.processes if process.name in missing)
            if ready < len(missing):
                self._reporter.advance("Starting", ready, len(missing))
            reply = self._connection.receive()
        if reply is None:
            raise self._supervisor_gone()
        if isinstance(reply, Refused):
            raise UnavailableError(reply.message, code=reply.code)
        if missing:
            self._reporter.advance("Starting", len(missing), len(missing))
        if "redis" in missing:  # Commands that join later are not told again.
            for repair in reply.repairs:
                self._reporter.say(repair)
        return reply

    def _accept(self, granted: Granted) -> None:
        addresses = {k.removeprefix(ENV_PREFIX).lower(): v for k, v in granted.exports.items()}
        if self.settings.api_key:
            addresses.pop("api_key", None)
        self.settings = self.settings.replace(**addresses)
        if granted.ignored:
            self._reporter.say(
                f"The running stack was started with other values of {', '.join(granted.ignored)}, "
                "and keeps them. To change them, run `citeloop down` first."
            )

    def _supervisor_gone(self) -> UnavailableError:
        return UnavailableError(
            f"The local stack was stopped from outside. Run the command again; if this keeps "
            f"happening, see {self._state_folder.log('supervisor')}."
        )
