"""How the command line, the web page and an export word a review's cell."""

from citeloop.schemas import ReviewCell
from citeloop.wording import without_markers


def cell_text(cell: ReviewCell) -> str:
    """The checked words, which a bare value would rob of their unit or their condition."""
    if cell.outcome in ("answered", "declined"):
        return without_markers(cell.answer)
    return f"({cell.outcome}) {cell.answer}".strip()
