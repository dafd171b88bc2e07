"""An install outside the checkout: `INSTALLED_COMMAND=.../bin/citeloop ./run test -m installed`.

Every command runs in a folder whose own modules would break whoever imported them.
"""

import contextlib
import json
import os
import subprocess
from importlib.metadata import Distribution
from pathlib import Path

import httpx
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from citeloop.stack.ports import free_port
from tests.command import Citeloop
from tests.packaging.test_dependencies import PACKAGES, ROOT
from tests.processes import wait_until
from tests.standins import ScriptedModel, search_then_cite

pytestmark = pytest.mark.installed

DATA = ("--data", ROOT / "data")
QUESTION = "Within how many days must expense claims be submitted?"
ANSWER = "Expense claims must be submitted within 21 days."
SOURCE = "finance/expenses-policy.docx"
IMPORT_EVERYTHING = """
import importlib, pkgutil, sys
for package in map(importlib.import_module, sys.argv[1:]):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "api").mkdir()
    for name in ("api/__init__.py", "agent.py", "workers.py", "mcp_server.py"):
        (root / name).write_text("raise SystemExit('the wrong module')")
    with (
        ScriptedModel(search_then_cite(ANSWER, "21 days")) as model,
        Citeloop(root, program=os.environ["INSTALLED_COMMAND"], **model.settings()) as user,
    ):
        yield user


@pytest.fixture(scope="module")
def mcp_launch(user):
    printed = user.run("mcp", "--print-config", *DATA).stdout
    return json.loads(printed)["mcpServers"]["citeloop"]


@pytest.fixture(scope="module")
def run_python(mcp_launch):
    """Runs code on the Python of the install."""
    python = [mcp_launch["command"], "-P", "-c"]
    return lambda *arguments: subprocess.check_output([*python, *arguments], text=True).strip()


@pytest.fixture(scope="module")
def distribution(run_python):
    site_packages = Path(run_python("import citeloop; print(citeloop.__file__)")).parents[1]
    (found,) = Distribution.discover(name="citeloop", path=[str(site_packages)])
    return found


def drawn_page(url):
    """Everything that the page's script sends a browser, as text."""
    drawn = []
    with connect(url.replace("http", "ws") + "/_stcore/stream", origin=url, proxy=None) as session:
        session.send(BackMsg(rerun_script={}).SerializeToString())
        while not (message := ForwardMsg.FromString(session.recv())).HasField("script_finished"):
            drawn.append(str(message))
    return "\n".join(drawn)


def serves(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(url).is_success
    return False


def test_it_holds_every_file_of_the_packages_and_no_other(distribution):
    def shipped(files):
        return {file for file in map(Path, files) if "__pycache__" not in file.parts}

    source = (file for name in PACKAGES for file in (ROOT / name).rglob("*") if file.is_file())
    installed = (f for f in distribution.files if not f.parts[0].endswith(("..", ".dist-info")))

    assert shipped(installed) == shipped(file.relative_to(ROOT) for file in source)


def test_it_carries_its_licence_and_its_types(distribution):
    assert distribution.metadata["License-Expression"] == "MIT"
    assert distribution.read_text("licenses/LICENSE") == (ROOT / "LICENSE").read_text()
    # Without the second, a type checker takes `citeloop.Agent` for Any.
    assert {"citeloop/py.typed", "agent/py.typed"} <= set(map(str, distribution.files))


def test_every_module_imports_on_the_declared_dependencies(run_python):
    assert run_python(IMPORT_EVERYTHING, *PACKAGES) == ""


def test_ask_answers_and_leaves_nothing_running(user):
    result = user.json("ask", QUESTION, *DATA)["result"]

    assert (result["outcome"], result["citations"][0]["source"]) == ("answered", SOURCE)
    assert user.processes() == []


class TestWhileUp:
    @pytest.fixture(scope="class")
    @classmethod
    def status(cls, user):
        yield user.json("up", "--detach", "--port", free_port(), *DATA)
        user.run("down", *DATA)
        assert user.processes() == []

    def test_up_is_ready_and_serves_the_page(self, status):
        assert status["ready"]
        assert serves(status["ui_url"])

    def test_ui_draws_the_page(self, user, status):
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        with user.start("ui", "--port", port, *DATA) as page:
            try:
                wait_until(lambda: serves(url) or page.poll() is not None)
                drawn = drawn_page(url)
            finally:
                page.terminate()

        assert "Ask about your documents" in drawn
        assert "exception {" not in drawn

    async def test_mcp_searches_as_its_printed_block_launches_it(self, user, status, mcp_launch):
        server = StdioServerParameters(**mcp_launch, cwd=user.root)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            found = await session.call_tool("search_documents", {"query": QUESTION})

        assert found.structured_content["results"][0]["path"] == SOURCE
