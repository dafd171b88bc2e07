"""Outlook's .msg: a compound file with one stream for each property of the message.

The MIT-licensed libraries for it read neither forwarded messages nor bodies kept as Rich Text.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from enum import IntEnum

import compressed_rtf

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.compound_file import Storage
from citeloop.readers.decoding import decode_as, windows_charset
from citeloop.readers.inner_files import read_inner_file, read_part, unpack
from citeloop.readers.input_file import InputFile
from citeloop.readers.legacy.rtf import read_rich_text
from citeloop.readers.mail.encapsulated_html import encapsulated_html
from citeloop.readers.mail.letter import ATTACHED_MESSAGE, read_letter
from citeloop.readers.text import html


class _Property(IntEnum):
    """The ids of [MS-OXPROPS]."""

    SUBJECT = 0x0037
    SENT = 0x0039
    START = 0x0060
    END = 0x0061
    RECIPIENT_TYPE = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    RECEIVED = 0x0E06
    BODY = 0x1000
    RICH_BODY = 0x1009
    HTML_BODY = 0x1013
    NAME = 0x3001
    ADDRESS = 0x3003
    CONTENT = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    MEDIA_TYPE = 0x370E
    CONTENT_ID = 0x3712
    SMTP_ADDRESS = 0x39FE
    BODY_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01


_TO, _CC = 1, 2
# How many bytes stand before the table of numbers, in each kind of storage.
_TOP_MESSAGE, _INNER_MESSAGE, _CHILD = 32, 24, 8


class _PropertySet:
    def __init__(self, storage: Storage, header: int, code_page: int = 0) -> None:
        self.storage = storage
        table = storage.read("__properties_version1.0")[header:]
        entries = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        self._numbers: dict[int, int] = dict(entries)
        self.code_page = self.number(_Property.CODE_PAGE) or code_page

    def number(self, key: _Property) -> int:
        return self._numbers.get(key, 0) & 0xFFFFFFFF

    def binary(self, key: _Property) -> bytes:
        return self.storage.read(f"__substg1.0_{key:04X}0102")

    def text(self, *keys: _Property) -> str:
        """The first that is set."""
        for key in keys:
            wide = self.storage.read(f"__substg1.0_{key:04X}001F").decode("utf-16-le", "replace")
            narrow = self.storage.read(f"__substg1.0_{key:04X}001E").rstrip(b"\0")
            if text := wide.rstrip("\0") or decode_as(narrow, windows_charset(self.code_page)):
                return text
        return ""

    def time(self, *keys: _Property) -> str:
        for ticks in filter(None, map(self._numbers.get, keys)):
            with suppress(OverflowError):
                since = timedelta(microseconds=ticks // 10)
                return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + since)
        return ""

    def children(self, prefix: str) -> list["_PropertySet"]:
        return [_PropertySet(s, _CHILD, self.code_page) for s in self.storage.storages(prefix)]


def read(file: InputFile) -> Iterator[Block]:
    return _message(Storage.root(file.data), _TOP_MESSAGE, file)


def _message(storage: Storage, header: int, file: InputFile) -> Iterator[Block]:
    message = _PropertySet(storage, header)
    sender = message.text(_Property.SENDER_SMTP_ADDRESS, _Property.SENDER_ADDRESS)
    fields = {
        "From": _person(message.text(_Property.SENDER_NAME), sender),
        "To": _recipients(message, _TO),
        "Cc": _recipients(message, _CC),
        "Date": message.time(_Property.SENT, _Property.RECEIVED),
        "Start": message.time(_Property.START),
        "End": message.time(_Property.END),
    }
    body, markup = _body(message, file)
    attachments = _attachments(message, markup, file)
    yield from read_letter(message.text(_Property.SUBJECT), fields, body, attachments)


def _recipients(message: _PropertySet, kind: int) -> str:
    return ", ".join(
        _person(each.text(_Property.NAME), each.text(_Property.SMTP_ADDRESS, _Property.ADDRESS))
        for each in message.children("__recip")
        if (each.number(_Property.RECIPIENT_TYPE) & 3 or _TO) == kind
    )


def _person(name: str, address: str) -> str:
    if "@" not in address or address in name:  # Exchange's own addresses are directory paths.
        return name
    return f"{name} <{address}>" if name else address


def _body(message: _PropertySet, file: InputFile) -> tuple[Iterator[Block], str]:
    """Its blocks and its HTML. The plain form comes last: it loses tables and struck-out words."""
    charset = windows_charset(message.number(_Property.BODY_CODE_PAGE))
    markup = decode_as(message.binary(_Property.HTML_BODY), charset)
    markup, plain, rich = (
        markup or message.text(_Property.HTML_BODY),
        message.text(_Property.BODY),
        b"",
    )
    if not markup and (packed := message.binary(_Property.RICH_BODY)):
        try:
            rich = compressed_rtf.decompress(packed)
        except Exception:  # The library raises no narrower kind.
            if not plain:
                raise
        markup = encapsulated_html(rich)
    if markup:
        return html.read_markup(markup, file.settings), markup
    if rich and not (plain and rb"\fromtext" in rich[:200]):
        return read_rich_text(rich, file.settings), ""
    return iter([blocks.Paragraph(plain)]), ""


def _attachments(message: _PropertySet, markup: str, file: InputFile) -> Iterator[Block]:
    for attachment in message.children("__attach"):
        name = attachment.text(_Property.FILE_NAME, _Property.SHORT_FILE_NAME, _Property.NAME)
        content_id = attachment.text(_Property.CONTENT_ID)
        if content_id and f"cid:{content_id}" in markup:
            continue  # A picture in the body, such as a logo.
        inner = attachment.storage.storages(f"__substg1.0_{_Property.CONTENT:04X}000D")
        if inner and inner[0].read("__properties_version1.0"):
            name = name or ATTACHED_MESSAGE
            yield from read_part(name, _message(inner[0], _INNER_MESSAGE, unpack(file, name, b"")))
        elif data := attachment.binary(_Property.CONTENT):
            # A signed message keeps its whole content here, as MIME.
            signed = attachment.text(_Property.MEDIA_TYPE).startswith("multipart/signed")
            yield from read_inner_file(file, "signed.eml" if signed else name or "attachment", data)
        else:
            yield blocks.ReadWarning(
                f"The attachment {name or 'with no name'} is a link or an embedded object, and was "
                "not read. Save it into the folder."
            )
