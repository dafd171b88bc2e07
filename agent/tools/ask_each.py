"""One question to every document, or to every section of a long one. Code keeps the count."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from pydantic import BaseModel, Field

from agent.blocking import in_thread
from agent.evidence.ledger import PageRange, Tally
from agent.evidence.observation import Observation, Shown
from agent.evidence.question import Question
from agent.tools.cells import CellPlace
from agent.tools.context import ToolContext
from agent.tools.tool import PathFilter, Text, Tool
from citeloop.errors import InvalidInputError
from citeloop.schemas import ReviewCell
from citeloop.wording import plural

MOST_DOCUMENTS = 500
SECTION_CHARACTERS = 16_000
_MARKER = re.compile(r" ?\[\d+\]")
_LONGEST_ANSWER = 600
_UNREAD_NAMED = 10


class AskEachArguments(BaseModel):
    question: Text = Field(
        max_length=2000,
        description='About one document, as in "Can this contract be ended on a takeover?"',
    )
    paths: PathFilter = None


async def ask_each(context: ToolContext, question: str, paths: list[str] | None) -> Observation:
    chosen = context.narrow(paths)
    in_reach = await _paths(context, context.paths)
    documents = await _paths(context, chosen)
    if not 0 < len(documents) <= MOST_DOCUMENTS:
        raise InvalidInputError(
            f"These paths hold {plural(len(documents), 'document')}, and ask_each takes 1 to "
            f"{MOST_DOCUMENTS}. Name other folders, or tell the user to run a review."
        )
    places = await _sections(context, documents[0]) if len(documents) == 1 else []
    assert context.ask_cells
    filled = await context.ask_cells(
        question, chosen or (), places or [CellPlace(path=path) for path in documents]
    )
    shown: list[Shown] = []
    lines = ["What each gave. Cite the quotes below, since these lines are not evidence."]
    portions = _portions(question, filled.cells)
    for place, cell in filled.cells:
        if cell.outcome == "answered":
            shown += await _add_quotes(context, question, cell, portions.get(place.section))
            lines.append(f"{_name(place, cell)}: {_MARKER.sub('', cell.answer)[:_LONGEST_ANSWER]}")
    unread = [
        (place, cell) for place, cell in filled.cells if cell.outcome in ("failed", "blocked")
    ]
    lines += [f"{place.path} was not read. {cell.answer}" for place, cell in unread[:_UNREAD_NAMED]]
    if not places:
        # Files that the model picked by name do not stand for their folder.
        folders = {PurePosixPath(path).parent for path in documents}
        neighbours = {path for path in in_reach if PurePosixPath(path).parent in folders}
        left_out = len(neighbours - {place.path for place, _ in filled.cells})
        shown += await _add_tally(context, question, filled.cells, left_out)
    return Observation(preface="\n".join(lines), shown=[*{s.n: s for s in shown}.values()])


async def _paths(context: ToolContext, paths: Sequence[str] | None) -> list[str]:
    return await in_thread(context.threads, context.knowledge.paths, paths)


async def _sections(context: ToolContext, path: str) -> list[CellPlace]:
    """Cut at a page or a heading where one is near, and else at a line. None for a short text."""
    if (
        await in_thread(context.threads, context.knowledge.document, path)
    ).characters <= SECTION_CHARACTERS:
        return []
    whole = await in_thread(context.threads, context.knowledge.read, path, 0, sys.maxsize)
    cuts = [0]
    while (end := cuts[-1] + SECTION_CHARACTERS) < whole.characters:
        earliest = end - SECTION_CHARACTERS // 3
        marks = [mark.start for mark in whole.landmarks if earliest < mark.start <= end]
        cuts.append(max(marks, default=0) or whole.text.rfind("\n", earliest, end) + 1 or end)
    sections = list(pairwise([*cuts, whole.characters]))
    if len(sections) > MOST_DOCUMENTS:
        raise InvalidInputError("This document is too long for ask_each. Search it instead.")
    return [CellPlace(path=path, section=section) for section in sections]


def _portions(
    question: str, cells: Sequence[tuple[CellPlace, ReviewCell]]
) -> dict[tuple[int, int] | None, PageRange]:
    """What each section's quotes stand for: the section, and its neighbours that had nothing.

    A section with no summary is not one with nothing to sum up, so there they stand for no other.
    """
    sections = [(place.path, place.section, cell) for place, cell in cells if place.section]
    is_summary = Question.read(question).wants_content
    empty = [span for _, span, cell in sections if cell.outcome == "declined" and not is_summary]
    earlier, later = {end: start for start, end in empty}, dict(empty)
    portions: dict[tuple[int, int] | None, PageRange] = {}
    for path, span, _ in sections:
        start, end = span
        while start in earlier or end in later:
            start, end = earlier.get(start, start), later.get(end, end)
        portions[span] = PageRange(series=path, start=start, end=end, total=sections[-1][1][1])
    return portions


async def _add_quotes(
    context: ToolContext, question: str, cell: ReviewCell, section: PageRange | None
) -> list[Shown]:
    shown: list[Shown] = []
    for citation in cell.citations:
        shown += await context.add_evidence(
            text=citation.quote,
            query=question,
            form="section" if section else "table" if citation.statement else "passage",
            portion=section,
            **citation.model_dump(exclude={"n", "quote", "end"}),
        )
    return shown


def _name(place: CellPlace, cell: ReviewCell) -> str:
    first = cell.citations[0]
    where = [first.heading, f"page {first.page}" if first.page else None] if place.section else []
    return ", ".join(filter(None, [place.path, *where]))


async def _add_tally(
    context: ToolContext,
    question: str,
    cells: Sequence[tuple[CellPlace, ReviewCell]],
    left_out: int,
) -> list[Shown]:
    outcomes = Counter(cell.outcome for _, cell in cells)
    answered = [(place.path, cell.value) for place, cell in cells if cell.outcome == "answered"]
    noes = sum(value is False for _, value in answered)
    tally = Tally(
        total=len(cells) + left_out,
        read=outcomes["answered"] + outcomes["declined"],
        matching=[path for path, value in answered if value is not False],
        is_yes_or_no=Question.read(question).is_yes_or_no,
    )
    is_clear = tally.is_yes_or_no and all(isinstance(value, bool) for _, value in answered)
    found = "The answer was yes in" if is_clear else "There was an answer in"
    sentences = [
        f"{tally.read} of {plural(tally.total, 'document')} were read.",
        f"{found} {len(tally.matching)}.",
        *([f"The answer was no in {noes}."] if noes else []),
        f"Nothing on it was found in {outcomes['declined']}.",
    ]
    return await context.add_evidence(
        source="ask_each",
        kind="tool",
        form="totals",
        text=" ".join(sentences),
        query=question,
        tally=tally,
    )


ASK_EACH = Tool(
    "ask_each",
    "Put one question to every document, or to each section of one long document. Gives their "
    "quotes, and a count of what was read. It is slow, so name a folder if you can.",
    AskEachArguments,
    ask_each,
)
