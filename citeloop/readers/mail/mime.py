"""E-mail with its attachments, and web pages that were saved as one MIME file."""

import base64
import codecs
import email
import email.policy
import mimetypes
from collections.abc import Iterator
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import MIMEPart
from functools import lru_cache
from typing import Any

from citeloop.errors import UnreadableFileError
from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.decoding import decode_as
from citeloop.readers.errors import encrypted
from citeloop.readers.inner_files import read_inner_file, read_part, unpack
from citeloop.readers.input_file import InputFile
from citeloop.readers.mail.letter import ATTACHED_MESSAGE, read_letter
from citeloop.readers.text import html

_FIELDS = ("From", "To", "Cc", "Date")
_MESSAGE_TYPES = ("message/rfc822", "message/global")
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".md", ".log", ".htm", ".html", ".ics", ".vcf")


def _policy() -> Any:
    headers: Any = HeaderRegistry()
    for name in ("from", "to", "cc"):
        headers.map_to_type(name, UnstructuredHeader)  # The strict parser drops odd addresses.
    # The package parses a header anew at every look, which is most of a mailbox's time.
    return email.policy.default.clone(header_factory=lru_cache(maxsize=256)(headers))


_POLICY = _policy()


def read(file: InputFile) -> Iterator[Block]:
    content = read_message(file.data.removeprefix(codecs.BOM_UTF8).lstrip(), file)
    if file.suffix in (".mht", ".mhtml"):
        stated = next(content)
        assert isinstance(stated, blocks.Properties)
        yield blocks.Properties(stated.titles, created=stated.date)  # When the page was saved.
    yield from content


def read_message(data: bytes, file: InputFile) -> Iterator[Block]:
    yield from _message(email.message_from_bytes(data, policy=_POLICY), file)


def _message(message: Any, file: InputFile) -> Iterator[Block]:
    parts = _shown_parts(message)
    return read_letter(
        message.get("Subject", ""),
        {name: message[name] for name in _FIELDS},
        (block for part in parts if _is_body(part) for block in _body(part, file)),
        (block for part in parts if not _is_body(part) for block in _attachment(part, file)),
    )


def _shown_parts(part: MIMEPart) -> list[MIMEPart]:
    """Texts and attachments, in order. Some mail programs cut the body at each attachment."""
    kind = part.get_content_subtype()
    if part.get_content_maintype() != "multipart" or not part.is_multipart() or kind == "encrypted":
        return [part]
    inner = [_shown_parts(child) for child in part.iter_parts()]
    if kind == "signed":
        return inner[0] if inner else []
    every = [shown for parts in inner for shown in parts]
    worded = [parts for parts in inner if any(_is_body(p) and _has_content(p) for p in parts)]
    if not worded or kind not in ("alternative", "related"):
        return every
    # The last alternative is the richest. Related parts are pictures, style sheets and frames.
    chosen = worded[-1 if kind == "alternative" else 0]
    return chosen + [p for parts in inner if parts is not chosen for p in parts if _is_enclosed(p)]


def _is_body(part: MIMEPart) -> bool:
    if part.get_content_maintype() == "multipart":
        return not part.is_multipart()  # Its boundary is missing, so all of it is one text.
    is_text = part.get_content_type() in ("text/html", "text/plain")
    return is_text and not part.is_attachment() and not part.get_filename()


def _has_content(part: MIMEPart) -> bool:
    return bool(_bytes(part).strip())


def _is_enclosed(part: MIMEPart) -> bool:
    """Whether a part that is filed among the body's own pieces is a document all the same."""
    return bool(part.get_filename()) and part.get_content_maintype() not in ("image", "font")


def _body(part: MIMEPart, file: InputFile) -> Iterator[Block]:
    text = decode_as(_bytes(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        yield from html.read_markup(text, file.settings)
    else:
        yield blocks.Paragraph(text)


def _attachment(part: MIMEPart, file: InputFile) -> Iterator[Block]:
    kind, name = part.get_content_type(), part.get_filename()
    if kind == "multipart/encrypted" or "enveloped" in str(part.get_param("smime-type")):
        yield blocks.ReadWarning(str(encrypted("Decrypt it in the mail program and save a copy")))
    elif kind in _MESSAGE_TYPES and part.is_multipart():
        name = name or ATTACHED_MESSAGE
        yield from read_part(name, _forwarded(part, unpack(file, name, b"")))
    elif part.is_multipart():  # A delivery report, which is groups of headers.
        yield blocks.WholeList(
            [f"{key}: {value}" for group in part.iter_parts() for key, value in group.items()]
        )
    else:
        name, data = name or f"attachment{mimetypes.guess_extension(kind) or ''}", _bytes(part)
        if (charset := part.get_content_charset()) and name.lower().endswith(_TEXT_SUFFIXES):
            data = _as_utf8(data, charset)
        yield from read_inner_file(file, name, data)


def _forwarded(part: MIMEPart, file: InputFile) -> Iterator[Block]:
    (message,) = part.iter_parts()
    # The standard forbids encoding a whole message, so the package parses it undecoded.
    if str(part["Content-Transfer-Encoding"]).strip().lower() == "base64" and not message.keys():
        yield from read_message(base64.b64decode(_bytes(message) + b"=="), file)
    else:
        yield from _message(message, file)


def _as_utf8(data: bytes, charset: str) -> bytes:
    """A file's reader cannot see the header that names its encoding."""
    try:
        return decode_as(data, charset).encode()
    except (UnreadableFileError, UnicodeError):
        return data


def _bytes(part: MIMEPart) -> bytes:
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    return data
