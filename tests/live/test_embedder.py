"""The real embedders, the first choice among them. Run them with `-m live`."""

import pytest

from citeloop.inference.encoders import FALLBACK_EMBEDDER, FIRST_CHOICE_EMBEDDER, load_embedder
from citeloop.inference.encoders.sanity_check import check_embedder
from citeloop.inference.hub import HubRefusedError

pytestmark = [pytest.mark.live, pytest.mark.timeout(3600)]


@pytest.fixture(params=[FIRST_CHOICE_EMBEDDER, FALLBACK_EMBEDDER])
def embedder(request, make_settings):
    try:
        return load_embedder(make_settings(embedding_model=request.param))
    except HubRefusedError as refusal:
        pytest.skip(str(refusal))


def test_it_passes_the_known_answer_check(embedder):
    check_embedder(embedder)


def test_it_reads_to_the_end_of_a_long_chunk(embedder):
    filler = "The minutes of the last meeting were read and approved. " * 15
    endings = ["Jupiter is the largest planet.", "Bread needs a hot oven."]

    chunks = embedder.embed_documents([filler + ending for ending in endings])

    assert (chunks @ embedder.embed_query("Which planet is the biggest?")).argmax() == 0
    assert (chunks @ embedder.embed_query("How do I bake a loaf?")).argmax() == 1
