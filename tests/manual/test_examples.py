"""Runs the examples as the pages give them, on a real stack with a scripted model."""

import json
import shutil
import subprocess

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from citeloop.stack.ports import free_port
from tests.api.servers import ThreadedApi
from tests.command import Citeloop
from tests.manual.commands import is_run
from tests.manual.pages import PAGES
from tests.manual.reader import Reader, furnish, script
from tests.standins import ScriptedModel

# An example must succeed in any case. These pages must also print this.
PRINTED = {
    "README.md": ["[1] operations/weather-rules.md, Weather rules > Wind", '"mcpServers"'],
    "docs/getting-started.md": ["[1] operations/weather-rules.md", "Ombrey", "laws.xlsx"],
    "docs/api.md": ['"outcome":"answered"', "27 days", "uploads/notes.pdf"],
    "docs/python.md": ["answered Full-time", "checked: Full", "uploads/sauna.txt", "not_found"],
    "docs/extending.md": [
        "Where is the Heron moored? Asking for ██████.",
        "answered The Heron is moored at berth 4 [1].",
        "berth_of {'ferry': 'Heron'}",
    ],
}


def lines_to_run(page):
    return list(filter(is_run, page.shell_lines))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    furnish(folder)
    with ScriptedModel(script) as model, Citeloop(folder, **model.settings()) as user:
        yield user, user.json("up", "--detach", "--port", free_port())["api_url"]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if lines_to_run(page) or page.examples("python")], ids=str
)
def test_the_shell_and_python_examples_run(stack, page):
    reader = Reader(*stack)

    for line in lines_to_run(page):
        reader.type(line)
    reader.run_python(page.examples("python"))

    for text in PRINTED.get(page.name, ()):
        assert text in reader.printed


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize(
    "example", [code for page in PAGES for code in page.examples("js")], ids=["websocket"]
)
def test_the_javascript_example_offers_its_key_as_the_api_takes_it(settings, example):
    key = "a-key-with-symbols->>>???~~~."
    browser = f"""
        const key = {json.dumps(key)}, id = "0".repeat(32);
        class WebSocket {{ constructor(...given) {{ console.log(JSON.stringify(given)); }} }}
    """
    url, protocols = json.loads(subprocess.check_output(["node", "-e", browser + example]))

    with ThreadedApi(settings.replace(api_keys=f"browser:{key}")) as api:
        url = url.replace("wss://HOST", api.url.replace("http", "ws"))
        with (
            connect(url, subprotocols=protocols, proxy=None) as socket,
            pytest.raises(ConnectionClosed) as closed,
        ):
            socket.recv()

    assert closed.value.rcvd.code == 4404  # No such job, and not 4401.
