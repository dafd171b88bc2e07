import errno
import os
import shutil
import time
from types import SimpleNamespace

import pytest
from huggingface_hub import file_download

from citeloop.errors import ConfigurationError, UnavailableError
from citeloop.inference.hub import HubRefusedError, fetch, list_files
from tests.inference.loopback_hub import COMMIT, RecordingReporter

MODEL = "acme/model"
WEIGHTS = bytes(range(256)) * 12_000
FILES = ["config.json", "weights.bin"]


@pytest.fixture(autouse=True)
def _published(hub, monkeypatch):
    hub.repositories[MODEL] = {"config.json": b"{}", "weights.bin": WEIGHTS}
    no_pauses = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})
    monkeypatch.setattr(file_download, "time", no_pauses)


def test_a_download_states_its_size_and_shows_progress():
    reporter = RecordingReporter()
    cached = fetch(MODEL, FILES, reporter=reporter)

    assert (cached.folder / "weights.bin").read_bytes() == WEIGHTS
    assert cached.revision == COMMIT
    assert reporter.said == ["Downloading acme/model (3 MB), once."]
    total = len(WEIGHTS) + 2
    assert reporter.progress[0] == (0, total)
    assert reporter.progress.index((total, total)) == len(reporter.progress) - 1


def test_files_that_are_there_need_no_network(hub):
    first = fetch(MODEL, FILES)
    hub.requests.clear()

    assert fetch(MODEL, FILES) == first
    assert hub.requests == []


def test_files_of_two_commits_are_never_mixed(hub):
    fetch(MODEL, ["config.json"])
    hub.commit = "b" * 40
    hub.repositories[MODEL]["config.json"] = b'{"newer": true}'

    cached = fetch(MODEL, FILES)

    assert (cached.folder / "config.json").read_bytes() == b'{"newer": true}'


def test_a_repository_lists_its_files():
    assert list_files(MODEL) == FILES


@pytest.mark.parametrize("ask", [list_files, lambda name: fetch(name, FILES)])
class TestFaults:
    @pytest.mark.parametrize("status", [401, 403, 404])
    def test_a_definite_no_is_a_refusal(self, hub, ask, status):
        hub.status = status
        with pytest.raises(HubRefusedError, match=f"refused acme/model .HTTP {status}.*HF_TOKEN"):
            ask(MODEL)

    @pytest.mark.parametrize("status", [429, 500, 503])
    def test_a_struggling_hub_is_no_refusal(self, hub, ask, status):
        hub.status = status
        with pytest.raises(UnavailableError, match=f"HTTP {status}.*try again"):
            ask(MODEL)

    def test_being_offline_says_what_to_do(self, hub, ask):
        hub.go_offline()
        with pytest.raises(UnavailableError, match="Check the connection") as caught:
            ask(MODEL)
        assert caught.value.code == "download_failed"

    def test_a_hub_that_never_answers_does_not_hang(self, hub, ask, monkeypatch):
        monkeypatch.setattr("citeloop.inference.hub.TIMEOUT_SECONDS", 0.1)
        hub.silent = True
        with pytest.raises(UnavailableError, match="timed out"):
            ask(MODEL)

    def test_a_path_that_does_not_exist_is_not_sent_to_the_hub(self, hub, ask):
        with pytest.raises(ConfigurationError, match="neither a folder nor"):
            ask("/models/mine")
        assert hub.requests == []


def test_a_missing_file_is_found_out_before_anything_is_downloaded(hub):
    with pytest.raises(HubRefusedError):
        fetch(MODEL, ["weights.bin", "absent.json"])
    assert "GET" not in dict(hub.requests)


def test_a_download_that_is_cut_off_once_still_arrives_whole(hub):
    hub.cut_offs = 1
    assert (fetch(MODEL, ["weights.bin"]).folder / "weights.bin").read_bytes() == WEIGHTS
    assert hub.cut_offs == 0


def test_half_a_download_is_never_used(hub, tmp_path):
    hub.cut_offs = 100
    with pytest.raises(UnavailableError, match="Cannot download"):
        fetch(MODEL, ["weights.bin"])
    assert list(tmp_path.glob("hub/models--*/blobs/*")) == []

    hub.cut_offs = 0
    assert (fetch(MODEL, ["weights.bin"]).folder / "weights.bin").read_bytes() == WEIGHTS


def test_what_a_killed_download_left_is_cleared(tmp_path):
    leftover = tmp_path / "hub/models--acme--model/blobs/abc.1234.incomplete"
    leftover.parent.mkdir(parents=True)
    leftover.write_bytes(WEIGHTS[:100])
    os.utime(leftover, (0, 0))

    fetch(MODEL, FILES)

    assert not leftover.exists()


def test_a_full_disk_is_found_out_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with pytest.raises(UnavailableError, match=r"needs 3 MB; 1 MB is free.*HF_HOME"):
        fetch(MODEL, FILES)
    assert "GET" not in dict(hub.requests)


def test_a_disk_that_fills_up_midway_is_named_as_the_cause(monkeypatch, tmp_path):
    def fill_up(url, file, **_):
        file.write(WEIGHTS[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(file_download, "http_get", fill_up)
    with pytest.raises(UnavailableError, match=r"No space left.*Free some space"):
        fetch(MODEL, ["weights.bin"])
    assert list(tmp_path.glob("hub/models--*/blobs/*")) == []
