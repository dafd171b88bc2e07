"""Gives a column its SQL type. One whose cells leave a doubt stays text, with the reason."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from citeloop.readers.tables.values import CURRENCY, is_missing
from citeloop.readers.typed.spellings import Readings, read_date, read_number
from citeloop.schemas import TableColumn

Kind = Literal["number", "date"]
Convention = Literal["english", "continental"]

_READERS: dict[Kind, Callable[[str], Readings | None]] = {"number": read_number, "date": read_date}
_CODE = re.compile(r"0\d+|\+?\d{16,}")
_IS_CURRENCY = re.compile(CURRENCY)
_CELLS_TRIED = 200
_EXAMPLES = 3
_LONGEST_EXAMPLE = 40
_MOST_DIGITS = 18


@dataclass
class ColumnCells:
    """The distinct cells of a column, read as far as they can be without the other columns."""

    name: str
    cells: Collection[str]
    kind: Kind | None = None
    readings: dict[str, Readings] = field(default_factory=dict)
    note: str | None = None

    def __post_init__(self) -> None:
        tried = list(islice((cell for cell in self.cells if not is_missing(cell)), _CELLS_TRIED))
        for kind, read in _READERS.items():
            if 2 * sum(read(cell) is not None for cell in tried) > len(tried):
                self.note = self._read_all(kind) or self._mixture()
                self.kind = None if self.note else kind
                return

    @property
    def convention(self) -> Convention | None:
        """The one that its own cells prove."""
        if not all(found.english for found in self.readings.values()):
            return "continental"
        return None if all(found.continental for found in self.readings.values()) else "english"

    def typed(self, usual: Convention | None) -> tuple[TableColumn, dict[str, str] | None]:
        """With the value of each cell that has one, unless it is text.

        `usual` is the document's convention, for cells that can be read both ways.
        """
        units = {found.unit for found in self.readings.values()} - {""}
        convention = self.convention
        doubt = next((c for c, r in self.readings.items() if r.english != r.continental), None)
        notes = []
        if self.kind and doubt and not convention:
            english, continental, _ = self.readings[doubt]
            if convention := usual or ("english" if units & {"$", "£"} else None):
                notes.append(f"{doubt} is read as {getattr(self.readings[doubt], convention)}.")
            else:
                self.kind = None
                self.note = f"It is text, since {doubt} can mean {english} or {continental}."
        if not self.kind:
            return TableColumn(name=self.name, examples=_examples(self.cells), note=self.note), None
        values = {cell: getattr(r, convention or "english") for cell, r in self.readings.items()}
        if blanks := [cell for cell in self.cells if cell not in values and re.search(r"\w", cell)]:
            notes.append(f"Cells such as {_examples(blanks)[0]!r} are NULL.")
        column = TableColumn(
            name=self.name,
            type=_sql_type(self.kind, values.values()),
            unit=min(units, default=None),
            examples=_examples(values.values()),
            note=" ".join(notes) or None,
        )
        return column, values

    def _read_all(self, kind: Kind) -> str | None:
        """Returns why the column is text, if it is."""
        read = _READERS[kind]
        for cell in self.cells:
            if _CODE.fullmatch(cell):
                return f"It is text, since {_examples([cell])[0]} is a code."
            if found := read(cell):
                self.readings[cell] = found
            elif not is_missing(cell):
                return f"It is text, since {_examples([cell])[0]!r} is no {kind}."
        return None

    def _mixture(self) -> str | None:
        by_unit = {found.unit: cell for cell, found in self.readings.items()}
        # Accounts put the currency on some rows only.
        if len(by_unit) == 2 and any(map(_IS_CURRENCY.fullmatch, by_unit)):
            by_unit.pop("", None)
        if len(by_unit) > 1:
            return "It is text, since {} and {} differ in their unit.".format(*by_unit.values())
        english = next((c for c, found in self.readings.items() if not found.continental), None)
        continental = next((c for c, found in self.readings.items() if not found.english), None)
        if english and continental:
            return f"It is text, since {english} and {continental} are written in different ways."
        return None


def usual_convention(columns: Iterable[ColumnCells], kind: Kind) -> set[Convention]:
    """Those that a document's columns of this kind prove."""
    return {proved for column in columns if column.kind == kind and (proved := column.convention)}


def _sql_type(kind: Kind, values: Collection[str]) -> str:
    if kind == "date":
        return "TIMESTAMP" if any(" " in value for value in values) else "DATE"
    places = max(len(value.partition(".")[2]) for value in values)
    is_long = max(len(value.partition(".")[0]) for value in values) > _MOST_DIGITS
    if is_long or places > _MOST_DIGITS // 2 or any("e" in value.lower() for value in values):
        return "DOUBLE"
    # Sums of money must be exact, and a narrower decimal overflows in a product.
    return f"DECIMAL(38,{places})" if places else "BIGINT"


def _examples(cells: Iterable[str]) -> list[str]:
    return [cell[:_LONGEST_EXAMPLE] for cell in islice(cells, _EXAMPLES)]
