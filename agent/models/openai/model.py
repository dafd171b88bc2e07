"""Sends requests through OpenAI's SDK, and reads its stream."""

from collections.abc import Sequence
from typing import Any

import aiohttp
import httpx2
import openai
from llama_index.core.base.llms.types import ChatMessage, ChatResponseAsyncGen
from llama_index.llms.openai_like import OpenAILike
from pydantic import PrivateAttr

from agent.models import sdk_http
from agent.models.history import Json
from agent.models.http_errors import connection_error, status_error
from agent.models.openai import chat
from agent.models.openai.dialect import Dialect
from agent.models.openai.responses import ResponseFailedError, ResponseReader
from agent.models.openai.stream import JsonStream
from agent.models.openai.window import ask_window
from agent.models.profile import Profile
from agent.models.streaming import StreamedReply
from citeloop.errors import CiteloopError, ConfigurationError, ModelError, UnavailableError
from citeloop.logs import Scrubber
from citeloop.settings import Settings

_FIELDS = ("temperature", "tools", "tool_choice", "parallel_tool_calls")
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_STREAM_ERRORS = {"rate_limit_exceeded": 429, "invalid_prompt": 400}
_NOT_OPENAI = "The model's stream is not in OpenAI's format."
_REMEDY = "Check CITELOOP_MODEL, CITELOOP_MODEL_URL (it ends in /v1) and CITELOOP_MODEL_API_KEY."


class OpenAICompatibleModel(OpenAILike):
    """`OpenAILike`, reading the SDK's stream itself.

    The stock one drops all but one tool call of a chunk, merges calls that share an index,
    takes a broken stream for a whole reply, and leaves the stream open when it is cancelled.
    """

    _sdk: openai.AsyncOpenAI = PrivateAttr()
    _dialect: Dialect = PrivateAttr()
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
        self._dialect = Dialect(self.model, settings.model_options)
        self._scrub = Scrubber(settings)
        self._sdk = openai.AsyncOpenAI(
            base_url=self.api_base,
            api_key=self.api_key,
            max_retries=0,
            timeout=sdk_http.TIMEOUT,
            http_client=openai.DefaultAioHttpClient(**sdk_http.client_options()),
        )

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> ChatResponseAsyncGen:
        fields = {name: kwargs[name] for name in _FIELDS if name in kwargs}
        return self._stream(messages, fields, kwargs.get("max_tokens") or self.max_tokens or 0)

    async def ask_window(self) -> int | None:
        """The tokens that the model reads, if its server tells."""
        try:
            return await ask_window(self.api_base or "", self.model, self.api_key or "")
        except httpx2.HTTPError as error:
            raise connection_error(self.api_base or "", error) from error

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _stream(
        self, messages: Sequence[ChatMessage], fields: Json, max_tokens: int
    ) -> ChatResponseAsyncGen:
        try:
            events, reader = await self._open(messages, fields, max_tokens)
            async with events:
                try:
                    async for event in events:
                        reader.read(event)  # type: ignore[arg-type]
                        if delta := reader.reply.new_text():
                            yield delta
                        if reader.reply.is_runaway:
                            break
                except (ValueError, TypeError, LookupError, AttributeError) as error:
                    raise UnavailableError(_NOT_OPENAI) from error
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise connection_error(self.api_base or "", error.__cause__ or error) from error
        except openai.APIError as error:  # An event of the stream was an error.
            raise self._refusal(None, error.body, None) from None
        except ResponseFailedError as error:
            raise self._refusal(None, error.args[0], None) from None
        if events.saw_done:
            reader.reply.stop_reason = reader.reply.stop_reason or "stop"
        yield reader.final_response()

    async def _open(
        self, messages: Sequence[ChatMessage], fields: Json, max_tokens: int
    ) -> tuple[JsonStream, chat.ChunkReader | ResponseReader]:
        request = self._dialect.write(messages, fields, max_tokens)
        while True:
            try:
                events = await self._sdk.post(
                    request.path,
                    body=request.body,
                    cast_to=object,
                    stream=True,
                    stream_cls=JsonStream,
                )
            except openai.APIStatusError as status:
                retry_after = status.response.headers.get("Retry-After")
                error = self._refusal(status.status_code, status.body, retry_after)
                if error.code != "model_refused":
                    raise error from None
                self._dialect.learn(request, status.status_code, str(status.body))
                refused, request = request, self._dialect.write(messages, fields, max_tokens)
                if request == refused:
                    raise error from None
            else:
                reply = StreamedReply(max(max_tokens, *(request.body.get(n, 0) for n in _LIMITS)))
                is_chat = request.path == chat.PATH
                return events, chat.ChunkReader(reply) if is_chat else ResponseReader(reply)

    def _refusal(self, status: int | None, body: object, retry_after: str | None) -> CiteloopError:
        if isinstance(body, list) and body:  # Gemini's errors stand in a list.
            body = body[0].get("error", body) if isinstance(body[0], dict) else body
        fields = body if isinstance(body, dict) else {"message": body}
        if "insufficient_quota" in str(body):
            return ModelError(
                "The model's account is out of credit. Add to it.", code="model_quota"
            )
        code, detail = str(fields.get("code")), self._scrub(str(fields.get("message", body)))
        if code == "content_filter":
            detail = code
        return status_error(status or _STREAM_ERRORS.get(code, 500), detail, retry_after, _REMEDY)
