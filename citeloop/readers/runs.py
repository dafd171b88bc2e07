"""Joins the stretches of one style that make up a paragraph."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby

from citeloop.readers.characters import subscript, superscript


class Position(Enum):
    NORMAL = auto()
    RAISED = auto()
    LOWERED = auto()
    REMOVED = auto()  # Struck out, deleted or hidden.


Run = tuple[str, Position]


def join_runs(runs: Iterable[Run]) -> str:
    pieces = [""]
    shown = (run for run in runs if run[0] and run[1] is not Position.REMOVED)
    for position, group in groupby(shown, key=lambda run: run[1]):
        text = "".join(piece for piece, _ in group)
        if position is Position.RAISED:
            text = superscript(text)
        elif position is Position.LOWERED:
            text = subscript(text, after=pieces[-1])
        pieces.append(text)
    return "".join(pieces)
