"""What a reader yields: a file's structure, in reading order. `TextBuilder` makes text of it.

An iterable in a block may be lazy, so use it once, and before asking for the next block.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from citeloop.readers.characters import one_line

Row = dict[int, str]
"""The filled cells by column, in order. Empty columns cost nothing, however many there are."""


def as_row(cells: Iterable[str]) -> Row:
    return {column: text for column, cell in enumerate(cells) if cell and (text := one_line(cell))}


class Paragraph(NamedTuple):
    text: str


class Heading(NamedTuple):
    text: str
    level: int = 1


class SectionStart(NamedTuple):
    title: str  # Names what follows without being written. If empty, it only ends sections.
    level: int = 1


class ListItem(NamedTuple):
    text: str


class WholeList(NamedTuple):
    items: Iterable[str]


class Verbatim(NamedTuple):
    text: str  # Already normalised, and with its own line breaks.


class Table(NamedTuple):
    rows: Iterable[Row]
    has_header: bool | None = None  # None where the file does not tell.
    in_verbatim: bool = False


class Grid(NamedTuple):
    rows: Iterable[Row]  # With the empty ones, which may part several tables.


class Subdocument(NamedTuple):
    blocks: Iterable["Block"]  # A sheet or an embedded file. Its pages and headings are not cited.
    title: str = ""


class HeadersAndFooters(NamedTuple):
    blocks: Iterable["Block"]


class PageStart(NamedTuple):
    number: int


class PagesRead(NamedTuple):
    done: int
    total: int


class ReadWarning(NamedTuple):
    message: str


_Prose: TypeAlias = Paragraph | Heading | ListItem | WholeList | Verbatim
_Mark: TypeAlias = SectionStart | PageStart | PagesRead | ReadWarning
Block: TypeAlias = _Prose | Table | Grid | Subdocument | HeadersAndFooters | _Mark
