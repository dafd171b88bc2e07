import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest

from citeloop.settings import load_settings
from tests.processes import CACHE, ChromaServer, RedisServer

pytest_plugins = ["tests.parallel", "tests.quick"]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RAM_DISK = Path("/dev/shm")


def pytest_configure(config):
    """Keep the developer's own settings and cloud credentials away from the tests."""
    if config.getoption("markexpr") == "live":
        return
    for name in list(os.environ):
        if name.startswith(("CITELOOP_", "ANTHROPIC_", "AWS_", "OTEL_", "TAVILY_")):
            del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )


@pytest.fixture(scope="session", autouse=True)
def _away_from_dotenv(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def _server_folder():
    """In memory where there is room, since both servers wait for the disk at every write."""
    has_room = os.access(RAM_DISK, os.W_OK) and shutil.disk_usage(RAM_DISK).free > 2**31
    with tempfile.TemporaryDirectory(dir=RAM_DISK if has_room else None) as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def redis_url(_server_folder):
    with RedisServer(_server_folder / "redis") as server:
        yield server.url


@pytest.fixture(scope="session")
def chroma_url(_server_folder):
    with ChromaServer(_server_folder / "chroma") as server:
        yield server.url


@pytest.fixture(scope="session")
def make_settings(tmp_path_factory):
    """Each call gives an empty data folder, a home and a knowledge base of their own."""

    def make(**overrides):
        root = tmp_path_factory.mktemp("citeloop")
        (root / "data").mkdir()
        own = {
            "data": root / "data",
            "home": root / "home",
            "cache": CACHE,
            "knowledge_base": f"test-{uuid.uuid4().hex[:12]}",
            "embedding_model": MINILM,
        }
        return load_settings(**own | overrides)

    return make


@pytest.fixture
def settings(make_settings, redis_url, chroma_url):
    """Settings on the shared Redis and Chroma. A test that kills a server starts its own."""
    return make_settings(redis_url=redis_url, chroma_url=chroma_url)
