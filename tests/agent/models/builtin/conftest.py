import contextlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from agent.loop.runner import Runner
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from citeloop.stack.ports import free_port
from tests.agent import library
from tests.agent.conftest import Asker
from tests.agent.models.builtin import tiny_model
from tests.processes import Process

KEY = "test-model-key"


class ModelServer(Process):
    """`settings` lead to it once it runs."""

    def __init__(self, settings):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.settings = settings.replace(model_url=f"{self.url}/v1", model_api_key=KEY)
        super().__init__(
            [sys.executable, "-P", "-m", "citeloop.stack.model_server"],
            settings.home / "model.log",
            self.settings.replace(port=port).as_environment(),
            self._answers,
        )

    def post(self, path, **body):
        headers = {"Authorization": f"Bearer {KEY}"}
        return httpx.post(self.url + path, json=body, headers=headers, timeout=120).json()

    def _answers(self):
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/health").is_success
        return False


@pytest.fixture(scope="package")
def tiny_settings(make_settings, tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    model = f"local:{tiny_model.write(root / 'model')}"
    return make_settings(model=model, cache=root, local_context_window=3072, local_threads=1)


@pytest.fixture(scope="package")
def tiny_server(tiny_settings):
    with ModelServer(tiny_settings) as server:
        yield server


class Lines(BaseHTTPRequestHandler):
    """A stand-in for llama.cpp, which plays the model's lines."""

    def do_POST(self):
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(200)
        self.end_headers()
        for character in self.server.lines.pop(0):
            chunk = {"choices": [{"delta": {"content": character}, "finish_reason": None}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def knowledge(request, make_settings, chroma_url):
    """It holds the test module's `DOCUMENTS`."""
    settings = make_settings(chroma_url=chroma_url, memory=False)
    library.write(settings.data, request.module.DOCUMENTS)
    sync_folder(settings)
    return KnowledgeBase(settings)


@pytest.fixture
async def ask(knowledge):
    """`ask(*lines, **options)` gives the run's record, with the server's requests added."""
    server = HTTPServer(("127.0.0.1", 0), Lines)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    settings = knowledge.settings.replace(
        model_url=f"http://127.0.0.1:{server.server_port}/v1",
        custom_tools=["tests.agent.own_tools:timetable"],
    )
    runner = Runner(settings, knowledge)

    async def play(*lines, **given):
        server.lines, server.requests = list(lines), []
        record = await Asker(runner)(**given)
        assert server.lines == []
        record.requests = server.requests
        record.shown = [request["messages"][-1]["content"] for request in server.requests]
        return record

    yield play
    await runner.aclose()
    server.shutdown()
    server.server_close()
