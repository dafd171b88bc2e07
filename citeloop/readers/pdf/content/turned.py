"""Column headings that are turned on their side, or at a slant, to fit narrow columns."""

from collections.abc import Sequence

from citeloop.readers.pdf.content.frame import Frame
from citeloop.readers.pdf.page import Span

_LONGEST_HEADING = 50
_MOST_SPANS = 200  # More are a passage of turned text.


def take_headings(spans: Sequence[Span], degrees: int, main: int) -> tuple[list[Span], list[Span]]:
    """Those that stand abreast, as upright spans at their feet in the main frame, and the rest."""
    if (degrees - main) % 180 == 0 or len(spans) > _MOST_SPANS:
        return [], list(spans)
    placed = {
        at: _upright(span, Frame(degrees), Frame(main))
        for at, span in enumerate(spans)
        if len(span.text) <= _LONGEST_HEADING
    }
    rows: list[list[int]] = []
    for at in sorted(placed, key=lambda at: placed[at][0]):
        if rows and placed[at][0] < min(placed[other][1].baseline for other in rows[-1]):
            rows[-1].append(at)
        else:
            rows.append([at])
    headings = {
        at: placed[at][1]._replace(baseline=max(placed[other][1].baseline for other in row))
        for row in rows
        if len(row) > 1
        for at in row
    }
    return list(headings.values()), [span for at, span in enumerate(spans) if at not in headings]


def _upright(span: Span, own: Frame, main: Frame) -> tuple[float, Span]:
    """The height of its upper end, and a span one letter wide at its lower end."""
    ends = (main.point(*own.point(x, span.middle)) for x in (span.left, span.right))
    (_, top), (x, foot) = sorted(ends, key=lambda point: point[1])
    half = 0.4 * span.size
    return top, span._replace(left=x - half, right=x + half, baseline=foot, parts=())
