"""Lays out a message in one way, whichever format held it."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from email.utils import parsedate_to_datetime

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.metadata.dates import stated_date

ATTACHED_MESSAGE = "attached message"
"""The name of a forwarded message that has none of its own."""


def read_letter(
    subject: str, fields: Mapping[str, str], body: Iterable[Block], attachments: Iterable[Block]
) -> Iterator[Block]:
    yield blocks.Properties([subject], _sent(fields.get("Date") or ""))
    yield blocks.Heading(subject)
    yield blocks.WholeList([f"{name}: {value}" for name, value in fields.items() if value])
    yield from body
    yield blocks.SectionStart(subject)  # Or they would stand under the body's last heading.
    yield from attachments


def _sent(header: str) -> date | None:
    try:
        return parsedate_to_datetime(header).date()
    except (ValueError, OverflowError):
        return stated_date(header)
