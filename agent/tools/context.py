"""What a tool is given by its run, and the one way by which its findings become evidence."""

from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from agent.evidence.ledger import Ledger
from agent.evidence.observation import Shown
from agent.guardrails import Screener
from agent.tools.cells import AskCells
from citeloop.knowledge.paths import clean_path, within
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import Landmark


@dataclass(frozen=True)
class ToolContext:
    knowledge: KnowledgeView
    threads: Executor
    """For calls to the knowledge base, which block."""
    paths: Sequence[str] | None
    ledger: Ledger
    screener: Screener
    synthesize: Callable[[str], Awaitable[str]] | None
    ask_cells: AskCells | None = None
    offers_tables: bool = False

    def narrow(self, paths: Sequence[str] | None) -> Sequence[str] | None:
        """The model's filter can narrow the query's `paths`, and never widen them."""
        asked = [clean_path(path) for path in paths or () if path.strip()]
        if not asked or self.paths is None:
            return asked or self.paths
        inside = [path for path in asked if within(path, self.paths)]
        return inside + [path for path in self.paths if within(path, asked)]

    async def add_evidence(
        self,
        *,
        text: str,
        title: str | None = None,
        heading: str | None = None,
        landmarks: Sequence[Landmark] = (),
        before: str = "",
        after: str = "",
        **fields: Any,
    ) -> list[Shown]:
        """Put a text through the guardrails and into the ledger. A blocked one gives nothing.

        The guardrails also read what stands `before` and `after` it, and so know a secret that
        the text cuts in two.
        """
        screening = await self.screener.screen("tool_result", before + text + after)
        if screening.blocked or not text.strip():
            return []
        evidence = self.ledger.add(
            text=screening.text[len(before) : len(before) + len(text)],
            title=await self._heading(title),
            heading=await self._heading(heading),
            landmarks=[
                mark.model_copy(update={"heading": await self._heading(mark.heading)})
                for mark in landmarks
            ],
            **fields,
        )
        return [Shown(n=evidence.n)]

    async def _heading(self, heading: str | None) -> str | None:
        return heading and await self.screener.masked("tool_result", heading)


def withheld(found: int, shown: Sequence[Shown]) -> str:
    return f"{found - len(shown)} of {found} results were withheld." if len(shown) < found else ""
