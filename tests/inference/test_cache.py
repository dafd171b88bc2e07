import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from citeloop.errors import ConfigurationError, UnavailableError
from citeloop.inference.cache import build_once, read_record
from tests.processes import wait_until

BUILDER = """
import os, sys, time
from pathlib import Path
from citeloop.inference.cache import build_once

def build(temporary):
    temporary.mkdir()
    (temporary / "first").touch()
    print("building", flush=True)
    {}

build_once(Path(sys.argv[1]), build)
"""


def builder(target, then):
    command = [sys.executable, "-c", BUILDER.format(then), target]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_processes_that_want_the_same_file_build_it_once(tmp_path):
    builders = [builder(tmp_path / "model", "time.sleep(0.3)") for _ in range(3)]

    assert "".join(process.communicate()[0] for process in builders) == "building\n"
    assert [process.returncode for process in builders] == [0, 0, 0]


def test_a_long_wait_for_another_builder_is_announced(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("citeloop.inference.cache.SILENT_SECONDS", 0)
    target = tmp_path / "model"
    with ThreadPoolExecutor() as threads:

        def build(temporary):
            threads.submit(build_once, target, build)
            wait_until(lambda: "Waiting for another process" in caplog.text)
            temporary.touch()

        assert build_once(target, build).exists()


def test_a_killed_build_is_never_used(tmp_path):
    killed = builder(tmp_path / "model", "os.kill(os.getpid(), 9)")
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL

    built = build_once(tmp_path / "model", lambda temporary: temporary.write_text("whole"))

    assert built.read_text() == "whole"


def test_a_full_disk_says_what_to_do_and_leaves_nothing(tmp_path):
    def fill_up(temporary):
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(UnavailableError, match=r"No space left.*CITELOOP_CACHE"):
        build_once(tmp_path / "model", fill_up)
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize(
    ("content", "remedy"), [('{"format": 2}', "Upgrade"), ("{", "Delete"), ("[]", "Delete")]
)
def test_a_newer_or_damaged_record_is_refused(tmp_path, content, remedy):
    (tmp_path / "record.json").write_text(content)
    with pytest.raises(ConfigurationError, match=remedy):
        read_record(tmp_path / "record.json")
