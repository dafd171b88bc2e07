"""Plain text, kept as it was written."""

from citeloop.readers import delimited
from citeloop.readers.draft import Draft, tidy
from citeloop.readers.source import Source


def read(source: Source, draft: Draft) -> None:
    text = tidy(source.text)
    if _is_saved_sheet(text):
        delimited.read(source, draft)
    else:
        draft.verbatim(text)


def _is_saved_sheet(text: str) -> bool:
    """Excel saves tab-separated sheets as .txt. Tabs that only indent do not count."""
    lines = [line for line in text[:100_000].split("\n")[:200] if line.strip()][:-1]
    tabs = {line.count("\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and any(s.strip().count("\t") > 1 for s in lines)
