"""A run's spans, in OpenTelemetry's conventions for generative AI."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, ChatResponse

from agent.models import history
from agent.models.backend import ChatModel
from agent.tools.calls import Call
from citeloop import telemetry
from citeloop.schemas import QueryResult
from citeloop.telemetry import Recorder

_PROVIDERS = {"bedrock": "aws.bedrock", "local": "llama.cpp"}


def describe_run(model: ChatModel) -> None:
    """The job's span is the agent's."""
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "Citeloop"}
    telemetry.current().set(agent | _of_model(model), name="invoke_agent Citeloop")


def describe_result(result: QueryResult) -> None:
    telemetry.current().set({"citeloop.outcome": result.outcome, "citeloop.steps": result.steps})


def chat_span(model: ChatModel, temperature: float) -> AbstractContextManager[Recorder]:
    attributes = _of_model(model) | {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.temperature": temperature,
        "gen_ai.request.max_tokens": model.profile.max_output_tokens,
    }
    return telemetry.span(f"chat {attributes['gen_ai.request.model']}", attributes, "client")


def describe_chat(span: Recorder, messages: Sequence[ChatMessage], response: ChatResponse) -> None:
    reported, calls = response.additional_kwargs, history.calls_of(response.message)
    reason = "length" if reported.get("cut_off") else "tool_call" if calls else "stop"
    span.set(
        {
            "gen_ai.usage.input_tokens": reported.get("prompt_tokens"),
            "gen_ai.usage.output_tokens": reported.get("completion_tokens"),
            "gen_ai.response.finish_reasons": [reason],
        }
    )
    span.set_text("gen_ai.input.messages", lambda: [*map(_message, messages)])
    span.set_text(
        "gen_ai.output.messages", lambda: [_message(response.message) | {"finish_reason": reason}]
    )


def tool_span(call: Call) -> AbstractContextManager[Recorder]:
    name = "unknown" if call.problem else call.tool  # A model can write anything as a name.
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call.id,
    }
    return telemetry.span(f"execute_tool {name}", attributes)


def describe_tool(span: Recorder, call: Call, result: str, *, failed: bool) -> None:
    span.set_text("gen_ai.tool.call.arguments", lambda: call.shown)
    span.set_text("gen_ai.tool.call.result", lambda: result)
    if failed:
        span.fail("tool_error")


def _of_model(model: ChatModel) -> dict[str, Any]:
    provider = model.name.partition(":")[0]
    return {
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model.model_id,
    }


def _message(message: ChatMessage) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [{"type": "text", "content": history.text_of(message)}]
    parts += [
        {"type": "tool_call", "id": c.tool_call_id, "name": c.tool_name, "arguments": c.tool_kwargs}
        for c in history.calls_of(message)
    ]
    return {"role": message.role.value, "parts": parts}
