"""What a reader yields: a file's structure, in reading order. `TextBuilder` makes text of it.

An iterable in a block may be lazy, so use it once, and before asking for the next block.
"""

import datetime
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeAlias

from citeloop.readers.characters import one_line

Row = dict[int, str]
"""The filled cells by column, in order. Empty columns cost nothing, however many there are."""


class Cell(str):
    """A cell's text, for a reader that knows more about it. A plain `str` is a cell too.

    A merged cell stands once, in its first row and column. Its text is already one line.
    """

    __slots__ = ("bold", "columns", "rows")
    rows: int
    columns: int
    bold: bool  # Or marked as a header in another way.

    def __new__(cls, text: str, rows: int = 1, columns: int = 1, bold: bool = False) -> Self:
        cell = super().__new__(cls, text)
        cell.rows, cell.columns, cell.bold = rows, columns, bold
        return cell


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
    header_rows: int | None = None  # None where the file does not tell. 0 gives no names.
    caption: str = ""  # Written above it. One that was yielded as a paragraph is found there.
    continues: bool = False  # More rows of the table before, in the same columns, on a new page.
    header_likely: bool = False  # Its style has a header row, which authors seldom turn off.
    in_verbatim: bool = False


class Grid(NamedTuple):
    rows: Iterable[Row]  # With the empty ones, which may part several tables.
    has_decimal_point: bool = True  # So 1,200 is a whole number. False where that is not known.


class Subdocument(NamedTuple):
    blocks: Iterable["Block"]  # A sheet, or a part merged in. Its headings stand under the title.
    title: str = ""


class InnerFileStart(NamedTuple):
    """An attachment or a member of an archive. Its name leads its headings and its warnings."""

    name: str


class InnerFileEnd(NamedTuple):
    pass


class HeadersAndFooters(NamedTuple):
    blocks: Iterable["Block"]


class PageStart(NamedTuple):
    number: int


class PagesRead(NamedTuple):
    done: int
    total: int


class ReadWarning(NamedTuple):
    message: str


class Properties(NamedTuple):
    """What a file says about itself. Only text that repeats it may be yielded before it."""

    titles: Sequence[str] = ()  # The best first. Placeholders are sorted out later.
    date: datetime.date | None = None  # Given as the document's own.
    created: datetime.date | None = None  # The file's, which counts only if there is no other.


_Prose: TypeAlias = Paragraph | Heading | ListItem | WholeList | Verbatim
_Part: TypeAlias = Subdocument | HeadersAndFooters | InnerFileStart | InnerFileEnd
_Mark: TypeAlias = SectionStart | PageStart | PagesRead | ReadWarning | Properties
Block: TypeAlias = _Prose | Table | Grid | _Part | _Mark
