"""Mailboxes (.mbox): each message under its number, and failing alone."""

import re
from collections.abc import Iterator

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.inner_files import read_part
from citeloop.readers.input_file import InputFile
from citeloop.readers.mail.mime import read_message

# Python's mailbox module needs a path, and splits at any line that starts with "From ", which not
# every program escapes in a body. A true separator has a time or a bare sender, and then a header.
_SEPARATOR = re.compile(
    rb"^(?:\xef\xbb\xbf)?From (?:.{0,300}\d:\d\d.{0,80}|\S* *\r?)\n(?=[!-9;-~]+:)", re.M
)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.M)


def read(file: InputFile) -> Iterator[Block]:
    messages = [message for message in _SEPARATOR.split(file.data) if message.strip()]
    for number, message in enumerate(messages, start=1):
        content = read_message(_ESCAPED_FROM.sub(rb"\1", message), file)
        if len(messages) == 1:
            yield from content
        else:
            yield from read_part(f"message {number}", content)
            yield blocks.PagesRead(number, len(messages))
