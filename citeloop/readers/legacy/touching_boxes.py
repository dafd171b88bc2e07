"""A table on an old slide is only text boxes that touch. Their edges give its rows and columns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from citeloop.readers.blocks import Cell, Row
from citeloop.readers.characters import one_line

_SLACK = 3  # In 576ths of an inch. Programs round each box by itself.


class TextBox(NamedTuple):
    text: str
    bold: bool
    left: int
    top: int
    right: int
    bottom: int


def group_touching(boxes: list[TextBox]) -> list[list[TextBox]]:
    """Boxes that share a corner are one group. The groups keep the order of their first boxes."""
    xs = _grid_lines(edge for box in boxes for edge in (box.left, box.right))
    ys = _grid_lines(edge for box in boxes for edge in (box.top, box.bottom))
    corners = [
        {(_line(xs, x), _line(ys, y)) for x in (box.left, box.right) for y in (box.top, box.bottom)}
        for box in boxes
    ]
    at_corner = defaultdict(list)
    for index, own in enumerate(corners):
        for corner in own:
            at_corner[corner].append(index)
    groups, seen = [], set[int]()
    for first in range(len(boxes)):
        group = [] if first in seen else [first]
        seen.add(first)
        for index in group:  # It grows as it is walked.
            found = {i for corner in corners[index] for i in at_corner.pop(corner, ())} - seen
            seen |= found
            group += found
        groups.append([boxes[index] for index in sorted(group) if boxes[index].text.strip()])
    return [group for group in groups if group]


def rows_of(group: list[TextBox]) -> list[Row]:
    """Empty unless the boxes make two rows and two columns, and none starts where another does."""
    xs, ys = _grid_lines(box.left for box in group), _grid_lines(box.top for box in group)
    places = {(_line(ys, box.top), _line(xs, box.left)): box for box in group}
    if len(xs) < 2 or len(ys) < 2 or len(places) < max(3, len(group)):
        return []
    rows: list[Row] = [{} for _ in ys]
    for (row, column), box in sorted(places.items()):
        down = _line(ys, box.bottom - 2 * _SLACK) - row + 1
        across = _line(xs, box.right - 2 * _SLACK) - column + 1
        rows[row][column] = Cell(one_line(box.text), max(1, down), max(1, across), box.bold)
    return rows


def _grid_lines(edges: Iterable[int]) -> list[int]:
    lines: list[int] = []
    for edge in sorted(edges):
        if not lines or edge - lines[-1] > _SLACK:
            lines.append(edge)
    return lines


def _line(lines: list[int], edge: int) -> int:
    return bisect_right(lines, edge) - 1
