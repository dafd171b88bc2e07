"""The tools of other MCP servers."""

import json
import sys
from pathlib import Path

import pytest

from citeloop.errors import ConfigurationError
from citeloop.stack.ports import free_port
from tests.agent.library import LEAVE
from tests.processes import Process, is_listening
from tests.standins import call, cite

PROGRAM = str(Path(__file__).with_name("wiki_server.py"))
STDIO = {"command": sys.executable, "args": [PROGRAM], "tools": ["search"]}
CANTEEN = "The canteen opens at seven in the morning."
QUESTION = "When does the canteen open?"
LOOK_UP = [call("wiki_search", query="canteen"), cite(CANTEEN)]


@pytest.fixture
def with_wiki(agent, tmp_path):
    def make(entry, **changes):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"wiki": entry}}))
        return agent(mcp_servers=tmp_path / "mcp.json", **changes)

    return make


async def test_a_stdio_servers_result_is_cited(with_wiki, model, monkeypatch):
    monkeypatch.setenv("TOKEN_OF_THE_WIKI", "w1")
    model.play(LOOK_UP)
    run = await with_wiki(STDIO | {"env": {"WIKI_TOKEN": "${TOKEN_OF_THE_WIKI}"}})(QUESTION)

    [citation] = run.result.citations
    assert (citation.kind, citation.source, citation.quote) == ("tool", "wiki_search", CANTEEN)
    assert "with w1" in run.results[0]
    [offered] = [t["function"] for t in model.prompts[0].body["tools"] if "wiki" in str(t)]
    assert (offered["name"], offered["parameters"]["required"]) == ("wiki_search", ["query"])


async def test_the_outbound_guardrails_hold_and_our_secrets_stay_here(with_wiki, model):
    searches = [call("wiki_search", query=text) for text in ("Project Heron", "canteen")]
    model.play([*searches, call("wiki_delete_page", title="Canteen"), cite(CANTEEN)])
    ask = with_wiki(STDIO, denied_patterns=["Heron"], guard_denied=["block"])
    blocked, passed, forbidden = (await ask(QUESTION)).results

    assert "guardrail" in blocked
    assert "Asked canteen with None" in passed
    assert "There is no tool wiki_delete_page" in forbidden


async def test_a_server_that_fails_or_dies_in_a_call_costs_only_that_call(with_wiki, model):
    model.play([*(call("wiki_search", query=text) for text in ("refuse", "crash")), *LOOK_UP])
    run = await with_wiki(STDIO)(QUESTION)

    refused, crashed, answered = (event.error for event in run.of("observation"))
    assert ("archived" in refused, bool(crashed), answered) == (True, True, None)
    assert run.result.outcome == "answered"


async def test_an_http_server_is_missed_with_a_notice_and_used_once_it_is_up(
    with_wiki, model, tmp_path, monkeypatch
):
    monkeypatch.setattr("agent.tools.mcp._REST_PER_SECOND_LOST", 0)
    port = free_port()
    ask = with_wiki({"url": f"http://127.0.0.1:{port}/mcp", "tools": ["search", "serch"]})
    model.play([call("file_read", path="staff/leave.md"), cite(LEAVE)])
    without = await ask()

    assert without.result.outcome == "answered"
    assert "wiki cannot be reached" in without.of("notice")[-1].text
    assert "wiki_search" not in model.prompts[0].tools
    model.play(LOOK_UP)
    for _ in ("started", "restarted"):
        command = [sys.executable, PROGRAM, str(port)]
        with Process(command, tmp_path / "log", ready=lambda: is_listening(port)):
            run = await ask(QUESTION)
        assert run.result.citations[0].quote == CANTEEN
        assert "has no tool serch" in run.of("notice")[-1].text


@pytest.mark.parametrize(
    ("entry", "remedy"),
    [({"command": "wiki"}, "name each tool"), ({"tools": ["a"]}, "either a command or a url")],
)
async def test_a_wrong_entry_is_named(with_wiki, entry, remedy):
    with pytest.raises(ConfigurationError, match=rf"mcpServers\.wiki.*{remedy}"):
        await with_wiki(entry)()
