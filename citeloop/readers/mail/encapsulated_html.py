"""Outlook stores an HTML body inside Rich Text. [MS-OXRTFEX] tells how to get it back."""

import re
from dataclasses import dataclass, replace

from citeloop.readers.decoding import decode_as, windows_charset

_TOKEN = re.compile(
    rb"\\(?P<word>[a-z]+)(?P<number>-?\d{1,9})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.S,
)
_CODE_PAGE = re.compile(rb"\\ansicpg(\d{1,5})")
_CHARACTERS = {
    b"par": "\n",
    b"line": "\n",
    b"tab": "\t",
    b"emdash": "—",
    b"endash": "–",
    b"bullet": "•",
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
    b"~": "\xa0",
    b"_": "-",
    b"{": "{",
    b"}": "}",
    b"\\": "\\",
}
_TABLES = (b"fonttbl", b"colortbl", b"stylesheet", b"*")


@dataclass
class _Group:
    is_table: bool = False  # Of fonts, say, or some other destination that holds no HTML.
    is_rtf_only: bool = False
    fallback_length: int = 1  # The bytes after a \u character that repeat it for old readers.


def encapsulated_html(rich: bytes) -> str:
    """Empty if the Rich Text was not made from HTML."""
    if rb"\fromhtml" not in rich[:200]:
        return ""
    code_page = _CODE_PAGE.search(rich, 0, 200)
    charset = windows_charset(int(code_page[1]) if code_page else 1252)
    pieces: list[str] = []
    pending = bytearray()  # A character of several bytes is spelt as several tokens.
    groups, to_skip = [_Group()], 0
    for token in _TOKEN.finditer(rich):
        _follow(token, groups)
        if groups[-1].is_table or groups[-1].is_rtf_only:
            continue
        if data := token["text"] or bytes.fromhex((token["hex"] or b"").decode()):
            pending += data[to_skip:]
            to_skip = max(0, to_skip - len(data))
        elif character := _character(token):
            pieces += [decode_as(bytes(pending), charset), character]
            pending.clear()
            to_skip = groups[-1].fallback_length * (token["word"] == b"u")
        else:
            to_skip *= not token["brace"]
    text = "".join([*pieces, decode_as(bytes(pending), charset)])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _follow(token: re.Match[bytes], groups: list[_Group]) -> None:
    group, word = groups[-1], token["word"] or token["sign"]
    if token["brace"] == b"{":
        groups.append(replace(group))
    elif token["brace"] and len(groups) > 1:
        groups.pop()
    elif word in _TABLES:
        group.is_table = True
    elif word == b"htmltag":
        group.is_table = group.is_rtf_only = False
    elif word == b"htmlrtf":
        group.is_rtf_only = token["number"] != b"0"
    elif word == b"uc":
        group.fallback_length = max(0, int(token["number"] or 1))


def _character(token: re.Match[bytes]) -> str:
    if token["word"] == b"u" and token["number"]:
        return chr(int(token["number"]) % 0x10000)
    return _CHARACTERS.get(token["word"] or token["sign"], "")
