"""Writes each request in the form that one server takes, which it learns from refusals.

Models come faster than a table of them could be kept, and a gateway can give them any name.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from llama_index.core.base.llms.types import ChatMessage

from agent.models import history
from agent.models.history import Json
from agent.models.openai import chat, responses
from agent.models.temperatures import RefusedTemperatures

# Some servers refuse these by name. A request is whole without them.
_OPTIONAL = (
    "stream_options",
    "parallel_tool_calls",
    "tool_choice",
    "max_tokens",
    "max_completion_tokens",
    "include",
)
_WANTS_RESPONSES = re.compile(r"/responses|Responses API|chatCompletion operation does not work")
_LACKS_REASONING = re.compile(r"reasoning_content.{0,60}passed back|[Mm]issing.{0,3}reasoning_")
_NO_SUCH_ROUTE = (404, 405, 501)


class WireRequest(NamedTuple):
    path: str
    body: Json


class Dialect:
    def __init__(self, model: str, options: Json) -> None:
        self._model, self._options = model, options
        self._refused: set[tuple[str, str]] = set()
        self._temperatures = RefusedTemperatures()
        self._wants_responses = self._lacks_responses = False
        self._strict_roles = self._always_reasoning = False

    def write(self, messages: Sequence[ChatMessage], fields: Json, max_tokens: int) -> WireRequest:
        """`fields` has the temperature and the tools, as for chat completions."""
        body = {"model": self._model, "stream": True} | fields
        body["temperature"] = self._temperatures.allowed(fields.get("temperature"))
        if self._wants_responses and not self._lacks_responses:
            path, options = responses.PATH, responses.in_own_terms(self._options)
            body |= responses.as_request(messages, fields.get("tools"))
            body["max_output_tokens"] = max_tokens
        else:
            path, options = chat.PATH, self._options
            body |= self._for_chat(messages, max_tokens)
            if self._lacks_responses and fields.get("tools"):
                # The other way in which such a model takes tools.
                body["reasoning_effort"] = "none"
        kept = {n: v for n, v in body.items() if v is not None and (path, n) not in self._refused}
        return WireRequest(path, history.with_options(kept, options))

    def learn(self, sent: WireRequest, status: int, refusal: str) -> None:
        path, body = sent
        if path == responses.PATH and status in _NO_SUCH_ROUTE:
            self._lacks_responses = True
        elif path == chat.PATH and _WANTS_RESPONSES.search(refusal):
            self._wants_responses = True
        else:
            self._refused |= {(path, n) for n in _OPTIONAL if n in body and n in refusal}
            self._temperatures.learn(body.get("temperature"), refusal)
            self._strict_roles |= "role" in refusal
            self._always_reasoning |= bool(_LACKS_REASONING.search(refusal))

    def _for_chat(self, messages: Sequence[ChatMessage], max_tokens: int) -> Json:
        if self._strict_roles:
            messages = history.with_notes_folded_in(messages)
        is_renamed = (chat.PATH, "max_tokens") in self._refused
        return {
            "messages": chat.as_messages(messages, always_reasoning=self._always_reasoning),
            "stream_options": {"include_usage": True},
            "max_completion_tokens" if is_renamed else "max_tokens": max_tokens,
        }
