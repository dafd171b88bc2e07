"""Claude on Amazon Bedrock."""

import base64
import json
import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

import aiohttp
from botocore.eventstream import EventStreamBuffer, ParserError
from llama_index.core.base.llms.types import (
    CacheControl,
    CachePoint,
    ChatMessage,
    ChatResponseAsyncGen,
)
from llama_index.llms.bedrock_converse import BedrockConverse, utils
from pydantic import PrivateAttr

from agent.models import history
from agent.models.bedrock_transport import BedrockTransport
from agent.models.history import Json
from agent.models.http_errors import connection_error, status_error
from agent.models.profile import CLAUDE, MESSAGES_WORTH_CACHING, Profile
from agent.models.streaming import StreamedCall, StreamedReply, worth_keeping
from agent.models.temperatures import RefusedTemperatures
from citeloop.errors import CiteloopError, UnavailableError
from citeloop.settings import Settings

DEFAULT_MODEL = f"anthropic.{CLAUDE}"

_API = "bedrock"
# The regions whose requests an inference profile keeps within their geography.
_GEOGRAPHIES = {
    "us-gov": "us-gov-.*",
    "us": "us-.*",
    "eu": "eu-.*",
    "au": "ap-southeast-[246]",
    "jp": "ap-northeast-[13]",
}
_CACHE_POINT = CachePoint(cache_control=CacheControl(type="default"))
_STREAM_ERRORS = {"throttlingexception": 429, "validationexception": 400}
_REMEDY = (
    "Check the AWS credentials, that they allow bedrock:InvokeModelWithResponseStream, "
    "and that this region offers the model in CITELOOP_MODEL. An account's first use of Claude "
    "also needs Anthropic's use-case form and Marketplace rights: see docs/providers.md."
)


class BedrockModel(BedrockConverse):
    """`BedrockConverse` with a stream that runs on the event loop.

    The stock one holds a thread for each stream and leaves it open when it is cancelled. It
    also drops the stop reason, so that a cut-off reply looks whole.
    """

    _transport: BedrockTransport = PrivateAttr()
    _caches: bool = PrivateAttr()
    _takes_temperature: bool = PrivateAttr()
    _temperatures: RefusedTemperatures = PrivateAttr(default_factory=RefusedTemperatures)
    _options: Json = PrivateAttr()

    def __init__(self, settings: Settings, profile: Profile) -> None:
        transport = BedrockTransport(settings.model_url)
        model_id = settings.model_name or _default_model(transport.region)
        # The class refuses an id that it has not heard of, but passes any id on as a profile.
        super().__init__(
            model=DEFAULT_MODEL,
            application_inference_profile_arn=model_id,
            max_tokens=profile.max_output_tokens,
            client=transport.client,
        )
        self._transport = transport
        self._options = _as_converse_fields(settings.model_options, transport.fields)
        self._caches = any(id_ in model_id for id_ in utils.BEDROCK_PROMPT_CACHING_SUPPORTED_MODELS)
        self._takes_temperature = not any(id_ in model_id for id_ in utils.BEDROCK_NO_TEMP_MODELS)

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> ChatResponseAsyncGen:
        folded = history.with_notes_folded_in(messages)
        if self._caches:
            folded = _with_cache_points(folded, len(messages) >= MESSAGES_WORTH_CACHING)
        converse_messages, system = utils.messages_to_converse_messages(folded)
        _restore_thinking(converse_messages, messages)
        request: dict[str, Any] = {
            "modelId": self.application_inference_profile_arn,
            "messages": converse_messages,
        }
        if system:
            request["system"] = system
        if tools := kwargs.get("tools") or _tools_called_in(converse_messages):
            # Bedrock cannot be told to use no tool, and refuses a history of calls without them.
            request["toolConfig"] = {"tools": tools["tools"]}
        return self._stream(request, kwargs.get("temperature"))

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _stream(
        self, request: dict[str, Any], temperature: float | None
    ) -> ChatResponseAsyncGen:
        limit = (self._options.get("inferenceConfig") or {}).get("maxTokens") or self.max_tokens
        reader, frames = _FrameReader(StreamedReply(limit)), EventStreamBuffer()
        try:
            async with await self._open(request, temperature) as response:
                async for data in response.content.iter_any():
                    frames.add_data(data)
                    for frame in takewhile(lambda _: not reader.reply.is_runaway, frames):
                        reader.read(frame.headers, frame.payload)
                    if delta := reader.reply.new_text():
                        yield delta
                    if reader.reply.is_runaway:
                        break
        except (aiohttp.ClientError, TimeoutError) as error:
            raise connection_error(self._transport.url, error) from error
        except (ParserError, ValueError, KeyError, IndexError) as error:
            raise UnavailableError("The model's stream is not in Bedrock's format.") from error
        yield reader.reply.final_response(_API, worth_keeping(reader.reply.layout))

    async def _open(self, request: dict[str, Any], wanted: float | None) -> aiohttp.ClientResponse:
        inference: dict[str, float] = {"maxTokens": self.max_tokens}
        temperature = self._temperatures.allowed(wanted) if self._takes_temperature else None
        if temperature is not None:
            inference["temperature"] = min(temperature, 1.0)
        whole = history.with_options(request | {"inferenceConfig": inference}, self._options)
        response = await self._transport.send(whole)
        if response.status == 200:
            return response
        async with response:
            detail = _message_in(await response.read())
        if response.status == 400 and temperature is not None:
            self._temperatures.learn(temperature, detail)
            if self._temperatures.allowed(temperature) is None:
                return await self._open(request, None)
        raise status_error(response.status, detail, response.headers.get("Retry-After"), _REMEDY)


def _default_model(region: str) -> str:
    """Recent models run only through an inference profile. Keep to the region's geography."""
    near = (name for name, regions in _GEOGRAPHIES.items() if re.fullmatch(regions, region))
    return f"{next(near, 'global')}.{DEFAULT_MODEL}"


def _as_converse_fields(options: Json, known: Collection[str]) -> Json:
    """What Converse itself does not know is meant for the model."""
    fields = {name: value for name, value in options.items() if name in known}
    if for_model := {name: value for name, value in options.items() if name not in known}:
        return history.with_options(fields, {"additionalModelRequestFields": for_model})
    return fields


def _with_cache_points(messages: Sequence[ChatMessage], is_long: bool) -> list[ChatMessage]:
    """Cache the system prompt's first block, which all runs share, and a long run's history."""
    first, *rest = messages
    if first.role != "system":
        return list(messages)
    shared, *own = first.blocks
    if is_long:
        rest.append(ChatMessage(role="user", blocks=[_CACHE_POINT]))
    return [ChatMessage(role="system", blocks=[shared, _CACHE_POINT, *own]), *rest]


def _restore_thinking(converted: Sequence[Json], messages: Sequence[ChatMessage]) -> None:
    """The library's converter drops thinking that is redacted, or has only a signature."""
    replies = [message for message in messages if message.role == "assistant"]
    turns = [turn for turn in converted if turn["role"] == "assistant"]
    # From the end: an earlier turn of the thread may be empty, and so left out.
    for turn, reply in zip(reversed(turns), reversed(replies), strict=False):
        if layout := history.state_of(reply, _API):
            texts, calls = ([b for b in turn["content"] if k in b] for k in ("text", "toolUse"))
            turn["content"] = [*map(_decoded, history.in_layout(layout, texts, calls))]


def _decoded(block: Json) -> Json:
    """botocore takes as bytes what the stream gave as Base64."""
    if redacted := block.get("reasoningContent", {}).get("redactedContent"):
        return {"reasoningContent": {"redactedContent": base64.b64decode(redacted)}}
    return block


def _tools_called_in(messages: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """For a model that called a tool although it was offered none."""
    blocks = [block for message in messages for block in message["content"]]
    names = sorted({block["toolUse"]["name"] for block in blocks if "toolUse" in block})
    unavailable = {"description": "Not available.", "inputSchema": {"json": {"type": "object"}}}
    specifications = [{"toolSpec": {"name": name, **unavailable}} for name in names]
    return {"tools": specifications} if names else None


class _FrameReader:
    """Adds the frames of a stream to a reply. Its blocks come one after another."""

    def __init__(self, reply: StreamedReply) -> None:
        self.reply = reply
        self._thinking: dict[str, str] = {}

    def read(self, headers: dict[str, str], payload: bytes) -> None:
        if headers[":message-type"] != "event":
            raise _stream_error(headers, payload)
        reply, event = self.reply, json.loads(payload)
        match headers[":event-type"]:
            case "contentBlockStart" if use := event["start"].get("toolUse"):
                reply.add_call(reply.counted(StreamedCall(use["toolUseId"], use["name"])))
            case "contentBlockDelta":
                self._extend(event["delta"])
            case "contentBlockStop" if self._thinking:
                self._end_thinking()
            case "messageStop":
                reply.stop_reason = event["stopReason"]
            case "metadata" if usage := event.get("usage"):
                kinds = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
                reply.input_tokens = sum(usage.get(kind, 0) for kind in kinds)
                reply.output_tokens = usage.get("outputTokens")

    def _extend(self, delta: Json) -> None:
        reply = self.reply
        if "text" in delta and not reply.text:
            reply.layout.append(history.TEXT)
        reply.text += delta.get("text", "")
        reply.reasoning += delta.get("reasoningContent", {}).get("text", "")
        for name, piece in delta.get("reasoningContent", {}).items():
            self._thinking[name] = self._thinking.get(name, "") + reply.counted(piece)
        if "toolUse" in delta:
            reply.calls[-1].arguments += reply.counted(delta["toolUse"]["input"])

    def _end_thinking(self) -> None:
        """Models that do not sign their reasoning refuse to get it back."""
        thinking, self._thinking = self._thinking, {}
        if "redactedContent" in thinking:
            self.reply.layout.append({"reasoningContent": thinking})
        elif "signature" in thinking:
            signed = {"reasoningText": {"text": ""} | thinking}
            self.reply.layout.append({"reasoningContent": signed})


def _stream_error(headers: dict[str, str], payload: bytes) -> CiteloopError:
    status = _STREAM_ERRORS.get(headers.get(":exception-type", "").lower(), 500)
    return status_error(
        status, headers.get(":error-message") or _message_in(payload), None, _REMEDY
    )


def _message_in(body: bytes) -> str:
    try:
        fields = json.loads(body)
        message = str(fields.get("message") or fields["Message"])
    except (ValueError, KeyError, AttributeError):
        message = body.decode(errors="replace")
    # A complaint about the signature goes on to quote the request, session token included.
    return message.partition("\n")[0]
