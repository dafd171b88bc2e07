"""Picks the reader for a file."""

from citeloop.errors import UnreadableFileError
from citeloop.knowledge.readers.limits import unsupported
from citeloop.knowledge.readers.source import Source


def identify(source: Source) -> str:
    """The name of the module that reads this file."""
    if not source.data:
        raise UnreadableFileError("It is empty.", code="empty")
    if source.data.startswith(b"PK\3\4"):
        return "word"
    if "\0" in source.text:
        raise unsupported("binary data")
    return "markdown" if source.suffix == ".md" else "plain"
