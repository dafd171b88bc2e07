"""What a page draws besides text: the rules of its tables, and its pictures."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from ctypes import c_int, c_void_p
from itertools import pairwise, repeat
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from citeloop.readers.pdf.content.calls import address, reference, unchecked
from citeloop.readers.pdf.content.frame import Frame, Point
from citeloop.readers.pdf.page import Rule, Rules

_THICKEST_RULE = 3.2
_MOST_SEGMENTS = 20_000  # A page with more is a map or a plan.
_DEEPEST_FORM = 8

_get_bounds = unchecked(pdfium_c.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)
_get_type = unchecked(pdfium_c.FPDFPageObj_GetType, c_int, c_void_p)


class Drawings:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.lines: list[tuple[Point, Point]] = []
        self.picture_area = 0.0
        self.shapes = 0
        """Paths that are no mere line or rectangle. They may be the outlines of letters."""
        self._segments = self._last_area = 0
        self._bounds = (ctypes.c_float * 4)()
        count = pdfium_c.FPDFPage_CountObjects(page)
        self._read(pdfium_c.FPDFPage_GetObject, address(page.raw), count, [])

    def rules(self, frame: Frame) -> Rules:
        horizontal, vertical = [], []
        for start, end in self.lines:
            left, top, right, bottom = frame.box(*start, *end)
            if not math.isfinite(left + top + right + bottom):
                continue
            if bottom - top < min(1, right - left):
                horizontal.append(Rule(top, left, right))
            elif right - left < 1:
                vertical.append(Rule(left, top, bottom))
        return Rules(_joined(horizontal), _joined(vertical))

    def _read(self, getter: Any, parent: int, count: int, matrices: list[Any]) -> None:
        get_object = unchecked(getter, c_void_p)
        objects = list(map(get_object, repeat(reference(parent)), range(count)))
        text = pdfium_c.FPDF_PAGEOBJ_TEXT
        for handle, kind in zip(objects, map(_get_type, objects), strict=True):
            if kind == text:
                continue
            if kind == pdfium_c.FPDF_PAGEOBJ_PATH:
                self._path(handle, matrices)
            elif kind == pdfium_c.FPDF_PAGEOBJ_IMAGE:
                (left, bottom), (right, top) = self._corners(handle, matrices)
                self.picture_area += abs((right - left) * (top - bottom))
                self._add_if_thin((left, bottom), (right, top))
            elif kind == pdfium_c.FPDF_PAGEOBJ_FORM and len(matrices) < _DEEPEST_FORM:
                form = ctypes.cast(handle, pdfium_c.FPDF_PAGEOBJECT)
                inner = pdfium_c.FPDFFormObj_CountObjects(form)
                self._read(
                    pdfium_c.FPDFFormObj_GetObject, handle, inner, [_matrix(form), *matrices]
                )

    def _path(self, handle: int, matrices: list[Any]) -> None:
        (left, bottom), (right, top) = corners = self._corners(handle, matrices)
        if abs(top - bottom) > _THICKEST_RULE >= abs(right - left) and self._is_shading(handle):
            return
        if self._add_if_thin(*corners):
            return
        self._last_area = handle
        path = ctypes.cast(handle, pdfium_c.FPDF_PAGEOBJECT)
        count, filled, stroked = pdfium_c.FPDFPath_CountSegments(path), c_int(), c_int()
        pdfium_c.FPDFPath_GetDrawMode(path, filled, stroked)
        self.shapes += count > 5
        if (stroked or count > 5) and self._segments + count < _MOST_SEGMENTS:
            self._segments += count
            for points in _outlines(path, count, [_matrix(path), *matrices]):
                if stroked:
                    self.lines += pairwise(points)
                elif len(points) in (4, 5):
                    self._add_if_thin(points[0], points[2])

    def _is_shading(self, handle: int) -> bool:
        """A narrow cell in a shaded row looks like a rule, but for its neighbour's pale colour."""
        colour = _fill_colour(handle)
        return sum(colour) > 500 and colour == _fill_colour(self._last_area)

    def _corners(self, handle: int, matrices: list[Any]) -> tuple[Point, Point]:
        at = ctypes.addressof(self._bounds)
        _get_bounds(handle, at, at + 4, at + 8, at + 12)
        left, bottom, right, top = self._bounds[:]
        return _placed((left, bottom), matrices), _placed((right, top), matrices)

    def _add_if_thin(self, corner: Point, opposite: Point) -> bool:
        (x0, y0), (x1, y1) = corner, opposite
        width, height = abs(x1 - x0), abs(y1 - y0)
        if min(width, height) > _THICKEST_RULE:
            return False
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        self.lines.append(((x0, y), (x1, y)) if width > height else ((x, y0), (x, y1)))
        return True


def _fill_colour(handle: int) -> list[int]:
    """Black for a path that is not filled."""
    path = ctypes.cast(handle, pdfium_c.FPDF_PAGEOBJECT)
    channels, filled = [ctypes.c_uint() for _ in "rgba"], c_int()
    if pdfium_c.FPDFPath_GetDrawMode(path, filled, c_int()) and filled:
        pdfium_c.FPDFPageObj_GetFillColor(path, *channels)
    return [channel.value for channel in channels[:3]]


def _matrix(page_object: object) -> pdfium.PdfMatrix:
    matrix = pdfium_c.FS_MATRIX()
    pdfium_c.FPDFPageObj_GetMatrix(page_object, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _placed(point: Point, matrices: list[Any]) -> Point:
    for matrix in matrices:
        point = matrix.on_point(*point)
    return point


def _outlines(path: object, count: int, matrices: list[Any]) -> Iterator[list[Point]]:
    """The path's stretches of straight lines."""
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[Point] = []
    for index in range(count):
        segment = pdfium_c.FPDFPath_GetPathSegment(path, index)
        pdfium_c.FPDFPathSegment_GetPoint(segment, x, y)
        if pdfium_c.FPDFPathSegment_GetType(segment) != pdfium_c.FPDF_SEGMENT_LINETO:
            yield points
            points = []
        points.append(_placed((x.value, y.value), matrices))
    yield points


def _joined(pieces: Iterable[Rule]) -> list[Rule]:
    """A table's rule is often drawn a cell at a time."""
    levels: list[list[Rule]] = []
    for piece in sorted(pieces):
        if not levels or piece.at - levels[-1][0].at > 1:
            levels.append([])
        levels[-1].append(piece)
    rules: list[Rule] = []
    for level in levels:
        at = level[0].at
        for _, start, end in sorted(level, key=lambda piece: piece.start):
            if rules and rules[-1].at == at and start < rules[-1].end + 1.5:
                rules[-1] = Rule(at, rules[-1].start, max(end, rules[-1].end))
            else:
                rules.append(Rule(at, start, end))
    return [rule for rule in rules if rule.end - rule.start > _THICKEST_RULE]
