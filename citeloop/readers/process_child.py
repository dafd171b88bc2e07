"""The child of `ReaderProcess`. It reads the files that come down its pipe, one at a time.

It sends JSON and never pickles, because it handles untrusted files.
"""

import base64
import contextlib
import json
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from citeloop.errors import InvalidInputError, NotFoundError
from citeloop.readers import extract
from citeloop.readers.ocr import OcrPostponed, PageStore, RecognisedPage
from citeloop.settings.reading import ReadingSettings

_IDLE_SECONDS_WITH_MODELS = 30


class _Parent(PageStore):
    """The other end of the pipe, which also keeps the recognised pages."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self.has_recognised = False

    def send(self, **fields: object) -> None:
        self._pipe.send_bytes(json.dumps(fields, ensure_ascii=False).encode())

    def get(self, name: str) -> RecognisedPage | None:
        self.send(kind="get", name=name)
        answer = json.loads(self._pipe.recv_bytes())
        if answer == "postponed":
            raise OcrPostponed
        return None if answer is None else RecognisedPage.model_validate(answer)

    def put(self, name: str, page: RecognisedPage | None) -> None:
        self.has_recognised = True
        self.send(kind="put", page=page and page.model_dump())


def _serve(settings: ReadingSettings, pipe: Connection) -> None:
    # The parent decides when this ends: a signal to its whole group must not look like a bad file.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    parent = _Parent(pipe)
    with contextlib.suppress(EOFError, OSError):
        parent.send(kind="started")
        # OCR's models are worth keeping for the next scan, but not their memory for ever.
        while pipe.poll(_IDLE_SECONDS_WITH_MODELS if parent.has_recognised else None):
            arguments, data = json.loads(pipe.recv_bytes()), pipe.recv_bytes()
            work = _draw if "page" in arguments else _read
            try:
                work(data, settings, parent, **arguments)
            except OcrPostponed:
                parent.send(kind="postponed")
            except (InvalidInputError, NotFoundError) as error:
                name = type(error).__name__
                parent.send(kind="refused", error=name, code=error.code, reason=str(error))


def _read(data: bytes, settings: ReadingSettings, parent: _Parent, name: str) -> None:
    def on_page(done: int, total: int) -> None:
        parent.send(kind="progress", done=done, total=total)

    found = extract(data, name, settings, on_page, parent)
    plain = {
        "landmarks": [vars(landmark) for landmark in found.landmarks],
        "tables": [table.model_dump() for table in found.tables],
        "date": found.date and found.date.isoformat(),
    }
    parent.send(kind="extracted", extraction=vars(found) | plain)


def _draw(
    data: bytes, settings: ReadingSettings, parent: _Parent, name: str, page: int, quote: str
) -> None:
    from citeloop.readers.page_images import page_image  # It loads Pillow.

    png = page_image(data, name, settings, page, quote, parent)
    parent.send(kind="drawn", png=base64.b64encode(png).decode())


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    _serve(ReadingSettings.model_construct(**json.loads(sys.argv[1])), Connection(int(sys.argv[2])))
