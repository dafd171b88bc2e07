"""Plain text, kept as it was written."""

from citeloop.knowledge.readers.draft import Draft, tidy
from citeloop.knowledge.readers.source import Source


def read(source: Source, draft: Draft) -> None:
    draft.verbatim(tidy(source.text))
