"""Search for exact text."""

from pydantic import BaseModel, Field

from agent.blocking import in_thread
from agent.evidence.ledger import PageRange
from agent.evidence.observation import Observation, Shown
from agent.tools.context import ToolContext, withheld
from agent.tools.table_query import table_hint
from agent.tools.tool import PathFilter, Text, Tool
from citeloop.schemas import Matches

_MATCHES_A_PAGE = 20


class FileSearchArguments(BaseModel):
    pattern: Text = Field(description="A regular expression, or plain text. Case is ignored.")
    paths: PathFilter = None
    offset: int | None = Field(None, ge=0, description="Skip this many matches, to read on.")


async def file_search(
    context: ToolContext, pattern: str, paths: list[str] | None, offset: int | None
) -> Observation:
    offset = offset or 0
    found = await in_thread(
        context.threads,
        context.knowledge.grep,
        pattern,
        context.narrow(paths),
        offset,
        _MATCHES_A_PAGE,
    )
    if not found.total_matches:
        return Observation(preface="No matches." if found.complete else _totals(found))
    end = found.next_offset or found.total_matches
    # A search that gave up early has more to show than it counted.
    total = found.total_matches + (not found.complete)
    portion = PageRange(series=f"file_search {pattern} {paths}", start=offset, end=end, total=total)
    shown: list[Shown] = []
    for match in found.matches:
        place = match.model_dump(include={"version", "text", "start", "page", "heading"})
        shown += await context.add_evidence(
            source=match.path, form="match", query=pattern, portion=portion, **place
        )
    notes = [withheld(len(found.matches), shown), await table_hint(context, found.matches)]
    if found.next_offset:
        notes.append(f"These are matches {offset + 1} to {end}. For more, pass offset={end}.")
    # Matches in one line share their evidence.
    shown = [*{item.n: item for item in shown}.values()]
    totals = await context.add_evidence(
        source="file_search",
        kind="tool",
        form="totals",
        text=_totals(found),
        query=pattern,
        portion=portion,
    )
    return Observation(shown=shown + totals, footer=" ".join(filter(None, notes)))


def _totals(found: Matches) -> str:
    matches = "1 match" if found.total_matches == 1 else f"{found.total_matches} matches"
    documents = "1 document" if found.total_documents == 1 else f"{found.total_documents} documents"
    unfinished = "" if found.complete else ", and then stopped before it had seen every document"
    return f"The search found {matches} in {documents}{unfinished}."


FILE_SEARCH = Tool(
    "file_search",
    "Find exact text in the documents, such as a code, a name or a number. Gives 20 matches at "
    "a time, with the totals of matches and documents.",
    FileSearchArguments,
    file_search,
)
