"""A user's own `agent`, `api`, `workers` or `mcp_server` on the import path is named, not run."""

import subprocess
import sys

import pytest

from tests.command import Citeloop


def test_a_script_named_agent_is_told_what_to_do_and_the_remedy_works(tmp_path):
    script = tmp_path / "agent.py"
    script.write_text("print('started')\nfrom citeloop import Agent\nprint(Agent.__name__)")

    hidden, mended = (
        subprocess.run([sys.executable, *flags, script], capture_output=True, text=True)
        for flags in ([], ["-P"])
    )

    assert hidden.stdout == "started\n"
    assert f"{script} hides Citeloop's own package `agent`" in hidden.stderr
    assert mended.stdout == "started\nAgent\n"


@pytest.mark.parametrize(
    ("package", "command"),
    [
        ("api", "api"),
        ("agent", "worker --queue queries"),
        ("mcp_server", "mcp"),
        ("workers", "index"),
    ],
)
def test_a_command_names_the_module_that_hides_ours(
    tmp_path, redis_url, chroma_url, package, command
):
    module = tmp_path / f"{package}.py"
    module.write_text("raise SystemExit('the wrong module')")

    with Citeloop(
        tmp_path, {"note.txt": "A note."}, redis_url=redis_url, chroma_url=chroma_url
    ) as user:
        refused = user.run(*command.split(), status=1, PYTHONPATH=str(tmp_path), COLUMNS="1000")

    assert f"{module} hides Citeloop's own package `{package}`" in refused.stderr
