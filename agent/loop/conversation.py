"""The run's state as the model reads it, cut down to fit its context window."""

from collections.abc import Collection

from llama_index.core.base.llms.types import ChatMessage, ContentBlock, TextBlock, ToolCallBlock

from agent.check import AnswerCheck
from agent.evidence.ledger import escape_markers
from agent.evidence.observation import Observation, Shown
from agent.loop.excerpts import shorten
from agent.loop.options import Options
from agent.loop.prompts import (
    FROM_MEMORY,
    FROM_THREAD,
    GIVEN,
    NOTE_PREFIX,
    callers_prompt,
    system_prompt,
)
from agent.loop.state import LoopNote, RunState, Step, estimate_tokens
from agent.models.builtin.transcript import Snippet, ToolUse, Transcript
from agent.models.history import PROVIDER_STATE
from agent.models.profile import Profile
from agent.tools.calls import Call

# The tools' definitions, or the prompt of a model that brings its own.
_UNSEEN_TOKENS = 600
_TOKENS_A_MESSAGE = 8
_SHORTEST_DRAFT = 300


class Conversation:
    def __init__(
        self, state: RunState, options: Options, profile: Profile, tools: Collection[str]
    ) -> None:
        self._state = state
        self._profile = profile
        self._system = (
            callers_prompt(options) if profile.own_prompt else system_prompt(options, tools)
        )
        # The workflow keeps a run's every prompt until the run ends, so prompts share messages.
        self._built: dict[int, list[ChatMessage]] = {}

    def messages(self) -> list[ChatMessage]:
        if 0 not in self._built:
            self._built[0] = self._opening()
        messages = [*self._built[0]]
        for number, step in enumerate(self._state.steps, start=1):
            if step.unanswered_calls:
                break
            if number not in self._built:
                self._built[number] = self._step(step)
            messages += [*self._built[number], *map(_note, step.notes)]
        return messages

    def transcript(self) -> Transcript:
        """The same as data. Reflections are left out: the built-in model is told of every miss."""
        state = self._state
        transcript = Transcript(
            instructions=self._system,
            earlier=[(escape_markers(turn.question), turn.answer) for turn in state.earlier],
            question=escape_markers(state.question),
            recalled=[snippet_of(Shown(n=n), state) for n in state.recalled],
            is_last_step=state.last_attempt is not None,
        )
        for step in state.steps:
            transcript.tool_uses += [_tool_use(call, state) for call in step.calls]
            transcript.rejections += step.rejected
            if transcript.tool_uses:
                transcript.tool_uses[-1].rejections += step.rejected
        return transcript

    async def fit(self, messages: list[ChatMessage], check: AnswerCheck) -> list[ChatMessage]:
        """Shorten the current messages as far as the window needs. The ledger keeps everything."""
        profile = self._profile
        room = profile.context_window - profile.max_output_tokens - _UNSEEN_TOKENS
        while size(messages) > room * self._state.window_share and await self._shorten_one(check):
            self._built.clear()
            messages = self.messages()
        return messages

    def shrink_window(self, messages: list[ChatMessage]) -> None:
        """The model refused these messages, so its window is smaller than we were told."""
        self._state.window_share = 0.6 * size(messages) / self._profile.context_window

    def drop_provider_state(self) -> bool:
        """The provider no longer accepts it. False if there was none."""
        had_any = any(step.provider_state for step in self._state.steps)
        for step in self._state.steps:
            step.provider_state = None
        self._built.clear()
        return had_any

    async def _shorten_one(self, check: AnswerCheck) -> bool:
        """Shorten one thing, the least useful first. False when there is nothing left."""
        state = self._state
        observations = [call.observation for call in state.calls() if call.observation]
        newest = len(state.steps[-1].calls) if state.steps else 0
        old = observations[: len(observations) - newest]
        for observation in old:
            if observation.shortenings == 0:
                return await shorten(observation, state, check)
        if state.earlier:
            del state.earlier[0]
            return True
        for step in state.steps:
            if len(step.text) > _SHORTEST_DRAFT:
                step.text = step.text[: _SHORTEST_DRAFT - 1] + "…"
                return True
        for observation in [*old, *observations]:
            if await shorten(observation, state, check):
                return True
        return False

    def _opening(self) -> list[ChatMessage]:
        state = self._state
        recalled = "".join(
            "\n\n" + state.text_of(Observation(preface=title, shown=[Shown(n=n) for n in numbers]))
            for title, numbers in (
                (GIVEN, state.given),
                (FROM_THREAD, state.recalled),
                (FROM_MEMORY, state.remembered),
            )
            if numbers
        )
        # Two blocks, so that the first one stays the same for the prompt cache.
        blocks = [TextBlock(text=text) for text in (self._system, recalled) if text]
        messages = [ChatMessage(role="system", blocks=blocks)] if blocks else []
        for turn in state.earlier:
            messages += [_user(turn.question), ChatMessage(role="assistant", content=turn.answer)]
        return [*messages, _user(state.question)]

    def _step(self, step: Step) -> list[ChatMessage]:
        results = [
            ChatMessage(
                role="tool",
                content=self._state.text_of(call.observation),
                additional_kwargs={"tool_call_id": call.id},
            )
            for call in step.calls
            if call.observation
        ]
        return [reply_message(step), *results]


def reply_message(step: Step) -> ChatMessage:
    """The step as the model's own turn."""
    # Providers refuse a blank text, and a turn with nothing in it.
    text = step.text if step.text.strip() else "" if step.calls else "(no reply)"
    blocks: list[ContentBlock] = [TextBlock(text=text)] if text else []
    blocks += [
        ToolCallBlock(tool_call_id=call.id, tool_name=call.tool, tool_kwargs=call.arguments)
        for call in step.calls
    ]
    state = {PROVIDER_STATE: step.provider_state} if step.provider_state else {}
    return ChatMessage(role="assistant", blocks=blocks, additional_kwargs=state)


def size(messages: list[ChatMessage]) -> int:
    """An estimate of the messages' tokens."""
    texts = (
        block.text if isinstance(block, TextBlock) else str(block)
        for message in messages
        for block in message.blocks
    )
    return sum(map(estimate_tokens, texts)) + _TOKENS_A_MESSAGE * len(messages)


def snippet_of(shown: Shown, state: RunState) -> Snippet:
    evidence = state.evidence(shown.n)
    text = evidence.text if shown.text is None else shown.text
    source = "" if evidence.form == "totals" else " ".join(evidence.source.split())
    return Snippet(shown.n, escape_markers(text.strip()), escape_markers(source))


def _tool_use(call: Call, state: RunState) -> ToolUse:
    result = call.observation or Observation()
    snippets = [snippet_of(shown, state) for shown in result.shown]
    remark = result.preface if snippets else state.text_of(result)
    use = ToolUse(call.tool, call.arguments, snippets, remark.strip(), result.strength)
    use.is_comparison, use.lead = result.is_comparison, result.lead
    if use.is_comparison and snippets and (pair := state.evidence(snippets[0].n).pair):
        use.verdict = pair.verdict.text if pair.verdict else ""
    return use


def _user(text: str) -> ChatMessage:
    return ChatMessage(role="user", content=escape_markers(text))


def _note(note: LoopNote) -> ChatMessage:
    return ChatMessage(role="user", content=f"{NOTE_PREFIX} {note.text}")
