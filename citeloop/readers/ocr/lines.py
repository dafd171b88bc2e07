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
_WIDE_GAP = 2.0
"""In font sizes, between the centres of two characters. It parts cells that were found as one."""
_PARTLY_KNOWN_ALPHABET = re.compile("[ơưƠƯ]|[α-ω]{3}")
"""Vietnamese and Greek, whose accented letters the model leaves out."""


def read_page(image: Image.Image, scale: float) -> RecognisedPage:
    """`scale` is the image's pixels to the point."""
    runs, (width, height), turn = read_runs(image.convert("L"))
    read = _with_dollar_signs([run for run in runs if not _is_noise(run)])
    if not any(re.search(r"\w.*\w", run.reading.text) for run in read):
        read = []  # A shape in a photograph passes for a single character.
    body = statistics.median([run.height for run in read for _ in run.reading.text] or [1])
    lines = []
    for row in _rows(read):
        sizes = [_font_size(run, body) for run in row]
        middle = statistics.median(run.middle for run in row)
        baseline = height - middle - 0.3 * statistics.median(sizes)
        lines += [
            RecognisedLine(words, round(baseline / scale, 1), round(size / scale, 1))
            for run, size in zip(row, sizes, strict=True)
            for words in _cells(run, size, scale)
        ]
    return RecognisedPage(
        lines=lines,
        width=width / scale,
        height=height / scale,
        illegible=_is_illegible(runs),
        turn=turn,
    )


def _is_noise(run: TextRun) -> bool:
    return not run.reading.text or run.reading.confidence < 0.5 or run.reading.unread > 0.5


def _is_illegible(runs: Sequence[TextRun]) -> bool:
    """A logo or a signature is no reason to warn, but a line or two of writing is."""

    def is_doubtful(run: TextRun) -> bool:
        unsure = run.reading.confidence < 0.85 or run.reading.unread > 0.15
        return unsure or bool(_PARTLY_KNOWN_ALPHABET.search(run.reading.text))

    def length(some: Sequence[TextRun]) -> float:
        return sum((run.right - run.left) / run.height for run in some)

    return length(list(filter(is_doubtful, runs))) > min(max(0.1 * length(runs), 3), 40)


def _with_dollar_signs(runs: Sequence[TextRun]) -> list[TextRun]:
    """With no letters beside it, `$` may read as `S`. Others in its column tell which it is."""
    dollars = [run.left for run in runs if run.reading.text == "$"]
    return [
        run._replace(reading=run.reading._replace(text="$"))
        if run.reading.text in ("S", "s") and any(abs(x - run.left) < run.height for x in dollars)
        else run
        for run in runs
    ]


def _font_size(run: TextRun, body_height: float) -> float:
    is_body = 1 / _SAME_SIZE < run.height / body_height < _SAME_SIZE
    return _SIZE_PER_HEIGHT * (body_height if is_body else run.height)


def _rows(runs: Sequence[TextRun]) -> list[list[TextRun]]:
    rows: list[list[TextRun]] = []
    for run in sorted(runs, key=lambda run: run.middle):
        first = rows[-1][0] if rows else None
        if first and run.middle - first.middle < 0.35 * min(run.height, first.height):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def _cells(run: TextRun, size: float, scale: float) -> Iterator[list[RecognisedWord]]:
    """The run's words, in stretches with no wide gap. The model may put no space at one."""
    centres = (run.left + share * (run.right - run.left) for share in run.reading.centres)
    words: list[RecognisedWord] = []
    last = None
    for space, character in re.findall(r"(\s*)(\S)", run.reading.text):
        centre = next(centres)
        if last is not None and centre - last > _WIDE_GAP * size:
            yield words
            words = []
        left, right = (round((centre + side * 0.3 * size) / scale, 1) for side in (-1, 1))
        if words and not space:
            words[-1] = RecognisedWord(words[-1].text + character, words[-1].left, right)
        else:
            words.append(RecognisedWord(character, left, right))
        last = centre
    yield words
