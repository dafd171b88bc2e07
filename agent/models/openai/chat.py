"""Chat completions: the messages of a request, and the chunks of a reply."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, ChatResponse

from agent.models import history
from agent.models.history import Json
from agent.models.streaming import StreamedCall, StreamedReply

PATH = "/chat/completions"


def as_messages(messages: Sequence[ChatMessage], *, always_reasoning: bool) -> list[Json]:
    """With `always_reasoning`, a reply whose reasoning we do not have gets an empty one."""
    filler = {"reasoning_content": ""} if always_reasoning else {}
    return [
        filler | _reply(message) if message.role == "assistant" else _other(message)
        for message in messages
    ]


def _other(message: ChatMessage) -> Json:
    fields = {"role": message.role.value, "content": history.text_of(message)}
    if message.role == "tool":
        fields["tool_call_id"] = message.additional_kwargs["tool_call_id"]
    return fields


def _reply(message: ChatMessage) -> Json:
    state = history.state_of(message, PATH) or {}
    fields: Json = {"role": "assistant", "content": history.text_of(message) or None}
    if calls := history.calls_of(message):
        extras = state.get("calls", [])[: len(calls)]
        fields["tool_calls"] = [
            {
                "type": "function",
                "function": {"name": call.tool_name, "arguments": json.dumps(call.tool_kwargs)},
                "id": call.tool_call_id,
                **(extra or {}),
            }
            for call, extra in zip_longest(calls, extras)
        ]
    return fields | {**state.get("message", {})}


class ChunkReader:
    """Adds the chunks of a chat completion to a reply.

    The state is DeepSeek's `reasoning_content`, OpenRouter's `reasoning_details` and Gemini's
    `extra_content`. Servers that stream a plain `reasoning` do not take it back.
    """

    def __init__(self, reply: StreamedReply) -> None:
        self.reply = reply
        self._places: dict[int | None, int] = {}
        self._message_state: Json = {}
        self._call_states: list[Json] = []

    def read(self, chunk: Json) -> None:
        reply = self.reply
        if usage := chunk.get("usage"):
            reply.input_tokens = usage.get("prompt_tokens")
            reply.output_tokens = usage.get("completion_tokens")
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            self._read_content(delta.get("content"))
            self._read_reasoning(delta)
            for part in delta.get("tool_calls") or ():
                self._read_call(part)
            if delta.get("refusal"):
                reply.stop_reason = "refusal"
            elif reply.stop_reason != "refusal":
                reply.stop_reason = choice.get("finish_reason") or reply.stop_reason

    def final_response(self) -> ChatResponse:
        if "reasoning_content" in self._message_state:
            self._message_state["reasoning_content"] = self.reply.reasoning
        state = {"message": self._message_state, "calls": self._call_states}
        is_empty = not (self._message_state or any(self._call_states))
        return self.reply.final_response(PATH, None if is_empty else state)

    def _read_content(self, content: Any) -> None:
        """Mistral's reasoning models stream a list of parts."""
        self.reply.text += _text_in(content)
        if isinstance(content, list):
            self.reply.reasoning += "".join(_text_in(part.get("thinking")) for part in content)

    def _read_reasoning(self, delta: Json) -> None:
        reply, state = self.reply, self._message_state
        reply.reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
        if delta.get("reasoning_content") is not None:
            state["reasoning_content"] = ""
        if extra := delta.get("extra_content"):
            state["extra_content"] = reply.counted(extra)
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(state.setdefault("reasoning_details", []), detail)

    def _read_detail(self, details: list[Json], detail: Json) -> None:
        """A detail that is text comes in pieces, the last of them with its signature."""
        last = details[-1] if details else {}
        if "data" in detail or any(last.get(k) != detail.get(k) for k in ("type", "index")):
            details.append(self.reply.counted(detail))
            return
        for name, value in detail.items():
            if name in ("text", "summary"):
                last[name] = (last.get(name) or "") + self.reply.counted(value or "")
            elif value and value != last.get(name):
                last[name] = self.reply.counted(value)

    def _read_call(self, part: Json) -> None:
        reply, function = self.reply, part.get("function") or {}
        arguments = function.get("arguments") or ""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        piece = StreamedCall(part.get("id") or "", function.get("name") or "", text)
        place = self._places.get(part.get("index"))
        if place is None or _begins_another(piece, reply.calls[place]):
            place = self._places[part.get("index")] = len(reply.calls)
            reply.add_call(StreamedCall())
            self._call_states.append({})
        call = reply.calls[place]
        call.id = call.id or reply.counted(piece.id)
        call.name = call.name or reply.counted(piece.name)
        call.arguments += reply.counted(piece.arguments)
        if extra := part.get("extra_content"):
            self._call_states[place]["extra_content"] = reply.counted(extra)


def _text_in(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content or ""


def _begins_another(piece: StreamedCall, call: StreamedCall) -> bool:
    """Some servers give every call the same index or none, and some no id either."""
    if not (piece.name and call.name):
        return False
    if piece.name != call.name or (piece.id and piece.id != call.id):
        return True
    # Others repeat the name in each piece of one call.
    return not piece.id and _is_whole(call.arguments)


def _is_whole(arguments: str) -> bool:
    try:
        return arguments.rstrip().endswith("}") and json.loads(arguments) is not None
    except (ValueError, RecursionError):
        return False
