"""OpenDocument spreadsheets: each sheet under its name, each cell as it is shown."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.input_file import InputFile
from citeloop.readers.office.elements import Element, attribute, name_of
from citeloop.readers.opendocument.body import BodyReader
from citeloop.readers.sheets.gaps import with_empty_rows


def read(file: InputFile) -> Iterator[Block]:
    body = BodyReader(file)
    yield body.package.properties()
    for name, rows in groupby(_rows(body), key=lambda row: attribute(_tables(row)[0], "name")):
        yield blocks.Subdocument(_sheet(rows, body), title=name or "")
    if uncalculated := body.rows.uncalculated:
        yield blocks.ReadWarning(
            f"Formulas with no saved result were left out ({uncalculated}). "
            "Open the workbook in a spreadsheet program and save it again."
        )


def _rows(body: BodyReader) -> Iterator[Element]:
    """And each sheet's list of the shapes that are anchored in no cell."""
    for element in body.package.stream("automatic-styles", "table-row", "shapes"):
        if name_of(element) == "automatic-styles":
            body.styles.load(element)
        elif len(_tables(element)) == 1:  # A deeper one holds the figures of a chart.
            yield element


def _tables(row: Element) -> list[Element]:
    return list(row.iterancestors("{*}table"))


def _sheet(rows: Iterable[Element], body: BodyReader) -> Iterator[Block]:
    anchored: list[Block] = []

    def noting_anchored() -> Iterator[Element]:
        """A streamed row is gone once the next is read, and with it its comments and shapes."""
        for row in rows:
            if name_of(row) == "shapes":
                anchored.extend(body.read(row))
            else:
                yield row
                anchored.extend(body.read_anchored())

    yield blocks.Grid(list(with_empty_rows(body.rows.numbered(noting_anchored()))))
    yield from anchored
