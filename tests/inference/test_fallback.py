import json

import pytest

from citeloop.errors import UnavailableError
from citeloop.inference.fallback import load_with_fallback
from citeloop.inference.hub import HubRefusedError, fetch
from tests.inference.loopback_hub import COMMIT, RecordingReporter


@pytest.fixture
def reporter():
    return RecordingReporter()


@pytest.fixture
def chosen(tmp_path, reporter):
    def load(name):
        return (fetch(name, ["name"]).folder / "name").read_text()

    return lambda: load_with_fallback(
        "chat", "a/first", "a/spare", load, cache=tmp_path, reporter=reporter
    )


def publish(hub, *names):
    hub.repositories |= {f"a/{name}": {"name": name.encode()} for name in names}


def test_the_first_choice_is_taken_without_a_word(hub, chosen, reporter):
    publish(hub, "first", "spare")
    assert chosen() == "first"
    assert reporter.said == []


def test_a_refusal_falls_back_once_and_aloud(hub, chosen, reporter, tmp_path):
    publish(hub, "spare")
    assert chosen() == "spare"
    publish(hub, "first")
    assert chosen() == "spare"

    [message] = reporter.said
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
    with pytest.raises(HubRefusedError):
        chosen()
    publish(hub, "first", "spare")
    assert chosen() == "first"
