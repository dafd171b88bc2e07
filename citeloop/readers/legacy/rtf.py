"""Rich Text, through anydoc.

That library reports three styles: bold, italic and struck out. It would give 10⁶ as 106, and
deleted and hidden words as live ones. So their control words are first respelt as styles it knows.
"""

import re
from collections.abc import Iterator

from citeloop.readers.blocks import Block, Properties, ReadWarning
from citeloop.readers.input_file import InputFile
from citeloop.readers.legacy.anydoc_blocks import read_with_anydoc
from citeloop.readers.legacy.rtf_symbols import respell_symbols
from citeloop.readers.metadata.dates import calendar_day
from citeloop.readers.metadata.properties import unless_damaged
from citeloop.readers.text_builder import inline_text
from citeloop.settings.reading import ReadingSettings

_NOTHING = rb"\noproof"  # A word that is merely left out could join the one before it to the text.
_RESPELT = {
    b"i": _NOTHING,
    b"super": rb"\i%s",
    b"sub": rb"\i0",
    b"nosupersub": rb"\i0",
    b"deleted": rb"\strike%s",
    b"v": rb"\strike%s",
    # It drops headers and footers. As plain groups, they are read where their section starts.
    **{
        kind + side: _NOTHING for kind in (b"header", b"footer") for side in (b"", b"l", b"r", b"f")
    },
}
_CONTROL = re.compile(rb"\\(?:\\|(bin|%s)(?![a-zA-Z])(\d{0,10}))" % b"|".join(_RESPELT))
_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_TITLE = re.compile(rb"\{\\title\b((?:\\.|[^\\{}]){1,5000})\}")
_CREATED = re.compile(rb"\{\\creatim\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")


def read(file: InputFile) -> Iterator[Block]:
    data = file.data[file.data.index(b"{") :]
    yield _properties(data, file.settings)
    yield from read_rich_text(data, file.settings)
    if not data.rstrip(b"\0\x1a \t\r\n").endswith(b"}"):
        yield ReadWarning("It was cut short, so its end is missing. Copy it again.")


def read_rich_text(data: bytes, settings: ReadingSettings) -> Iterator[Block]:
    return read_with_anydoc(b"".join(_respelt(respell_symbols(data))), settings)


@unless_damaged
def _properties(data: bytes, settings: ReadingSettings) -> Properties:
    titles, created = [], _CREATED.search(data)
    if title := _TITLE.search(data):
        # Read as a document of its own, since it is escaped as any text is.
        code_page = b"".join(_CODE_PAGE.findall(data, 0, 200))
        alone = rb"{\rtf1\ansi%s %s}" % (code_page, title[1])
        titles.append(inline_text(read_rich_text(alone, settings), settings))
    return Properties(titles, created=calendar_day(*created.groups()) if created else None)


def _respelt(data: bytes) -> Iterator[bytes]:
    copied = position = 0
    while control := _CONTROL.search(data, position):
        word, number, position = control[1], control[2], control.end()
        if word == b"bin":
            position += 1 + int(number or 0)  # Raw bytes follow, which must keep their length.
        elif word:
            yield data[copied : control.start()] + _RESPELT[word].replace(b"%s", number)
            copied = position
    yield data[copied:]
