"""What is refused before anything is started."""

import json
import os
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from citeloop.cli import citeloop
from citeloop.stack.ports import free_port


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CITELOOP_HOME", str(tmp_path / "home"))
    (tmp_path / "data").mkdir()

    def run(*arguments):
        result = CliRunner().invoke(citeloop, arguments, catch_exceptions=False)
        assert not (tmp_path / "home").exists()
        return result

    return run


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ask", "  "], 2, "it is empty"),
        (["ask", "x" * 1_000_000], 2, "at most 16000"),
        (["ask", "\udcff"], 2, "nicode"),
        (["search", "wind", "-k", "0"], 2, "1<=x<=100"),
        (["ask", "Why?", "--model", "claude"], 2, "--model is not valid: write local"),
        (["ask", "Why?", "--url", "localhost"], 2, "--url is not valid"),
        (["ask", "Why?", "--url", "http://127.0.0.1:1", "--model", "bedrock"], 2, "its own model"),
        (["ask", "Why?", "--data", "nowhere"], 1, "nowhere"),
        (["--data", "nowhere", "index"], 1, "nowhere"),
        (["up", "--data", "nowhere"], 1, "nowhere"),
        (["index", "--data", "~no-such-user/notes"], 2, "--data is not valid"),
        (["eval", ".", "--url", "http://127.0.0.1:1", "--model", "bedrock"], 2, "its own model"),
        (["--url", "http://127.0.0.1:1", "extract", "a.md"], 2, "Leave out --url"),
        (["--url", "http://127.0.0.1:1", "api"], 2, "Leave out --url"),
        (["--url", "http://127.0.0.1:1", "up"], 2, "Leave out --url"),
        (["--url", "http://127.0.0.1:1", "jobs", "list"], 1, "127.0.0.1:1"),
        (["up", "--port", "8123", "--ui-port", "8123"], 2, "a port each"),
        (["api"], 1, "Set CITELOOP_REDIS_URL and CITELOOP_CHROMA_URL"),
        (["ui"], 1, "Run `citeloop up`"),
        (["extract", "absent.md"], 1, "absent.md: No such file"),
    ],
    ids=lambda value: str(value)[:40].encode("ascii", "replace").decode(),
)
def test_bad_input_gets_a_short_error_with_its_remedy(invoke, arguments, status, message):
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert len(result.stderr) < 500


@pytest.mark.parametrize("flag", ["--port", "--ui-port"])
def test_a_taken_port_is_named(invoke, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = invoke("up", flag, str(port))
    assert result.exit_code == 1
    assert f"{port}: the port is taken" in result.stderr
    assert f"another with {flag}." in " ".join(result.stderr.split())


def test_with_json_an_error_is_the_one_value_on_standard_output(invoke):
    result = invoke("ask", "Why?", "--json", "--url", f"http://127.0.0.1:{free_port()}")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["error"]["code"] == "service_unreachable"


def test_status_and_down_start_nothing(invoke):
    status = json.loads(invoke("status", "--json").stdout)
    assert (status["ready"], status["api_url"], status["processes"]) == (False, None, [])
    assert "Nothing is running" in invoke("down").stderr


def test_extract_prints_the_text_or_the_reason(invoke, tmp_path):
    (tmp_path / "rates.csv").write_text("Route;Fare\nNorth;007\n")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    assert "Route: North | Fare: 007" in invoke("extract", "rates.csv").stdout
    skipped = invoke("extract", "photo.png")
    assert (skipped.exit_code, skipped.stdout) == (1, "")
    assert skipped.stderr.startswith("photo.png: ")


def test_accents_survive_where_no_locale_is_set(tmp_path):
    (tmp_path / "menu.txt").write_text("Crème brûlée", encoding="utf-8")
    bare = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "citeloop", "extract", tmp_path / "menu.txt"]
    assert subprocess.check_output(command, env=bare).decode().strip() == "Crème brûlée"
