"""Bedrock's ConverseStream, in Amazon's binary event stream."""

import json
import re
import struct
import zlib

from aiohttp import web

from tests.standins import claude
from tests.standins.script import Prompt, RefusedError, in_pieces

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
    _keep_claudes_rules(body)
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
        yield from claude.result_and_notes(_blocks(result, "text"))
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


def _keep_claudes_rules(body):
    claude.check_temperature(body["model"], body.get("inferenceConfig", {}).get("temperature"))
    for at, message in enumerate(body["messages"]):
        for thought in _blocks(message, "reasoningContent"):
            claude.check_signature(thought["reasoningText"]["signature"], _prefix(body, at))
        if _blocks(message, "toolResult") and _blocks(message, "text"):
            raise RefusedError(claude.TEXT_AFTER_RESULTS)


def _prefix(body, count):
    blocks = [*body.get("system", []), *(b for m in body["messages"][:count] for b in m["content"])]
    return [block for block in blocks if "cachePoint" not in block]


def refusal(status, message):
    headers = {"x-amzn-ErrorType": _ERRORS.get(status, "InternalServerException")}
    return web.json_response({"message": message}, status=status, headers=headers)


def stream_error():
    return _frame("exception", "modelStreamErrorException", {"message": "The stream failed."})


def pieces(reply, prompt, usage):
    """The first piece holds the first word."""
    opening, start = _event("messageStart", role="assistant"), 0
    if claude.thinks(prompt.body["model"]):
        signature = claude.signature(_prefix(prompt.body, None))
        thoughts = [
            *({"text": text} for text in in_pieces(reply.thinking)),
            {"signature": signature},
        ]
        opening += b"".join(_delta(0, {"reasoningContent": thought}) for thought in thoughts)
        opening, start = opening + _event("contentBlockStop", contentBlockIndex=0), 1
    frames = [_delta(start, {"text": word}) for word in reply.words]
    if frames:
        frames[-1] += _event("contentBlockStop", contentBlockIndex=start)
    for index, call in enumerate(reply.calls, start=start + bool(frames)):
        use = {"toolUse": {"toolUseId": call.id, "name": call.tool}}
        frames.append(_event("contentBlockStart", contentBlockIndex=index, start=use))
        frames += [
            _delta(index, {"toolUse": {"input": text}}) for text in in_pieces(call.arguments)
        ]
        frames[-1] += _event("contentBlockStop", contentBlockIndex=index)
    stop = claude.stop_reason(reply)
    counts = {"inputTokens": usage[0], "outputTokens": usage[1], "totalTokens": sum(usage)}
    end = _event("messageStop", stopReason=stop)
    end += _event("metadata", usage=counts, metrics={"latencyMs": 1})
    first, *rest = frames or [b""]
    return [opening + first, *rest, end]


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
