"""SSE and streamable HTTP, served by the real command."""

import os
import signal
import subprocess

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from citeloop.stack.ports import free_port
from tests.mcp_server.conftest import COMMAND, call
from tests.processes import Api, Process, is_listening

KEY = "a-long-enough-test-key"
WITH_KEY = {"Authorization": f"Bearer {KEY}"}
PATHS = {"http": "/mcp", "sse": "/sse"}


@pytest.fixture(scope="module")
def api(indexed, redis_url):
    with Api(indexed.replace(redis_url=redis_url)) as api:
        yield api


@pytest.fixture(scope="module", params=PATHS)
def url(request, indexed):
    port = free_port()
    command = [*COMMAND, "mcp", "--transport", request.param, "--port", str(port)]
    environment = indexed.as_environment() | {"CITELOOP_API_KEYS": f"desk:{KEY}"}
    log = indexed.home / f"mcp-{port}.log"
    with Process(command, log, environment, lambda: is_listening(port)) as server:
        yield f"http://127.0.0.1:{port}{PATHS[request.param]}"
        server.child.send_signal(signal.SIGTERM)
        assert server.child.wait(60) == 0
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_search_equals_the_rest_api(url, api, mode):
    request = {"query": "How much holiday do staff get?", "k": 3}
    async with httpx2.AsyncClient(headers=WITH_KEY, timeout=120) as http:
        if url.endswith("/sse"):
            transport = sse_client(url, headers=WITH_KEY)
        else:
            transport = streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode) as client:
            found = await call(client, "search_documents", **request)
        expected = (await http.post(f"{api.url}/v1/search", json=request)).json()
    assert found["results"][0]["path"] == "leave.md"
    assert found == expected


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({}, "unauthorized"),
        ({"Authorization": "Bearer another-key"}, "unauthorized"),
        (WITH_KEY | {"Host": "rebound.example"}, "foreign_host"),
        (WITH_KEY | {"Origin": "https://page.example"}, "foreign_origin"),
    ],
)
def test_strangers_are_refused(url, headers, code):
    for response in (
        httpx.get(url, headers=headers),
        httpx.post(url.replace("/sse", "/messages/"), headers=headers, json={}),
    ):
        assert response.json()["code"] == code


def test_the_health_check_needs_no_key(url):
    assert httpx.get(httpx.URL(url).join("/healthz")).status_code == 200


def test_it_will_not_open_to_the_network_without_keys(indexed):
    done = subprocess.run(
        [*COMMAND, "mcp", "--transport", "http", "--host", "0.0.0.0"],
        env=os.environ | indexed.as_environment(),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 1
    assert "CITELOOP_API_KEYS" in done.stderr
