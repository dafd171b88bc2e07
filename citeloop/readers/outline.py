"""Where in a document the text being written stands: its page, and its trail of headings."""

from dataclasses import dataclass, field

from citeloop.readers.extraction import TRAIL_SEPARATOR

_LONGEST_TITLE = 120
_LONGEST_CAPTION = 200


@dataclass
class _Part:
    name: str = ""
    is_file: bool = False
    page: str = ""
    titles: dict[int, str] = field(default_factory=dict)


class Outline:
    """A sheet or an inner file has levels of its own, under the heading where it stands.

    A document has one run of pages, so the pages of an inner file are told in the trail.
    """

    def __init__(self) -> None:
        self.page: int | None = None
        self.heading: str | None = None
        self._parts = [_Part()]
        self._caption = ""

    @property
    def title(self) -> str:
        """The last heading of the trail."""
        return (self.heading or "").rpartition(TRAIL_SEPARATOR)[2]

    @property
    def is_outermost(self) -> bool:
        return len(self._parts) == 1

    @property
    def files(self) -> list[str]:
        """The inner files that are open, from the outermost."""
        return [part.name for part in self._parts if part.is_file]

    @property
    def parts(self) -> list[str]:
        """The same, with the sheet."""
        return [part.name for part in self._parts if part.name]

    def enter(self, name: str, is_file: bool = False) -> None:
        # The end of a long path is what tells it from its neighbours.
        self._parts.append(_Part(name[-_LONGEST_TITLE:].lstrip(), is_file))
        self._update()

    def leave(self) -> None:
        self._parts.pop()
        self._update()

    def start_page(self, number: int) -> None:
        if self.is_outermost:
            self.page = number
        elif self._parts[-1].is_file:
            self._parts[-1].page = f"page {number}"
            self._update()

    def start_section(self, title: str, level: int) -> None:
        part = self._parts[-1]
        part.titles = {above: name for above, name in part.titles.items() if above < level}
        if title:
            part.titles[level] = title[:_LONGEST_TITLE].rstrip()
        self._update()

    def set_caption(self, caption: str) -> None:
        """A table's caption ends the trail, until an empty one is set."""
        self._caption = caption[:_LONGEST_CAPTION].rstrip()
        self._update()

    def _update(self) -> None:
        steps = (step for p in self._parts for step in (p.name, p.page, *p.titles.values()))
        self.heading = TRAIL_SEPARATOR.join(filter(None, (*steps, self._caption))) or None
