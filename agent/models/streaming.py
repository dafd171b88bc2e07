"""A reply as it is put together from a provider's stream, whatever the stream's format."""

import re
from dataclasses import dataclass, field
from typing import Any

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ContentBlock,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)

from agent.models.history import CALL, PROVIDER_STATE, Layout
from agent.models.http_errors import filtered
from citeloop.errors import UnavailableError

CONNECT_SECONDS = 5
# A reasoning model, or one on a CPU, can be silent for minutes before its first token.
SILENCE_SECONDS = 300

_EMPTY = ChatMessage(role="assistant")
# Some servers do not count reasoning against the limit on output, and encryption swells it.
_MOST_CHARACTERS_A_TOKEN = 48
_MOST_PARTS = 512
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_FILTERED = re.compile("content_filter|guardrail_intervened|refusal")
_FAULT = re.compile("malformed|^error$|insufficient_system_resource", re.IGNORECASE)


@dataclass
class StreamedCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class StreamedReply:
    max_tokens: int
    text: str = ""
    reasoning: str = ""
    calls: list[StreamedCall] = field(default_factory=list)
    layout: Layout = field(default_factory=list)
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    _released: int = 0
    _hidden: int = 0

    def add_call(self, call: StreamedCall) -> StreamedCall:
        self.calls.append(call)
        self.layout.append(CALL)
        return call

    def counted(self, piece: Any) -> Any:
        """Pass all that is kept through here, but for the text and the reasoning."""
        self._hidden += len(str(piece))
        return piece

    @property
    def is_runaway(self) -> bool:
        """No honest reply is this long, so stop reading. It then counts as cut off."""
        size = len(self.text) + len(self.reasoning) + self._hidden
        return size > self.max_tokens * _MOST_CHARACTERS_A_TOKEN or len(self.layout) > _MOST_PARTS

    def new_text(self) -> ChatResponse | None:
        """The text that came since the last call."""
        delta, self._released = self.text[self._released :], len(self.text)
        return ChatResponse(message=_EMPTY, delta=delta) if delta else None

    def final_response(self, api: str, state: Any) -> ChatResponse:
        """`state` is what `api` wants back with this reply."""
        stop_reason = "length" if self.is_runaway else self.stop_reason
        if stop_reason is None:
            raise UnavailableError("The model's stream ended before its reply did.")
        if _FILTERED.match(stop_reason):
            raise filtered("reply")
        if _FAULT.search(stop_reason):
            raise UnavailableError(f"The model's reply ended in a fault ({stop_reason[:60]}).")
        blocks: list[ContentBlock] = [TextBlock(text=self.text)]
        if self.reasoning:
            blocks.append(ThinkingBlock(content=self.reasoning))
        # Arguments stay text, so that malformed ones are reported and not guessed at.
        blocks += [
            ToolCallBlock(tool_call_id=call.id, tool_name=call.name, tool_kwargs=call.arguments)
            for call in self.calls
        ]
        return ChatResponse(
            message=ChatMessage(role="assistant", blocks=blocks),
            additional_kwargs={
                "prompt_tokens": self.input_tokens,
                "completion_tokens": self.output_tokens,
                "cut_off": stop_reason in _CUT_OFF,
                PROVIDER_STATE: {api: state} if state and not self.is_runaway else None,
            },
        )


def worth_keeping(layout: Layout) -> Layout | None:
    """The order of text and calls matters only around a block of the provider's own."""
    return layout if any(isinstance(part, dict) for part in layout) else None
