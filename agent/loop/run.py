"""What each step of the workflow does to one run. `workflow` puts the steps in order.

A step commits its change to the state with its events, so a crash repeats only the step in flight.
"""

import time
from dataclasses import replace
from typing import Any

from llama_index.core.llms import ChatMessage

from agent.blocking import in_thread
from agent.check import Review
from agent.evidence.observation import Observation, Shown
from agent.evidence.question import Question
from agent.loop import spans
from agent.loop.asking_cells import CellAsker
from agent.loop.chat import Chat, Reply
from agent.loop.conversation import Conversation, size
from agent.loop.drafts import Drafts
from agent.loop.excerpts import condense
from agent.loop.judging import JudgeCaller
from agent.loop.options import Options
from agent.loop.path_filter import unmatched_notice, unmatched_paths
from agent.loop.reach import Reach
from agent.loop.recall import Recall
from agent.loop.reflection import WEAK, measure_strength, reflect
from agent.loop.request import RunRequest
from agent.loop.resources import RunnerResources
from agent.loop.results import declined_text
from agent.loop.state import SEARCH_TOOLS, LoopNote, RunState, Step
from agent.loop.trace import Journal, Trace
from agent.models.http_errors import StateRefusedError
from agent.tools.calls import Call, ToolCaller
from agent.tools.cells import CellRunner
from agent.tools.context import ToolContext
from agent.tools.registry import Offer
from agent.tools.table_query import TABLE_QUERY
from citeloop.errors import InvalidInputError, ModelError
from citeloop.events import (
    PREVIEW_CHARACTERS,
    ActionEvent,
    NoticeEvent,
    ObservationEvent,
    ReflectionEvent,
    RetractedEvent,
    ThoughtEvent,
)
from citeloop.knowledge.paths import clean_paths
from citeloop.schemas import Citation, Outcome, QueryResult

_FILTERED_TOOLS = {*SEARCH_TOOLS, "file_read", "table_query", "ask_each"}
_READS_LITTLE = (
    "The built-in model reads only a few sentences of each result. A summary or list will be "
    "partial or declined, and a comparison is two quotes. For more, set CITELOOP_MODEL to a "
    "larger model."
)
_WINDOW_REMEDY = (
    "Set CITELOOP_CONTEXT_WINDOW to the window that the model runs with, ask a shorter question, "
    "or use a model with a larger context window."
)
_UNCHECKED = "The model declined, in words that may state more than that."
_REMAINDER = "No step is left, so the claims that were verified are given without the rest."
_LAST_ATTEMPT = (
    "This is your last turn, and no tool will run. Answer now from the evidence above, "
    "with its markers, or say that you could not find the answer."
)
_BLOCKED_ANSWER = "A guardrail blocked the answer to this question."
_ACCESS_CHANGED = "Your access to the documents has changed, so the run starts again."


class AccessChangedError(Exception):
    """Any reply may repeat what an earlier step read, so no part of the run can be kept."""


class Run:
    def __init__(
        self,
        resources: RunnerResources,
        request: RunRequest,
        options: Options,
        journal: Journal,
        state: RunState,
        offer: Offer,
        cells: CellRunner,
    ) -> None:
        self.state = state
        self.request = request
        self.options = options
        self._profile = profile = resources.model.profile
        self._check, self._guardrails = resources.check, resources.guardrails
        self._has_rules = resources.knowledge.settings.access_rules is not None
        self._trace = trace = Trace(journal, resources.guardrails, state)
        self._chat = Chat(resources.model, options, trace, state.usage)
        judges = replace(self._chat, model=resources.judge)
        judge = JudgeCaller(judges, state) if options.judge else None
        synthesize = self._chat.complete_once
        self._context = context = ToolContext(
            knowledge=resources.knowledge.view(request.owner),
            threads=resources.threads,
            paths=clean_paths(request.paths),
            ledger=state.ledger,
            screener=trace,
            synthesize=synthesize if options.vector_search_mode == "synthesize" else None,
            ask_cells=CellAsker(cells, request, options, state),
            offers_tables=offer.tools.get("table_query") is TABLE_QUERY,
        )
        reach = None if request.cell else Reach(state, context, "ask_each" in offer.tools)
        self._drafts = Drafts(state, self._check, judge, options.confidence_threshold, trace, reach)
        self._tools = ToolCaller(offer.tools, context)
        self._notices = offer.notices
        self.conversation = Conversation(state, options, profile, self._tools.offered)
        memories = context.knowledge.memories if resources.remembers and not request.cell else None
        self._recall = Recall(state, context, self._check, memories)

    async def begin(self) -> QueryResult | None:
        """Screen the question and recall what bears on it. With a result, no model is asked."""
        screening = await self._trace.screen_question(self.request.question)
        self.state.question, self.state.clearance = screening.text, await self._clearance()
        if screening.blocked:
            return await self._conclude("blocked", self._guardrails.explain("question", screening))
        notices = [NoticeEvent(step=1, text=text) for text in self._notices]
        context = self._context
        if unmatched := await self._unmatched_paths():
            text = await in_thread(context.threads, unmatched_notice, context.knowledge, unmatched)
            notices.append(NoticeEvent(step=1, text=text))
            is_empty = {*unmatched} == {*(context.paths or ())}
            if is_empty and self._tools.offered.keys() <= _FILTERED_TOOLS:
                await self._trace.emit(*notices)
                return await self._decline()
        if self._profile.sentences_shown and Question.read(self.state.question).is_broad:
            notices.append(NoticeEvent(step=1, text=_READS_LITTLE))
        async with self._trace.commit(*notices):
            await self._recall.continue_thread(self.request.history[-self._profile.turns_shown :])
            if SEARCH_TOOLS & self._tools.offered.keys():  # A memory is of no use without a search.
                await self._recall.recall_memories()
            if (cell := self.request.cell) and cell.section:
                await self._recall.read_section(cell.path, *cell.section)
        return None

    async def prepare_prompt(self, messages: list[ChatMessage]) -> list[ChatMessage] | None:
        """Fit the messages, and add a reflection or the last warning. None if no step is left."""
        await self._require_same_access()
        state, options = self.state, self.options
        if state.last_attempt and len(state.steps) >= state.last_attempt:
            return None
        messages = await self.conversation.fit(messages, self._check)
        if state.last_attempt or not state.steps:
            return messages
        step = state.steps[-1]
        tokens_left, prompt = self._chat.tokens_left, size(messages)
        rejections = sum(earlier.rejected for earlier in state.steps)
        if (
            len(state.steps) >= options.max_iterations
            or tokens_left < 3 * prompt
            or rejections == self._profile.max_rejections
        ):
            if not state.ledger or tokens_left < prompt:
                return None
            state.last_attempt = len(state.steps) + 1
            step.notes.append(LoopNote(kind="last_step", text=_LAST_ATTEMPT))
        elif not step.reflected and (reflection := reflect(state, options, self._tools.offered)):
            event = ReflectionEvent(step=len(state.steps), **vars(reflection))
            async with self._trace.commit(event):
                step.notes.append(LoopNote(kind="reflection", text=reflection.text))
        else:
            return messages
        return await self.conversation.fit(self.conversation.messages(), self._check)

    async def ask_model(self, messages: list[ChatMessage]) -> Step:
        number = self._trace.step = len(self.state.steps) + 1
        last = number == self.state.last_attempt
        reply = await self._ask(messages, last)
        screening = await self._trace.screen("answer", reply.text)
        blocks, earlier = [] if last else reply.calls, [*self.state.calls()]
        calls = await self._tools.read_calls(blocks, earlier, cut_off=reply.cut_off)
        thoughts = [await self._trace.masked("answer", reply.reasoning)]
        thoughts += [screening.text] if reply.calls else []
        step = Step(
            text=screening.text,
            calls=calls,
            cut_off=reply.cut_off,
            blocked=screening.blocked,
            provider_state=reply.provider_state,
        )
        if screening.blocked:
            step.blocked_because = self._guardrails.explain("answer", screening)
        # On the last turn, the words before a tool call are no answer.
        step.rejected = last and bool(reply.calls)
        said = [ThoughtEvent(step=number, text=text.strip()) for text in thoughts if text.strip()]
        actions = [
            ActionEvent(step=number, call_id=call.id, tool=call.tool, arguments=call.shown)
            for call in calls
        ]
        async with self._trace.commit(*said, *actions):
            self.state.steps.append(step)
        return step

    async def _ask(self, messages: list[ChatMessage], last: bool) -> Reply:
        tools = [*self._tools.offered.values()]
        while True:
            transcript = self.conversation.transcript() if self._profile.own_prompt else None
            try:
                return await self._chat.step(messages, tools, transcript, last=last)
            except StateRefusedError:
                if not self.conversation.drop_provider_state():
                    raise
                messages = self.conversation.messages()
            except InvalidInputError as error:
                self.conversation.shrink_window(messages)
                refused, messages = messages, await self.conversation.fit(messages, self._check)
                if size(messages) >= size(refused):
                    raise ModelError(f"{error} {_WINDOW_REMEDY}", code=error.code) from error

    async def call_tool(self, call_id: str) -> tuple[Observation, str]:
        """The result, and its text for the model."""
        began = time.monotonic()
        calls = {call.id: call for call in self.state.calls()}
        call = calls[call_id]
        with spans.tool_span(call) as span:
            observation = (
                self._repeat(calls[call.repeats]) if call.repeats else await self._observe(call)
            )
            text = self.state.text_of(observation)
            spans.describe_tool(span, call, text, failed=observation.failed)
        event = ObservationEvent(
            step=self._trace.step,
            call_id=call.id,
            tool=call.tool,
            preview=text[:PREVIEW_CHARACTERS],
            truncated=len(text) > PREVIEW_CHARACTERS,
            error=text[:PREVIEW_CHARACTERS] if observation.failed else None,
            duration_ms=round((time.monotonic() - began) * 1000),
        )
        async with self._trace.commit(event, observations={call.id: text}):
            call.observation = observation
        return observation, text

    async def _observe(self, call: Call) -> Observation:
        observation = await self._tools.run(call)
        observation.strength = await measure_strength(observation, self.state, self._check)
        if sentences := self._profile.sentences_shown:
            threshold = self.options.confidence_threshold
            await condense(observation, self.state, self._check, sentences, threshold=threshold)
        return observation

    def _repeat(self, original: Call) -> Observation:
        """Show the first result again, whole, since it may have been shortened."""
        again = Observation(preface="You made this call before, so it was not run again.")
        if original.observation and not self._profile.sentences_shown:
            again.shown = [Shown(n=shown.n) for shown in original.observation.shown]
            again.footer = original.observation.footer
        return again

    async def check_draft(self, step: Step) -> QueryResult | None:
        """The run's result, or None if the draft goes back to the model with the reason."""
        await self._require_same_access()
        number = self._trace.step
        if step.blocked:
            reason = step.blocked_because or _BLOCKED_ANSWER
            await self._trace.emit(RetractedEvent(step=number, reason=reason))
            return await self._conclude("blocked", reason)
        review = await self._drafts.review(step)
        if review.verdict == "rejected":
            note = LoopNote(kind="rejection", text=f"Your answer was not accepted. {review.reason}")
            reason = await self._trace.masked("answer", review.reason)  # It may quote the judge.
            async with self._trace.commit(RetractedEvent(step=number, reason=reason)):
                step.rejected = True
                step.notes.append(note)
                self._drafts.keep_remainder(step, review)
            return None
        if review.verdict != "declined":
            return await self._deliver(review)
        if remainder := self._drafts.remainder_despite_decline():
            await self._trace.emit(RetractedEvent(step=number, reason=_REMAINDER))
            return await self._deliver(remainder)
        if review.answer.strip() != step.text.strip():
            await self._trace.emit(RetractedEvent(step=number, reason=_UNCHECKED))
        return await self._decline(review.answer)

    async def end_without_draft(self) -> QueryResult:
        """No step is left, and no draft has passed."""
        if remainder := await self._drafts.remainder():
            await self._trace.emit(NoticeEvent(step=self._trace.step, text=_REMAINDER))
            return await self._deliver(remainder)
        return await self._decline()

    async def _deliver(self, review: Review) -> QueryResult:
        for claim in review.claims:
            # Without its markers and Markdown, a claim is a text that no guardrail has read.
            if claim.text not in review.answer:
                claim.text = await self._trace.masked("answer", claim.text)
        return await self._conclude(
            "replied" if review.verdict == "replied" else "answered",
            review.answer,
            citations=await self._mask_quotes(review.citations),
            claims=review.claims,
            confidence=review.confidence,
            partial=review.partial,
        )

    async def _decline(self, opening: str = "") -> QueryResult:
        nearest = await self._check.nearest(self.state.question, self.state.ledger, at_least=WEAK)
        return await self._conclude(
            "declined", opening, tried=self.state.tried(), nearest=await self._mask_quotes(nearest)
        )

    async def _mask_quotes(self, citations: list[Citation]) -> list[Citation]:
        """Quotes leave with the answer, so the answer's guardrails hold for them too."""
        for citation in citations:
            citation.quote = await self._trace.masked("answer", citation.quote)
            citation.heading = citation.heading and await self._trace.masked(
                "answer", citation.heading
            )
        return citations

    async def _unmatched_paths(self) -> list[str]:
        context = self._context
        if not context.paths or self.request.cell:
            return []
        return await in_thread(context.threads, unmatched_paths, context.knowledge, context.paths)

    async def _clearance(self) -> str | None:
        context = self._context
        return (
            await in_thread(context.threads, context.knowledge.clearance)
            if self._has_rules
            else None
        )

    async def _require_same_access(self) -> None:
        if await self._clearance() != self.state.clearance:
            await self._trace.emit(RetractedEvent(step=self._trace.step, reason=_ACCESS_CHANGED))
            raise AccessChangedError

    async def _conclude(self, outcome: Outcome, answer: str, **fields: Any) -> QueryResult:
        await self._require_same_access()
        index = await in_thread(self._context.threads, self._context.knowledge.state)
        if outcome == "declined":
            answer = declined_text(self.state, index, answer, await self._unmatched_paths())
        result = QueryResult(
            outcome=outcome,
            answer=answer,
            index=index,
            steps=min(len(self.state.steps), self.options.max_iterations),
            usage=self.state.total_usage,
            **fields,
        )
        await self._recall.remember(result)
        return result
