"""One run: the model's steps, its tool calls, and the checks between them.

Each method goes on from whatever the state says, so a resumed run needs no path of its own.
"""

import time
from functools import partial
from typing import Any

from agent.blocking import in_thread
from agent.check.question import Question
from agent.evidence.excerpts import condense
from agent.loop.contract import Journal, RunRequest
from agent.loop.conversation import Conversation, size
from agent.loop.options import Options
from agent.loop.recall import Recall
from agent.loop.reflection import reflect, weigh
from agent.loop.resources import Resources
from agent.loop.results import BLOCKED_ANSWER, BLOCKED_QUESTION, declined_text
from agent.loop.state import Call, Note, Observation, RunState, Shown, Step
from agent.loop.trace import Trace
from agent.models.chat import Chat, Reply
from agent.tools.calls import ToolCaller
from agent.tools.context import ToolContext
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
from citeloop.knowledge.sources.folder import clean_paths
from citeloop.schemas import Citation, Outcome, QueryResult

_NO_WEB = "web_search is not offered, because TAVILY_API_KEY is not set. Nothing goes to the web."
_READS_LITTLE = (
    "The built-in model reads only a few sentences of each result, so a summary, list or "
    "comparison will be partial or declined. For these, set CITELOOP_MODEL to a larger model."
)
_UNCHECKED = "The model declined, in words that may state more than that."
_LAST_ATTEMPT = (
    "This is your last turn, and no tool will run. Answer now from the evidence above, "
    "with its markers, or say that you could not find the answer."
)


class Run:
    def __init__(
        self,
        resources: Resources,
        request: RunRequest,
        options: Options,
        journal: Journal,
        state: RunState,
    ) -> None:
        self.state = state
        self.result: QueryResult | None = None
        self._assignment = request
        self._options = options
        self._profile = profile = resources.profile
        self._check = resources.check
        self._trace = trace = Trace(journal, resources.guardrails, state)
        self._chat = Chat(resources.llm, profile, resources.throttle, options, trace, state.usage)
        synthesize = partial(self._chat.complete_once, temperature=options.temperature)
        self._context = context = ToolContext(
            knowledge=resources.knowledge.view(request.owner),
            threads=resources.threads,
            paths=clean_paths(request.paths),
            ledger=state.ledger,
            trace=trace,
            synthesize=synthesize if options.vector_search_mode == "synthesize" else None,
        )
        offered = {n: tool for n, tool in resources.registry.tools.items() if n in options.tools}
        self._tools = ToolCaller(offered, context, state)
        self._conversation = Conversation(state, options, profile, self._tools.offered)
        memories = context.knowledge.memories if resources.remembers else None
        self._recall = Recall(state, context, self._check, memories)

    async def begin(self) -> None:
        """What comes before the first step. It can end the run."""
        screening = await self._trace.screen_question(self._assignment.question)
        self.state.question = screening.text
        if screening.blocked:
            await self._conclude("blocked", BLOCKED_QUESTION)
            return
        await self._recall.continue_thread(self._assignment.history[-self._profile.turns_shown :])
        await self._recall.recall_memories()
        async with self._trace.commit() as commit:
            if "web_search" in self._options.tools and "web_search" not in self._tools.offered:
                commit.events.append(NoticeEvent(step=1, text=_NO_WEB))
            if self._profile.sentences_shown and Question.read(self.state.question).is_broad:
                commit.events.append(NoticeEvent(step=1, text=_READS_LITTLE))

    async def advance(self) -> list[Call]:
        """Go on until there are tools to run, or until there is a result."""
        state = self.state
        while self.result is None:
            step = state.steps[-1] if state.steps else None
            if step and step.unanswered_calls:
                return step.unanswered_calls
            if step and step.awaits_review:
                await self._review(step)
            elif step and not await self._prepare_next(step):
                await self._decline()
            else:
                await self._take_step()
        return []

    async def run_call(self, call_id: str) -> str:
        began = time.monotonic()
        calls = {call.id: call for call in self.state.calls()}
        call = calls[call_id]
        observation = (
            self._repeat(calls[call.repeats]) if call.repeats else await self._observe(call)
        )
        text = self.state.text_of(observation)
        event = ObservationEvent(
            step=self._trace.step,
            call_id=call.id,
            tool=call.tool,
            preview=text[:PREVIEW_CHARACTERS],
            truncated=len(text) > PREVIEW_CHARACTERS,
            error=text[:PREVIEW_CHARACTERS] if observation.failed else None,
            duration_ms=round((time.monotonic() - began) * 1000),
        )
        async with self._trace.commit() as commit:
            call.observation = observation
            commit.events.append(event)
            commit.observations[call.id] = text
        return text

    async def _observe(self, call: Call) -> Observation:
        observation = await self._tools.run(call)
        observation.strength = await weigh(observation, self.state, self._check)
        if sentences := self._profile.sentences_shown:
            threshold = self._options.confidence_threshold
            await condense(observation, self.state, self._check, sentences, threshold=threshold)
        return observation

    def _repeat(self, original: Call) -> Observation:
        """Show the first result again, whole, since it may have been shortened."""
        again = Observation(preface="You made this call before, so it was not run again.")
        if original.observation and not self._profile.sentences_shown:
            again.shown = [Shown(n=shown.n) for shown in original.observation.shown]
            again.footer = original.observation.footer
        return again

    async def _prepare_next(self, step: Step) -> bool:
        """Add what the model should read before its next step. False if there is to be none."""
        state, options = self.state, self._options
        if state.last_attempt:
            return len(state.steps) < state.last_attempt
        tokens_left = options.token_budget - state.usage.input_tokens - state.usage.output_tokens
        prompt = size(await self._conversation.fitted(self._check))
        rejections = sum(earlier.rejected for earlier in state.steps)
        if (
            len(state.steps) >= options.max_iterations
            or tokens_left < 3 * prompt
            or rejections == self._profile.max_rejections
        ):
            if not state.ledger or tokens_left < prompt:
                return False
            state.last_attempt = len(state.steps) + 1
            step.notes.append(Note(kind="last_step", text=_LAST_ATTEMPT))
        elif not step.reflected and (reflection := reflect(state, options, self._tools.offered)):
            async with self._trace.commit() as commit:
                step.notes.append(Note(kind="reflection", text=reflection.text))
                commit.events.append(ReflectionEvent(step=len(state.steps), **vars(reflection)))
        return True

    async def _take_step(self) -> None:
        number = self._trace.step = len(self.state.steps) + 1
        last = number == self.state.last_attempt
        reply = await self._ask(last)
        screening = await self._trace.screen("answer", reply.text)
        calls = [] if last else await self._tools.read_calls(reply)
        thoughts = [await self._trace.masked("answer", reply.reasoning)]
        thoughts += [screening.text] if reply.calls else []
        step = Step(
            text=screening.text, calls=calls, cut_off=reply.cut_off, blocked=screening.blocked
        )
        # On the last turn, the words before a tool call are no answer.
        step.rejected = last and bool(reply.calls)
        async with self._trace.commit() as commit:
            self.state.steps.append(step)
            commit.events += [
                ThoughtEvent(step=number, text=t.strip()) for t in thoughts if t.strip()
            ]
            commit.events += [
                ActionEvent(step=number, call_id=call.id, tool=call.tool, arguments=call.shown)
                for call in calls
            ]

    async def _ask(self, last: bool) -> Reply:
        messages = await self._conversation.fitted(self._check)
        while True:
            try:
                return await self._chat.step(messages, [*self._tools.offered.values()], last=last)
            except InvalidInputError as error:
                self._conversation.learn_too_long(messages)
                refused, messages = messages, await self._conversation.fitted(self._check)
                if size(messages) >= size(refused):
                    remedy = "Ask a shorter question, or use a model with a larger context window."
                    raise ModelError(f"{error} {remedy}", code=error.code) from error

    async def _review(self, step: Step) -> None:
        if step.blocked:
            await self._trace.emit(RetractedEvent(step=self._trace.step, reason=BLOCKED_ANSWER))
            return await self._conclude("blocked", BLOCKED_ANSWER)
        if step.cut_off:
            return await self._reject(step, "Your reply was cut off. Give a shorter one.")
        if not step.text.strip():
            return await self._reject(step, "Your reply was empty. Call a tool, or answer.")
        review = await self._check.review(
            self.state.question,
            step.text,
            self.state.ledger,
            threshold=self._options.confidence_threshold,
            judge=self._chat.complete_once if self._profile.can_judge else None,
            earlier=[turn.question for turn in self.state.earlier],
        )
        if review.verdict == "rejected":
            return await self._reject(step, review.reason)
        if review.verdict == "declined":
            if review.answer.strip() != step.text.strip():
                await self._trace.emit(RetractedEvent(step=self._trace.step, reason=_UNCHECKED))
            return await self._decline(review.answer)
        return await self._conclude(
            review.verdict,
            review.answer,
            citations=await self._released(review.citations),
            confidence=review.confidence,
            partial=review.partial,
        )

    async def _reject(self, step: Step, reason: str) -> None:
        async with self._trace.commit() as commit:
            step.rejected = True
            step.notes.append(
                Note(kind="rejection", text=f"Your answer was not accepted. {reason}")
            )
            commit.events.append(RetractedEvent(step=self._trace.step, reason=reason))

    async def _decline(self, opening: str = "") -> None:
        nearest = await self._check.nearest(self.state.question, self.state.ledger)
        await self._conclude(
            "declined", opening, tried=self.state.tried(), nearest=await self._released(nearest)
        )

    async def _released(self, citations: list[Citation]) -> list[Citation]:
        """Quotes leave with the answer, so the answer's guardrails hold for them too."""
        for citation in citations:
            citation.quote = await self._trace.masked("answer", citation.quote)
            citation.heading = citation.heading and await self._trace.masked(
                "answer", citation.heading
            )
        return citations

    async def _conclude(self, outcome: Outcome, answer: str, **fields: Any) -> None:
        index = await in_thread(self._context.threads, self._context.knowledge.state)
        result = QueryResult(
            outcome=outcome,
            answer=declined_text(self.state, index, answer) if outcome == "declined" else answer,
            index=index,
            steps=min(len(self.state.steps), self._options.max_iterations),
            usage=self.state.usage,
            **fields,
        )
        await self._recall.remember(result)
        self.result = result
