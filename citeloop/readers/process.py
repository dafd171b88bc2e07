"""Reads files in a child process, since a parser can hang, crash or eat all memory."""

import base64
import contextlib
import datetime
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Pipe
from typing import Any, NamedTuple, Self

import psutil

from citeloop.errors import InvalidInputError, NotFoundError, UnavailableError, UnreadableFileError
from citeloop.readers import OnPage
from citeloop.readers.errors import check_file_size, over_limit
from citeloop.readers.extraction import Extraction, TypedTable
from citeloop.readers.ocr import OcrPostponed, PageStore, RecognisedPage
from citeloop.schemas import Landmark
from citeloop.settings.reading import MEGABYTE, ReadingSettings

_WATCH_INTERVAL = 0.05
_BLOATED_MB, _OCR_MB = 200, 300
_OCR_PAGE_SECONDS = 300
"""Each recognised page has at least this long, apart from the file's own time."""
_PEER_IS_GONE = (EOFError, OSError)
_REFUSALS = {
    error.__name__: error for error in (InvalidInputError, NotFoundError, UnreadableFileError)
}

_Message = dict[str, Any]


class _ReadRequest(NamedTuple):
    data: bytes
    arguments: _Message
    pages: PageStore
    on_page: OnPage = lambda done, total: None
    on_wait: Callable[[], None] = lambda: None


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
        self,
        data: bytes,
        name: str,
        on_page: OnPage = lambda done, total: None,
        on_wait: Callable[[], None] = lambda: None,
        pages: PageStore | None = None,
    ) -> Extraction:
        """As `readers.extract`. `on_wait` is called again and again while the child is silent.

        An exception from a callback or from `pages` ends the parse and propagates.
        """
        request = _ReadRequest(data, {"name": name}, pages or PageStore(), on_page, on_wait)
        return _as_extraction(self._answer(request)["extraction"])

    def page_image(
        self, data: bytes, name: str, page: int, quote: str, pages: PageStore | None = None
    ) -> bytes:
        """A PNG of about 2.5 megapixels at most: `page`, counted from 1, with `quote` marked.

        The page is unmarked if the quote is not found on it. A scan's words come from `pages`,
        or else from OCR, unless `pages` postpones that.

        Raises NotFoundError if there is no such page, InvalidInputError (`no_page_image`) if the
        file is no PDF or image, and UnreadableFileError as `extract` does.
        """
        arguments = {"name": name, "page": page, "quote": quote}
        reply = self._answer(_ReadRequest(data, arguments, pages or PageStore()))
        return base64.b64decode(reply["png"])

    def _answer(self, request: _ReadRequest) -> _Message:
        check_file_size(len(request.data), self._settings)
        with self._lock:
            # A child can be killed from outside, so only a second death is blamed on the file.
            for _ in range(2):
                with contextlib.suppress(_ChildDiedError):
                    return _unless_refused(self._ask(request))
        raise UnreadableFileError(
            "It crashed the parser. Open it in its own program and save it again.", code="corrupt"
        )

    def _ask(self, request: _ReadRequest) -> _Message:
        try:
            self._child = self._child or _ParserChild(self._settings)
            reply = self._child.ask(request)
        except BaseException:
            self.close()
            raise
        # Memory that a large file left behind would count against the next one.
        if self._child.megabytes() > _BLOATED_MB + _OCR_MB * self._child.has_recognised:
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
                [sys.executable, "-P", "-m", f"{__name__}_child", limits, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # Whatever a library prints belongs in the log.
                pass_fds=[theirs.fileno()],
            )
        self._started = self.has_recognised = False

    def ask(self, request: _ReadRequest) -> _Message:
        """Only the child's time outside OCR is charged to the file, and none of the caller's."""
        self._await_start()
        self._send(json.dumps(request.arguments).encode())
        self._send(request.data)
        seconds = self._settings.parse_timeout
        while True:
            began = time.monotonic()
            message = self._await_message(seconds, request)
            seconds -= time.monotonic() - began
            if message["kind"] == "progress":
                request.on_page(message["done"], message["total"])
            elif message["kind"] == "get":
                self._supply_page(message["name"], request)
            else:
                return message

    def megabytes(self) -> float:
        try:
            return float(psutil.Process(self._process.pid).memory_info().rss / MEGABYTE)
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _supply_page(self, name: str, request: _ReadRequest) -> None:
        try:
            stored = request.pages.get(name)
        except OcrPostponed:
            self._send(b'"postponed"')
            return
        self._send(stored.model_dump_json().encode() if stored else b"null")
        if stored is None:
            self.has_recognised = True
            seconds = max(self._settings.parse_timeout, _OCR_PAGE_SECONDS)
            page = self._await_message(seconds, request)["page"]
            request.pages.put(name, page and RecognisedPage.model_validate(page))

    def _await_message(self, seconds: float, request: _ReadRequest) -> _Message:
        deadline = time.monotonic() + seconds
        while not self._pipe.poll(_WATCH_INTERVAL):
            self._enforce_limits(deadline)
            request.on_wait()
        message = self._receive()
        if message["kind"] == "progress":  # A child that is never silent has limits too.
            self._enforce_limits(deadline)
        return message

    def _send(self, data: bytes) -> None:
        # If the child is dead, the next read says so.
        with contextlib.suppress(*_PEER_IS_GONE):
            self._pipe.send_bytes(data)

    def _receive(self) -> _Message:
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


def _unless_refused(reply: _Message) -> _Message:
    if reply["kind"] == "postponed":
        raise OcrPostponed
    if reply["kind"] == "refused":
        raise _REFUSALS[reply["error"]](reply["reason"], code=reply["code"])
    return reply


def _as_extraction(fields: _Message) -> Extraction:
    landmarks = [Landmark(**mark) for mark in fields["landmarks"]]
    tables = [TypedTable(**table) for table in fields["tables"]]
    date = fields["date"] and datetime.date.fromisoformat(fields["date"])
    parsed: _Message = {"landmarks": landmarks, "tables": tables, "date": date}
    return Extraction(**fields | parsed)
