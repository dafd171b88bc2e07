"""The text so far, with a landmark wherever its page or its heading changes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from citeloop.readers.errors import check_expanded_size
from citeloop.readers.outline import Outline
from citeloop.schemas import Landmark
from citeloop.settings.reading import ReadingSettings

_LOOK_BACK = 1000


class TextBuffer:
    def __init__(self, settings: ReadingSettings) -> None:
        self.outline = Outline()
        self.landmarks: list[Landmark] = []
        self._settings = settings
        self._pieces: list[str] = []
        self.length = 0
        self._in_list = False
        self._prose = ""
        self._marked: tuple[int | None, str | None] = (None, None)
        self._title: tuple[str, str | None] | None = None

    def text(self) -> str:
        return "".join(self._pieces)

    def paragraph(self, text: str) -> None:
        if text:
            self._append("\n\n", text, is_prose=True)
            self._in_list = False

    def verbatim(self, text: str, is_prose: bool = True) -> None:
        if text:
            # An attached text file follows a paragraph, which has no line end of its own.
            ends_line = not self._pieces or self._pieces[-1].endswith("\n")
            self._append("" if ends_line else "\n\n", text, is_prose)

    def item(self, text: str) -> None:
        if text:
            self._append("\n" if self._in_list else "\n\n", text, is_prose=False)
            self._in_list = True

    def whole_list(self, items: Iterable[str]) -> None:
        self.end_list()
        for item in items:
            self.item(item)
        self.end_list()

    def end_list(self) -> None:
        self._in_list = False

    @contextmanager
    def titled(self, title: str) -> Iterator[None]:
        """Writes the title only if some text comes to stand under it."""
        self._title = (title, self.outline.heading) if title else self._title
        self.end_list()
        yield
        self._title = None if title else self._title
        self.end_list()

    def lines_above(self) -> Iterator[tuple[int, str]]:
        """The last lines of prose on this page and under this heading, upwards, with offsets."""
        if self._marked != (self.outline.page, self.outline.heading):
            return
        start = self.length + 1
        for line in reversed(self._prose.split("\n")):
            start -= len(line) + 1
            if line.strip():
                yield start, line.rstrip()

    def mark(self, start: int) -> None:
        """Lets the present heading hold from an offset that `lines_above` gave."""
        self._mark(start, self.outline.heading)

    def _mark(self, start: int, heading: str | None) -> None:
        if (self.outline.page, heading) != self._marked:
            self._marked, self._prose = (self.outline.page, heading), ""
            if self.landmarks and self.landmarks[-1].start == start:
                self.landmarks.pop()
            self.landmarks.append(Landmark(start=start, page=self.outline.page, heading=heading))

    def _append(self, separator: str, text: str, is_prose: bool) -> None:
        if self._title:
            (title, heading), self._title = self._title, None
            self._write("\n\n", title, heading)
            separator = "\n\n"
        self._write(separator, text, self.outline.heading)
        gap = separator if self._prose else ""
        self._prose = (self._prose + gap + text[-_LOOK_BACK:])[-_LOOK_BACK:] if is_prose else ""

    def _write(self, separator: str, text: str, heading: str | None) -> None:
        if self._pieces and separator:
            self._pieces.append(separator)
            self.length += len(separator)
        self._mark(self.length, heading)
        self._pieces.append(text)
        self.length += len(text)
        check_expanded_size(self.length, self._settings)
