"""The supervisor, with the two parts that start quickly."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import redis

from citeloop.errors import CiteloopError
from citeloop.settings import load_settings
from citeloop.stack import control, hold
from citeloop.stack.holding import state_folder_of
from citeloop.stack.redis_server import find_redis
from tests.command import Citeloop
from tests.conftest import MINILM
from tests.processes import CACHE, wait_until

HOLDER = """
import sys
from citeloop.settings import load_settings
from citeloop.stack import hold
with hold(load_settings(), {"redis", "chroma"}):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def local(tmp_path):
    return load_settings(data=tmp_path / "data", home=tmp_path / "home", cache=CACHE)


def running(settings):
    state = control.send_request(state_folder_of(settings), "status")
    return {process.name: process for process in state.processes} if state else {}


def test_holders_share_one_stack_which_ends_with_the_last_of_them(local):
    with hold(local, {"redis"}) as first:
        with hold(local, {"redis", "chroma"}) as second:
            assert second.redis_url == first.redis_url
            pids = {name: process.pid for name, process in running(local).items()}
        assert set(running(local)) == {"redis"}
        assert not psutil.pid_exists(pids["chroma"])
    assert not psutil.pid_exists(pids["redis"])
    assert running(local) == {}


def test_holders_that_come_and_go_at_once_lose_no_write(local):
    def count_up(_):
        with hold(local, {"redis"}) as held, redis.Redis.from_url(held.redis_url) as client:
            return client.incr("count")

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(count_up, range(12))) == list(range(1, 13))


def test_each_folder_has_a_stack_and_a_knowledge_base_of_its_own(local, tmp_path):
    other = local.replace(data=tmp_path / "elsewhere" / "data")
    with hold(local, {"redis"}) as first, hold(other, {"redis"}) as second:
        assert first.redis_url != second.redis_url
        assert first.knowledge_base != second.knowledge_base


def test_a_part_that_dies_comes_back_at_its_address_with_its_data(local):
    with hold(local, {"redis"}) as held:
        redis.Redis.from_url(held.redis_url).set("accepted", "job")
        os.kill(running(local)["redis"].pid, signal.SIGKILL)
        wait_until(lambda: (part := running(local)["redis"]).restarts == 1 and part.ready)
        assert redis.Redis.from_url(held.redis_url).get("accepted") == b"job"


@pytest.mark.parametrize("victim", ["launcher", "supervisor"])
def test_kill_9_leaves_no_process_behind(tmp_path, victim):
    with Citeloop(tmp_path) as user:
        launcher = subprocess.Popen(
            [sys.executable, "-c", HOLDER],
            cwd=user.root,
            env=user.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert launcher.stdout.readline() == b"held\n"
        (supervisor,) = psutil.Process(launcher.pid).children()
        stack = [supervisor, *supervisor.children(recursive=True)]
        assert len(stack) >= 3

        (launcher if victim == "launcher" else supervisor).kill()

        wait_until(lambda: not any(map(is_alive, stack)), "the stack to end")
        launcher.communicate()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_servers_are_on_loopback_and_the_state_is_for_this_user_alone(local):
    with hold(local, {"redis", "chroma"}):
        parts = running(local)
        for part in parts.values():
            connections = psutil.Process(part.pid).net_connections()
            assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(port=parts["redis"].port, host="127.0.0.1", retry=None).ping()
    assert stat.S_IMODE(state_folder_of(local).root.stat().st_mode) == 0o700


def test_a_home_with_a_long_and_odd_path_works(local, tmp_path):
    settings = local.replace(home=tmp_path / ('a "quoted" héme ' * 8))
    with hold(settings, {"redis"}) as held:
        assert redis.Redis.from_url(held.redis_url).ping()


def test_servers_that_the_settings_name_are_not_started(local):
    named = local.replace(chroma_url="http://127.0.0.1:1", model="openai:any")
    with hold(named, {"chroma", "model"}) as held:
        assert (held.chroma_url, held.knowledge_base) == ("http://127.0.0.1:1", "default")
        assert running(local) == {}


def test_parts_start_side_by_side_with_those_that_they_need(local, tmp_path, monkeypatch):
    go, late = tmp_path / "go", tmp_path / "redis-server"
    wait = f"until [ -e '{go}' ]; do sleep 0.1; done"
    late.write_text(f"#!/bin/sh\n{wait}\nexec '{find_redis(CACHE)}' \"$@\"\n")
    late.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def hold_the_api():
        with hold(local.replace(embedding_model=MINILM), {"api"}):
            pass

    def others_have_started():
        parts = running(local)
        return "api" in parts and parts["api"].pid and parts["chroma"].ready

    with ThreadPoolExecutor(1) as pool:
        holding = pool.submit(hold_the_api)
        try:
            wait_until(others_have_started)
            assert not running(local)["redis"].ready
        finally:
            go.touch()
        holding.result()


def test_a_part_that_cannot_start_is_reported_in_its_own_words(local, tmp_path, monkeypatch):
    broken = tmp_path / "redis-server"
    broken.write_text("#!/bin/sh\necho 'Bad file format reading the append only file'\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with (
        pytest.raises(CiteloopError, match=r"(?s)redis did not start: Bad file.*redis\.log"),
        hold(local, {"redis", "chroma"}),
    ):
        pass
    assert running(local) == {}


def test_a_part_that_cannot_come_back_fails_the_next_holder_instead_of_hanging_it(local):
    with hold(local, {"redis"}):
        (state_folder_of(local).store("redis") / "redis.conf").write_text("no such directive")
        os.kill(running(local)["redis"].pid, signal.SIGKILL)
        wait_until(lambda: running(local)["redis"].restarts)
        with pytest.raises(CiteloopError, match="redis did not start"), hold(local, {"redis"}):
            pass


def test_an_outside_chroma_keeps_its_name_when_other_parts_are_started(local):
    with hold(local.replace(chroma_url="http://127.0.0.1:1"), {"chroma", "redis"}) as held:
        assert held.knowledge_base == "default"
    assert not state_folder_of(local).root.exists()


def test_a_full_disk_is_named_before_anything_starts(local, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(CiteloopError, match=r"is full.*CITELOOP_HOME"), hold(local, {"redis"}):
        pass


def test_state_from_a_newer_version_is_refused(local):
    root = state_folder_of(local).root
    root.mkdir(parents=True)
    (root / "stack.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(CiteloopError, match="newer Citeloop"), hold(local, {"redis"}):
        pass


def test_a_redis_of_ones_own_that_refuses_the_password_fails_the_start(
    local, redis_url, chroma_url
):
    wrong = local.replace(
        redis_url=re.sub(r"//(.*@)?", "//nobody:wrong@", redis_url), chroma_url=chroma_url
    )

    with pytest.raises(CiteloopError, match="refuses our password"), hold(wrong, {"worker-ingest"}):
        pass
