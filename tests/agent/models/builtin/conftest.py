import contextlib
import sys

import httpx
import pytest

from citeloop.stack.ports import free_port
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
