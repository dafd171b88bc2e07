"""Respells Rich Text in the Symbol font as Unicode. As its codes stand, 5 μg would read 5 mg."""

import re
from collections.abc import Iterator

from citeloop.readers.office.word_runs import SYMBOL_FONT

_DEFINITION = re.compile(rb"\\f(\d+)[^;{}]*(?:\{[^{}]*\}[^;{}]*)*?(?<![A-Za-z] )\bSymbol[;{]")
_TOKEN = re.compile(
    rb"\\u-?\d+ ?(?:\\'\w\w|[^\\{}])?|\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{0,10}) ?"
    rb"|\\'(?P<code>[0-9a-fA-F]{2})|\\.|[{}]|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
_NO_TEXT = {b"fonttbl", b"stylesheet", b"pict", b"object", b"listtext", b"pntext"}


def respell_symbols(data: bytes) -> bytes:
    fonts = set(_DEFINITION.findall(data[:200_000]))
    # Raw bytes could hold anything that looks like a brace.
    return b"".join(_respelt(data, fonts)) if fonts and rb"\bin" not in data else data


def _respelt(data: bytes, fonts: set[bytes]) -> Iterator[bytes]:
    # For each open group: whether its font is Symbol, or None if it holds no text.
    groups: list[bool | None] = [False]
    for token in _TOKEN.finditer(data):
        if token[0] == b"{":
            groups.append(groups[-1])
        elif token[0] == b"}":
            groups = groups[:-1] or [False]
        elif token[0] == rb"\*" or token["word"] in _NO_TEXT:
            groups[-1] = None
        elif token["word"] in (b"f", b"plain") and groups[-1] is not None:
            groups[-1] = token["number"] in fonts
        elif groups[-1] and (token["code"] or token["text"]):
            yield from map(_as_unicode, token["text"] or bytes.fromhex(token["code"].decode()))
            continue
        yield token[0]


def _as_unicode(code: int) -> bytes:
    letter = SYMBOL_FONT.get(code)
    return rb"{\uc1\u%d?}" % ord(letter) if letter else bytes([code])
