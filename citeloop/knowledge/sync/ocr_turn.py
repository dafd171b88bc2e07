"""A batch's turn at OCR. A scan can take hours, so it is read in turns, with other work between.

Each turn reads the file from its start, and finds the pages of the earlier turns in Chroma.
"""

import time
from collections.abc import Callable

from citeloop.knowledge.store.blobs import BlobStore
from citeloop.knowledge.store.keys import key_of
from citeloop.readers.ocr import OCR_VERSION, OcrPostponed, PageStore, RecognisedPage

_WORK_PER_CATCH_UP = 10
"""A turn lasts at least this many times as long as it took to reach its first new page.

Otherwise the time to read a scan would grow with the square of its length.
"""


class OcrTurn(PageStore):
    def __init__(self, blobs: BlobStore, seconds: float, on_recognised: Callable[[], None]) -> None:
        """With 0 `seconds` no page is recognised, and with any more at least one."""
        self._blobs, self._seconds, self._on_recognised = blobs, seconds, on_recognised
        self._began = time.monotonic()
        self._ends: float | None = None
        self._has_advanced = False
        self.start_file()

    def start_file(self) -> None:
        self.keys: set[int] = set()
        """Of the file's pages that were asked for."""
        self.is_catching_up = False
        """The last page was one of an earlier turn."""

    def get(self, name: str) -> RecognisedPage | None:
        self.keys.add(key := page_key(name))
        for _, data in self._blobs.get([key]):
            self.is_catching_up = True
            return RecognisedPage.model_validate_json(data)
        self.is_catching_up, now = False, time.monotonic()
        if self._ends is None:
            self._ends = now + max(self._seconds, _WORK_PER_CATCH_UP * (now - self._began))
        # A page that fails is tried in every turn, and must not use all of each one up.
        if not self._seconds or (self._has_advanced and now >= self._ends):
            raise OcrPostponed
        return None

    def put(self, name: str, page: RecognisedPage | None) -> None:
        if page:
            self._blobs.put({page_key(name): page.model_dump_json().encode()})
            self._has_advanced = True
            self._on_recognised()


def page_key(name: str) -> int:
    """Leaves out the reader's version, so that a better layout does not mean hours of OCR."""
    return key_of("page", OCR_VERSION, name)
