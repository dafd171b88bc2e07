"""Reads files in a child process, since a parser can hang, crash or eat all memory.

Replies are JSON and never pickles, because the child handles untrusted files.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

import psutil

from citeloop.errors import UnavailableError, UnreadableFileError
from citeloop.readers import OnPage, extract
from citeloop.readers.errors import check_file_size, over_limit
from citeloop.readers.extraction import Extraction
from citeloop.schemas import Landmark
from citeloop.settings.reading import MEGABYTE, ReadingSettings

_WATCH_INTERVAL = 0.05
_BLOATED_MB = 200
_PEER_IS_GONE = (EOFError, OSError)

_OnWait = Callable[[], None]


class ReaderProcess:
    """One child that reads file after file, started on first use and again after a kill."""

    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings
        self._child: _ParserChild | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()

    def extract(
        self, data: bytes, name: str, on_page: OnPage | None = None, on_wait: _OnWait | None = None
    ) -> Extraction:
        """As `readers.extract`. `on_wait` is called again and again while the child is silent.

        An exception from either callback ends the parse and propagates.
        """
        check_file_size(len(data), self._settings)
        with self._lock:
            # A child can be killed from outside, so only a second death is blamed on the file.
            for _ in range(2):
                with contextlib.suppress(_ChildDiedError):
                    return _as_extraction(self._ask(data, name, on_page, on_wait))
        raise UnreadableFileError(
            "It crashed the parser. Open it in its own program and save it again.", code="corrupt"
        )

    def _ask(
        self, data: bytes, name: str, on_page: OnPage | None, on_wait: _OnWait | None
    ) -> dict[str, Any]:
        try:
            self._child = self._child or _ParserChild(self._settings)
            reply = self._child.ask(data, name, on_page, on_wait)
        except BaseException:
            self.close()
            raise
        # Memory that a large file left behind would count against the next one.
        if self._child.megabytes() > _BLOATED_MB:
            self.close()
        return reply


class _ChildDiedError(Exception):
    pass


class _ParserChild:
    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings
        limits = settings.model_dump_json(include=set(ReadingSettings.model_fields))
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, limits, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # Whatever a library prints belongs in the log.
                pass_fds=[theirs.fileno()],
            )
        self._started = False

    def ask(
        self, data: bytes, name: str, on_page: OnPage | None, on_wait: _OnWait | None
    ) -> dict[str, Any]:
        self._await_start()
        # If the child is dead, the next read says so.
        with contextlib.suppress(*_PEER_IS_GONE):
            self._pipe.send_bytes(json.dumps(name).encode())
            self._pipe.send_bytes(data)
        deadline = time.monotonic() + self._settings.parse_timeout
        while True:
            replied = self._pipe.poll(_WATCH_INTERVAL)
            if replied and "page" not in (reply := self._receive()):
                return reply
            self._enforce_limits(deadline)
            if replied and on_page:
                paused = time.monotonic()
                on_page(*reply["page"])
                deadline += time.monotonic() - paused
            elif on_wait:
                on_wait()

    def megabytes(self) -> float:
        try:
            return float(psutil.Process(self._process.pid).memory_info().rss / MEGABYTE)
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _receive(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._pipe.recv_bytes()))
        except _PEER_IS_GONE:
            raise _ChildDiedError from None

    def _await_start(self) -> None:
        """Starting up is not charged to the first file, nor is a failure to start."""
        if not self._started:
            try:
                self._receive()
            except _ChildDiedError:
                raise UnavailableError(
                    "The process that reads files could not start. The log says why."
                ) from None
            self._started = True

    def _enforce_limits(self, deadline: float) -> None:
        seconds, megabytes = self._settings.parse_timeout, self._settings.parse_memory_mb
        if time.monotonic() > deadline:
            raise over_limit(f"Reading it took over {seconds:g} s", "parse_timeout", code="timeout")
        # Watched from here because macOS does not enforce a memory rlimit.
        if self.megabytes() > megabytes:
            raise over_limit(f"Reading it took over {megabytes} MB of memory", "parse_memory_mb")


def _as_extraction(reply: dict[str, Any]) -> Extraction:
    if "code" in reply:
        raise UnreadableFileError(reply["reason"], code=reply["code"])
    landmarks = [Landmark(**landmark) for landmark in reply["landmarks"]]
    return Extraction(reply["text"], landmarks, reply["pages"], reply["warnings"])


def _serve(settings: ReadingSettings, pipe: Connection) -> None:
    # The parent decides when this ends: a signal to its whole group must not look like a bad file.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()

    def reply(**fields: object) -> None:
        pipe.send_bytes(json.dumps(fields, ensure_ascii=False).encode())

    with contextlib.suppress(*_PEER_IS_GONE):
        reply(started=True)
        while True:
            name, data = json.loads(pipe.recv_bytes()), pipe.recv_bytes()
            try:
                found = extract(data, name, settings, lambda *page: reply(page=page))
            except UnreadableFileError as error:
                reply(code=error.code, reason=str(error))
            else:
                reply(**vars(found) | {"landmarks": [vars(mark) for mark in found.landmarks]})


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    _serve(ReadingSettings.model_construct(**json.loads(sys.argv[1])), Connection(int(sys.argv[2])))
