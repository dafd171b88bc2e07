"""What the two remote back ends share: a reply built from a stream, and a refusal's meaning."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ContentBlock,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)

from citeloop.errors import (
    CiteloopError,
    InvalidInputError,
    ModelError,
    OverloadedError,
    UnavailableError,
)

CONNECT_SECONDS = 5
# A reasoning model, or one on a CPU, can be silent for minutes before its first token.
SILENCE_SECONDS = 300

_TOO_LONG = re.compile(
    r"context.{0,20}(length|window|size|limit)|(input|prompt) is too long|too many input tokens",
    re.IGNORECASE,
)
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

    def news(self) -> list[ChatResponse]:
        """The text that came since the last call. One network read often holds many tokens."""
        delta, self._released = self.text[self._released :], len(self.text)
        return [ChatResponse(message=_EMPTY, delta=delta)] if delta else []

    def whole(self) -> ChatResponse:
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


def refusal(status: int, detail: str, retry_after: str | None, remedy: str) -> CiteloopError:
    """The error for an HTTP status. `remedy` is for a refusal that no retry can mend."""
    detail = " ".join(detail.split())[:300].rstrip(".")
    if status in (429, 529):
        seconds = float(retry_after) if retry_after and retry_after.isdecimal() else None
        return OverloadedError(f"The model is throttling requests: {detail}.", retry_after=seconds)
    if status == 413 or _TOO_LONG.search(detail):
        return InvalidInputError(f"The prompt is too long: {detail}.", code="context_exceeded")
    if status >= 500 or status in (408, 424):
        return UnavailableError(f"The model failed with status {status}: {detail}.")
    return ModelError(
        f"The model refused the request with status {status}: {detail}. {remedy}",
        code="model_refused",
    )


def unreachable(url: str, error: BaseException) -> UnavailableError:
    # The rest of an address, like the error's own text, can hold a secret.
    host = urlsplit(url).netloc.rpartition("@")[2]
    return UnavailableError(
        f"The connection to the model at {host} failed ({type(error).__name__})."
    )
