"""One whole local stack, started by `citeloop up`, with only the outside services scripted."""

import json

import pytest

from citeloop import Client
from citeloop.stack.ports import free_port
from tests.command import Citeloop
from tests.standins import ScriptedModel, Tavily, search_then_cite

DOCUMENTS = {
    "handbook/leave.md": "# Leave\n\nLighthouse keepers get 31 days of leave a year.\n",
    "invoices.txt": "Invoice INV-2024-117 covers the new foghorn and comes to 8,400 crowns.\n",
    "lamp.md": "# The lamp\n\nThe lamp on Gull Rock is cleaned every Thursday.\n",
}
QUESTION = "How many days of leave do lighthouse keepers get?"
ANSWER = "Lighthouse keepers get 31 days of leave a year."
WEB_PAGE = {
    "title": "Foghorns",
    "url": "https://example.com/foghorns",
    "content": "A foghorn can be heard across five miles of open sea.",
}


@pytest.fixture(scope="package")
def _model_server():
    with ScriptedModel([]) as server:
        yield server


@pytest.fixture
def model(_model_server):
    _model_server.play(search_then_cite(ANSWER, "31 days"))
    return _model_server


@pytest.fixture(scope="package")
def web():
    with Tavily([WEB_PAGE]) as server:
        yield server


@pytest.fixture(scope="package")
def stack(tmp_path_factory, _model_server, web):
    root = tmp_path_factory.mktemp("stack")
    # Users' own modules must not shadow ours.
    (root / "api").mkdir()
    for name in ("api/__init__.py", "agent.py", "workers.py"):
        (root / name).write_text("raise SystemExit('the user\\'s module was imported')")
    settings = _model_server.settings() | web.settings() | {"memory": False}
    with Citeloop(root, DOCUMENTS, **settings) as user:
        user.ui_port = free_port()
        user.started = user.run("up", "--detach", "--json", "--ui-port", user.ui_port)
        user.status = json.loads(user.started.stdout)
        yield user
        user.run("down")
        assert user.processes() == []


@pytest.fixture
def client(stack):
    with Client(stack.status["api_url"]) as client:
        yield client
