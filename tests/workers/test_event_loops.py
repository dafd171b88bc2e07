"""One loop serves every socket of an API, and one every run of a worker. Nothing may block them."""

import contextlib
import sys
from pathlib import Path

import httpx
import pytest

from citeloop import Client, NotFoundError
from citeloop.knowledge.sync import sync_folder
from tests.processes import Api, Worker
from tests.standins import Tavily, call, fail, say
from tests.workers.conftest import ANSWER, FACT, QUESTION, SEARCH
from tests.workers.watched import MARK


@contextlib.contextmanager
def watched(role):
    """Gives the role, started under the detector."""
    module_and_arguments = role.command[role.command.index("-m") + 1 :]
    role.command = [sys.executable, "-P", "-m", "tests.workers.watched", *module_and_arguments]
    role.environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    with role:
        yield role


def assert_never_blocked(role):
    log = role.log.read_text()
    assert MARK not in log, log


@pytest.fixture
def indexed(settings):
    (settings.data / "leave.txt").write_text(FACT)
    sync_folder(settings)
    return settings


@pytest.mark.parametrize("provider", ["openai", "bedrock"])
def test_no_route_and_no_step_of_a_run_blocks_its_loop(indexed, model, provider, tmp_path):
    every_tool = [
        SEARCH,
        call("file_search", pattern="leave"),
        call("file_read", path="leave.txt"),
        call("web_search", query=QUESTION),
        call("look_up", notebook=str(tmp_path / "calls")),
        say("Staff get 99 days of leave [1]."),
        ANSWER,
    ]
    with contextlib.ExitStack() as stack:
        tavily = stack.enter_context(Tavily())
        settings = indexed.replace(
            custom_tools=["tests.workers.tools:look_up", "tests.workers.tools:doze"],
            **model.settings(provider) | tavily.settings(),
        )
        worker = stack.enter_context(watched(Worker(settings, "queries")))
        api = stack.enter_context(watched(Api(settings)))
        client = stack.enter_context(Client(api.url))
        try:
            model.play(every_tool)
            ask_in_every_way(client)
            call_the_other_routes(client)
            model.play(fail(400))
            assert client.ask(QUESTION).error
        finally:
            assert_never_blocked(api)
            assert_never_blocked(worker)

        model.play([call("doze", reason="To show that the detector is awake."), "Hello!"])
        client.ask("Hi!")
        assert f"{MARK}\ntime.sleep" in worker.log.read_text()


def ask_in_every_way(client):
    query = client.submit(QUESTION, thread_id="t")
    observations = [event for event in client.trace(query) if event.type == "observation"]
    assert [event.error for event in observations] == [None] * 5
    assert FACT in client.observation(query, observations[0].call_id).text
    assert client.ask(QUESTION, thread_id="t").result.outcome == "answered"
    assert "answer" in httpx.get(f"{client.url}/v1/queries/{query.id}/events", timeout=120).text
    for stream in (False, True):
        chat = {"messages": [{"role": "user", "content": QUESTION}], "stream": stream}
        reply = httpx.post(f"{client.url}/v1/chat/completions", json=chat, timeout=120)
        assert "31 days" in reply.text


def call_the_other_routes(client):
    assert client.search(QUESTION).results
    assert client.read(client.documents().items[0].path).text == FACT
    client.cancel(client.upload(b"The sauna is heated on Fridays.", "sauna.txt", wait=False))
    client.delete_document("uploads/sauna.txt", wait=False)
    client.index(wait=False)
    assert client.queries().items
    assert client.index_jobs().items
    client.delete_thread(client.thread(client.threads().items[0].id).id)
    client.delete_memory(client.memory(client.memories().items[0].id).id)
    client.clear_memories()
    with pytest.raises(NotFoundError):
        client.job("unknown")
    for path in ("/readyz", "/metrics", "/v1/models", "/docs", "/openapi.json"):
        assert httpx.get(client.url + path, timeout=120).status_code in (200, 503)
