"""Claude on Amazon Bedrock."""

import json
from collections.abc import Sequence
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

from agent.models.bedrock_transport import BedrockTransport
from agent.models.http_errors import connection_error, status_error
from agent.models.profile import Profile
from agent.models.streaming import StreamedCall, StreamedReply
from citeloop.errors import CiteloopError, UnavailableError
from citeloop.settings import Settings

DEFAULT_MODEL = "anthropic.claude-sonnet-4-6"

_CACHE_POINT = CachePoint(cache_control=CacheControl(type="default"))
# A cache write costs extra, and a run that answers at its second step would never read it.
_MESSAGES_WORTH_CACHING = 6
_STREAM_ERRORS = {"throttlingexception": 429, "validationexception": 400}
_REMEDY = (
    "Check the AWS credentials, that they allow bedrock:InvokeModelWithResponseStream, "
    "and that this region offers the model in CITELOOP_MODEL."
)


class BedrockModel(BedrockConverse):
    """`BedrockConverse` with a stream that runs on the event loop.

    The stock one holds a thread for each stream and leaves it open when it is cancelled. It
    also drops the stop reason, so that a cut-off reply looks whole.
    """

    _transport: BedrockTransport = PrivateAttr()
    _caches: bool = PrivateAttr()
    _takes_temperature: bool = PrivateAttr()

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
        self._caches = any(id_ in model_id for id_ in utils.BEDROCK_PROMPT_CACHING_SUPPORTED_MODELS)
        self._takes_temperature = not any(id_ in model_id for id_ in utils.BEDROCK_NO_TEMP_MODELS)

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> ChatResponseAsyncGen:
        converse_messages, system = utils.messages_to_converse_messages(
            _with_cache_points(messages) if self._caches else messages
        )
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
        reply, frames = StreamedReply(), EventStreamBuffer()
        try:
            async with await self._open(request, temperature) as response:
                async for data in response.content.iter_any():
                    frames.add_data(data)
                    for frame in frames:
                        _read_frame(reply, frame.headers, frame.payload)
                    if delta := reply.new_text():
                        yield delta
        except (aiohttp.ClientError, TimeoutError) as error:
            raise connection_error(self._transport.url, error) from error
        except (ParserError, ValueError, KeyError, IndexError) as error:
            raise UnavailableError("The model's stream is not in Bedrock's format.") from error
        yield reply.final_response()

    async def _open(
        self, request: dict[str, Any], temperature: float | None
    ) -> aiohttp.ClientResponse:
        inference: dict[str, float] = {"maxTokens": self.max_tokens}
        if temperature is not None and self._takes_temperature:
            inference["temperature"] = min(temperature, 1.0)
        response = await self._transport.send(request | {"inferenceConfig": inference})
        if response.status == 200:
            return response
        async with response:
            detail = _message_in(await response.read())
        if response.status == 400 and "temperature" in inference and "temperature" in detail:
            self._takes_temperature = False
            return await self._open(request, None)
        raise status_error(response.status, detail, response.headers.get("Retry-After"), _REMEDY)


def _default_model(region: str) -> str:
    """Recent models run only through an inference profile. Keep to the region's geography."""
    geography = next((name for name in ("us-gov", "us", "eu") if region.startswith(name)), "global")
    return f"{geography}.{DEFAULT_MODEL}"


def _with_cache_points(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Cache the system prompt's first block, which all runs share, and a long run's history."""
    first, *rest = messages
    if first.role != "system":
        return list(messages)
    shared, *own = first.blocks
    if len(messages) >= _MESSAGES_WORTH_CACHING:
        rest.append(ChatMessage(role="user", blocks=[_CACHE_POINT]))
    return [ChatMessage(role="system", blocks=[shared, _CACHE_POINT, *own]), *rest]


def _tools_called_in(messages: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """For a model that called a tool although it was offered none."""
    blocks = [block for message in messages for block in message["content"]]
    names = sorted({block["toolUse"]["name"] for block in blocks if "toolUse" in block})
    unavailable = {"description": "Not available.", "inputSchema": {"json": {"type": "object"}}}
    specifications = [{"toolSpec": {"name": name, **unavailable}} for name in names]
    return {"tools": specifications} if names else None


def _read_frame(reply: StreamedReply, headers: dict[str, str], payload: bytes) -> None:
    if headers[":message-type"] != "event":
        raise _stream_error(headers, payload)
    event = json.loads(payload)
    match headers[":event-type"]:
        case "contentBlockStart" if use := event["start"].get("toolUse"):
            reply.calls.append(StreamedCall(use["toolUseId"], use["name"]))
        case "contentBlockDelta":
            delta = event["delta"]
            reply.text += delta.get("text", "")
            reply.reasoning += delta.get("reasoningContent", {}).get("text", "")
            if "toolUse" in delta:
                reply.calls[-1].arguments += delta["toolUse"]["input"]
        case "messageStop":
            reply.stop_reason = event["stopReason"]
        case "metadata" if usage := event.get("usage"):
            kinds = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
            reply.input_tokens = sum(usage.get(kind, 0) for kind in kinds)
            reply.output_tokens = usage.get("outputTokens")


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
