"""Puts a run's drafts through the check, and keeps the best that is left of the rejected ones."""

from dataclasses import dataclass, replace

from agent.check import AnswerCheck, Judge, Review
from agent.loop.reach import Reach
from agent.loop.state import Remainder, RunState, Step
from agent.loop.trace import Trace
from citeloop import telemetry
from citeloop.events import NoticeEvent

_ONLY_REMEMBERED = (
    "It rests on evidence from another conversation, which a newer document may have replaced. "
    "Search first, and then answer."
)


@dataclass(frozen=True)
class Drafts:
    state: RunState
    check: AnswerCheck
    judge: Judge | None
    threshold: float
    trace: Trace
    reach: Reach | None

    async def review(self, step: Step) -> Review:
        if step.cut_off:
            return Review("rejected", reason="Your reply was cut off. Give a shorter one.")
        if not step.text.strip():
            return Review("rejected", reason="Your reply was empty. Call a tool, or answer.")
        review = await self._check(step.text)
        if review.verdict == "answered" and self.state.lacks_search(review.citations):
            return Review("rejected", reason=_ONLY_REMEMBERED)
        if review.remainder and self.state.lacks_search(review.remainder.citations):
            return replace(review, remainder=None)
        return (
            await self.reach.weigh(review)
            if self.reach and review.verdict == "answered"
            else review
        )

    def keep_remainder(self, step: Step, review: Review) -> None:
        """One that was checked against more evidence is better, and then one that says more."""
        if (left := review.remainder) is None:
            return
        new = Remainder(
            draft=step.text,
            evidence_seen=len(self.state.ledger),
            answer=left.answer,
            citations=left.citations,
            claims=left.claims,
            confidence=left.confidence,
        )
        self.state.remainder = max(
            filter(None, [new, self.state.remainder]),
            key=lambda one: (one.evidence_seen, len(one.claims), one.confidence),
        )

    def remainder_despite_decline(self) -> Review | None:
        """A model that is out of steps may give up over one claim, and the others still hold.

        One that has steps left, or has read more since, is taken at its word.
        """
        kept, is_last = self.state.remainder, self.state.last_attempt is not None
        if kept and is_last and kept.evidence_seen == len(self.state.ledger):
            return _as_review(kept)
        return None

    async def remainder(self) -> Review | None:
        """What can be delivered when no step is left."""
        if (kept := self.state.remainder) is None:
            return None
        if kept.evidence_seen < len(self.state.ledger):
            # Later evidence may be an amendment. A second check can only take the remainder away:
            # a more lenient ruling must not bring back a claim that failed.
            again = await self._check(kept.draft)
            verified = {claim.text for claim in (again.remainder or again).claims}
            if not all(claim.text in verified for claim in kept.claims):
                return None
        return _as_review(kept)

    async def _check(self, draft: str) -> Review:
        with telemetry.span("check_draft", {"citeloop.step": self.trace.step}) as span:
            review = await self.check.review(
                self.state.question,
                draft,
                self.state.ledger,
                threshold=self.threshold,
                judge=self.judge,
                earlier=[turn.question for turn in self.state.earlier],
            )
            span.set({"citeloop.verdict": review.verdict, "citeloop.claims": len(review.claims)})
        for text in review.notices:
            await self.trace.emit(NoticeEvent(step=self.trace.step, text=text))
        return review


def _as_review(kept: Remainder) -> Review:
    return Review(
        "answered",
        answer=kept.answer,
        citations=kept.citations,
        claims=kept.claims,
        confidence=kept.confidence,
        partial=True,
    )
