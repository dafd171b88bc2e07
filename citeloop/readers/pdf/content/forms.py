"""Sets the value of each form field by the label that the page shows for it."""

from collections import defaultdict
from collections.abc import Sequence

from citeloop.readers.pdf.content.annotations import TICKED, UNTICKED, Field
from citeloop.readers.pdf.content.frame import Box
from citeloop.readers.pdf.page import PdfPage, Span

_MOST_FIELDS = 1000  # Each is compared with all else on its page.
_TEXT_SIZE = 10


def place_fields(page: PdfPage, fields: Sequence[Field]) -> None:
    """The fields' boxes are in the page's frame."""
    spans = page.spans if len(fields) <= _MOST_FIELDS else []
    boxes = [Box(s.left, s.baseline - 0.8 * s.size, s.right, s.baseline) for s in spans]
    boxes += [field.box for field in fields] if spans else []
    before: dict[int, list[str]] = defaultdict(list)
    after: dict[int, list[str]] = defaultdict(list)
    cells = []
    for field in sorted(fields, key=lambda field: (field.box.top, field.box.left)):
        if not field.value:
            continue
        left, right, above, below = _neighbours(field.box, boxes)
        is_tick = field.value in (TICKED, UNTICKED)
        in_row = any(at >= len(spans) for at in (left, right))
        in_column = any(at >= len(spans) for at in (above, below))
        if in_row and in_column and not (is_tick and _labels_tick(field, right, spans)):
            cells.append(_as_cell(field, spans))
        elif is_tick and _labels_tick(field, right, spans):
            before[right].append(field.value)
        elif (label := _label(field, left, above, spans)) is not None:
            after[label].append(field.value)
        elif field.value != UNTICKED:
            name = field.tooltip or field.name
            page.notes.append(f"{name}: {field.value}" if name else field.value)
    for at in before.keys() | after.keys():
        text = " ".join([*before[at], spans[at].text])
        if after[at]:
            text = f"{text.rstrip(': ')}: {', '.join(after[at])}"
        spans[at] = spans[at]._replace(text=text, bold=False, parts=(), is_field=True)
    page.spans += cells


def _neighbours(box: Box, boxes: Sequence[Box]) -> tuple[int, int, int, int]:
    """The indexes of the nearest to its left, to its right, above and below it, or -1."""
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    found: list[list[tuple[float, int]]] = [[], [], [], []]
    for at, other in enumerate(boxes):
        if other == box:
            continue
        if box.top < (other.top + other.bottom) / 2 < box.bottom or other.top < y < other.bottom:
            is_left = other.left + other.right < 2 * x
            found[not is_left].append((box.left - other.right if is_left else other.left, at))
        elif other.left < box.right and box.left < other.right:
            gap = max(box.top - other.bottom, other.top - box.bottom)
            if gap < 2 * _TEXT_SIZE:
                found[2 + (other.top > y)].append((round(gap), at))
    left, right, above, below = (min(side, default=(0, -1))[1] for side in found)
    return left, right, above, below


def _labels_tick(field: Field, right: int, spans: Sequence[Span]) -> bool:
    if not 0 <= right < len(spans) or spans[right].text.endswith(":"):
        return False
    return spans[right].left - field.box.right < 2 * spans[right].size


def _label(field: Field, left: int, above: int, spans: Sequence[Span]) -> int | None:
    """The words to its left, unless they are far off and others start right above it."""
    beside, over = (
        at if 0 <= at < len(spans) and any(map(str.isalpha, spans[at].text)) else None
        for at in (left, above)
    )
    if beside is None or over is None:
        return over if beside is None else beside
    starts_there = abs(spans[over].left - field.box.left) < _TEXT_SIZE / 2
    is_far = field.box.left - spans[beside].right > 4 * _TEXT_SIZE
    return over if starts_there and is_far and field.box.top - spans[over].baseline < 6 else beside


def _as_cell(field: Field, spans: Sequence[Span]) -> Span:
    """Fields in rows and columns are a table, whose labels are found as any table's are."""
    left, top, right, bottom = field.box
    row = next((span for span in spans if top < span.middle < bottom), None)
    baseline, size = (row.baseline, row.size) if row else ((top + bottom) / 2 + 3, _TEXT_SIZE)
    return Span(field.value, left, right, baseline, size)
