import contextlib

import pytest

from citeloop.client import Client
from tests.api.servers import ThreadedApi
from tests.api.station import ANSWER, DOCUMENTS
from tests.standins import ScriptedModel, search_then_cite
from tests.workers.forked import ForkedWorker


@pytest.fixture(scope="package")
def _model_server():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="package")
def _deployment(make_settings, redis_url, chroma_url, _model_server):
    settings = make_settings(redis_url=redis_url, chroma_url=chroma_url, **_model_server.settings())
    for name, text in DOCUMENTS.items():
        (settings.data / name).parent.mkdir(exist_ok=True)
        (settings.data / name).write_text(text)
    with (
        ForkedWorker(settings, "queries"),
        ForkedWorker(settings, "ingest"),
        ThreadedApi(settings) as api,
        Client(api.url) as client,
    ):
        job = client.job(client.index(wait=False), wait=240)
        assert job.status == "succeeded", (settings.home / "worker-ingest.log").read_text()
        yield api


@pytest.fixture
def model(_model_server):
    """It answers `station.QUESTION` until a test gives it another script."""
    _model_server.play(search_then_cite(ANSWER))
    return _model_server


@pytest.fixture
def api(_deployment, model):
    """An API with both workers behind it, and `station.DOCUMENTS` indexed."""
    return _deployment


@pytest.fixture
def start_api():
    """Starts an API of the test's own. On the `settings` fixture no worker takes its jobs."""
    with contextlib.ExitStack() as stack:
        yield lambda settings, **changes: stack.enter_context(
            ThreadedApi(settings.replace(**changes))
        )


@pytest.fixture
def idle_api(start_api, settings):
    return start_api(settings)
