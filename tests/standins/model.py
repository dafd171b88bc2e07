"""A chat model that plays a script, over the wire formats of all providers at once."""

import asyncio
import itertools
import json
import os
from collections import Counter
from dataclasses import replace

from aiohttp import web

from tests.standins import anthropic_api, bedrock_api, openai_api, responses_api
from tests.standins.judge import passes
from tests.standins.script import Call, RefusedError, Reply, UnsupportedError, say
from tests.standins.server import LoopbackServer

USAGE = (100, 10)
"""The input and output tokens that every reply reports."""

OPENAI_MODELS = {
    "openai": "scripted",
    "responses": "gpt-6",
    "gemini": "gemini-3-pro",
    "deepseek": "deepseek-v4",
}
"""A model's name chooses whose rules the stand-in keeps."""
PROVIDERS = [*OPENAI_MODELS, "anthropic", "bedrock"]


class ScriptedModel(LoopbackServer):
    """`script` is a list with an entry for each step of a run, whose last entry repeats, or
    one entry for all steps. An entry is a `Reply`, a string, or a function from the `Prompt`
    to any of these. `completion` answers a synthesis in the same way, and `judge` a judgement.

    `delay` is the seconds that a step takes, and `capacity` the most streams at once, past
    which the model throttles. With `record=False` it keeps counts and no prompts.
    """

    def __init__(self, script=(), *, delay=0, capacity=None, record=True, port=0, **replies):
        super().__init__(port)
        self.delay, self.capacity, self.record = delay, capacity, record
        self.open_streams = 0
        self._call_numbers = itertools.count(1)
        self.play(script, **replies)

    def play(self, script, *, completion="Noted.", judge=passes):
        """Take a new script, and forget what was asked."""
        self.script, self.completion, self.judge = script, completion, judge
        self.prompts, self.completions, self.judgements, self.refusals = [], [], [], []
        # requests, finished, abandoned (the client hung up), throttled, unsupported, and peak
        # (streams at once)
        self.counts = Counter()

    def settings(self, provider="openai"):
        """The Citeloop settings that point at this server."""
        if provider == "bedrock":
            if os.environ.get("AWS_EC2_METADATA_DISABLED") != "true":
                raise RuntimeError("Set AWS_EC2_METADATA_DISABLED=true, or boto3 leaves loopback.")
            return {"model": "bedrock", "model_url": self.url}
        if provider == "anthropic":
            return {"model": "anthropic", "model_url": self.url, "model_api_key": "stand-in-key"}
        return {"model": f"openai:{OPENAI_MODELS[provider]}", "model_url": f"{self.url}/v1"}

    def routes(self):
        return [
            web.post("/v1/chat/completions", self._openai),
            web.post("/v1/responses", self._responses),
            web.post("/v1/messages", self._anthropic),
            web.post("/model/{model:.+}/converse-stream", self._bedrock),
            web.get("/counts", self._report),
        ]

    async def _openai(self, request):
        return await self._answer(request, openai_api)

    async def _responses(self, request):
        return await self._answer(request, responses_api)

    async def _anthropic(self, request):
        if not (request.headers.get("X-Api-Key") or request.headers.get("Authorization")):
            return anthropic_api.refusal(401, "An API key is required.")
        return await self._answer(request, anthropic_api)

    async def _bedrock(self, request):
        if "Authorization" not in request.headers:
            return bedrock_api.refusal(403, "Missing Authentication Token")
        return await self._answer(request, bedrock_api)

    async def _report(self, _):
        return web.json_response({**self.counts, "open": self.open_streams})

    async def _answer(self, request, api):
        body = await request.json()
        body.setdefault("model", request.match_info.get("model"))
        self.counts["requests"] += 1
        if self.capacity is not None and self.open_streams >= self.capacity:
            self.counts["throttled"] += 1
            return api.refusal(429, "Too many requests, please wait before trying again.")
        try:
            prompt = api.read(body)
        except UnsupportedError as error:
            self.counts["unsupported"] += 1
            return api.refusal(400, str(error))
        except RefusedError as error:
            self.refusals.append(str(error))
            return api.refusal(400, str(error))
        asked, entry, delay = self._part_for(prompt)
        if self.record:
            asked.append(prompt)
        reply = self._reply_to(prompt, entry, delay)
        if reply.status != 200:
            return api.refusal(reply.status, reply.text)
        self.open_streams += 1
        self.counts["peak"] = max(self.counts["peak"], self.open_streams)
        try:
            return await self._stream(request, api, prompt, reply)
        except (asyncio.CancelledError, ConnectionError):
            self.counts["abandoned"] += 1
            raise
        finally:
            self.open_streams -= 1

    def _part_for(self, prompt):
        """Where the prompt is recorded, what answers it, and how long that takes."""
        if prompt.is_judgement:
            return self.judgements, self.judge, 0
        if prompt.is_completion:
            return self.completions, self.completion, 0
        return self.prompts, self.script, self.delay

    def _reply_to(self, prompt, entry, delay):
        while not isinstance(entry, Reply):
            if isinstance(entry, str):
                entry = say(entry)
            elif callable(entry):
                entry = entry(prompt)
            else:
                entry = entry[min(prompt.step, len(entry)) - 1]
        calls = [
            Call(
                call.tool,
                call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments),
                call.id or f"call_{next(self._call_numbers)}",
            )
            for call in entry.calls
        ]
        return replace(entry, calls=calls, delay=entry.delay or delay)

    async def _stream(self, request, api, prompt, reply):
        response = web.StreamResponse(headers={"Content-Type": api.CONTENT_TYPE})
        await response.prepare(request)
        first, *rest = api.pieces(reply, prompt, USAGE)
        await response.write(first)
        while reply.hold and not reply.hold.is_set():  # noqa: ASYNC110 (set by another thread)
            await asyncio.sleep(0.02)
        if reply.breaks == "drop":
            request.transport.close()
            return response
        if reply.breaks:
            await response.write_eof(api.stream_error() if reply.breaks == "error" else b"")
            return response
        *middle, last = rest
        clock = asyncio.get_running_loop().time
        began = clock()
        if reply.delay:
            for number, piece in enumerate(middle, start=1):
                await asyncio.sleep(began + reply.delay * number / len(rest) - clock())
                await response.write(piece)
            await asyncio.sleep(began + reply.delay - clock())
        else:
            last = b"".join(rest)
        self.counts["finished"] += 1
        await response.write_eof(last)
        return response
