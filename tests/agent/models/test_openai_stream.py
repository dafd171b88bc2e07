"""Streams that OpenAI itself never sends, and that servers with its API do."""

import asyncio
import json
from contextlib import aclosing

import openai
import pytest
from aiohttp import web
from llama_index.core.base.llms.types import ChatMessage

from agent.loop.chat import Reply
from agent.models.backend import load_backend
from citeloop.errors import UnavailableError
from tests.standins.server import LoopbackServer

DONE = "data: [DONE]\n\n"


class ByteByByte(LoopbackServer):
    body = ""

    def routes(self):
        return [web.post("/chat/completions", self._answer)]

    async def _answer(self, request):
        response = web.StreamResponse()
        await response.prepare(request)
        for byte in self.body.encode():
            await response.write(bytes([byte]))
            await asyncio.sleep(0)
        return response


@pytest.fixture
def reply_to(make_settings):
    async def read(*events):
        server.body = "".join(events)
        settings = make_settings(model="openai:any", model_url=server.url)
        async with aclosing(load_backend(settings)) as llm:
            *_, last = [part async for part in await llm.astream_chat([ChatMessage("Hello")])]
        return Reply.of(last)

    with ByteByByte() as server:
        yield read


def event(**delta):
    return f"data: {json.dumps({'choices': [{'delta': delta}]}, ensure_ascii=False)}\r\n\r\n"


def test_the_sdk_still_has_the_hook_that_we_override():
    assert hasattr(openai.AsyncStream, "_iter_events"), "Mend agent/models/openai/stream.py"


async def test_tool_calls_that_share_a_chunk_and_an_index_stay_apart(reply_to):
    parts = [
        {"index": 0, "id": id_, "function": {"name": "file_read", "arguments": {"path": id_}}}
        for id_ in "ab"
    ]
    reply = await reply_to(event(tool_calls=parts), DONE)

    assert [call.tool_kwargs for call in reply.calls] == ['{"path": "a"}', '{"path": "b"}']


async def test_with_no_finish_reason_only_done_makes_a_reply_whole(reply_to):
    assert (await reply_to(event(content="Grüße"), DONE)).text == "Grüße"
    with pytest.raises(UnavailableError, match="ended before its reply did"):
        await reply_to(event(content="Grüße"))


@pytest.mark.parametrize("ping", [": ping\n\n", "data: \n\n", "event: ping\n\n", "retry: 9\n\n"])
async def test_an_event_that_only_keeps_the_connection_alive_is_passed_over(reply_to, ping):
    assert (await reply_to(event(content="a"), ping, event(content="b"), DONE)).text == "ab"


@pytest.mark.parametrize("data", ["<html>", "[1]", '{"choices": [7]}'])
async def test_another_format_is_named_as_the_fault(reply_to, data):
    with pytest.raises(UnavailableError, match="not in OpenAI's format"):
        await reply_to(f"data: {data}\n\n", DONE)


async def test_content_may_be_a_list_of_parts(reply_to):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [event(content=[thinking]), event(content=[{"type": "text", "text": "Yes"}])]
    reply = await reply_to(*parts, event(content="."), DONE)

    assert (reply.reasoning, reply.text) == ("Hm.", "Yes.")


async def test_a_name_that_each_piece_repeats_begins_no_other_call(reply_to):
    pieces = [{"function": {"name": "f", "arguments": text}} for text in ('{"a": {}', ', "b": 1}')]
    reply = await reply_to(*(event(tool_calls=[piece]) for piece in pieces), DONE)

    assert [call.tool_kwargs for call in reply.calls] == ['{"a": {}, "b": 1}']


async def test_the_pieces_of_a_reasoning_detail_are_kept_as_one(reply_to):
    head = {"type": "reasoning.text", "index": 0}
    pieces = [head | {"text": "H"}, head | {"text": "m."}, head | {"signature": "s"}]
    reply = await reply_to(*(event(reasoning_details=[piece]) for piece in pieces), DONE)

    [state] = reply.provider_state.values()
    assert state["message"] == {"reasoning_details": [head | {"text": "Hm.", "signature": "s"}]}


async def test_an_event_without_end_is_given_up(reply_to, monkeypatch):
    monkeypatch.setattr("agent.models.sdk_http._LONGEST_EVENT", 100)

    with pytest.raises(UnavailableError, match="has no end"):
        await reply_to("data: " + "x" * 200)
