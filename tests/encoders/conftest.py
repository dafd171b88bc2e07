import pytest

from citeloop.knowledge.encoders import load_embedder


@pytest.fixture(scope="session")
def minilm(make_settings):
    return load_embedder(make_settings())
