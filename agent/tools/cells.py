"""Cells: checked runs that are each confined to one document, or to one section of it."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from citeloop.schemas import QueryOptions, ReviewCell, ReviewColumn, Usage


class CellPlace(BaseModel):
    path: str
    column: int = 0
    section: tuple[int, int] | None = None


class CellTerms(BaseModel):
    """What all the cells of a review, or of one call of `ask_each`, have in common."""

    columns: list[ReviewColumn]
    options: QueryOptions = QueryOptions()
    call: str = ""
    """Tells one call of `ask_each` from the run's others."""
    deadline: datetime | None = None
    token_budget: int | None = None
    """No further cell starts once they have together used this much."""


class FilledCells(NamedTuple):
    cells: list[tuple[CellPlace, ReviewCell]]
    usage: Usage


CellRunner = Callable[[CellTerms, Sequence[CellPlace]], Awaitable[FilledCells]]
"""A worker's may end the attempt instead, and be called again when the cells have ended."""

AskCells = Callable[[str, Sequence[str], Sequence[CellPlace]], Awaitable[FilledCells]]
"""As a tool calls it: with the question, the paths that were asked for, and the places."""
