"""Cuts the runs of text out of a page's image, whichever way the page was scanned."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from citeloop.readers.ocr.models import LINE_HEIGHT, Reading, find_runs, read_run

_SURE = 0.95
_LONG = 2.5
"""In heights. A shorter run may be a single tall character, and shows no direction."""
_SAMPLE_RUNS, _SAMPLE_LENGTH = 3, 12


class TextRun(NamedTuple):
    """In pixels on the upright page, with y running down."""

    reading: Reading
    left: float
    right: float
    middle: float
    height: float


def read_runs(image: Image.Image) -> tuple[list[TextRun], tuple[float, float], float]:
    """The runs, the size of the upright page, and the degrees anticlockwise that set it so."""
    boxes = find_runs(image)
    direction = _reading_direction(image, boxes)
    turn = math.degrees(math.atan2(direction[1], direction[0]))
    if quarters := round(turn / 90):
        # Runs are found more tightly on an upright page, and then read better.
        image = image.rotate(90 * quarters, expand=True)
        boxes = find_runs(image)
        direction = np.linalg.matrix_power([[0, 1], [-1, 0]], quarters % 4) @ direction
    axes = np.array([direction, _downward(direction)])
    corners = np.array([(0, 0), (image.width, 0), image.size, (0, image.height)]) @ axes.T
    runs = []
    for found in boxes:
        box = _starting_along(found, direction)
        length, height = _sides(box)
        reading = _read(image, box)
        if height > 1.5 * length and (height > _LONG * length or reading.confidence < _SURE):
            # A heading may be turned on a page that is not.
            turned = [_read(image, np.roll(box, shift, axis=0)) for shift in (1, -1)]
            best = max(turned, key=_certainty)
            if len(best.text) > 1 and _certainty(best) > _certainty(reading):
                reading, height = best, length
        x, y = axes @ box.mean(axis=0) - corners.min(axis=0)
        runs.append(TextRun(reading, x - length / 2, x + length / 2, y, height))
    width, height = np.ptp(corners, axis=0)
    return runs, (width, height), turn


def _reading_direction(image: Image.Image, boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """The long runs show the line along which the page reads, and reading some shows which way."""
    long = [box for box in boxes if max(_sides(box)) > _LONG * min(_sides(box))]
    if not long:
        return np.array([1.0, 0.0])
    long.sort(key=lambda box: -max(_sides(box)))
    edges = np.array([max(box[1] - box[0], box[2] - box[1], key=np.linalg.norm) for box in long])
    lengths = np.linalg.norm(edges, axis=1)
    is_across = np.abs(edges[:, 0]) >= np.abs(edges[:, 1])
    axis = 0 if lengths[is_across].sum() >= lengths.sum() / 2 else 1
    along = is_across == (axis == 0)
    total = (edges[along] * np.sign(edges[along, axis, None])).sum(axis=0)
    direction: NDArray[np.float64] = total / np.linalg.norm(total)
    samples = [long[index] for index in np.flatnonzero(along)[:_SAMPLE_RUNS]]
    forward = _sample(image, samples, direction)
    if min(reading.confidence for reading in forward) >= _SURE:
        return direction
    backward = _sample(image, samples, -direction)
    is_reversed = sum(map(_certainty, backward)) > sum(map(_certainty, forward))
    return -direction if is_reversed else direction


def _sample(
    image: Image.Image, boxes: Sequence[NDArray[np.float64]], direction: NDArray[np.float64]
) -> list[Reading]:
    """Reads only the middle of each run, since time grows with the length."""
    readings = []
    for box in boxes:
        box = _starting_along(box, direction)
        length, height = _sides(box)
        cut = (box[1] - box[0]) * max(1 - _SAMPLE_LENGTH * height / length, 0) / 2
        readings.append(_read(image, box + np.array([cut, -cut, -cut, cut])))
    return readings


def _certainty(reading: Reading) -> float:
    """Many sure characters count for more than one."""
    return len(reading.centres) * reading.confidence**8


def _read(image: Image.Image, box: NDArray[np.float64]) -> Reading:
    length, height = _sides(box)
    corners = box[[0, 3, 2, 1]].ravel().tolist()
    size = max(round(length), 1), max(round(height), 1)
    run = image.transform(
        size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor="white"
    )
    width = max(round(length / height * LINE_HEIGHT), 1)
    return read_run(run.resize((width, LINE_HEIGHT), Image.Resampling.BICUBIC))


def _starting_along(
    box: NDArray[np.float64], direction: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The same corners, beginning with the top left one of text that runs in `direction`."""
    edges = np.roll(box, -1, axis=0) - box
    first = np.argmax(edges @ direction / np.linalg.norm(edges, axis=1))
    return np.roll(box, -first, axis=0)


def _sides(box: NDArray[np.float64]) -> tuple[float, float]:
    return float(np.linalg.norm(box[1] - box[0])), float(np.linalg.norm(box[3] - box[0]))


def _downward(direction: NDArray[np.float64]) -> tuple[float, float]:
    return -direction[1], direction[0]
