"""Where the header of a table with no grid ends."""

from collections.abc import Sequence

from citeloop.readers.pdf.page import Line, Rule
from citeloop.readers.pdf.paragraphs import runs_on
from citeloop.readers.pdf.tables.figures import has_figures
from citeloop.readers.tables.values import is_period

_MOST_LINES = 9


def header_length(lines: Sequence[Line], rules: Sequence[Rule]) -> int:
    """How many lines stand above the figures and name them. None do in a table of words."""
    first = next((at for at, line in enumerate(lines) if has_figures(line)), 0)
    if not 0 < first <= 2 * _MOST_LINES:
        return 0
    label = min((line.spans[0] for line in lines[first:]), key=lambda span: span.left)
    label_end = max(label.right, lines[first].spans[0].right if len(lines[first].spans) > 1 else 0)
    label_end = min(label_end, lines[first].spans[-1].left)
    length, labelled = 0, None
    for at, line in enumerate(lines[:first]):
        has_label = line.left < label_end
        if len(line.spans) == 1 and has_label:
            is_wrapped = length == at > 0 and line.bold == lines[at - 1].bold and runs_on(line.text)
            length += is_wrapped
            continue
        if labelled and _ends_header(labelled, line, has_label, rules):
            break
        length, labelled = at + 1, line if has_label else labelled
    return length if length <= _MOST_LINES else 0


def _ends_header(labelled: Line, line: Line, has_label: bool, rules: Sequence[Rule]) -> bool:
    """Whether `line` is a row of words, after a line of the header that names the first column."""
    if all(is_period(s.text) or s.text[0] == "(" for s in line.spans[has_label:]):
        return False
    x = labelled.spans[0].centre
    if any(labelled.baseline < r.at < line.baseline and r.start < x < r.end for r in rules):
        return True
    if labelled.bold:
        return not line.bold
    wraps = any(runs_on(span.text) or span.text[0] == "(" for span in line.spans)
    return has_label and not wraps
