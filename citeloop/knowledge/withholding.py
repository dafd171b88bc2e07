"""What a caller's old answers and traces may still show, once their access has changed.

A record is kept whole, and is cut as it is read. So access that comes back brings it back.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from citeloop.events import AnswerEvent, Event, IndexedEvent, NoticeEvent, ReviewedEvent
from citeloop.schemas import Citation, IndexResult, QueryResult, ReviewResult, ReviewRow, Turn

Result = TypeVar("Result", QueryResult, IndexResult, ReviewResult)

WITHHELD = "This is withheld, because your access to the documents has changed since."

_WITHOUT_TEXT = {"queued", "started", "resumed", "waiting", "guardrail", "failed", "cancelled"}


@dataclass(frozen=True)
class Withholding:
    """For a record that was made under another clearance. `hidden` blocks."""

    hidden: Callable[[Sequence[str]], Collection[str]]

    def turn(self, turn: Turn) -> Turn:
        if self._rests_on_hidden(turn.citations):
            return turn.model_copy(
                update={"answer": WITHHELD, "outcome": "blocked", "citations": []}
            )
        return turn

    def result(self, result: Result) -> Result:
        if isinstance(result, IndexResult):
            lists = {name: getattr(result, name) for name in ("skipped", "failed", "warnings")}
            hidden = self.hidden([item.path for items in lists.values() for item in items])
            kept = {n: [i for i in items if i.path not in hidden] for n, items in lists.items()}
            return result.model_copy(update=kept)
        if isinstance(result, ReviewResult):
            hidden = self.hidden([*result.pending, *(item.path for item in result.skipped)])
            pending = [path for path in result.pending if path not in hidden]
            skipped = [item for item in result.skipped if item.path not in hidden]
            return result.model_copy(update={"pending": pending, "skipped": skipped})
        if self._rests_on_hidden(result.citations):
            spent = result.model_dump(include={"steps", "usage"})
            return QueryResult(outcome="blocked", answer=WITHHELD, **spent)
        # The model may have searched for what it had read.
        nearest = [] if self._rests_on_hidden(result.nearest) else result.nearest
        return result.model_copy(update={"tried": [], "nearest": nearest})

    def rows(self, rows: Sequence[ReviewRow]) -> list[ReviewRow]:
        """A cell rests on its own document alone."""
        hidden = self.hidden([row.path for row in rows])
        return [row for row in rows if row.path not in hidden]

    def event(self, event: Event) -> Event:
        """Any step may repeat what an earlier one read, so all of them are withheld."""
        if isinstance(event, AnswerEvent):
            return event.model_copy(update={"result": self.result(event.result)})
        if isinstance(event, IndexedEvent):
            return event.model_copy(update={"result": self.result(event.result)})
        if isinstance(event, ReviewedEvent):
            return event.model_copy(update={"result": self.result(event.result)})
        if event.type in _WITHOUT_TEXT:
            return event
        place = event.model_dump(include={"job_id", "seq", "time"})
        return NoticeEvent(text=WITHHELD, step=getattr(event, "step", 0), **place)

    def _rests_on_hidden(self, citations: Sequence[Citation]) -> bool:
        """A listing or a count does not say which documents went into it."""
        if any(citation.kind == "tool" for citation in citations):
            return True
        return bool(self.hidden([c.source for c in citations if c.kind == "document"]))
