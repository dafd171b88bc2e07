"""Plain text, kept as it was written."""

from collections.abc import Iterator

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.characters import normalise
from citeloop.readers.input_file import InputFile
from citeloop.readers.sheets import delimited


def read(file: InputFile) -> Iterator[Block]:
    text = normalise(file.text)
    if _is_saved_sheet(text):
        yield from delimited.read(file)
    else:
        yield blocks.Verbatim(text)


def _is_saved_sheet(text: str) -> bool:
    """Excel saves tab-separated sheets as .txt. Tabs that only indent do not count."""
    lines = [line for line in text[:100_000].split("\n")[:200] if line.strip()][:-1]
    tabs = {line.count("\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and any(s.strip().count("\t") > 1 for s in lines)
