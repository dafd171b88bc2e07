"""From a PDF's coordinates to those in which text of one direction is upright."""

import math
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Frame:
    def __init__(self, degrees: int) -> None:
        """For text that is turned so far anticlockwise."""
        self._cos, self._sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))

    def point(self, x: float, y: float) -> Point:
        """It is its own inverse, being a reflection."""
        return x * self._cos + y * self._sin, x * self._sin - y * self._cos

    def box(self, x: float, y: float, opposite_x: float, opposite_y: float) -> Box:
        (x0, y0), (x1, y1) = self.point(x, y), self.point(opposite_x, opposite_y)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
