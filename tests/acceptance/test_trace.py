"""A run that uses all four tools, seen by early and late subscribers on two API processes."""

import json
import threading
from contextlib import ExitStack

import httpx
import pytest
from websockets.sync.client import connect

from citeloop import Client
from tests.acceptance.conftest import ANSWER, DOCUMENTS, QUESTION
from tests.processes import Api
from tests.standins import call, cite
from tests.workers.forked import ForkedWorker

TOOLS = ["vector_search", "file_search", "file_read", "web_search"]


@pytest.fixture(scope="module")
def service(make_settings, redis_url, chroma_url):
    settings = make_settings(redis_url=redis_url, chroma_url=chroma_url, memory=False)
    for name, text in DOCUMENTS.items():
        (settings.data / name).parent.mkdir(exist_ok=True)
        (settings.data / name).write_text(text)
    with ForkedWorker(settings, "ingest"), Api(settings) as first, Api(settings) as second:
        with Client(first.url) as client:
            assert client.index().result.added == len(DOCUMENTS)
        yield settings, first.url, second.url


def subscribe(url, query):
    return connect(f"{url.replace('http', 'ws')}/v1/queries/{query.id}/trace")


@pytest.mark.parametrize("provider", ["bedrock", "openai"])
def test_subscribers_before_during_and_after_a_run_get_one_gapless_trace(
    service, model, web, provider
):
    settings, first, second = service
    go_on = threading.Event()
    model.play(
        [
            call("vector_search", "I will search by meaning.", query="leave for keepers"),
            call("file_search", pattern=r"INV-\d+"),
            call("file_read", path="lamp.md"),
            call("web_search", query="foghorn range"),
            cite(ANSWER, "31 days", hold=go_on),
        ]
    )
    with Client(first) as client, ExitStack() as open_things:
        query = client.submit(QUESTION)
        early_socket = open_things.enter_context(subscribe(first, query))
        early = [json.loads(early_socket.recv())]
        open_things.enter_context(
            ForkedWorker(settings.replace(**model.settings(provider), **web.settings()), "queries")
        )
        while (early[-1]["type"], early[-1].get("tool")) != ("observation", "web_search"):
            early.append(json.loads(early_socket.recv()))
        midway_socket = open_things.enter_context(subscribe(second, query))
        midway = [json.loads(midway_socket.recv())]
        assert client.job(query).status == "running"
        go_on.set()
        early += map(json.loads, early_socket)
        midway += map(json.loads, midway_socket)
        late = list(map(json.loads, open_things.enter_context(subscribe(second, query))))
    lines = httpx.get(f"{second}/v1/queries/{query.id}/events").text.splitlines()
    sent_events = [json.loads(line[5:]) for line in lines if line.startswith("data:")]

    assert early == midway == late == sent_events
    assert [event["seq"] for event in early] == list(range(1, len(early) + 1))
    types = [event["type"] for event in early]
    assert (types[:2], types[-1]) == (["queued", "started"], "answer")
    assert {"token", "thought"} <= set(types)
    assert [event["tool"] for event in early if event["type"] == "action"] == TOOLS
    observed = [(e["tool"], e["error"]) for e in early if e["type"] == "observation"]
    assert observed == [(tool, None) for tool in TOOLS]
    assert early[-1]["result"]["outcome"] == "answered"
