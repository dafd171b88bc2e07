"""How the command line, the web page and an export word a review's cell."""

import re

from citeloop.schemas import ReviewCell

_MARKER = re.compile(r" ?\[\d+\]")


def cell_text(cell: ReviewCell) -> str:
    """The checked words, which a bare value would rob of their unit or their condition."""
    if cell.outcome in ("answered", "declined"):
        return _MARKER.sub("", cell.answer)
    return f"({cell.outcome}) {cell.answer}".strip()
