"""The streamed chat completions of OpenAI's API."""

import json

from aiohttp import web

from tests.standins.script import Prompt, RefusedError, UnsupportedError, in_pieces

CONTENT_TYPE = "text/event-stream"


def read(body):
    if not body.get("stream"):
        raise RefusedError("This stand-in only streams.")
    if body.get("tool_choice") and not body.get("tools"):
        raise RefusedError("'tool_choice' is only allowed when 'tools' are specified.")
    if body.get("tools") == []:
        raise RefusedError("[] is too short - 'tools'")
    _require_tool_results(body["messages"])
    _keep_the_models_own_rules(body["model"], body)
    messages = [(message["role"], _text(message.get("content"))) for message in body["messages"]]
    return Prompt(
        system="\n".join(text for role, text in messages if role in ("system", "developer")),
        messages=[message for message in messages if message[0] not in ("system", "developer")],
        tools=[tool["function"]["name"] for tool in body.get("tools") or []],
        temperature=body.get("temperature"),
        body=body,
    )


def _keep_the_models_own_rules(model, body):
    replies = [message for message in body["messages"] if message["role"] == "assistant"]
    if model.startswith("gpt-"):
        if "max_tokens" in body:
            raise UnsupportedError("'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if body.get("tools") and (model == "gpt-6" or body.get("reasoning_effort") != "none"):
            raise UnsupportedError(
                f"Function tools with reasoning_effort are not supported for {model} in "
                "/v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'."
            )
        if body.get("temperature", 1) != 1 and body.get("reasoning_effort") != "none":
            raise UnsupportedError("Unsupported value: 'temperature' only takes the default (1).")
    elif model.startswith("gemini"):
        for first, *_ in (reply["tool_calls"] for reply in replies if "tool_calls" in reply):
            if first.get("extra_content") != _signature(first["function"]["name"]):
                raise RefusedError("Function call is missing a thought_signature.")
    elif model.startswith("deepseek"):
        if body.get("tools") and any("reasoning_content" not in reply for reply in replies):
            raise UnsupportedError("The reasoning_content in thinking mode must be passed back.")
    elif any(reply.keys() - {"role", "content", "tool_calls"} for reply in replies):
        raise RefusedError("An assistant's message has a property that is not supported.")


def _signature(tool):
    return {"google": {"thought_signature": f"signed {tool}"}}


def _text(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def _require_tool_results(messages):
    awaited = set()
    for message in [*messages, {"role": "end"}]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in awaited:
                raise RefusedError("A 'tool' message must answer a preceding 'tool_calls'.")
            awaited.remove(message["tool_call_id"])
            continue
        if awaited:
            raise RefusedError(f"These tool_call_ids have no response message: {awaited}")
        calls = message.get("tool_calls") or []
        if any(not isinstance(call["function"]["arguments"], str) for call in calls):
            raise RefusedError("Invalid type for 'function.arguments': expected a string.")
        if message["role"] == "assistant" and not calls and message.get("content") is None:
            raise RefusedError("Invalid value for 'content': expected a string, got null.")
        awaited = {call["id"] for call in calls}


def refusal(status, message):
    return web.json_response({"error": {"message": message, "type": "error"}}, status=status)


def stream_error():
    return _event({"error": {"message": "The server had an error.", "type": "server_error"}})


def pieces(reply, prompt, usage):
    """The first piece holds the first word."""
    model = prompt.body["model"]
    deltas = [{"content": word} for word in reply.words]
    for index, call in enumerate(reply.calls):
        deltas += (_whole_call if model.startswith("gemini") else _call_in_pieces)(index, call)
    thought = reply.thinking or ("Hm." if model.startswith("deepseek") else "")
    if thought:
        deltas[:0] = [{"reasoning_content": piece} for piece in in_pieces(thought)]
    finish = reply.stop or ("length" if reply.cut_off else "tool_calls" if reply.calls else "stop")
    end = _delta({}, finish)
    if (prompt.body.get("stream_options") or {}).get("include_usage"):
        counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        end += _chunk(choices=[], usage=counts | {"total_tokens": sum(usage)})
    first, *rest = [_delta(delta) for delta in deltas] or [b""]
    return [_delta({"role": "assistant", "content": ""}) + first, *rest, end + b"data: [DONE]\n\n"]


def _call_in_pieces(index, call):
    parts = [{"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": ""}}]
    parts += [{"function": {"arguments": text}} for text in in_pieces(call.arguments)]
    return [{"tool_calls": [{"index": index, **part}]} for part in parts]


def _whole_call(index, call):
    """Gemini numbers no call, and signs only the first."""
    part = {"id": "", "function": {"name": call.tool, "arguments": call.arguments}}
    return [{"tool_calls": [part if index else part | {"extra_content": _signature(call.tool)}]}]


def _delta(delta, finish=None):
    return _chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])


def _chunk(**fields):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "script"}
    return _event(head | fields)


def _event(data):
    return f"data: {json.dumps(data)}\n\n".encode()
