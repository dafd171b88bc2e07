"""Joins the runs of text that stand side by side into spans."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citeloop.readers.characters import one_line, subscript, superscript
from citeloop.readers.pdf.content.glyphs import UNKNOWN
from citeloop.readers.pdf.page import Line, Rule, Span, lines_of, merge
from citeloop.readers.pdf.scripts import SHAPED, UNSPACED, typed_order

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_SYMBOL_BULLET = re.compile(f"^{UNKNOWN}(?= |$)")
_FIGURE_END = re.compile(r"(?:\d[)%]*|[—–%])$")
_FIGURE_START = re.compile(r" ?(?:[-−(]?[$€£¥]|[-−(]?\.?\d|[—–]$)")
_SIGN = re.compile(r" ?\(?[$€£¥]\(?")
_LEADING_SIGN = re.compile(r" ?[$£](?: |$)")  # A euro sign may follow its figure.
_CLOSER = re.compile(r" ?(?:\)?%\)?|\))")
# In font sizes. Even justified text seldom has so wide a space, and figures have none.
_COLUMN_GAP, _FIGURE_GAP, _WORD_GAP = 0.9, 0.4, 0.15
_MOST_PARTS = 9


def join_runs(runs: Sequence[Span], vertical: Sequence[Rule] = ()) -> list[Span]:
    spans = []
    for line in lines_of(_on_their_lines(_with_drop_capitals(runs))):
        walls = [rule.at for rule in vertical if rule.start < line.spans[0].middle < rule.end]
        for group in _groups(line, walls):
            if text := _clean(_text(group)):
                whole = merge(group, text) if len(group) > 1 else Span(text, *group[0][1:])
                # Only the parts of a short span are of use, and a page of glyphs is large.
                is_small = len(whole.parts) < _MOST_PARTS
                spans.append(whole if is_small else whole._replace(parts=()))
    return spans


def _groups(line: Line, walls: Sequence[float]) -> Iterator[list[Span]]:
    group, reach = [line.spans[0]], line.spans[0].right
    for run in line.spans[1:]:
        last, gap = group[-1], (run.left - reach) / max(run.size, group[-1].size)
        if _is_overprint(last, run):
            continue
        walled = gap > 0 and bisect_left(walls, reach - 1) < bisect_right(walls, run.left + 1)
        if walled or _is_parted(group, run, gap):
            yield group
            group = []
        group.append(run)
        reach = max(reach, run.right)
    yield group


def _is_parted(group: Sequence[Span], run: Span, gap: float) -> bool:
    """Accounts set a currency sign at the left of its column, and a bracket beyond the right."""
    last = group[-1]
    if len(group) == 1 and _SIGN.fullmatch(last.text) and _FIGURE_START.match(run.text):
        return gap > 12 or bool(_SIGN.match(run.text))
    if _FIGURE_END.search(last.text[-4:]) and _CLOSER.fullmatch(run.text):
        return gap > 2
    if (gap > _FIGURE_GAP and _FIGURE_START.match(run.text)) or _LEADING_SIGN.match(run.text):
        return gap > _COLUMN_GAP or bool(_FIGURE_END.search(last.text[-4:]))
    return gap > _COLUMN_GAP


def _is_overprint(one: Span, other: Span) -> bool:
    """Text is drawn twice for a shadow, or to look bold. The letters of a ligature share a box."""
    close = other.left - one.left < 0.3 * min(one.size, one.right - one.left)
    return close and other.order != one.order + 1 and one.text.strip() == other.text.strip()


def _text(group: Sequence[Span]) -> str:
    if len(group) == 1:
        return group[0].text
    if all(len(run.text) < 2 for run in group) and any(SHAPED.match(run.text) for run in group):
        return typed_order(group)
    pieces = [group[0].text]
    for before, run in pairwise(group):
        gap = (run.left - before.right) / run.size
        unspaced = UNSPACED.match(before.text[-1:]) and UNSPACED.match(run.text) and gap < 0.5
        if _SIGN.fullmatch(before.text) or _CLOSER.fullmatch(run.text) or gap < 0.03:
            pieces.append(run.text.lstrip())
        else:
            pieces.append(f" {run.text}" if gap > _WORD_GAP and not unspaced else run.text)
    return "".join(pieces)


def _clean(text: str) -> str:
    if not text.isascii():
        # PDFium gives a character beyond the basic plane in two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _SYMBOL_BULLET.sub("-", text.strip()).translate(_LIGATURES)
    return one_line(text)


def _with_drop_capitals(runs: Sequence[Span]) -> list[Span]:
    """A large initial stands on a lower line than the word that it begins."""
    result = list(runs)
    for at, (run, rest) in enumerate(pairwise(runs)):
        is_initial = run.size > 2 * rest.size and len(run.text.strip()) == 1 and run.text.isupper()
        if is_initial and abs(rest.left - run.right) < rest.size < run.baseline - rest.baseline:
            result[at] = run._replace(baseline=rest.baseline, size=rest.size, right=rest.left)
    return result


def _on_their_lines(runs: Sequence[Span]) -> Iterator[Span]:
    """Moves raised and lowered runs to the baseline of the text that they touch."""
    lines = lines_of(runs, tolerance=0.1)
    for at, line in enumerate(lines):
        near = [
            other
            for other in lines[max(0, at - 3) : at + 4]
            if other is not line and abs(other.baseline - line.baseline) < 0.65 * other.size
        ]
        if not near:
            yield from line.spans
            continue
        last: Span | None = None
        for run in line.spans:
            base = next(filter(None, (_base_of(run, other) for other in near)), None)
            # A mark of several runs touches its text with the first alone.
            base = base or (last if last and run.left - last.right < 0.3 * run.size else None)
            last = base and base._replace(right=run.right) if len(run.text) < 12 else None
            yield _moved(run, base) if base else run


def _base_of(run: Span, line: Line) -> Span | None:
    at = bisect_left(line.spans, run.left, key=lambda span: span.left)
    for base in line.spans[max(0, at - 1) : at + 1]:
        gap = max(run.left - base.right, base.left - run.right) / base.size
        rise = (base.baseline - run.baseline) / base.size
        smaller = run.size < 0.9 * base.size and rise > -0.35
        only_raised = run.size == base.size and rise > 0.25 and base.left < run.left and gap < 0.1
        if -0.3 < gap < 0.45 and (smaller or (only_raised and len(run.text) < 4)):
            return base
    return None


def _moved(run: Span, base: Span) -> Span:
    text = run.text.strip()
    raised = base.baseline - run.baseline > 0.15 * base.size
    text = superscript(text) if raised else subscript(text, base.text)
    if run.left < base.left:  # A footnote's own number.
        text += " "
    return run._replace(text=text, baseline=base.baseline, size=base.size, bold=base.bold)
