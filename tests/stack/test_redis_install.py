from types import SimpleNamespace

import pytest
import rattler

from citeloop.errors import UnavailableError
from citeloop.stack.redis_server import find_redis


def test_an_install_that_broke_off_says_what_to_do_and_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    program = tmp_path / "valkey" / "bin" / "valkey-server"
    said, outcomes = [], [OSError("connection reset"), None]

    async def solve(*_, **__):
        return [SimpleNamespace(size=17_000_000)]

    async def install(*_, **__):
        assert said[-1].endswith("(17 MB)")
        program.parent.mkdir(parents=True)
        error = outcomes.pop(0)
        program.write_text("half" if error else "whole")
        if error:
            raise error

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    reporter = SimpleNamespace(say=said.append)

    with pytest.raises(UnavailableError, match=r"connection reset.*CITELOOP_REDIS_URL"):
        find_redis(tmp_path, reporter)
    assert find_redis(tmp_path, reporter).read_text() == "whole"
    assert find_redis(tmp_path, reporter) == program
