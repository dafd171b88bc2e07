"""Any server that speaks OpenAI's chat completions."""

import json
from collections.abc import Sequence
from typing import Any

import aiohttp
import httpx2
import openai
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, ChatResponseAsyncGen
from llama_index.llms.openai.utils import to_openai_message_dicts
from llama_index.llms.openai_like import OpenAILike
from pydantic import PrivateAttr

from agent.models.http_errors import connection_error, status_error
from agent.models.openai_stream import JsonStream
from agent.models.profile import Profile
from agent.models.streaming import CONNECT_SECONDS, SILENCE_SECONDS, StreamedCall, StreamedReply
from citeloop.errors import CiteloopError, ConfigurationError, ModelError, UnavailableError
from citeloop.logs import Scrubber
from citeloop.settings import Settings

# Some servers refuse these by name. A request is whole without them.
_OPTIONAL = (
    "temperature",
    "stream_options",
    "parallel_tool_calls",
    "tool_choice",
    "max_tokens",
    "max_completion_tokens",
)
_NOT_OPENAI = "The model's stream is not in OpenAI's format."
_REMEDY = "Check CITELOOP_MODEL, CITELOOP_MODEL_URL (it ends in /v1) and CITELOOP_MODEL_API_KEY."


class OpenAICompatibleModel(OpenAILike):
    """`OpenAILike`, reading the SDK's stream itself.

    The stock one drops all but one tool call of a chunk, merges calls that share an index,
    takes a broken stream for a whole reply, and leaves the stream open when it is cancelled.
    """

    _sdk: openai.AsyncOpenAI = PrivateAttr()
    _refused: set[str] = PrivateAttr(default_factory=set)
    _strict_roles: bool = PrivateAttr(False)
    _scrub: Scrubber = PrivateAttr()

    def __init__(self, settings: Settings, profile: Profile) -> None:
        if settings.model_url is None:
            raise ConfigurationError(
                f"The model {settings.model} has no address. Set CITELOOP_MODEL_URL, "
                "such as http://127.0.0.1:11434/v1 or https://api.openai.com/v1."
            )
        super().__init__(
            model=settings.model_name,
            api_base=settings.model_url,
            # Never empty: the client would send OPENAI_API_KEY to whatever server this is.
            api_key=key.get_secret_value() if (key := settings.model_api_key) else "no-key-given",
            context_window=profile.context_window,
            max_tokens=profile.max_output_tokens,
            is_chat_model=True,
            is_function_calling_model=True,
        )
        self._scrub = Scrubber(settings)
        self._sdk = openai.AsyncOpenAI(
            base_url=self.api_base,
            api_key=self.api_key,
            max_retries=0,
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            # httpx's own pool scans every connection for each request.
            http_client=openai.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=0)),
        )

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> ChatResponseAsyncGen:
        body = {
            "model": self.model,
            "messages": to_openai_message_dicts(messages, model=self.model),
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        for name in ("temperature", "tools", "tool_choice", "parallel_tool_calls"):
            if kwargs.get(name) is not None:
                body[name] = kwargs[name]
        return self._stream(body)

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _stream(self, body: dict[str, Any]) -> ChatResponseAsyncGen:
        try:
            async with await self._open(body) as chunks:
                reader = _ChunkReader()
                try:
                    async for chunk in chunks:
                        if delta := reader.read(chunk):
                            yield delta
                except (ValueError, TypeError, AttributeError) as error:
                    raise UnavailableError(_NOT_OPENAI) from error
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise connection_error(self.api_base or "", error.__cause__ or error) from error
        except openai.APIError as error:  # An event of the stream was an error.
            raise self._refusal(500, error.body, None) from None
        if chunks.saw_done:
            reader.reply.stop_reason = reader.reply.stop_reason or "stop"
        yield reader.reply.final_response()

    async def _open(self, body: dict[str, Any]) -> JsonStream:
        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            wanted = body | {limit: self.max_tokens}
            if self._strict_roles:
                wanted["messages"] = _with_notes_folded_in(body["messages"])
            sent = {name: value for name, value in wanted.items() if name not in self._refused}
            try:
                return await self._sdk.post(
                    "/chat/completions",
                    body=sent,
                    cast_to=object,
                    stream=True,
                    stream_cls=JsonStream,
                )
            except openai.APIStatusError as status:
                retry_after = status.response.headers.get("Retry-After")
                error = self._refusal(status.status_code, status.body, retry_after)
                named = [name for name in _OPTIONAL if name in sent and name in str(status.body)]
                minds_roles = "role" in str(status.body) and sent["messages"] is body["messages"]
                if error.code != "model_refused" or not (named or minds_roles):
                    raise error from None
                self._refused.update(named)
                self._strict_roles |= minds_roles

    def _refusal(self, status: int, body: object, retry_after: str | None) -> CiteloopError:
        detail = body.get("message", body) if isinstance(body, dict) else body
        if "insufficient_quota" in str(body):
            return ModelError(
                "The model's account is out of credit. Add to it.", code="model_quota"
            )
        return status_error(status, self._scrub(str(detail)), retry_after, _REMEDY)


def _with_notes_folded_in(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Some chat templates refuse a user's message after a tool's, or after another one."""
    folded: list[dict[str, Any]] = []
    for message in messages:
        if message["role"] == "user" and folded and folded[-1]["role"] in ("tool", "user"):
            folded[-1] = folded[-1] | {
                "content": f"{folded[-1]['content']}\n\n{message['content']}"
            }
        else:
            folded.append(message)
    return folded


class _ChunkReader:
    """Adds the chunks of a chat completion to a reply."""

    def __init__(self) -> None:
        self.reply = StreamedReply()
        self._calls: dict[int | None, StreamedCall] = {}

    def read(self, chunk: Any) -> ChatResponse | None:
        """The chunk's text, if it has any."""
        reply = self.reply
        if usage := chunk.get("usage"):
            reply.input_tokens = usage.get("prompt_tokens")
            reply.output_tokens = usage.get("completion_tokens")
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            reply.text += delta.get("content") or ""
            reply.reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
            reply.stop_reason = choice.get("finish_reason") or reply.stop_reason
            for part in delta.get("tool_calls") or ():
                self._read_call(part)
        return reply.new_text()

    def _read_call(self, part: dict[str, Any]) -> None:
        function = part.get("function") or {}
        call = self._calls.get(part.get("index"))
        # Some servers give every call the index 0, and tell calls apart by their ids.
        if call is None or (function.get("name") and call.name and part.get("id") != call.id):
            call = self._calls[part.get("index")] = StreamedCall()
            self.reply.calls.append(call)
        call.id = call.id or part.get("id") or ""
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
