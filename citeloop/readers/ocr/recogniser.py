"""OCR for one file and the files in it: which pages it read, and how well."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.ocr.pages import RecognisedPage
from citeloop.readers.page_ranges import named_pages

if TYPE_CHECKING:
    from PIL.Image import Image

Render = Callable[[float], "Image"]
"""Draws a page, given the pixels to the point."""

ILLEGIBLE_CAUSES = (
    "The writing is blurred, by hand, or in a script other than Latin, Chinese or Japanese. "
    "Use a sharper scan, or the file that was printed."
)

SCALE = 300 / 72
"""The pixels to the point at which a page is drawn, unless it is very large."""

_MOST_PIXELS = 24_000_000


class OcrPostponed(BaseException):
    """Ends a reading, to go on later. It is no `Exception`, lest a reader take it for damage."""


class PageStore:
    """Keeps recognised pages, so that a reading that was cut short goes on. This one keeps none."""

    def get(self, name: str) -> RecognisedPage | None:
        """None asks for the page to be recognised and put. May raise `OcrPostponed` instead."""
        return None

    def put(self, name: str, page: RecognisedPage | None) -> None:
        """None if the page could not be drawn or recognised."""


class Recogniser:
    def __init__(self, store: PageStore | None = None) -> None:
        self._store = store or PageStore()
        # For each file that is open, outermost first: whether each page was illegible.
        self._files: list[dict[int, bool]] = [{}]

    @property
    def pages(self) -> list[int]:
        """Those of the outermost file."""
        return sorted(self._files[0])

    @property
    def met_illegible_page(self) -> bool:
        return any(self._files[0].values())

    def recognise(
        self, digest: str, number: int, size: tuple[float, float], render: Render
    ) -> RecognisedPage:
        if (page := self._store.get(name := f"{digest}/{number}")) is None:
            try:
                page = _read(size, render)
            finally:
                self._store.put(name, page)
        if page.lines or page.illegible:
            self._files[-1][number] = page.illegible
        return page

    def with_warnings(self, content: Iterable[Block]) -> Iterator[Block]:
        for block in content:
            if isinstance(block, blocks.InnerFileStart):
                self._files.append({})
            elif isinstance(block, blocks.InnerFileEnd) and (pages := self._files.pop()):
                # The catalogue's list of pages cannot say which inner file they are of.
                which = named_pages(pages)
                yield blocks.ReadWarning(f"OCR read {which}, so the text may have errors.")
                yield from _illegible(pages)
            yield block
        yield from _illegible(self._files[0])


def _read(size: tuple[float, float], render: Render) -> RecognisedPage:
    from citeloop.readers.ocr.lines import read_page  # It loads NumPy and Pillow.

    scale = min(SCALE, (_MOST_PIXELS / max(size[0] * size[1], 1)) ** 0.5)
    return read_page(render(scale), scale)


def _illegible(pages: dict[int, bool]) -> Iterator[blocks.ReadWarning]:
    if numbers := [number for number, illegible in pages.items() if illegible]:
        which = named_pages(numbers)
        yield blocks.ReadWarning(f"OCR could not read all of {which}. {ILLEGIBLE_CAUSES}")
