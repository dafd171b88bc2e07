"""Claude through Anthropic's own API."""

import os
from collections.abc import Sequence
from typing import Any

import aiohttp
import anthropic
import httpx2
from llama_index.core.base.llms.types import ChatMessage, ChatResponseAsyncGen, TextBlock
from llama_index.core.tools import BaseTool
from pydantic import PrivateAttr

from agent.models import history, sdk_http
from agent.models.history import Json
from agent.models.http_errors import connection_error, status_error
from agent.models.profile import CLAUDE, MESSAGES_WORTH_CACHING, Profile
from agent.models.streaming import StreamedCall, StreamedReply, worth_keeping
from agent.models.streaming_only import StreamingOnlyModel
from agent.models.temperatures import RefusedTemperatures
from citeloop.errors import CiteloopError, ConfigurationError, UnavailableError
from citeloop.logs import Scrubber
from citeloop.settings import Settings

_API = "anthropic"
_OWN_URL = "https://api.anthropic.com"
_CACHED = {"cache_control": {"type": "ephemeral"}}
_STREAM_ERRORS = {"overloaded_error": 529, "rate_limit_error": 429, "invalid_request_error": 400}
_REMEDY = "Check CITELOOP_MODEL and CITELOOP_MODEL_API_KEY."


class AnthropicModel(StreamingOnlyModel):
    _sdk: anthropic.AsyncAnthropic = PrivateAttr()
    _options: Json = PrivateAttr()
    _temperatures: RefusedTemperatures = PrivateAttr(default_factory=RefusedTemperatures)
    _scrub: Scrubber = PrivateAttr()

    def __init__(self, settings: Settings, profile: Profile) -> None:
        super().__init__(settings.model_name or CLAUDE, profile)
        self._options, self._scrub = settings.model_options, Scrubber(settings)
        self._sdk = anthropic.AsyncAnthropic(
            base_url=(settings.model_url or _OWN_URL).removesuffix("/v1"),
            api_key=_key(settings),
            max_retries=0,
            timeout=sdk_http.TIMEOUT,
            http_client=anthropic.DefaultAioHttpClient(**sdk_http.client_options()),
            open_telemetry=False,  # The loop traces every provider alike.
        )

    async def astream_chat(
        self,
        messages: Sequence[ChatMessage],
        *,
        tools: Sequence[BaseTool] = (),
        tool_choice: str | None = None,
        temperature: float | None = None,
        **_: Any,
    ) -> ChatResponseAsyncGen:
        request = _conversation(messages) | {
            "model": self.metadata.model_name,
            "max_tokens": self.metadata.num_output,
            "stream": True,
        }
        if tools:
            request |= {
                "tools": [*map(_tool, tools)],
                "tool_choice": {"type": tool_choice or "auto"},
            }
        return self._stream(request, temperature and min(temperature, 1.0))

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _stream(self, request: Json, temperature: float | None) -> ChatResponseAsyncGen:
        reader = _EventReader(
            StreamedReply(self._options.get("max_tokens") or request["max_tokens"])
        )
        try:
            async with await self._open(request, temperature) as events:
                async for event in events:
                    reader.read(event)
                    if delta := reader.reply.new_text():
                        yield delta
                    if reader.reply.is_runaway:
                        break
        except anthropic.APIStatusError as error:
            raise self._refusal(error) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise connection_error(str(self._sdk.base_url), error.__cause__ or error) from error
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise UnavailableError("The model's stream is not in Anthropic's format.") from error
        yield reader.reply.final_response(_API, worth_keeping(reader.reply.layout))

    async def _open(self, request: Json, wanted: float | None) -> anthropic.AsyncStream[Any]:
        temperature = self._temperatures.allowed(wanted)
        body = request if temperature is None else request | {"temperature": temperature}
        try:
            return await self._sdk.post(
                "/v1/messages",
                body=history.with_options(body, self._options),
                cast_to=object,
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
        except anthropic.BadRequestError as error:
            self._temperatures.learn(temperature, str(error.body))
            if self._temperatures.allowed(wanted) == temperature:
                raise
        return await self._open(request, None)

    def _refusal(self, error: anthropic.APIStatusError) -> CiteloopError:
        found = error.body.get("error") if isinstance(error.body, dict) else None
        fields = found if isinstance(found, dict) else {"message": error.body}
        status = error.status_code
        if status == 200:  # An event of the stream was an error.
            status = _STREAM_ERRORS.get(str(fields.get("type")), 500)
        retry_after = error.response.headers.get("Retry-After")
        return status_error(status, self._scrub(str(fields.get("message"))), retry_after, _REMEDY)


def _key(settings: Settings) -> str:
    if settings.model_api_key:
        return settings.model_api_key.get_secret_value()
    if settings.model_url:  # Anthropic's key must not go to whatever server this is.
        return "no-key-given"
    if key := os.environ.get("ANTHROPIC_API_KEY"):
        return key
    raise ConfigurationError("Anthropic's API needs a key. Set ANTHROPIC_API_KEY.")


def _tool(tool: BaseTool) -> Json:
    return {
        "name": tool.metadata.name,
        "description": tool.metadata.description,
        "input_schema": tool.metadata.get_parameters_dict(),
    }


def _conversation(messages: Sequence[ChatMessage]) -> Json:
    """The system prompt's first block, which all runs share, and a long history are cached."""
    turns: list[Json] = []
    request: Json = {"messages": turns}
    for message in history.with_notes_folded_in(messages):
        content = _content(message)
        role = "user" if message.role == "tool" else message.role.value
        if role == "system":
            request["system"] = [content[0] | _CACHED, *content[1:]]
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += content
        else:
            turns.append({"role": role, "content": content})
    if len(messages) >= MESSAGES_WORTH_CACHING:
        turns[-1]["content"][-1] |= _CACHED
    return request


def _content(message: ChatMessage) -> list[Json]:
    texts = [{"type": "text", "text": b.text} for b in message.blocks if isinstance(b, TextBlock)]
    if message.role == "tool":
        call_id = message.additional_kwargs["tool_call_id"]
        return [{"type": "tool_result", "tool_use_id": call_id, "content": texts}]
    calls = [
        {"type": "tool_use", "id": c.tool_call_id, "name": c.tool_name, "input": c.tool_kwargs}
        for c in history.calls_of(message)
    ]
    return history.in_layout(history.state_of(message, _API), texts, calls)


class _EventReader:
    """Adds the events of a message to a reply. Its blocks come one after another."""

    def __init__(self, reply: StreamedReply) -> None:
        self.reply = reply
        self._thinking: Json = {}

    def read(self, event: Json) -> None:
        reply = self.reply
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage") or {})
            case "content_block_start":
                self._start(event["content_block"])
            case "content_block_delta":
                self._extend(event["delta"])
            case "content_block_stop" if self._thinking:
                # One that was cut off has no signature, and would be refused.
                if self._thinking.get("signature") or self._thinking.get("data"):
                    reply.layout.append(self._thinking)
                self._thinking = {}
            case "message_delta":
                reply.stop_reason = event["delta"].get("stop_reason")
                self._count(event.get("usage") or {})

    def _start(self, block: Json) -> None:
        reply = self.reply
        if block["type"] == "text":
            reply.layout.append(history.TEXT)
        elif block["type"] == "tool_use":
            reply.add_call(StreamedCall(reply.counted(block["id"]), reply.counted(block["name"])))
        elif block["type"] in ("thinking", "redacted_thinking"):
            self._thinking = reply.counted(block)

    def _extend(self, delta: Json) -> None:
        reply = self.reply
        reply.text += delta.get("text", "")
        reply.reasoning += delta.get("thinking", "")
        if "partial_json" in delta:
            reply.calls[-1].arguments += reply.counted(delta["partial_json"])
        for name in ("thinking", "signature"):
            if name in delta:
                self._thinking[name] = self._thinking.get(name, "") + reply.counted(delta[name])

    def _count(self, usage: Json) -> None:
        kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        read = sum(usage.get(kind) or 0 for kind in kinds)
        self.reply.input_tokens = max(read, self.reply.input_tokens or 0)
        self.reply.output_tokens = usage.get("output_tokens")
