"""What a caller's old answers and traces may still show, once their access has changed.

A record is kept whole, and is cut as it is read. So access that comes back brings it back.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from citeloop.events import AnswerEvent, Event, IndexedEvent, NoticeEvent
from citeloop.schemas import Citation, IndexResult, QueryResult, Turn

Result = TypeVar("Result", QueryResult, IndexResult)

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
        if self._rests_on_hidden(result.citations):
            spent = result.model_dump(include={"steps", "usage"})
            return QueryResult(outcome="blocked", answer=WITHHELD, **spent)
        # The model may have searched for what it had read.
        nearest = [] if self._rests_on_hidden(result.nearest) else result.nearest
        return result.model_copy(update={"tried": [], "nearest": nearest})

    def event(self, event: Event) -> Event:
        """Any step may repeat what an earlier one read, so all of them are withheld."""
        if isinstance(event, AnswerEvent):
            return event.model_copy(update={"result": self.result(event.result)})
        if isinstance(event, IndexedEvent):
            return event.model_copy(update={"result": self.result(event.result)})
        if event.type in _WITHOUT_TEXT:
            return event
        return NoticeEvent(
            text=WITHHELD, **event.model_dump(include={"job_id", "seq", "time", "step"})
        )

    def _rests_on_hidden(self, citations: Sequence[Citation]) -> bool:
        """A listing or a count does not say which documents went into it."""
        if any(citation.kind == "tool" for citation in citations):
            return True
        return bool(self.hidden([c.source for c in citations if c.kind == "document"]))
