import json

import pytest

from citeloop.errors import UnavailableError
from citeloop.inference.choice import choose
from citeloop.inference.hub import RefusedError, fetch
from tests.inference.loopback_hub import COMMIT, Transcript


@pytest.fixture
def transcript():
    return Transcript()


@pytest.fixture
def chosen(tmp_path, transcript):
    def load(name):
        return (fetch(name, ["name"]).folder / "name").read_text()

    return lambda: choose("chat", "a/first", "a/spare", load, cache=tmp_path, reporter=transcript)


def publish(hub, *names):
    hub.repositories |= {f"a/{name}": {"name": name.encode()} for name in names}


def test_the_first_choice_is_taken_without_a_word(hub, chosen, transcript):
    publish(hub, "first", "spare")
    assert chosen() == "first"
    assert transcript.said == []


def test_a_refusal_falls_back_once_and_aloud(hub, chosen, transcript, tmp_path):
    publish(hub, "spare")
    assert chosen() == "spare"
    publish(hub, "first")
    assert chosen() == "spare"

    [message] = transcript.said
    assert "refused a/first" in message
    assert "a/spare instead" in message
    record = json.loads((tmp_path / "choices/chat.json").read_text())
    assert (record["model"], record["revision"]) == ("a/spare", COMMIT)


def test_a_network_fault_decides_nothing(hub, chosen):
    publish(hub, "first", "spare")
    hub.status = 503
    with pytest.raises(UnavailableError):
        chosen()
    hub.status = None
    assert chosen() == "first"


def test_a_proxy_that_refuses_everything_decides_nothing(hub, chosen):
    with pytest.raises(RefusedError):
        chosen()
    publish(hub, "first", "spare")
    assert chosen() == "first"
