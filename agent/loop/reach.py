"""Marks an answer that reaches further than the run has read, or sends it back to read on."""

from dataclasses import dataclass, replace

from agent.blocking import in_thread
from agent.check import Review
from agent.check.completeness import collection_gap, part_covered, summarised_document
from agent.check.notes import CUT_OFF, NOT_ALL_READ
from agent.evidence.language import detect_language
from agent.evidence.question import Question
from agent.loop.state import RunState
from agent.tools.context import ToolContext
from citeloop.errors import NotFoundError

_LONG_DOCUMENT = 8000
_READ_THEM_ALL = (
    "It says only, all or none of documents that were not all read, and a search can miss some. "
    "Call ask_each, or say no more than what you found."
)


@dataclass(frozen=True)
class Reach:
    state: RunState
    context: ToolContext
    can_ask_each: bool

    async def weigh(self, review: Review) -> Review:
        question = Question.read(self.state.question, reply=review.answer)
        language = detect_language(review.answer, question.language)
        gap = collection_gap(question, review, self.state.ledger)
        if gap and not await self._has_read_everything():
            marked = _partial(review, NOT_ALL_READ[language])
            if gap == "stated" and self._may_read_on():
                return Review("rejected", reason=_READ_THEM_ALL, remainder=marked)
            return marked
        if path := summarised_document(question, review):
            try:
                # The whole, for where its pages begin.
                read = self.context.knowledge.read
                document = await in_thread(self.context.threads, read, path, 0, 2**40)
            except NotFoundError:
                return review
            is_long = document.characters > _LONG_DOCUMENT
            if is_long and (part := part_covered(document, review, self.state.ledger, language)):
                marked = review if review.partial else _partial(review, CUT_OFF[language])
                return replace(marked, answer=f"{marked.answer} {part}")
        return review

    def _may_read_on(self) -> bool:
        """A model is told once."""
        notes = (note.text for step in self.state.steps for note in step.notes)
        has_tried = any(call.tool == "ask_each" for call in self.state.calls())
        return self.can_ask_each and not has_tried and not any(_READ_THEM_ALL in n for n in notes)

    async def _has_read_everything(self) -> bool:
        context, ledger = self.context, self.state.ledger
        paths = await in_thread(context.threads, context.knowledge.paths, context.paths)
        whole = {
            e.source
            for e in ledger
            if e.form == "reading" and not ledger.is_cut_off(e, whole_document=True)
        }
        return len(paths) <= 1 or whole >= set(paths)


def _partial(review: Review, note: str) -> Review:
    return replace(review, answer=f"{review.answer}\n\n{note}", partial=True)
