"""The streamed Messages API of Anthropic."""

import json
import re

from aiohttp import web

from tests.standins import claude
from tests.standins.script import Prompt, RefusedError, in_pieces

CONTENT_TYPE = "text/event-stream"


def read(body):
    _validate(body)
    return Prompt(
        system="\n".join(block["text"] for block in body.get("system", [])),
        messages=[part for message in body["messages"] for part in _parts(message)],
        tools=[tool["name"] for tool in body.get("tools", [])],
        temperature=body.get("temperature"),
        body=body,
    )


def _blocks(holder, kind):
    return [block for block in holder["content"] if block["type"] == kind]


def _texts(holder):
    return [block["text"] for block in _blocks(holder, "text")]


def _parts(message):
    if message["role"] == "assistant":
        yield "assistant", "".join(_texts(message))
        return
    for result in _blocks(message, "tool_result"):
        yield from claude.result_and_notes(_texts(result))
    yield from (("user", text) for text in _texts(message))


def _validate(body):
    messages = body["messages"]
    if not body.get("max_tokens") or messages[-1]["role"] != "user":
        raise RefusedError("max_tokens is required, and the last message must be the user's.")
    if body.get("temperature", 0) > 1 or ("tool_choice" in body and "tools" not in body):
        raise RefusedError("temperature is at most 1, and tool_choice needs tools.")
    claude.check_temperature(body["model"], body.get("temperature"))
    awaited = []
    for at, message in enumerate(messages):
        results, uses = _blocks(message, "tool_result"), _blocks(message, "tool_use")
        if not all(text.strip() for holder in (message, *results) for text in _texts(holder)):
            raise RefusedError("Text content blocks must contain non-whitespace text.")
        if sorted(result["tool_use_id"] for result in results) != sorted(awaited):
            raise RefusedError(f"Each tool_use needs a tool_result in the next message: {awaited}")
        if results and _texts(message):
            raise RefusedError(claude.TEXT_AFTER_RESULTS)
        if not all(re.fullmatch(r"[\w-]+", u["id"]) and isinstance(u["input"], dict) for u in uses):
            raise RefusedError("A tool_use needs a plain id, and an object as its input.")
        for thought in _blocks(message, "thinking"):
            claude.check_signature(thought["signature"], _prefix(body, at))
        awaited = [use["id"] for use in uses]


def _prefix(body, count):
    blocks = [*body.get("system", []), *(b for m in body["messages"][:count] for b in m["content"])]
    return [block | {"cache_control": None} for block in blocks]


def refusal(status, message):
    error = {"type": "error", "error": {"type": "api_error", "message": message}}
    return web.json_response(error, status=status)


def stream_error():
    return _event("error", error={"type": "api_error", "message": "Internal server error"})


def pieces(reply, prompt, usage):
    """The first piece holds the first word."""
    counts = {"input_tokens": usage[0] - 1, "cache_read_input_tokens": 1, "output_tokens": 1}
    opening = _event("message_start", message={"role": "assistant", "usage": counts})
    opening += _event("ping")
    if claude.thinks(prompt.body["model"]):
        deltas = [{"type": "thinking_delta", "thinking": t} for t in in_pieces(reply.thinking)]
        signature = claude.signature(_prefix(prompt.body, None))
        deltas.append({"type": "signature_delta", "signature": signature})
        opening += b"".join(_block({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    events = []
    if reply.words:
        deltas = [{"type": "text_delta", "text": word} for word in reply.words]
        events += _block({"type": "text", "text": ""}, deltas)
    for call in reply.calls:
        deltas = [
            {"type": "input_json_delta", "partial_json": t} for t in in_pieces(call.arguments)
        ]
        events += _block(
            {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}, deltas
        )
    stop = {"stop_reason": claude.stop_reason(reply)}
    end = _event("message_delta", delta=stop, usage={"output_tokens": usage[1]})
    first, *rest = events or [b""]
    return [opening + first, *rest, end + _event("message_stop")]


def _block(start, deltas):
    events = [_event("content_block_delta", delta=delta) for delta in deltas]
    events[0] = _event("content_block_start", content_block=start) + events[0]
    events[-1] += _event("content_block_stop")
    return events


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
