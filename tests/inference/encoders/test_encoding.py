import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from citeloop.inference.encoders import load_embedder, load_relevance
from citeloop.inference.encoders.sanity_check import check_embedder

TEXTS = ["The ferry leaves at nine.", "", "渡轮九点出发。", "tide " * 400, "a lone \ud800"]
QUESTION = "When does the ferry leave?"


@pytest.fixture(scope="module")
def cross_encoder(make_settings):
    return load_relevance(make_settings())


def test_a_real_model_passes_the_known_answer_check(minilm):
    check_embedder(minilm)


def test_any_text_gives_a_unit_vector(minilm):
    vectors = minilm.embed_documents(TEXTS)

    assert (vectors.shape, vectors.dtype) == ((len(TEXTS), 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert minilm.embed_documents([]).shape == (0, 384)


def test_a_vector_depends_on_neither_its_batch_nor_other_threads(minilm):
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda text: minilm.embed_documents([text])[0], TEXTS))

    assert np.array_equal(alone, minilm.embed_documents(TEXTS))


def test_max_tokens_is_exactly_what_the_model_reads(minilm):
    full = "tide " * minilm.max_tokens
    whole, longer, shorter = minilm.embed_documents([full, full + "ferry", full[5:] + "ferry"])

    assert minilm.count_tokens([full, full + "ferry", ""]) == [254, 255, 0]
    assert np.array_equal(whole, longer)
    assert not np.array_equal(whole, shorter)


def test_a_process_loads_each_model_once(minilm, cross_encoder, make_settings):
    assert load_embedder(make_settings()) is minilm
    assert load_relevance(make_settings()) is cross_encoder


def test_the_cross_encoder_tells_an_answer_from_a_passage_on_the_topic(cross_encoder):
    answer, beside = cross_encoder.score(
        [(QUESTION, TEXTS[0]), (QUESTION, "The ferry is painted red and has a small cafe.")]
    )
    assert answer > 5
    assert beside < -2


def test_any_pair_gets_a_score_of_its_own(cross_encoder):
    pairs = [(QUESTION, text) for text in TEXTS] + [("why " * 600, "tide " * 600)]
    scores = cross_encoder.score(pairs)

    assert np.isfinite(scores).all()
    assert cross_encoder.score(pairs[:1]) == scores[:1]
    assert cross_encoder.score([]) == []


def test_preparing_what_is_ready_loads_no_runtime(minilm, cross_encoder, make_settings):
    script = """
import sys
from citeloop.inference.encoders import prepare_embedder, prepare_relevance
from citeloop.settings import load_settings
prepare_embedder(load_settings()), prepare_relevance(load_settings())
print(*{"onnxruntime", "onnx", "tokenizers", "huggingface_hub", "llama_index"} & set(sys.modules))
"""
    environment = os.environ | make_settings().as_environment()
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b""


def test_the_runtime_starts_with_its_telemetry_off(minilm, make_settings, tmp_path):
    """With it on, the runtime keeps a device identifier in the user's folders."""
    script = """
from citeloop.inference.encoders import load_embedder
from citeloop.settings import load_settings
load_embedder(load_settings()).embed_query("ferry")
"""
    environment = make_settings().as_environment() | {"HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)

    assert list(tmp_path.iterdir()) == []
