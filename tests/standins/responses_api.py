"""The streamed Responses API of OpenAI, with a model that reasons before each reply."""

import json

from tests.standins.openai_api import CONTENT_TYPE, refusal
from tests.standins.script import Prompt, RefusedError, UnsupportedError, in_pieces

__all__ = ["CONTENT_TYPE", "pieces", "read", "refusal", "stream_error"]

_REASONING = {"type": "reasoning", "summary": [], "encrypted_content": "gAAAAA"}
_CHAT_ONLY = {"messages", "max_tokens", "max_completion_tokens", "reasoning_effort"}


def read(body):
    if unknown := body.keys() & _CHAT_ONLY or body.get("stream_options", {}).keys():
        raise RefusedError(f"Unknown parameter: {unknown}")
    if "temperature" in body:
        raise UnsupportedError("Unsupported parameter: 'temperature' is not supported.")
    if not all("name" in tool and "parameters" in tool for tool in body.get("tools", [])):
        raise RefusedError("Missing required parameter: 'tools[0].name'.")
    items = body["input"]
    calls, outputs = (
        sorted(item["call_id"] for item in items if item.get("type") == kind)
        for kind in ("function_call", "function_call_output")
    )
    if calls != outputs:
        raise RefusedError("No tool output found for a function call.")
    if any("id" in item for item in items) and not body.get("store", True):
        raise RefusedError("Item not found. Items are not persisted when `store` is false.")
    return Prompt(
        system="\n".join(item["content"] for item in items if item.get("role") == "system"),
        messages=_messages(item for item in items if item.get("role") != "system"),
        tools=[tool["name"] for tool in body.get("tools", [])],
        temperature=None,
        body=body,
    )


def _messages(items):
    """The items of one reply make one message."""
    messages = []
    for item in items:
        if item.get("type") == "function_call_output":
            messages.append(("tool", item["output"]))
        elif item.get("role") == "user":
            messages.append(("user", item["content"]))
        else:
            before = messages.pop()[1] if messages[-1][0] == "assistant" else ""
            messages.append(("assistant", before + item.get("content", "")))
    return messages


def stream_error():
    error = {"code": "server_error", "message": "The server had an error."}
    return _event("failed", response={"error": error})


def pieces(reply, prompt, usage):
    """The first piece holds the first word."""
    opening = _event("created", response={})
    for text in in_pieces(reply.thinking):
        opening += _event("reasoning_summary_text.delta", delta=text)
    is_included = "reasoning.encrypted_content" in prompt.body.get("include", [])
    reasoning = _REASONING if is_included else _REASONING | {"encrypted_content": None}
    opening += _event("output_item.done", item=reasoning | {"id": "rs_1"})
    events = [_event("output_text.delta", delta=word) for word in reply.words]
    if events:
        events[-1] += _event("output_item.done", item={"type": "message", "id": "msg_1"})
    for call in reply.calls:
        events += [
            _event("function_call_arguments.delta", delta=t) for t in in_pieces(call.arguments)
        ]
        item = {"call_id": call.id, "name": call.tool, "arguments": call.arguments}
        events[-1] += _event("output_item.done", item={"type": "function_call", **item})
    reason = reply.stop or ("max_output_tokens" if reply.cut_off else None)
    response = {
        "usage": {"input_tokens": usage[0], "output_tokens": usage[1]},
        "incomplete_details": reason and {"reason": reason},
    }
    first, *rest = events or [b""]
    return [
        opening + first,
        *rest,
        _event("incomplete" if reason else "completed", response=response),
    ]


def _event(name, **fields):
    data = json.dumps({"type": f"response.{name}", **fields})
    return f"event: response.{name}\ndata: {data}\n\n".encode()
