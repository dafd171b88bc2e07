import json
import shutil

import numpy as np
import pytest

from citeloop.errors import ConfigurationError
from citeloop.inference.encoders import load_embedder, prepare_embedder
from citeloop.inference.hub import HubRefusedError
from tests.conftest import MINILM
from tests.inference.encoders.tiny_models import VOCABULARY, write_tiny_nomic
from tests.inference.loopback_hub import RecordingReporter, serve_hub

NOMIC = "nomic-ai/nomic-embed-text-v1.5"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "tiny"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """It serves a tiny model under the fallback's name."""
    write_tiny_nomic(tmp_path / "fallback")
    with serve_hub(monkeypatch, tmp_path / "hub") as server:
        server.publish(MINILM, tmp_path / "fallback")
        yield server


@pytest.fixture
def unnamed(make_settings, tmp_path):
    """Settings that name no model, on an empty cache."""
    return make_settings(embedding_model=None, cache=tmp_path / "cache")


@pytest.fixture
def from_folder(unnamed, folder):
    return unnamed.replace(embedding_model=str(folder))


def unit_mean(table, tokens):
    mean = table[[VOCABULARY.index(token) for token in tokens.split()]].mean(axis=0)
    return pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)


def test_nomic_is_the_first_choice_with_its_prefixes_and_mean_pooling(hub, folder, unnamed):
    table = write_tiny_nomic(folder)
    hub.publish(NOMIC, folder)

    nomic = load_embedder(unnamed)

    assert (nomic.name, nomic.dimensions) == (NOMIC, 768)
    assert nomic.embed_query("red boat") == unit_mean(
        table, "[CLS] search _ query : red boat [SEP]"
    )
    assert nomic.embed_documents(["red boat", "red " * 50])[0] == unit_mean(
        table, "[CLS] search _ document : red boat [SEP]"
    )
    assert not any(path.endswith("onnx/model.onnx") for _, path in hub.requests)


def test_text_past_nomics_2048_positions_is_cut_off(folder, from_folder):
    table = write_tiny_nomic(folder)
    nomic = load_embedder(from_folder)

    assert nomic.max_tokens == 2042
    assert nomic.embed_documents(["red " * 2042 + "boat " * 900])[0] == unit_mean(
        table, f"[CLS] search _ document : {'red ' * 2042} [SEP]"
    )


def test_a_models_own_pooling_and_prompts_are_followed(folder, from_folder):
    table = write_tiny_nomic(folder, pooling="cls_token")
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"passage": "red "}}')
    embedder = load_embedder(from_folder)

    assert embedder.embed_query("boat") == unit_mean(table, "[CLS]")
    assert embedder.max_tokens == 2048 - len(["[CLS]", "red", "[SEP]"])


@pytest.mark.parametrize(
    ("fault", "told"),
    [("refused", "HTTP 403"), ("unsound", "known answer wrong"), ("damaged", "does not run")],
)
def test_a_first_choice_that_fails_gives_way_to_the_fallback(hub, folder, unnamed, fault, told):
    write_tiny_nomic(folder, sound=fault != "unsound")
    if fault == "damaged":
        (folder / "onnx/model_quantized.onnx").write_bytes(b"not a graph")
    if fault != "refused":
        hub.publish(NOMIC, folder)
    reporter = RecordingReporter()

    assert load_embedder(unnamed, reporter).name == MINILM
    assert told in reporter.said[-1]


def test_a_model_that_the_user_named_is_never_swapped(hub, unnamed):
    with pytest.raises(HubRefusedError, match="nomic"):
        load_embedder(unnamed.replace(embedding_model=NOMIC))


def test_a_graph_that_is_listed_but_not_served_is_passed_over(hub, folder, unnamed):
    write_tiny_nomic(folder)
    hub.publish(NOMIC, folder)
    hub.repositories[NOMIC]["onnx/model_quantized.onnx"] = None

    assert load_embedder(unnamed).name == NOMIC


def test_once_prepared_it_needs_neither_the_hub_nor_its_cache(hub, unnamed, tmp_path):
    prepare_embedder(unnamed)
    hub.go_offline()
    shutil.rmtree(tmp_path / "hub")

    assert load_embedder(unnamed).embed_query("red boat").shape == (768,)


def test_a_folder_is_named_by_its_contents_and_not_its_place(folder, from_folder, tmp_path):
    write_tiny_nomic(folder)
    copy = shutil.copytree(folder, tmp_path / "elsewhere")
    name = prepare_embedder(from_folder)().name
    assert prepare_embedder(from_folder.replace(embedding_model=str(copy)))().name == name

    write_tiny_nomic(folder, sound=False)
    assert prepare_embedder(from_folder)().name != name


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("onnx", None, "nomic_bert model with no ONNX file"),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "lasttoken pooling"),
        ("modules.json", [{"type": "sentence_transformers.models.Dense"}], "Dense layer"),
    ],
)
def test_what_onnx_cannot_run_is_refused_with_a_remedy(folder, from_folder, file, content, reason):
    write_tiny_nomic(folder)
    if content:
        (folder / file).write_text(json.dumps(content))
    else:
        shutil.rmtree(folder / file)

    with pytest.raises(ConfigurationError, match=f"{reason}.*BACKEND=huggingface"):
        load_embedder(from_folder)


def test_damaged_weights_are_named(folder, from_folder):
    write_tiny_nomic(folder)
    (folder / "config.json").write_text('{"model_type": "bert"}')
    (folder / "model.safetensors").write_bytes(b"half a file")

    with pytest.raises(ConfigurationError, match=r"Cannot convert .*model\.safetensors"):
        load_embedder(from_folder)


def test_a_folder_that_holds_no_model_is_refused(folder, from_folder):
    folder.mkdir()
    with pytest.raises(ConfigurationError, match=r"no config\.json"):
        load_embedder(from_folder)


def test_the_huggingface_backend_asks_for_its_extra(folder, from_folder, monkeypatch):
    write_tiny_nomic(folder)
    monkeypatch.setattr("citeloop.inference.encoders.huggingface.find_spec", lambda _: None)

    with pytest.raises(ConfigurationError, match="extra is not installed"):
        load_embedder(from_folder.replace(embedding_backend="huggingface"))
