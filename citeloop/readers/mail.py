"""E-mail, and web pages that were saved as one MIME file."""

import codecs
import contextlib
import email
import email.policy
from collections.abc import Iterator
from email.message import MIMEPart

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.characters import one_line
from citeloop.readers.decoding import decode
from citeloop.readers.input_file import InputFile
from citeloop.readers.text import html


def read(file: InputFile) -> Iterator[Block]:
    data = file.data.removeprefix(codecs.BOM_UTF8)
    message = email.message_from_bytes(data, policy=email.policy.default)
    yield blocks.Heading(message.get("Subject", ""))
    yield blocks.WholeList(
        f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if message[name]
    )
    attached = []
    for part in _shown_parts(message):
        if not _is_body(part):
            attached.append(one_line(part.get_filename() or part.get_content_type()))
        elif part.get_content_subtype() == "html":
            yield from html.read_markup(_text(part), file.settings)
        else:
            yield blocks.Paragraph(_text(part))
    if attached:
        yield blocks.ReadWarning(f"Its attachments were not read: {', '.join(attached)[:300]}.")


def _shown_parts(part: MIMEPart) -> list[MIMEPart]:
    """Texts and attachments, in order. Some mail programs cut the body at each attachment."""
    if part.get_content_maintype() != "multipart":
        return [part]
    inner = [_shown_parts(child) for child in part.iter_parts()]
    worded = [parts for parts in inner if any(map(_is_body, parts))]
    if worded and part.get_content_subtype() == "alternative":
        return worded[-1]  # The last is the richest.
    if worded and part.get_content_subtype() in ("related", "signed"):
        return worded[0]  # The others are its pictures, style sheets and frames, or its signature.
    return [shown for parts in inner for shown in parts]


def _is_body(part: MIMEPart) -> bool:
    return part.get_content_type() in ("text/html", "text/plain") and not part.is_attachment()


def _text(part: MIMEPart) -> str:
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    with contextlib.suppress(LookupError, ValueError):
        return data.decode(part.get_content_charset("ascii"))
    return decode(data)
