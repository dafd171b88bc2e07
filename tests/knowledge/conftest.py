import contextlib

import pytest

from citeloop.knowledge.sync import Indexer
from citeloop.readers import extract
from tests.inference.encoders.tiny_models import write_tiny_nomic
from tests.knowledge.library import Library


class ReaderInProcess:
    """The real readers without their child process, which takes 0.4 s to start for each sync."""

    def __init__(self, settings):
        self.settings = settings

    def extract(self, data, name, on_page=None, on_wait=None, pages=None):
        return extract(data, name, self.settings, on_page, pages)

    def close(self):
        pass


@pytest.fixture(scope="package", autouse=True)
def _read_in_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("citeloop.knowledge.sync.indexer.ReaderProcess", ReaderInProcess)
        yield


@pytest.fixture(scope="package")
def make_library(make_settings, chroma_url):
    return lambda **settings: Library(make_settings(**{"chroma_url": chroma_url} | settings))


@pytest.fixture
def library(make_library):
    return make_library()


@pytest.fixture
def indexer(library):
    with contextlib.closing(Indexer(library.settings)) as indexer:
        yield indexer


@pytest.fixture(scope="package")
def other_embedder(tmp_path_factory):
    """Another model, with other dimensions."""
    folder = tmp_path_factory.mktemp("tiny-embedder")
    write_tiny_nomic(folder)
    return str(folder)
