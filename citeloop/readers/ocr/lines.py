"""Makes a page's lines and words of the runs that were read, for layout to treat as type."""

import re
import statistics
from collections.abc import Iterator, Sequence

from PIL import Image

from citeloop.readers.ocr.pages import RecognisedLine, RecognisedPage, RecognisedWord
from citeloop.readers.ocr.runs import TextRun, read_runs

_SIZE_PER_HEIGHT = 0.75
_SAME_SIZE = 1.3
"""A run's height varies by this much with its tall and hanging letters alone."""
_WIDE_GAP = 1.6
"""In font sizes, between the centres of two characters. The model may put no space there."""
_NOISE, _DOUBTFUL = 0.5, 0.9


def read_page(image: Image.Image, scale: float) -> RecognisedPage:
    """`scale` is the image's pixels to the point."""
    runs, (width, height) = read_runs(image.convert("L"))
    read = [run for run in runs if run.reading.text and run.reading.confidence >= _NOISE]
    body = _body_height(read)
    lines = []
    for row in _rows(read):
        heights = [body if _is_near(run.height, body) else run.height for run in row]
        middle = statistics.median(run.middle for run in row)
        baseline = height - middle - 0.3 * _SIZE_PER_HEIGHT * statistics.median(heights)
        for run, run_height in zip(row, heights, strict=True):
            size = _SIZE_PER_HEIGHT * run_height
            words = [
                RecognisedWord(text, round(left / scale, 1), round(right / scale, 1))
                for text, left, right in _words(run, size)
            ]
            lines.append(RecognisedLine(words, round(baseline / scale, 1), round(size / scale, 1)))
    return RecognisedPage(
        lines=lines, width=width / scale, height=height / scale, illegible=_is_illegible(runs)
    )


def _body_height(runs: Sequence[TextRun]) -> float:
    return statistics.median([run.height for run in runs for _ in run.reading.text] or [1])


def _is_near(height: float, body: float) -> bool:
    return body / _SAME_SIZE < height < body * _SAME_SIZE


def _rows(runs: Sequence[TextRun]) -> list[list[TextRun]]:
    rows: list[list[TextRun]] = []
    for run in sorted(runs, key=lambda run: run.middle):
        first = rows[-1][0] if rows else None
        if first and run.middle - first.middle < 0.35 * min(run.height, first.height):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def _words(run: TextRun, size: float) -> Iterator[RecognisedWord]:
    centres = (run.left + share * (run.right - run.left) for share in run.reading.centres)
    for word in re.findall(r"\S+", run.reading.text):
        places = [next(centres) for _ in word]
        gaps = [at for at in range(1, len(word)) if places[at] - places[at - 1] > _WIDE_GAP * size]
        for start, end in zip([0, *gaps], [*gaps, len(word)], strict=True):
            yield RecognisedWord(
                word[start:end], places[start] - 0.3 * size, places[end - 1] + 0.3 * size
            )


def _is_illegible(runs: Sequence[TextRun]) -> bool:
    lengths = [(run.right - run.left) / run.height for run in runs]
    doubtful = [
        n for n, run in zip(lengths, runs, strict=True) if run.reading.confidence < _DOUBTFUL
    ]
    return sum(doubtful) > max(0.1 * sum(lengths), 4)
