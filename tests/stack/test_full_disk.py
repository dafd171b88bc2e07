"""The whole stack on a small disk that fills up, and is freed again."""

import contextlib
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from citeloop import Client
from citeloop.errors import UnavailableError
from tests.command import PROGRAM, Citeloop
from tests.processes import wait_until
from tests.standins import ScriptedModel, search_then_cite

FACT = "The lamp is cleaned every Thursday."


@pytest.fixture
def small_disk(tmp_path):
    """A program that runs `citeloop` with a small disk at its home, and a path to that disk."""
    if not shutil.which("unshare"):
        pytest.skip("It needs Linux.")
    (home := tmp_path / "home").mkdir()
    script = f"mount -t tmpfs -o size=200m none {shlex.quote(str(home))} && echo mounted && cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script], **pipes) as owner:
        if not owner.stdout.readline():
            pytest.skip("It needs user namespaces.")
        enter = f"nsenter -t {owner.pid} -U -m --preserve-credentials --wd=."
        (program := tmp_path / "citeloop").write_text(f'#!/bin/sh\nexec {enter} {PROGRAM} "$@"')
        program.chmod(0o755)
        yield str(program), Path(f"/proc/{owner.pid}/root{home}")


def fill(file):
    with file.open("wb", buffering=0) as stream, contextlib.suppress(OSError):
        while stream.write(bytes(2**20)):
            pass


def test_a_full_disk_is_named_and_the_stack_goes_on_once_it_is_freed(tmp_path, small_disk):
    def readiness():
        reply = httpx.get(f"{url}/readyz", timeout=60, trust_env=False)
        return reply.status_code, reply.json()["problems"]

    program, disk = small_disk
    with (
        ScriptedModel(search_then_cite(FACT)) as model,
        Citeloop(tmp_path, {"lamp.md": FACT}, program, **model.settings()) as user,
    ):
        url = user.json("up", "--detach", "--no-ui", "--no-watch")["api_url"]
        client = Client(url)
        user.write("fees.md", "".join(f"# Quay {n}\n\nFee {7 * n}.\n\n" for n in range(1500)))
        job = client.index(wait=False)
        wait_until(lambda: client.search("fee").index.unembedded in range(1, 1500))

        fill(disk / "filler")
        wait_until(lambda: "Disk full" in str(readiness()[1].get("chroma")))
        assert readiness()[0] == 503
        assert "Disk full" in json.dumps(user.json("status", status=0)["problems"])
        with pytest.raises(UnavailableError, match="Disk full"):
            client.upload(b"A memo.", name="memo.txt")

        (disk / "filler").unlink()
        wait_until(lambda: readiness()[0] == 200)
        assert client.job(job, wait=120).status == "succeeded"
        assert client.search("Quay 1499", mode="vector").index.unembedded == 0
        assert client.upload(b"A memo.", name="memo.txt").result.added == 1
        assert client.ask("When is the lamp cleaned?").result.outcome == "answered"
        user.run("down")
