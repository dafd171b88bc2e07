import pytest

from tests.inference.loopback_hub import serve_hub


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serve_hub(monkeypatch, tmp_path / "hub") as server:
        yield server
