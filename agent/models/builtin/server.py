"""The client of llama.cpp's server.

It does without the OpenAI SDK, whose import would add half a second to every worker's start.
"""

import json
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import httpx

from agent.models.builtin.prompt import Prompt
from agent.models.http_errors import connection_error, status_error
from agent.models.streaming import CONNECT_SECONDS
from citeloop.errors import (
    CiteloopError,
    ConfigurationError,
    DeadlineExceededError,
    UnavailableError,
)
from citeloop.settings import Settings

_REMEDY = "Check that CITELOOP_MODEL_URL and CITELOOP_MODEL_API_KEY are the built-in model's."
# Over fewer tokens, a pause of the machine would pass for its speed.
_TOKENS_TO_JUDGE_SPEED = 100


@dataclass
class StepRequests:
    """How the requests of one step are made, and what they have used."""

    temperature: float = 0
    deadline: float | None = None
    """On the clock of `time.monotonic`."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False


class LlamaServer:
    def __init__(self, settings: Settings) -> None:
        if settings.model_url is None:
            raise ConfigurationError(
                "The built-in model has no address. Start it with `citeloop up`, or set "
                "CITELOOP_MODEL_URL to its server, or CITELOOP_MODEL to another model."
            )
        self._url = f"{settings.model_url}/chat/completions"
        key = settings.model_api_key
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else None,
            # Requests queue for the server's one slot. The run's own deadline ends the wait.
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            # The server closes idle connections, and a proxy must not see the documents.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def reply(self, prompt: Prompt, requests: StepRequests) -> str:
        return "".join([piece async for piece in self.stream(prompt, requests)])

    async def stream(self, prompt: Prompt, requests: StepRequests) -> AsyncGenerator[str, None]:
        """Closing the stream stops the server's work on it."""
        body = _body(prompt, requests.temperature)
        try:
            async with self._client.stream("POST", self._url, json=body) as response:
                if response.is_error:
                    await response.aread()
                    raise _refusal(response.status_code, response.text)
                async for line in response.aiter_lines():
                    if line == "data: [DONE]":
                        return
                    if line.startswith("data: ") and (piece := _read(line[6:], requests)):
                        yield piece
        except httpx.HTTPError as error:
            raise connection_error(self._url, error) from error
        raise UnavailableError("The built-in model's stream ended before its reply did.")


def _body(prompt: Prompt, temperature: float) -> dict[str, Any]:
    body = {
        "messages": prompt.messages(),
        "max_tokens": prompt.max_tokens,
        "temperature": temperature,
        "grammar": prompt.grammar,
        "json_schema": prompt.json_schema,
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,
    }
    return {name: value for name, value in body.items() if value is not None}


def _read(data: str, requests: StepRequests) -> str:
    try:
        chunk = json.loads(data)
    except ValueError as error:
        raise UnavailableError("The built-in model's stream is not in OpenAI's format.") from error
    if "error" in chunk:
        raise _refusal(500, data)
    if progress := chunk.get("prompt_progress"):
        _require_time(progress, requests.deadline)
    if usage := chunk.get("usage"):
        requests.prompt_tokens += usage["prompt_tokens"]
        requests.completion_tokens += usage["completion_tokens"]
    for choice in chunk.get("choices", ()):
        requests.cut_off = choice["finish_reason"] == "length"
        return choice["delta"].get("content") or ""
    return ""


def _require_time(progress: dict[str, int], deadline: float | None) -> None:
    """A long prompt takes minutes on a CPU, and its first batch shows how many."""
    read = progress["processed"] - progress["cache"]
    if deadline is None or read < _TOKENS_TO_JUDGE_SPEED:
        return
    needed = (progress["total"] - progress["processed"]) * progress["time_ms"] / read / 1000
    if needed > (left := max(0, deadline - time.monotonic())):
        raise DeadlineExceededError(
            f"The built-in model needs another {needed:.0f} seconds to read its prompt, and the "
            f"run has {left:.0f} left. Ask a shorter question, or raise the timeout."
        )


def _refusal(status: int, body: str) -> CiteloopError:
    try:
        detail = str(json.loads(body)["error"]["message"])
    except (ValueError, KeyError, TypeError):
        detail = body
    return status_error(status, detail, None, _REMEDY)
