"""OCR for one file and the files in it: which pages it read, and how well."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.ocr.pages import RecognisedPage

if TYPE_CHECKING:
    from PIL.Image import Image

Render = Callable[[float], "Image"]
"""Draws a page, given the pixels to the point."""

ILLEGIBLE_CAUSES = (
    "The writing is blurred, by hand, or in a script other than Latin, Chinese or Japanese. "
    "Use a sharper scan, or the file that was printed."
)

_SCALE = 200 / 72
_MOST_PIXELS = 16_000_000


class PageStore:
    """Keeps recognised pages, so that a reading that was cut short goes on. This one keeps none."""

    def get(self, name: str) -> RecognisedPage | None:
        """After None the page is recognised and put. An exception ends the reading instead."""
        return None

    def put(self, name: str, page: RecognisedPage) -> None:
        pass


class Recogniser:
    def __init__(self, store: PageStore | None = None) -> None:
        self._store = store or PageStore()
        # For each file that is open, outermost first: whether each page was illegible.
        self._files: list[dict[int, bool]] = [{}]

    @property
    def pages(self) -> list[int]:
        """Those of the outermost file."""
        return sorted(self._files[0])

    def recognise(
        self, digest: str, number: int, size: tuple[float, float], render: Render
    ) -> RecognisedPage:
        if (page := self._store.get(name := f"{digest}/{number}")) is None:
            from citeloop.readers.ocr.lines import read_page  # It loads NumPy and Pillow.

            scale = min(_SCALE, (_MOST_PIXELS / max(size[0] * size[1], 1)) ** 0.5)
            self._store.put(name, page := read_page(render(scale), scale))
        if page.lines or page.illegible:
            self._files[-1][number] = page.illegible
        return page

    def with_warnings(self, content: Iterable[Block]) -> Iterator[Block]:
        for block in content:
            if isinstance(block, blocks.InnerFileStart):
                self._files.append({})
            elif isinstance(block, blocks.InnerFileEnd) and (pages := self._files.pop()):
                # The catalogue's list of pages cannot say which inner file they are of.
                yield blocks.ReadWarning(f"OCR read {_named(pages)}, so the text may have errors.")
                yield from _illegible(pages)
            yield block
        yield from _illegible(self._files[0])


def _illegible(pages: dict[int, bool]) -> Iterator[blocks.ReadWarning]:
    if numbers := [number for number, illegible in pages.items() if illegible]:
        yield blocks.ReadWarning(f"OCR could not read all of {_named(numbers)}. {ILLEGIBLE_CAUSES}")


def _named(pages: Iterable[int]) -> str:
    """Such as `pages 2, 3, 7-12`."""
    numbers, spans = sorted(pages), []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        spans += run if len(run) < 4 else [f"{run[0]}-{run[-1]}"]
    return f"page{'s' * (len(numbers) > 1)} {', '.join(spans)}"
