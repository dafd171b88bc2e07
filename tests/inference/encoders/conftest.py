import pytest

from citeloop.inference.encoders import load_embedder


@pytest.fixture(scope="session")
def minilm(make_settings):
    return load_embedder(make_settings())
