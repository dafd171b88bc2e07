"""Which rows of a spreadsheet a citation quotes."""

from collections.abc import Iterator

from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.schemas import Citation, TableInfo

_SPREADSHEETS = (".csv", ".tsv", ".tab", ".xls", ".xlsx", ".xlsm", ".xlsb", ".ods")
_LONGEST_READ = 1_000_000


def cited_rows(client: Client, citation: Citation) -> str | None:
    """As in "data rows 4–6", counted from under the header. None if that cannot be told.

    The index keeps no row numbers of the sheet itself, whose titles and empty rows would add some.
    """
    if citation.kind != "document" or not citation.source.lower().endswith(_SPREADSHEETS):
        return None
    try:
        tables = [t for t in client.tables(citation.source).items if t.path == citation.source]
        table = next((t for t in tables if t.start < citation.end <= t.end), None)
        rows = [*_quoted_rows(table, _text(client, citation, table), citation)] if table else []
    except CiteloopError:
        return None
    if not rows:
        return None
    return f"data row {rows[0]:,}" if len(rows) == 1 else f"data rows {rows[0]:,}–{rows[-1]:,}"


def _text(client: Client, citation: Citation, table: TableInfo) -> str:
    """From the table's start to the quote's end. Empty if the document has changed."""
    text = ""
    for offset in range(table.start, citation.end, _LONGEST_READ):
        part = client.read(citation.source, offset, min(citation.end - offset, _LONGEST_READ))
        if part.version != citation.version:
            return ""
        text += part.text
    return text


def _quoted_rows(table: TableInfo, text: str, citation: Citation) -> Iterator[int]:
    """A row is a line. Where columns have names, the titles above the first row have none."""
    names = [f"{column.name}: " for column in table.columns]
    is_named = any(name in text for name in names)
    number, reached = 0, table.start
    for line in text.split("\n"):
        reached += len(line) + 1
        if line and (number or not is_named or any(name in line for name in names)):
            number += 1
            if reached - 1 > citation.start:
                yield number
