"""Held by the names of the modules that are imported, since times depend on the machine."""

import os
import subprocess
import sys

import pytest

HEAVY = {
    *("agent", "api", "mcp_server", "workers"),
    *("citeloop.jobs", "citeloop.knowledge", "citeloop.inference", "citeloop.ui"),
    *("aiohttp", "botocore", "celery", "chromadb", "fastapi", "huggingface_hub", "llama_index"),
    *("lxml", "mcp", "numpy", "onnxruntime", "openai", "rattler", "redis", "streamlit"),
}


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "citeloop", "--help"],
        ["-m", "citeloop", "status"],
        ["-c", "import citeloop.stack.supervisor"],
    ],
    ids=lambda arguments: arguments[-1],
)
def test_what_should_start_at_once_imports_nothing_heavy(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", *arguments]
    environment = os.environ | {"CITELOOP_HOME": str(tmp_path)}
    report = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in report.stderr.splitlines()}

    assert "citeloop.errors" in imported
    assert not HEAVY & imported
