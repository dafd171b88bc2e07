"""Earlier turns and memories. They are hints: only a source that is confirmed is evidence."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.blocking import in_thread
from agent.check import AnswerCheck
from agent.evidence.ledger import LedgerEntry
from agent.loop.reflection import WEAK
from agent.loop.state import EarlierTurn, RunState
from agent.tools.context import ToolContext
from agent.tools.file_read import add_reading
from citeloop.errors import CiteloopError
from citeloop.knowledge.memories import Memories
from citeloop.knowledge.paths import within
from citeloop.knowledge.withholding import Withholding
from citeloop.schemas import Citation, QueryResult, Turn

logger = logging.getLogger(__name__)

_MARKER = re.compile(r"( ?)\[(\d{1,6})\]")


@dataclass(frozen=True)
class Recall:
    state: RunState
    context: ToolContext
    check: AnswerCheck
    memories: Memories | None

    async def continue_thread(self, turns: Sequence[Turn]) -> None:
        context = self.context
        if self.state.clearance:
            turns = await in_thread(context.threads, self._still_readable, turns)
        cited = {c.source for turn in turns for c in turn.citations if c.kind == "document"}
        versions = (
            await in_thread(context.threads, context.knowledge.versions, [*cited]) if cited else {}
        )
        for turn in turns:
            # A client of the OpenAI endpoint writes the history itself, so it is screened too.
            question = await context.screener.screen("question", turn.question)
            answer = await context.screener.screen("answer", turn.answer)
            if question.blocked or answer.blocked or not turn.question.strip():
                continue
            numbers = {
                citation.n: n
                for citation in turn.citations
                if citation.kind == "document" and versions.get(citation.source) == citation.version
                if (n := await self._add_evidence(citation, question.text, self.state.recalled))
            }
            renumbered = _renumber(answer.text, numbers).strip() or "(no reply)"
            self.state.earlier.append(EarlierTurn(question=question.text, answer=renumbered))

    async def read_section(self, path: str, start: int, end: int) -> None:
        """The evidence of a cell that is about one section."""
        context = self.context
        part = await in_thread(context.threads, context.knowledge.read, path, start, end - start)
        self.state.given = [shown.n for shown in await add_reading(context, part)]

    async def recall_memories(self) -> None:
        if self.memories is None:
            return
        question = self.state.question
        found = await in_thread(self.context.threads, self.memories.recall, question)
        for memory in found:
            quotes = [
                LedgerEntry(text=citation.quote, **citation.model_dump(exclude={"quote", "end"}))
                for citation in memory.citations
            ]
            if await self.check.strength(question, quotes) >= WEAK:
                for citation in memory.citations:
                    await self._add_evidence(citation, memory.question, self.state.remembered)

    async def remember(self, result: QueryResult) -> None:
        """Keep what this run found in the documents. Other sources cannot be confirmed later."""
        if self.memories is None or result.outcome != "answered" or result.partial:
            return
        if any(citation.kind != "document" for citation in result.citations):
            return
        known = {*self.state.recalled, *self.state.remembered}
        if all(citation.n in known for citation in result.citations):
            return
        finding = (self.state.question, result.answer, result.citations)
        try:
            await in_thread(self.context.threads, self.memories.remember, *finding)
        except CiteloopError as error:
            logger.warning("The answer stands, but was not remembered: %s", error)

    def _still_readable(self, turns: Sequence[Turn]) -> list[Turn]:
        withholding = Withholding(self.context.knowledge.hidden)
        return [
            turn
            for turn in turns
            if getattr(turn, "clearance", None) == self.state.clearance
            or withholding.turn(turn) is turn
        ]

    async def _add_evidence(self, citation: Citation, question: str, into: list[int]) -> int | None:
        """Number a citation of an unchanged document, if this query may use that document."""
        if not within(citation.source, self.context.paths):
            return None
        place = citation.model_dump(include={"source", "version", "start", "page", "heading"})
        for shown in await self.context.add_evidence(text=citation.quote, query=question, **place):
            if shown.n not in (*self.state.recalled, *self.state.remembered):
                into.append(shown.n)
            return shown.n
        return None


def _renumber(answer: str, numbers: dict[int, int]) -> str:
    """An old marker would point at whatever has that number in this run."""

    def replace(marker: re.Match[str]) -> str:
        n = numbers.get(int(marker[2]))
        return f"{marker[1]}[{n}]" if n else ""

    return _MARKER.sub(replace, answer)
