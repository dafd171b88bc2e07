"""The Responses API, through which alone OpenAI's reasoning models both think and call tools."""

import json
from collections.abc import Iterator, Sequence

from llama_index.core.base.llms.types import ChatMessage, ChatResponse

from agent.models import history
from agent.models.history import Json
from agent.models.streaming import StreamedCall, StreamedReply, worth_keeping

PATH = "/responses"


class ResponseFailedError(Exception):
    """Its argument is the error object of the stream."""


def as_request(messages: Sequence[ChatMessage], tools: Sequence[Json] | None) -> Json:
    """`tools` are written as for chat completions."""
    request: Json = {
        "input": [item for message in messages for item in _items(message)],
        # The documents are private, so the provider keeps nothing, and hands its reasoning over.
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if tools:
        request["tools"] = [{"type": "function", **t["function"], "strict": False} for t in tools]
    return request


def in_own_terms(options: Json) -> Json:
    """An operator may have written these for chat completions, not knowing of the switch."""
    options = dict(options)
    if effort := options.pop("reasoning_effort", None):
        options["reasoning"] = {"effort": effort} | (options.get("reasoning") or {})
    if verbosity := options.pop("verbosity", None):
        options["text"] = {"verbosity": verbosity} | (options.get("text") or {})
    if limit := options.pop("max_completion_tokens", None):
        options.setdefault("max_output_tokens", limit)
    return options


def _items(message: ChatMessage) -> Iterator[Json]:
    text = history.text_of(message)
    if message.role == "tool":
        call_id = message.additional_kwargs["tool_call_id"]
        yield {"type": "function_call_output", "call_id": call_id, "output": text}
        return
    texts = [{"role": message.role.value, "content": text}] if text else []
    calls = [
        {
            "type": "function_call",
            "call_id": call.tool_call_id,
            "name": call.tool_name,
            "arguments": json.dumps(call.tool_kwargs),
        }
        for call in history.calls_of(message)
    ]
    yield from history.in_layout(history.state_of(message, PATH), texts, calls)


class ResponseReader:
    """Adds the events of a response to a reply. Only text is taken as it streams."""

    def __init__(self, reply: StreamedReply) -> None:
        self.reply = reply

    def read(self, event: Json) -> None:
        reply = self.reply
        match event["type"].removeprefix("response."):
            case "output_text.delta":
                reply.text += event["delta"]
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                reply.reasoning += event["delta"]
            case "function_call_arguments.delta":
                reply.counted(event["delta"])
            case "refusal.delta":
                reply.stop_reason = "refusal"
            case "output_item.done":
                self._read_item(event["item"])
            case "completed" | "incomplete":
                self._read_end(event["response"])
            case "failed":
                raise ResponseFailedError(event["response"].get("error"))
            case "error":
                raise ResponseFailedError(event)

    def final_response(self) -> ChatResponse:
        return self.reply.final_response(PATH, worth_keeping(self.reply.layout))

    def _read_item(self, item: Json) -> None:
        reply = self.reply
        if item["type"] == "message":
            reply.layout.append(history.TEXT)
        elif item["type"] == "function_call":
            call = StreamedCall(item["call_id"], item["name"], item["arguments"])
            reply.add_call(reply.counted(call))
        elif item["type"] == "reasoning" and item.get("encrypted_content"):
            # With its id, the item would be looked up among the stored ones.
            kept = {name: item.get(name) or [] for name in ("type", "summary", "encrypted_content")}
            reply.layout.append(reply.counted(kept))

    def _read_end(self, response: Json) -> None:
        reply, usage = self.reply, response.get("usage") or {}
        reply.input_tokens, reply.output_tokens = map(usage.get, ("input_tokens", "output_tokens"))
        reason = (response.get("incomplete_details") or {}).get("reason")
        reply.stop_reason = reply.stop_reason or reason or "stop"
