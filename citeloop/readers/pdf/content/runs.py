"""Cuts a page's glyphs into runs: stretches that were drawn one after another, with no gap.

PDFium's own lines follow the order of drawing, which need not be that of reading.
"""

import cmath
import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby

from citeloop.readers.pdf.content.frame import Frame
from citeloop.readers.pdf.content.glyphs import Glyphs
from citeloop.readers.pdf.page import Rule, Span
from citeloop.readers.pdf.scripts import SHAPED, UNSPACED

_LEADER = re.compile(r"\.(?: ?\.){4,}|·{5,}|…{3,}")
_BEFORE_CURRENCY = re.compile(r" (?<=[\d)%—] )(?=[$£] +[\d(—])")
# A word ends with its digits, so that a raised one is seen even before a full stop.
_WORD = re.compile(r"[^\s\d]+(?:\d+(?:[.,]\d+)*)?|\d+(?:[.,]\d+)*")
_BLANK = re.compile("_{2,}")
_LEVEL_WITHIN = 4  # Degrees. The text layer of a scan leans as the paper did.

_frame = cache(Frame)


def read_runs(glyphs: Glyphs, is_form: bool) -> dict[int, list[Span]]:
    """By their direction in degrees, each in that `Frame`. One that follows a space starts so."""
    text = _BEFORE_CURRENCY.sub(_as_gap, _LEADER.sub(_as_gap, glyphs.text))
    if is_form:
        text = _BLANK.sub(_as_gap, text)
    # In these scripts PDFium misplaces letters and spaces, so only each glyph's place counts.
    shaped = bool(SHAPED.search(text))
    singly = ((i, i + 1) for i, character in enumerate(text) if not character.isspace())
    runs = defaultdict(list)
    for start, end in singly if shaped else _stretches(text, glyphs):
        direction, size = glyphs.scale(end - 1)
        degrees = 270 if end - start == 1 and _is_stacked(glyphs, start) else _degrees(direction)
        frame, size = _frame(degrees), round(size, 1) or 1.0
        if not degrees:
            left, right = glyphs.box(start)[0], glyphs.box(end - 1)[2]
        elif degrees % 90:  # The boxes are upright, and say little of a slanted glyph.
            left = frame.point(*glyphs.origin(start))[0]
            right = frame.point(*glyphs.origin(end - 1))[0] + 0.9 * size
        else:
            left, right = frame.box(*glyphs.box(start)).left, frame.box(*glyphs.box(end - 1)).right
        baseline = frame.point(*glyphs.origin(start))[1]
        bold = glyphs.is_bold(end - 1) and glyphs.is_bold(start)
        space = " " if not shaped and text[start - 1 : start] == " " else ""
        if math.isfinite(left + right + baseline + size):
            runs[degrees].append(
                Span(space + text[start:end], left, right, baseline, size, bold, start)
            )
    return runs


def without_struck(
    runs: list[Span], rules: Sequence[Rule], glyphs: Glyphs, frame: Frame
) -> list[Span]:
    """A rule strikes text out if it ends with the text. One that runs on is part of a drawing."""
    heights = [rule.at for rule in rules]
    crossed: dict[Rule, list[tuple[float, int]]] = defaultdict(list)
    for run in runs:
        low = bisect_left(heights, run.baseline - 0.5 * run.size)
        for rule in rules[low : bisect_right(heights, run.baseline - 0.15 * run.size)]:
            if rule.start < run.right and run.left < rule.end:
                for index in range(run.order, run.order + len(run.text.lstrip())):
                    box = frame.box(*glyphs.box(index))
                    if rule.start < (box.left + box.right) / 2 < rule.end:
                        crossed[rule].append((run.size, index))
    struck: set[int] = set()
    for rule, found in crossed.items():
        boxes = [frame.box(*glyphs.box(index)) for _, index in found]
        width = max(box.right for box in boxes) - min(box.left for box in boxes)
        if rule.end - rule.start < width + 1.5 * found[0][0]:
            struck.update(index for _, index in found)
    return [_without(run, struck) for run in runs] if struck else runs


def _without(run: Span, struck: set[int]) -> Span:
    """It keeps its width, so that the words on either side stay one line."""
    characters = enumerate(run.text, start=run.order - run.text.startswith(" "))
    groups = groupby(characters, key=lambda pair: pair[0] in struck)
    return run._replace(
        text="".join("" if gone else "".join(c for _, c in g) for gone, g in groups)
    )


def _as_gap(match: re.Match[str]) -> str:
    return "\n" * len(match[0])


def _stretches(text: str, glyphs: Glyphs) -> Iterator[tuple[int, int]]:
    """Text that is not upright comes out a glyph at a time, which is slower and no worse."""
    start = end = 0
    last_left, last_right, level, height = 0.0, 0.0, math.inf, 0.0
    for first, after, (left, top, _, bottom), right in _words(text, glyphs):
        is_level = last_left <= left and -0.12 * height < bottom - level < 0.12 * height
        gap = left - last_right
        if is_level and gap > 0.3 * height and first == end + 1:
            space_left, _, space_right, _ = glyphs.box(end)
            gap -= min(space_right - space_left, 0.6 * height) - 0.15 * height
        if not is_level or gap > 0.3 * height or text[first - 1] == "\n":
            if end:
                yield start, end
            start, level, height = first, bottom, top - bottom
        last_left, last_right, end = left, right, after
    if end:
        yield start, end


def _words(text: str, glyphs: Glyphs) -> Iterator[tuple[int, int, tuple[float, ...], float]]:
    """Each with its first box and its right end. One that is not level comes letter by letter.

    Measuring every glyph would double the time that a page takes.
    """
    box = glyphs.box
    for start, end in map(re.Match.span, _WORD.finditer(text)):
        first = left, top, right, bottom = box(start)
        if end - start > 1:
            last_left, _, right, last_bottom = box(end - 1)
            height = top - bottom
            is_level = -0.12 * height < last_bottom - bottom < 0.12 * height
            if not (is_level and 0 <= last_left - left < 1.5 * height * (end - start)):
                yield from ((i, i + 1, one := box(i), one[2]) for i in range(start, end))
                continue
        yield start, end, first, right


@lru_cache(maxsize=256)
def _degrees(direction: complex) -> int:
    degrees = math.degrees(cmath.phase(direction)) if cmath.isfinite(direction) else 0
    quarter = 90 * round(degrees / 90)
    return (quarter if abs(degrees - quarter) < _LEVEL_WITHIN else round(degrees)) % 360


def _is_stacked(glyphs: Glyphs, index: int) -> bool:
    """Chinese and Japanese can be written downwards, in characters that stay upright."""
    if not UNSPACED.match(glyphs.text[index]):
        return False
    x, y = glyphs.origin(index)
    size = glyphs.scale(index)[1]
    for step in (-1, 1):
        near = (index + step * n for n in (1, 2, 3) if 0 <= index + step * n < len(glyphs.text))
        if (other := next((i for i in near if not glyphs.text[i].isspace()), None)) is not None:
            other_x, other_y = glyphs.origin(other)
            if abs(other_x - x) < 0.05 * size and 0.8 < step * (y - other_y) / size < 1.1:
                return True
    return False
