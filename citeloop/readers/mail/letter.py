"""Lays out a message in one way, whichever format held it."""

from collections.abc import Iterable, Iterator, Mapping

from citeloop.readers import blocks
from citeloop.readers.blocks import Block

ATTACHED_MESSAGE = "attached message"
"""The name of a forwarded message that has none of its own."""


def read_letter(
    subject: str, fields: Mapping[str, str], body: Iterable[Block], attachments: Iterable[Block]
) -> Iterator[Block]:
    yield blocks.Heading(subject)
    yield blocks.WholeList([f"{name}: {value}" for name, value in fields.items() if value])
    yield from body
    yield blocks.SectionStart(subject)  # Or they would stand under the body's last heading.
    yield from attachments
