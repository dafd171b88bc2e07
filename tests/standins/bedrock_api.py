"""Bedrock's ConverseStream, in Amazon's binary event stream."""

import json
import re
import struct
import zlib

from aiohttp import web

from tests.standins.script import Prompt, RefusedError

CONTENT_TYPE = "application/vnd.amazon.eventstream"

_ERRORS = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}
_IDENTIFIER = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def read(body):
    _validate(body)
    tools = body.get("toolConfig", {}).get("tools", [])
    return Prompt(
        system="\n".join(block["text"] for block in body.get("system", []) if "text" in block),
        messages=[part for message in body["messages"] for part in _parts(message)],
        tools=[tool["toolSpec"]["name"] for tool in tools if "toolSpec" in tool],
        temperature=body.get("inferenceConfig", {}).get("temperature"),
        body=body,
    )


def _parts(message):
    if message["role"] == "assistant":
        yield "assistant", "".join(_blocks(message, "text"))
        return
    for result in _blocks(message, "toolResult"):
        yield "tool", "".join(_blocks(result, "text"))
    for text in _blocks(message, "text"):
        yield "user", text


def _blocks(message, kind):
    return [block[kind] for block in message["content"] if kind in block]


def _validate(body):
    messages = body["messages"]
    roles = [message["role"] for message in messages]
    if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
        raise RefusedError("Roles must alternate, and begin and end with a user message.")
    if body.get("inferenceConfig", {}).get("temperature", 0) > 1:
        raise RefusedError("Value at 'inferenceConfig.temperature' must be at most 1.")
    if json.dumps(body).count('"cachePoint":') > 4:
        raise RefusedError("A maximum of 4 blocks with cache_control may be provided.")
    awaited = []
    for message in messages:
        results, uses = _blocks(message, "toolResult"), _blocks(message, "toolUse")
        for holder in (message, *results):
            if not holder["content"] or any(not text.strip() for text in _blocks(holder, "text")):
                raise RefusedError("The text field in a ContentBlock object is blank.")
        if sorted(result["toolUseId"] for result in results) != sorted(awaited):
            raise RefusedError(f"Expected toolResult blocks for exactly these Ids: {awaited}")
        if uses and "toolConfig" not in body:
            raise RefusedError("The toolConfig field must be defined when using toolUse blocks.")
        if not all(
            _IDENTIFIER.fullmatch(use[key]) for use in uses for key in ("toolUseId", "name")
        ):
            raise RefusedError("A toolUse's id and name must match [a-zA-Z0-9_-]+")
        if not all(isinstance(use["input"], dict) for use in uses):
            raise RefusedError("The format of the value at toolUse.input is invalid.")
        awaited = [use["toolUseId"] for use in uses]


def refusal(status, message):
    headers = {"x-amzn-ErrorType": _ERRORS.get(status, "InternalServerException")}
    return web.json_response({"message": message}, status=status, headers=headers)


def stream_error():
    return _frame("exception", "modelStreamErrorException", {"message": "The stream failed."})


def pieces(reply, prompt, usage):
    """The first piece holds the first word."""
    frames = [_delta(0, {"text": word}) for word in reply.words]
    if frames:
        frames[-1] += _event("contentBlockStop", contentBlockIndex=0)
    for index, call in enumerate(reply.calls, start=1 if frames else 0):
        half = len(call.arguments) // 2
        start = {"toolUse": {"toolUseId": call.id, "name": call.tool}}
        frames += [
            _event("contentBlockStart", contentBlockIndex=index, start=start),
            _delta(index, {"toolUse": {"input": call.arguments[:half]}}),
            _delta(index, {"toolUse": {"input": call.arguments[half:]}})
            + _event("contentBlockStop", contentBlockIndex=index),
        ]
    stop = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    counts = {"inputTokens": usage[0], "outputTokens": usage[1], "totalTokens": sum(usage)}
    end = _event("messageStop", stopReason=stop)
    end += _event("metadata", usage=counts, metrics={"latencyMs": 1})
    first, *rest = frames or [b""]
    return [_event("messageStart", role="assistant") + first, *rest, end]


def _delta(index, delta):
    return _event("contentBlockDelta", contentBlockIndex=index, delta=delta)


def _event(name, /, **payload):
    return _frame("event", name, payload)


def _frame(kind, name, payload):
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))
