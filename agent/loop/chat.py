"""One run's calls to the model: streamed, counted, and retried by one policy."""

import asyncio
import json
import re
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Self

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)
from llama_index.core.tools import BaseTool

from agent.loop import spans
from agent.loop.options import Options
from agent.loop.state import estimate_tokens
from agent.loop.trace import TokenStream, Trace
from agent.models.backend import ChatModel
from agent.models.builtin.transcript import Transcript
from agent.models.history import PROVIDER_STATE
from agent.models.throttle import Throttle, back_off
from citeloop.errors import (
    CiteloopError,
    InvalidInputError,
    ModelError,
    OverloadedError,
    UnavailableError,
)
from citeloop.schemas import Usage
from citeloop.surrogates import valid_unicode

# Quotas are often counted by the minute.
_THROTTLED_PATIENCE_FACTOR = 4
# No honest reply is this long for its tokens: the server ignores the limit on output.
_RUNAWAY_CHARACTERS_PER_TOKEN = 12
# Open reasoning models write this into the text, unless their server parses it out. Some have the
# opening tag in their template. A closing tag that stands in quotation marks is only quoted.
_INLINE_REASONING = re.compile(
    r"\s*<think>(.*?)</think>\s*|((?:(?!</?think>).)*+)</think>(?![`\"'”’])\s*", re.DOTALL
)


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    calls: list[ToolCallBlock]
    cut_off: bool
    provider_state: dict[str, Any] | None

    @classmethod
    def of(cls, response: ChatResponse) -> Self:
        blocks = response.message.blocks
        text = "".join(block.text for block in blocks if isinstance(block, TextBlock))
        reasoning = "".join(b.content or "" for b in blocks if isinstance(b, ThinkingBlock))
        if inline := _INLINE_REASONING.match(text):
            text, reasoning = text[inline.end() :], inline[1] or inline[2] or ""
        state = json.dumps(response.additional_kwargs.get(PROVIDER_STATE), ensure_ascii=False)
        return cls(
            text=valid_unicode(text),
            reasoning=valid_unicode(reasoning),
            calls=[block for block in blocks if isinstance(block, ToolCallBlock)],
            cut_off=bool(response.additional_kwargs.get("cut_off")),
            provider_state=json.loads(valid_unicode(state)),
        )


class _TransientError(CiteloopError):
    """A failure of the model that may pass."""

    def __init__(self, error: OverloadedError | UnavailableError) -> None:
        super().__init__(str(error), code=error.code)
        self.error = error


class _RetryPolicy:
    """How long one call keeps trying."""

    def __init__(self, seconds: float, throttle: Throttle) -> None:
        self._seconds = seconds
        self._throttle = throttle
        self._began = time.monotonic()
        self._failed_at: float | None = None
        self._failures = 0

    def pause_after(self, error: OverloadedError | UnavailableError) -> float:
        """The seconds until the next try. Raises when there is to be none."""
        now = time.monotonic()
        if isinstance(error, OverloadedError):
            # The throttle does the waiting. While others are served, this call's turn will come.
            unserved = now - max(self._began, self._throttle.last_served)
            if unserved > self._seconds * _THROTTLED_PATIENCE_FACTOR:
                remedy = "Ask again later, or raise the model's quota."
                raise ModelError(f"{error} {remedy}", code="model_throttled") from error
            return 0
        self._failures, self._failed_at = self._failures + 1, self._failed_at or now
        if now - self._failed_at >= self._seconds:
            remedy = "Check that the model server is running, and CITELOOP_MODEL_URL."
            raise ModelError(f"{error} {remedy}", code="model_unavailable") from error
        return back_off(self._failures)


@dataclass
class Chat:
    model: ChatModel
    options: Options
    trace: Trace
    usage: Usage

    @property
    def tokens_left(self) -> int:
        return self.options.token_budget - self.usage.input_tokens - self.usage.output_tokens

    async def step(
        self,
        messages: list[ChatMessage],
        tools: Sequence[BaseTool],
        transcript: Transcript | None,
        *,
        last: bool,
    ) -> Reply:
        """Ask for the loop's next move, and show its tokens in the trace."""
        request: dict[str, Any] = {"tools": tools, "temperature": self.options.temperature}
        if transcript:
            request["transcript"] = transcript
        if last and self.model.profile.own_prompt:
            request["tools"] = []
        elif last:
            request["tool_choice"] = "none"
        return await self._ask(messages, request, shown=True)

    async def ask_once(self, messages: list[ChatMessage], temperature: float) -> Reply:
        """Ask outside the conversation: no tool is offered, and no token is shown."""
        return await self._ask(messages, {"tools": [], "temperature": temperature}, shown=False)

    async def complete_once(self, prompt: str) -> str:
        """Ask one plain question. No room for it gives no reply."""
        if self.tokens_left <= 0:
            return ""
        messages = [ChatMessage(role="user", content=prompt)]
        try:
            return (await self.ask_once(messages, self.options.temperature)).text
        except InvalidInputError:
            return ""

    async def _ask(
        self, messages: list[ChatMessage], request: dict[str, Any], shown: bool
    ) -> Reply:
        retries = _RetryPolicy(self.options.model_patience, self.model.throttle)
        announced = False
        while True:
            if self.model.throttle.full and not announced:
                announced = True
                await self.trace.waiting("The model is throttling requests.")
            tokens = self.trace.token_stream(shown=shown)
            try:
                with spans.chat_span(self.model, request["temperature"]) as span:
                    response = await self._read(messages, request, tokens)
                    spans.describe_chat(span, messages, response)
            except _TransientError as transient:
                await tokens.retract(str(transient.error))
                pause = retries.pause_after(transient.error)
                if pause and not announced:
                    announced = True
                    await self.trace.waiting(f"{transient.error} Trying again.")
                await asyncio.sleep(pause)
            else:
                await tokens.finish()
                self._count(messages, response)
                return Reply.of(response)

    async def _read(
        self, messages: list[ChatMessage], request: dict[str, Any], tokens: TokenStream
    ) -> ChatResponse:
        text, response = "", ChatResponse(message=ChatMessage())
        longest = self.model.profile.max_output_tokens * _RUNAWAY_CHARACTERS_PER_TOKEN
        try:
            async with aclosing(self._stream(messages, request)) as stream:
                async for response in stream:
                    text += response.delta or ""
                    await tokens.add(valid_unicode(response.delta or ""))
                    if len(text) > longest:
                        return _cut_off(text)
        except _TransientError:
            if text:  # The provider charges for a stream that broke, too.
                self._count(messages, _cut_off(text))
            raise
        return response

    async def _stream(
        self, messages: list[ChatMessage], request: dict[str, Any]
    ) -> AsyncGenerator[ChatResponse, None]:
        """Only the model's errors arise in here. The journal's must not pass for them."""
        await self.model.throttle.enter(
            self.options.started_at.timestamp(), is_background=self.options.is_cell
        )
        try:
            stream = await self.model.llm.astream_chat_with_tools(
                chat_history=messages,
                allow_parallel_tool_calls=True,
                max_tokens=self.model.profile.max_output_tokens,
                seconds_left=self.options.seconds_left,
                **request,
            )
            async with aclosing(stream):
                async for response in stream:
                    yield response
            self.model.throttle.served()
        except (OverloadedError, UnavailableError) as error:
            if isinstance(error, OverloadedError):
                self.model.throttle.refused(error.retry_after)
            raise _TransientError(error) from error
        finally:
            self.model.throttle.leave()

    def _count(self, messages: list[ChatMessage], response: ChatResponse) -> None:
        """A server that reports no usage must not escape the budget."""
        reported = response.additional_kwargs
        self.usage.input_tokens += reported.get("prompt_tokens") or sum(
            estimate_tokens(message.content or "") for message in messages
        )
        self.usage.output_tokens += reported.get("completion_tokens") or estimate_tokens(
            response.message.content or ""
        )


def _cut_off(text: str) -> ChatResponse:
    message = ChatMessage(role="assistant", content=text)
    return ChatResponse(message=message, additional_kwargs={"cut_off": True})
