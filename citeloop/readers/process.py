"""Reads files in a child process, since a parser can hang, crash or eat all memory.

Parent and child exchange length-prefixed frames. Replies are JSON and never pickles: the child
handles untrusted files.
"""

import contextlib
import json
import os
import selectors
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any, Self

import psutil

from citeloop.errors import UnavailableError, UnreadableFileError
from citeloop.readers import OnPage, extract
from citeloop.readers.errors import check_file_size, over_limit
from citeloop.readers.extraction import Extraction
from citeloop.schemas import Landmark
from citeloop.settings.reading import MEGABYTE, ReadingSettings

_LENGTH = struct.Struct("!Q")
_WATCH_INTERVAL = 0.05
_BLOATED_MB = 200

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
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, limits],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._replies, selectors.EVENT_READ)
        self._started = False

    def ask(
        self, data: bytes, name: str, on_page: OnPage | None, on_wait: _OnWait | None
    ) -> dict[str, Any]:
        self._await_start()
        try:
            _send(self._requests, json.dumps(name).encode(), data)
        except BrokenPipeError:
            raise _ChildDiedError from None
        deadline = time.monotonic() + self._settings.parse_timeout
        while True:
            replied = self._selector.select(_WATCH_INTERVAL)
            if replied and "page" not in (reply := json.loads(_receive(self._replies))):
                return dict(reply)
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
        self._selector.close()
        self._requests.close()
        self._replies.close()

    def _await_start(self) -> None:
        """Starting up is not charged to the first file, nor is a failure to start."""
        if not self._started:
            try:
                _receive(self._replies)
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


def _send(pipe: IO[bytes], *frames: bytes) -> None:
    unsent = memoryview(b"".join(p for frame in frames for p in (_LENGTH.pack(len(frame)), frame)))
    while unsent:
        unsent = unsent[pipe.write(unsent) :]


def _receive(pipe: IO[bytes]) -> bytes:
    (length,) = _LENGTH.unpack(_read_exactly(pipe, _LENGTH.size))
    return _read_exactly(pipe, length)


def _read_exactly(pipe: IO[bytes], length: int) -> bytes:
    pieces = []
    while length:
        if not (piece := pipe.read(min(length, MEGABYTE))):
            raise _ChildDiedError
        pieces.append(piece)
        length -= len(piece)
    return b"".join(pieces)


def _serve(settings: ReadingSettings) -> None:
    # The parent decides when this ends: a signal to its whole group must not look like a bad file.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    # Whatever a library prints goes to the log and not into a frame.
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)

    def reply(**fields: object) -> None:
        _send(replies, json.dumps(fields, ensure_ascii=False).encode())

    with contextlib.suppress(_ChildDiedError, BrokenPipeError):
        reply(started=True)
        while True:
            name, data = json.loads(_receive(sys.stdin.buffer)), _receive(sys.stdin.buffer)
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
    _serve(ReadingSettings.model_construct(**json.loads(sys.argv[1])))
