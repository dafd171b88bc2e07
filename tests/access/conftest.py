"""A firm's service: keys, rules, an admin, and a folder that only finance may read."""

import contextlib
from types import SimpleNamespace

import pytest

from citeloop import Client
from tests.api.servers import ThreadedApi
from tests.standins import ScriptedModel
from tests.workers.forked import ForkedWorker

NAME_MARKER, TEXT_MARKER = "zebrafile", "quokkasum"
SECRET_PATH = f"hr/{NAME_MARKER}.md"
SECRET_TABLE = f"hr/{NAME_MARKER}.csv"
SECRET = f"The salary of the harbour master is one {TEXT_MARKER} a month."
OPEN = "The salary is paid on the last day of the month."
DOCUMENTS = {
    SECRET_PATH: SECRET,
    f"hr/{NAME_MARKER}-blank.txt": "",
    SECRET_TABLE: f"Post,Pay\nMaster,{TEXT_MARKER}\nMate,half\n",
    "handbook.md": OPEN,
    **{f"hr/salary-{n}.md": f"The salary of the harbour master, part {n}." for n in range(8)},
    **{f"notes/{n}.md": f"The ferry leaves from quay {n}." for n in range(5)},
    "notes/quays.csv": "Ferry,Boats\nNorth,20\nSouth,30\n",
}
RULES = """\
[groups]
finance = ["insider", "Pat@Example.com"]
office = ["boss"]

[[rule]]
paths = ["hr/", "uploads/for-finance/"]
readers = ["finance"]
"""
NAMES = ("insider", "outsider", "boss")


@pytest.fixture(scope="package")
def _firm(make_settings, redis_url, chroma_url, tmp_path_factory):
    rules = tmp_path_factory.mktemp("rules") / "access.toml"
    rules.write_text(RULES)
    with ScriptedModel() as model, contextlib.ExitStack() as stack:
        settings = make_settings(
            redis_url=redis_url,
            chroma_url=chroma_url,
            access_rules=rules,
            api_keys=[f"{name}:{name}-key" for name in NAMES],
            admins=["office"],
            vector_search_mode="passages",
            **model.settings(),
        )
        for name, text in DOCUMENTS.items():
            (settings.data / name).parent.mkdir(exist_ok=True)
            (settings.data / name).write_text(text)
        for queue in ("queries", "ingest"):
            stack.enter_context(ForkedWorker(settings, queue))
        api = stack.enter_context(ThreadedApi(settings))
        clients = {name: stack.enter_context(Client(api.url, f"{name}-key")) for name in NAMES}
        assert clients["boss"].index().status == "succeeded"
        yield SimpleNamespace(settings=settings, rules=rules, model=model, api=api, **clients)


@pytest.fixture
def firm(_firm):
    yield _firm
    _firm.rules.write_text(RULES)
