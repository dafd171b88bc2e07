"""The run's state as chat messages, cut down to fit the model's context window."""

from collections.abc import Collection

from llama_index.core.base.llms.types import ChatMessage, ContentBlock, TextBlock, ToolCallBlock

from agent.check import AnswerCheck
from agent.evidence.ledger import escape_markers
from agent.evidence.observation import Observation, Shown
from agent.loop.excerpts import shorten
from agent.loop.options import Options
from agent.loop.prompts import NOTE_PREFIX, callers_prompt, system_prompt
from agent.loop.state import LoopNote, RunState, Step, estimate_tokens
from agent.models.profile import Profile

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

    def messages(self) -> list[ChatMessage]:
        state = self._state
        recalled = state.text_of(Observation(shown=[Shown(n=n) for n in state.recalled]))
        recalled = recalled and f"Evidence from earlier answers, still current:\n\n{recalled}"
        system, memory = [self._system], []
        if recalled and self._profile.own_prompt:
            memory = [_note(LoopNote(kind="memory", text=recalled))]
        elif recalled:
            # A block of its own, so that the first one stays the same for the prompt cache.
            system.append(f"\n\n{recalled}")
        blocks = [TextBlock(text=text) for text in system if text]
        messages = [ChatMessage(role="system", blocks=blocks)] if blocks else []
        for turn in state.earlier:
            messages += [_user(turn.question), ChatMessage(role="assistant", content=turn.answer)]
        messages += [_user(state.question), *memory]
        for step in state.steps:
            messages += self._step(step)
        return messages

    async def fit(self, messages: list[ChatMessage], check: AnswerCheck) -> list[ChatMessage]:
        """Shorten the current messages as far as the window needs. The ledger keeps everything."""
        profile = self._profile
        room = profile.context_window - profile.max_output_tokens - _UNSEEN_TOKENS
        while size(messages) > room * self._state.window_share and await self._shorten_one(check):
            messages = self.messages()
        return messages

    def shrink_window(self, messages: list[ChatMessage]) -> None:
        """The model refused these messages, so its window is smaller than we were told."""
        self._state.window_share = 0.6 * size(messages) / self._profile.context_window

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

    def _step(self, step: Step) -> list[ChatMessage]:
        results = [
            ChatMessage(
                role="tool",
                content=self._state.text_of(call.observation),
                additional_kwargs={"tool_call_id": call.id, "strength": call.observation.strength},
            )
            for call in step.calls
            if call.observation
        ]
        return [reply_message(step), *results, *map(_note, step.notes)]


def reply_message(step: Step) -> ChatMessage:
    """The step as the model's own turn."""
    # Providers refuse a blank text, and a turn with nothing in it.
    text = step.text if step.text.strip() else "" if step.calls else "(no reply)"
    blocks: list[ContentBlock] = [TextBlock(text=text)] if text else []
    blocks += [
        ToolCallBlock(tool_call_id=call.id, tool_name=call.tool, tool_kwargs=call.arguments)
        for call in step.calls
    ]
    return ChatMessage(role="assistant", blocks=blocks)


def size(messages: list[ChatMessage]) -> int:
    """An estimate of the messages' tokens."""
    texts = (
        block.text if isinstance(block, TextBlock) else str(block)
        for message in messages
        for block in message.blocks
    )
    return sum(map(estimate_tokens, texts)) + _TOKENS_A_MESSAGE * len(messages)


def _user(text: str) -> ChatMessage:
    return ChatMessage(role="user", content=escape_markers(text))


def _note(note: LoopNote) -> ChatMessage:
    text = f"{NOTE_PREFIX} {note.text}"
    return ChatMessage(role="user", content=text, additional_kwargs={"note": note.kind})
