"""Writes each row of a table as one line that carries its column names."""

from collections.abc import Iterator, Sequence


def table_lines(rows: Sequence[Sequence[str]], header: bool | None = None) -> Iterator[str]:
    for row in rows[1:]:
        yield " | ".join(f"{name}: {cell}" for name, cell in zip(rows[0], row, strict=False))
