"""CSV and its kin, whichever delimiter they were saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from citeloop.readers import blocks
from citeloop.readers.blocks import Block, as_row
from citeloop.readers.characters import normalise
from citeloop.readers.input_file import InputFile

# The first wins a tie, since commas also stand in numbers and in prose.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_SAMPLE_ROWS = 500

csv.field_size_limit(2**31 - 1)


def read(file: InputFile) -> Iterator[Block]:
    text = normalise(file.text)
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
        if not _regularity(text, delimiter):
            yield blocks.WholeList(_single_column(text))
            return
    rows = (as_row(map(_unwrap, cells)) for cells in _parse(text, delimiter))
    yield blocks.Grid(rows, has_decimal_point=delimiter == ",")


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows agree on a number of columns above one."""
    rows = islice(_parse(text[:1_000_000], delimiter), _SAMPLE_ROWS)
    widths = Counter(len(cells) for cells in rows if any(cells))
    single = widths.pop(1, 0)
    agreeing = max(widths.values(), default=0)
    return agreeing if single < 20 or agreeing > single // 4 else 0


def _single_column(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        quoted = len(line) > 1 and line[0] == line[-1] == '"'
        yield line[1:-1].replace('""', '"') if quoted else line


def _parse(text: str, delimiter: str) -> Iterator[list[str]]:
    """A quote that never closes spoils its own line, and does not swallow the rest."""
    lines = io.StringIO(text).readlines()
    start = 0
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        offset = start
        try:
            for cells in reader:
                start = offset + reader.line_num
                yield cells
        except csv.Error:
            yield _parse_loosely(lines[start].rstrip("\n"), delimiter)
            start += 1


def _parse_loosely(line: str, delimiter: str) -> list[str]:
    if line.count('"') % 2:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _unwrap(cell: str) -> str:
    """`="007"` is how exports stop Excel from dropping zeros."""
    return kept[1] if cell.startswith("=") and (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell
