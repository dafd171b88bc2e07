"""A reply as it is put together from a provider's stream, whatever the stream's format."""

from dataclasses import dataclass, field

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ContentBlock,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)

from citeloop.errors import ModelError, UnavailableError

CONNECT_SECONDS = 5
# A reasoning model, or one on a CPU, can be silent for minutes before its first token.
SILENCE_SECONDS = 300

_EMPTY = ChatMessage(role="assistant")


@dataclass
class StreamedCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class StreamedReply:
    text: str = ""
    reasoning: str = ""
    calls: list[StreamedCall] = field(default_factory=list)
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    _released: int = 0

    def new_text(self) -> ChatResponse | None:
        """The text that came since the last call."""
        delta, self._released = self.text[self._released :], len(self.text)
        return ChatResponse(message=_EMPTY, delta=delta) if delta else None

    def final_response(self) -> ChatResponse:
        if self.stop_reason is None:
            raise UnavailableError("The model's stream ended before its reply did.")
        if self.stop_reason in ("content_filter", "content_filtered", "guardrail_intervened"):
            raise ModelError(
                "The model's provider filtered its reply. Reword the question.",
                code="model_filtered",
            )
        blocks: list[ContentBlock] = [TextBlock(text=self.text)]
        if self.reasoning:
            blocks.append(ThinkingBlock(content=self.reasoning))
        # Arguments stay text, so that malformed ones are reported and not guessed at.
        blocks += [
            ToolCallBlock(tool_call_id=call.id, tool_name=call.name, tool_kwargs=call.arguments)
            for call in self.calls
        ]
        cut_off = self.stop_reason in ("length", "max_tokens", "model_context_window_exceeded")
        return ChatResponse(
            message=ChatMessage(role="assistant", blocks=blocks),
            additional_kwargs={
                "prompt_tokens": self.input_tokens,
                "completion_tokens": self.output_tokens,
                "cut_off": cut_off,
            },
        )
