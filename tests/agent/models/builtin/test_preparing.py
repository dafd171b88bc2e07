"""From a name in the settings to one GGUF file."""

import ctypes.util
import json
import shutil
import sys
from types import SimpleNamespace

import pytest

from citeloop.errors import ConfigurationError
from citeloop.inference import chat, llama_server
from citeloop.inference.chat import FALLBACK, FIRST_CHOICE, prepare_chat_model
from tests.agent.models.builtin import tiny_model
from tests.inference.loopback_hub import RecordingReporter, serve_hub


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serve_hub(monkeypatch, tmp_path / "hub") as server:
        yield server


@pytest.fixture
def folder(tmp_path):
    return tiny_model.write(tmp_path / "model")


@pytest.fixture
def told():
    return RecordingReporter()


@pytest.fixture
def prepare(make_settings, tmp_path, told):
    return lambda model: prepare_chat_model(make_settings(model=model, cache=tmp_path), told)


def test_a_folder_is_converted_once_with_its_size_and_progress_told(prepare, folder, told):
    converted = prepare(f"local:{folder}")

    assert prepare(f"local:{folder}") == converted
    assert [message.partition(".")[0] for message in told.said] == [
        "Converting the chat model, once"
    ]
    done, total = told.progress[-1]
    assert told.progress[0][0] < done == total < converted.stat().st_size


def test_weights_in_parts_and_a_template_of_its_own_convert_alike(prepare, hub, folder):
    whole, tensors = prepare(f"local:{folder}").read_bytes(), list(tiny_model.weights().items())
    (folder / "model.safetensors").unlink()
    for number, part in enumerate((tensors[:7], tensors[7:]), 1):
        file = folder / f"model-{number:05}-of-00002.safetensors"
        file.write_bytes(tiny_model.as_bfloat16(dict(part)))
    (folder / "tokenizer_config.json").write_text("{}")
    (folder / "chat_template.jinja").write_text(tiny_model.TEMPLATE)
    hub.publish("some/model", folder)

    assert prepare("local:some/model").read_bytes() == whole


def test_new_weights_in_the_folder_are_converted_again(prepare, folder):
    before = prepare(f"local:{folder}")
    tiny_model.write(folder)

    assert prepare(f"local:{folder}") != before


def test_a_refused_first_choice_gives_way_aloud_and_then_needs_no_hub(prepare, hub, folder, told):
    hub.publish(FALLBACK, folder)

    converted = prepare("local")
    hub.go_offline()

    assert prepare("local") == converted
    assert len([said for said in told.said if FIRST_CHOICE in said and FALLBACK in said]) == 1


def test_a_first_choice_that_writes_nonsense_gives_way(prepare, hub, folder, told):
    hub.repositories[FIRST_CHOICE] = {
        "Qwen3-4B-Q4_K_M.gguf": prepare(f"local:{folder}").read_bytes()
    }
    hub.publish(FALLBACK, folder)

    assert "SmolLM2" in prepare("local").name
    assert any("got a known answer wrong" in said for said in told.said)


def test_a_first_choice_that_passes_is_kept_and_checked_once(prepare, hub, monkeypatch):
    hub.repositories[FIRST_CHOICE] = {"Qwen3-4B-Q4_K_M.gguf": b"GGUF"}
    checked = []
    monkeypatch.setattr(chat, "check_chat_model", lambda model, _: checked.append(model))

    assert [prepare("local"), prepare("local")] == checked * 2
    assert checked[0].name == "Qwen3-4B-Q4_K_M.gguf"


def test_a_model_that_the_user_named_never_gives_way(prepare, hub, folder):
    hub.publish(FALLBACK, folder)

    with pytest.raises(ConfigurationError, match="refused maker/private"):
        prepare("local:maker/private")


def test_a_repositorys_own_four_bit_file_is_preferred(prepare, hub):
    names = ["a-F16.gguf", "a-Q4_K_M-00001-of-00002.gguf", "mmproj-Q4_K_M.gguf", "a-Q4_0.gguf"]
    hub.repositories["maker/a"] = dict.fromkeys([*names, "model.safetensors"], b"GGUF")

    assert prepare("local:maker/a").name == "a-Q4_0.gguf"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"model_type": "gemma"}, "architecture is gemma"),
        ({"rope_scaling": {"rope_type": "llama3"}}, "rotary positions"),
        ({"attention_bias": True}, "biases"),
        ({"rope_theta": None}, "lacks rope_theta"),
    ],
)
def test_another_kind_of_model_is_refused_before_its_weights_are_downloaded(
    prepare, hub, tmp_path, change, reason
):
    hub.publish("maker/other", tiny_model.write(tmp_path / "other", **change))

    with pytest.raises(ConfigurationError, match=reason):
        prepare("local:maker/other")
    assert not [path for _, path in hub.requests if path.endswith("safetensors")]


def test_another_tokenizer_is_refused(prepare, folder):
    (folder / "tokenizer.json").write_text(json.dumps({"pre_tokenizer": {"type": "Metaspace"}}))

    with pytest.raises(ConfigurationError, match="tokenizer is not SmolLM's"):
        prepare(f"local:{folder}")


@pytest.mark.parametrize(("kept", "reason"), [(-10, "cut short"), (40, "damaged"), (0, "damaged")])
def test_damaged_weights_leave_no_model_behind(prepare, folder, tmp_path, kept, reason):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:kept])

    with pytest.raises(ConfigurationError, match=reason):
        prepare(f"local:{folder}")
    assert not [*tmp_path.rglob("*.gguf"), *tmp_path.rglob("*.partial")]


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux build uses libgomp")
@pytest.mark.parametrize(("found", "wanted"), [("libgomp.so.1", []), (None, ["libgomp"])])
def test_openmp_is_installed_only_where_it_is_missing(prepare, folder, monkeypatch, found, wanted):
    installed = []
    monkeypatch.setattr(ctypes.util, "find_library", lambda _: found)
    monkeypatch.setattr(llama_server, "install_once", lambda name, *_, **__: installed.append(name))

    prepare(f"local:{folder}")

    assert installed == wanted


def test_a_full_disk_is_noticed_before_converting(prepare, folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))

    with pytest.raises(ConfigurationError, match="Free some space"):
        prepare(f"local:{folder}")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("absent.gguf", "no model at"), ("config.json", "not a GGUF file"), ("..", "has neither")],
)
def test_a_path_that_holds_no_model_is_explained(prepare, folder, name, reason):
    with pytest.raises(ConfigurationError, match=reason):
        prepare(f"local:{folder / name}")
