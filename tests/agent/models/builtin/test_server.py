"""The real llama.cpp server, on a converted model with random weights."""

import socket

import httpx
import psutil
import pytest

from citeloop.errors import ConfigurationError
from citeloop.inference import llama_server
from citeloop.stack import model_server
from tests.agent.models.builtin import tiny_model
from tests.agent.models.builtin.conftest import ModelServer


def test_the_converted_model_predicts_what_the_original_does(tiny_server):
    tokens = list(range(20, 200, 9))
    expected = tiny_model.next_token_log_probabilities(tokens)

    # The server holds back a token that is only part of a character, and its figures with it.
    letter = "root ::= [a-z]+"
    reply = tiny_server.post("/completion", prompt=tokens, n_predict=1, n_probs=20, grammar=letter)

    likeliest = reply["completion_probabilities"][0]["top_logprobs"]
    assert [token["logprob"] for token in likeliest] == pytest.approx(
        [expected[token["id"]] for token in likeliest], abs=0.15
    )


def test_the_key_is_required(tiny_server):
    reply = httpx.post(f"{tiny_server.url}/v1/chat/completions", json={"messages": []})

    assert reply.status_code == 401


def test_the_window_is_the_settings(tiny_server):
    refusal = tiny_server.post("/completion", prompt=[20] * 3100)

    assert refusal["error"]["n_ctx"] == tiny_server.settings.local_context_window == 3072


def test_more_threads_are_used_when_asked_for_and_sigterm_ends_it(tiny_server, tiny_settings):
    def threads_at_work(server):
        server.post("/completion", prompt=[20], n_predict=1)
        return psutil.Process(server.pid).num_threads()

    with ModelServer(tiny_settings.replace(local_threads=12)) as server:
        assert threads_at_work(server) > threads_at_work(tiny_server) + 6
        server.child.terminate()
        assert server.child.wait(timeout=60) == 0


def test_a_containers_quota_limits_the_threads(tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    monkeypatch.setattr(llama_server, "CPU_QUOTA", tmp_path / "cpu.max")

    assert llama_server.usable_cores() == 1


def test_thinking_is_off(tiny_server):
    laid_out = tiny_server.post("/apply-template", messages=[{"role": "user", "content": "Hi"}])

    assert laid_out["prompt"].endswith("<think>\n\n</think>\n\n")


def test_a_taken_port_is_explained(tiny_settings):
    with socket.create_server(("127.0.0.1", 0)) as other:
        settings = tiny_settings.replace(port=other.getsockname()[1])
        with pytest.raises(ConfigurationError, match="the port is taken"):
            model_server.serve(settings)


def test_it_does_not_leave_loopback_without_a_key(tiny_settings):
    with pytest.raises(ConfigurationError, match="CITELOOP_MODEL_API_KEY"):
        model_server.serve(tiny_settings.replace(host="0.0.0.0"))


def test_a_damaged_model_ends_it_with_a_remedy(make_settings, tmp_path):
    (tmp_path / "damaged.gguf").write_bytes(b"GGUF" + bytes(100))
    server = ModelServer(make_settings(model=f"local:{tmp_path / 'damaged.gguf'}"))

    assert server.start(wait=False).child.wait(timeout=120) == 1
    assert "Name a whole GGUF chat model" in server.log.read_text()
