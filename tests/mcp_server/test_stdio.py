"""The server as a desktop client launches it, with no stack running."""

import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest
from mcp import Client

from citeloop.knowledge.sync import sync_folder
from citeloop.stack import control, hold
from citeloop.stack.holding import state_folder_of
from mcp_server.client_config import client_config
from tests.mcp_server.conftest import (
    COMMAND,
    as_a_desktop_client_launches_it,
    call,
    refusal,
    write_documents,
)
from tests.processes import wait_until

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def running(settings):
    state = control.send_request(state_folder_of(settings), "status")
    return [process.name for process in state.processes] if state else []


async def test_it_starts_chroma_alone_shares_it_and_outlives_down(make_settings, tmp_path):
    settings = make_settings()
    (tmp_path / "mcp_server.py").write_text("raise SystemExit('the wrong module')")
    async with Client(as_a_desktop_client_launches_it(settings, tmp_path)) as client:
        assert running(settings) == []
        assert "citeloop index" in await refusal(client, "search_documents", query="walrus")
        assert running(settings) == ["chroma"]

        write_documents(settings.data, {"zoo.txt": "The walrus is fed at noon."})
        with hold(settings, {"chroma"}) as joined:
            sync_folder(joined)
        found = await call(client, "search_documents", query="walrus")
        assert found["results"][0]["text"] == "The walrus is fed at noon."

        control.send_request(state_folder_of(settings), "down")
        assert await call(client, "search_documents", query="walrus") == found
    wait_until(lambda: not running(settings), "Chroma to stop")


@pytest.mark.parametrize("ending", ["hang up", "terminate"])
def test_it_answers_initialize_before_loading_anything_and_prints_nothing_else(settings, ending):
    launch = as_a_desktop_client_launches_it(settings)
    with subprocess.Popen(
        [launch.command, "-X", "importtime", *launch.args],
        env=launch.env,
        cwd=launch.cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=(log := settings.data / "imports.log").open("w"),
        text=True,
    ) as server:
        print(json.dumps(INITIALIZE), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "citeloop"
        assert psutil.Process(server.pid).children() == []
        server.terminate() if ending == "terminate" else server.stdin.close()
        assert server.stdout.read() == ""
        assert server.wait() == 0
    imported = {line.rpartition("|")[2].strip() for line in log.read_text().splitlines()}
    assert "mcp_server.tools" in imported
    assert not imported & {"chromadb", "llama_index", "numpy", "onnxruntime"}


def test_the_printed_block_has_absolute_paths_and_no_keys(tmp_path):
    (tmp_path / "embedder").mkdir()
    (tmp_path / ".env").write_text(
        "CITELOOP_HOME=state\nCITELOOP_EMBEDDING_MODEL=embedder\nCITELOOP_API_KEY=a-secret-key\n"
    )
    printed = subprocess.check_output(
        [*COMMAND, "mcp", "--print-config", "--data", "papers"], cwd=tmp_path, text=True
    )
    launch = json.loads(printed)["mcpServers"]["citeloop"]
    assert Path(launch["command"]).is_absolute()
    assert launch["args"][-2:] == ["--data", str(tmp_path / "papers")]
    assert launch["env"]["CITELOOP_HOME"] == str(tmp_path / "state")
    assert launch["env"]["CITELOOP_EMBEDDING_MODEL"] == str(tmp_path / "embedder")
    assert "a-secret-key" not in printed


def test_the_block_passes_on_where_models_are_cached(settings, monkeypatch):
    monkeypatch.setenv("HF_HOME", "models")
    environment = client_config(settings)["mcpServers"]["citeloop"]["env"]
    assert environment["HF_HOME"] == f"{Path.cwd()}{os.sep}models"


@pytest.mark.parametrize("flags", [[], ["--print-config"]])
def test_a_remote_service_is_refused_and_not_swapped_for_the_local_folder(flags):
    command = [*COMMAND, "--url", "http://127.0.0.1:8000", "mcp", *flags]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "CITELOOP_CHROMA_URL" in ended.stderr
