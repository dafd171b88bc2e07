"""Where a table with no grid starts and ends."""

from collections.abc import Iterator, Sequence

from citeloop.readers.pdf.page import Line
from citeloop.readers.pdf.paragraphs import runs_on, starts_item
from citeloop.readers.pdf.tables.figures import has_figures, is_figure
from citeloop.readers.pdf.tables.found import overlapped

# In font sizes, from one baseline to the next.
_WIDEST_STEP, _SET_APART, _WRAPPED = 4.5, 2.0, 1.5
_TITLE_SCALE = 1.35  # A header is often set smaller than the labels below it.
_MOST_LABELS = 6
_MOST_HEADER_LINES = 7


def extents(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Runs of lines that have several spans, with the single ones that belong among them."""
    at = floor = 0
    while at < len(lines):
        if not _is_row(lines[at]):
            at += 1
            continue
        extent = _Extent(lines, at)
        yield extent.start(floor), extent.end
        at = floor = extent.end


def _is_row(line: Line) -> bool:
    return len(line.spans) > 1 and not any(span.is_field for span in line.spans)


class _Extent:
    def __init__(self, lines: Sequence[Line], first: int) -> None:
        self._lines, self._first = lines, first
        self._model = lines[first]  # The row that shows the columns best so far.
        self._step = 0.0  # The usual one between its lines.
        self.end = self._grow()

    def start(self, floor: int) -> int:
        """Above its first row there may be more of the header, or the start of a wrapped cell."""
        at = self._first
        while at > max(floor, self._first - _MOST_HEADER_LINES):
            line, step = self._lines[at - 1], self._step_to(at)
            is_header = line.left > self._model.spans[0].right and step < _SET_APART + 0.4
            is_wrapped = not self._crosses(line) and (
                step < 0.8 or (step < _WRAPPED and runs_on(self._lines[at].text))
            )
            if self._is_foreign(line) or not (is_header or is_wrapped):
                break
            at -= 1
        return at

    def _grow(self) -> int:
        end, labels, crossing = self._first + 1, 0, 0
        for at in range(self._first + 1, len(self._lines)):
            line, step = self._lines[at], self._step_to(at)
            if step > _WIDEST_STEP or self._is_foreign(line):
                break
            if len(line.spans) > 1:
                apart = max(map(self._step_to, range(end, at + 1)))
                if self._starts_another(line, apart, at > end, crossing > 0):
                    break
                self._take(line, step)
                end, labels, crossing = at + 1, 0, 0
            elif self._crosses(line):
                crossing += 1
                if crossing > 2 or line.text.endswith(".") or not has_figures(self._model):
                    break
            elif at == end and self._ends_row(line, step):
                end += 1
            elif (labels := labels + 1) > _MOST_LABELS:
                break
        return end

    def _take(self, line: Line, step: float) -> None:
        self._step = (self._step + step) / 2 if self._step else step
        ranks = [(has_figures(row), len(row.spans)) for row in (line, self._model)]
        if ranks[0] >= ranks[1]:
            self._model = line

    def _step_to(self, at: int) -> float:
        above, line = self._lines[at - 1 : at + 1]
        return (line.baseline - above.baseline) / max(above.size, line.size)

    def _is_foreign(self, line: Line) -> bool:
        is_title = len(line.spans) == 1 and line.size > _TITLE_SCALE * self._model.size
        return is_title or any(span.is_field for span in line.spans)

    def _crosses(self, line: Line) -> bool:
        """Whether it runs from the first column into the second, as prose would."""
        first, second = self._model.spans[:2]
        return line.left < first.right and line.right > second.left

    def _ends_row(self, line: Line, step: float) -> bool:
        """Whether a single span is the rest of a wrapped cell, or a total with no label."""
        under = [self._model.spans[at] for at in overlapped(line.spans[0], self._model.spans)]
        if line.left > self._model.spans[0].right:
            if any(is_figure(span.text) for span in under):
                return is_figure(line.text) and step < _SET_APART
            return step < _WRAPPED or (step < _SET_APART and starts_item(line.text))
        return step < 0.8 or (step < _WRAPPED and runs_on(line.text))

    def _starts_another(self, line: Line, step: float, after_text: bool, after_prose: bool) -> bool:
        model = self._model
        under = [overlapped(span, model.spans) for span in line.spans]
        is_apart = step > max(_SET_APART, 1.3 * self._step) and self._step > 0
        if has_figures(line):
            fits = all(len(columns) == 1 for columns in under[1:])
            return has_figures(model) and (after_prose or is_apart) and not fits
        is_bolder = line.spans[-1].bold and not model.spans[-1].bold
        if not has_figures(model):
            was_title = not self._step and step > _SET_APART + 0.4 and len(under) > len(model.spans)
            return was_title or (is_apart and (is_bolder or any(len(at) > 1 for at in under)))
        names = [
            span
            for span, columns in zip(line.spans, under, strict=True)
            if all(at == 0 or is_figure(model.spans[at].text) for at in columns)
            and (span is not line.spans[0] or span.left > model.spans[0].right)
            and any(map(str.isalnum, span.text))
            and span.text.lower() not in ("n/a", "na", "nm", "n/m", "none")
        ]
        has_label = line.left < model.spans[0].right
        is_apart |= len(names) > 1 and (after_text or step > 1.3 * self._step)
        return after_prose or (bool(names) and (is_apart or is_bolder or not has_label))
