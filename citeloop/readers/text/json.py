"""JSON and JSON Lines, as lines of `key: value` that read the same however the file is laid out."""

import json
import re
from collections.abc import Iterator

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.characters import normalise
from citeloop.readers.input_file import InputFile

_SPACE = re.compile(r"\s*")
_BASE64 = re.compile(r"(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/=\n]{2000,}")
# Numbers stay as they were written, and an object is a tuple of pairs, so that no repeated key
# is lost.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str, strict=False
)


def read(file: InputFile) -> Iterator[Block]:
    try:
        values = list(_values(file.text))
    except (ValueError, RecursionError):
        # Comments and trailing commas are common, and the text is still worth searching.
        yield blocks.Verbatim(normalise(file.text))
    else:
        yield blocks.WholeList(_lines(values[0] if len(values) == 1 else values, ""))


def _values(text: str) -> Iterator[object]:
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = _DECODER.raw_decode(text, space.end())
        yield value


def _lines(value: object, path: str) -> Iterator[str]:
    """An object in a list is a record, and takes one line as a table's row does."""
    if isinstance(value, tuple):
        for key, member in value:
            yield from _lines(member, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(item, tuple | list) for item in value):
        for item in value:
            yield _labelled(path, " | ".join(_lines(item, "")))
    else:
        items = value if isinstance(value, list) else [value]
        yield _labelled(path, ", ".join(map(_scalar, items)))


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return "(binary data)" if _BASE64.fullmatch(value) else value


def _labelled(path: str, text: str) -> str:
    return f"{path}: {text}" if path else text
