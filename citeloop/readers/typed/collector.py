"""Keeps the tables that a document's text is written from, and types them at its end."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from citeloop.readers.blocks import Row
from citeloop.readers.extraction import TypedTable
from citeloop.readers.typed.columns import ColumnCells, Convention, usual_convention
from citeloop.readers.typed.records import find_records
from citeloop.schemas import TableInfo

_MOST_COLUMNS = 1000


@dataclass
class WrittenTable:
    parts: Sequence[str]
    """The inner files and the sheet that it stands in."""
    names: Row
    rows: list[Row]
    scale: str
    has_decimal_point: bool
    """The file's format says so."""
    heading: str | None
    page: int | None
    start: int
    end: int


class TableCollector:
    def __init__(self) -> None:
        self._tables: list[WrittenTable] = []

    def add(self, table: WrittenTable, *, continues: bool) -> None:
        """Rows whose names are in doubt join the table above. Apart, a sum would miss them."""
        last = self._tables[-1] if self._tables else None
        fits = (
            last and not table.names and all(row.keys() <= last.names.keys() for row in table.rows)
        )
        if continues and last and (fits or last.names == table.names):
            last.rows, last.end = last.rows + table.rows, table.end
        elif table.rows:
            self._tables.append(table)

    def finish(self) -> list[TypedTable]:
        drafts = [draft for draft in map(_TableDraft, self._tables) if draft.is_table]
        columns = [column for draft in drafts for column in draft.columns.values()]
        numbers, dates = (usual_convention(columns, kind) for kind in ("number", "date"))
        names = _table_names([draft.written.parts for draft in drafts])
        return [
            draft.typed(name, numbers, dates) for draft, name in zip(drafts, names, strict=True)
        ]


class _TableDraft:
    def __init__(self, written: WrittenTable) -> None:
        self.written = written
        header, self._rows, self._notes = find_records(written.names, written.rows)
        places = sorted({*header, *(column for row in self._rows for column in row)})
        self.is_table = bool(self._rows) and 1 < len(places) <= _MOST_COLUMNS
        names = _unique(header.get(at, f"column {n}") for n, at in enumerate(places, 1))
        self.columns = {
            at: ColumnCells(name, dict.fromkeys(row[at] for row in self._rows if at in row))
            for at, name in zip(places if self.is_table else (), names, strict=False)
        }

    def typed(self, name: str, numbers: set[Convention], dates: set[Convention]) -> TypedTable:
        written = self.written
        if written.has_decimal_point and not numbers:
            numbers = {"english"}
        typed = {
            at: column.typed(_only(numbers if column.kind == "number" else dates))
            for at, column in self.columns.items()
        }
        values = [(at, converted) for at, (_, converted) in typed.items()]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [row.get(at) if known is None else known.get(row.get(at, "")) for at, known in values]
            for row in self._rows
        )
        scale = [f"The figures are {written.scale}."] if written.scale else []
        info = TableInfo(
            name=name,
            rows=len(self._rows),
            columns=[column for column, _ in typed.values()],
            notes=[*scale, *self._notes],
            heading=written.heading,
            page=written.page,
            start=written.start,
            end=written.end,
        )
        return TypedTable(info=info, csv=text.getvalue())


def _only(conventions: set[Convention]) -> Convention | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


def _table_names(places: Sequence[Sequence[str]]) -> Iterator[str]:
    """What follows the document's path: `#sheet`, `#sheet#2`, or `#1` where there is no sheet."""
    seen: Counter[str] = Counter()
    for parts in places:
        name = "".join(f"#{part}" for part in parts)
        seen[name] += 1
        is_numbered = seen[name] > 1 or (not name and len(places) > 1)
        yield f"{name}#{seen[name]}" if is_numbered else name


def _unique(names: Iterable[str]) -> Iterator[str]:
    """SQL ignores the case of a name."""
    taken: set[str] = set()
    for name in names:
        free, number = name, 1
        while free.lower() in taken:
            free = f"{name} {(number := number + 1)}"
        taken.add(free.lower())
        yield free
