"""Whatever dies, an accepted job reaches one terminal state."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest
import redis

from citeloop.jobs.connection import key_prefix
from citeloop.jobs.messages import celery_queue
from citeloop.jobs.task import SUSPECT_AFTER
from tests.processes import ChromaServer, RedisServer, wait_until
from tests.standins import call, cite
from tests.workers.conftest import ANSWER, FACT, QUESTION, SEARCH, WORKER_SETTINGS, Site

RESUMED_ONCE = ["queued", "started", "action", "observation", "resumed", "answer"]


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def chroma_server(tmp_path_factory):
    with ChromaServer(tmp_path_factory.mktemp("chroma")) as server:
        yield server


@pytest.fixture(scope="module")
def site(make_settings, redis_server, chroma_server, model):
    settings = make_settings(
        redis_url=redis_server.url,
        chroma_url=chroma_server.url,
        outage_patience=200,
        model_patience=200,
        **WORKER_SETTINGS | model.settings(),
    )
    with contextlib.closing(Site(settings)) as site:
        yield site


def ask_until_stalled(site):
    job = site.ask()
    site.trace(job, until="observation")
    return job


def messages_waiting(site):
    with redis.Redis.from_url(site.settings.redis_url) as server:
        return server.lrange(celery_queue(site.settings, "queries"), 0, -1)


def test_a_frozen_worker_is_replaced_and_writes_nothing_when_it_wakes(site, model, go_on):
    site.ready_workers(2)
    job = ask_until_stalled(site)
    wait_until(lambda: len(model.prompts) == 2)
    frozen = site.worker_of(job)

    frozen.child.send_signal(signal.SIGSTOP)
    site.trace(job, until="resumed")
    wait_until(lambda: model.open_streams == 2)
    frozen.child.send_signal(signal.SIGCONT)
    wait_until(lambda: model.open_streams == 1)
    go_on.set()

    assert site.types(job) == RESUMED_ONCE


def test_a_killed_workers_run_goes_on_from_its_last_step(site, model, go_on, tmp_path):
    site.ready_workers(2)
    notebook = tmp_path / "calls"
    model.play([call("look_up", notebook=str(notebook)), cite(FACT, "31 days", hold=go_on)])
    job = ask_until_stalled(site)
    wait_until(lambda: len(model.prompts) == 2)

    site.worker_of(job).kill()
    go_on.set()

    assert site.types(job) == RESUMED_ONCE
    assert site.outcome(job) == "answered"
    assert notebook.read_text() == "called\n"
    assert [prompt.step for prompt in model.prompts] == [1, 2, 2]


def test_a_run_and_the_worker_outlive_a_kill_of_redis(site, redis_server, go_on):
    site.ready_workers(1)
    running, accepted = ask_until_stalled(site), site.ask()

    redis_server.kill()
    go_on.set()
    redis_server.start()

    assert {site.outcome(job) for job in (running, accepted, site.ask())} == {"answered"}
    assert site.job(running).attempts == 1


def test_a_run_waits_for_chroma_to_come_back(site, model, chroma_server):
    site.ready_workers(1)
    model.play([SEARCH, ANSWER])

    chroma_server.kill()
    job = site.ask()
    waiting = site.trace(job, until="waiting")[-1]
    chroma_server.start()

    assert "Chroma" in waiting["reason"]
    assert site.outcome(job) == "answered"


def test_a_run_waits_for_the_model_server_to_come_back(site, model, go_on):
    site.ready_workers(1)
    job = ask_until_stalled(site)

    model.stop()
    go_on.set()
    site.trace(job, until="waiting")
    model.start()

    assert site.outcome(job) == "answered"


def test_on_sigterm_a_worker_finishes_its_runs_and_takes_no_more(site, go_on):
    (worker,) = site.ready_workers(1)
    running = ask_until_stalled(site)

    worker.child.terminate()
    wait_until(lambda: "worker-queries" in site.call(site.store.readiness()).problems)
    later = site.ask()
    go_on.set()

    assert worker.child.wait(60) == 0
    assert (site.outcome(running), site.job(running).attempts) == ("answered", 1)
    assert later.id in str(messages_waiting(site))
    assert site.call(site.store.cancel("query", later.id)).attempts == 0


def test_what_outlasts_the_drain_is_handed_over_with_no_wait_for_its_lease(site, go_on):
    leaving = site.add_worker(drain_timeout=0, lease=3600).wait_ready()
    job = ask_until_stalled(site)

    leaving.child.terminate()
    assert leaving.child.wait(60) == 0
    go_on.set()
    assert job.id in str(messages_waiting(site))
    site.ready_workers(1)

    assert site.types(job) == RESUMED_ONCE


def test_of_jobs_that_saw_two_crashes_only_the_culprit_fails(site, model, go_on):
    def script(prompt):
        if prompt.question == "Crash?":
            return call("crash", reason="poison")
        return [SEARCH, cite(FACT, "31 days", hold=go_on)]

    model.play(script)
    (worker,) = site.ready_workers(1)
    poison, *neighbours = ask_as_suspects(site, worker, ["Crash?", QUESTION, QUESTION])

    assert site.outcome(poison).code == "worker_crashed"
    go_on.set()

    assert {site.outcome(job) for job in neighbours} == {"answered"}
    wait_until(lambda: not psutil.Process(worker.pid).children(), "the cells to end")


def ask_as_suspects(site, worker, questions):
    """Jobs as two crashes leave them. Real crashes would cost four more starts of a worker."""
    worker.child.send_signal(signal.SIGSTOP)
    jobs = [site.ask(question) for question in questions]
    with redis.Redis.from_url(site.settings.redis_url) as server:
        for job in jobs:
            server.hset(f"{key_prefix(site.settings)}task:{job.id}", "crashes", SUSPECT_AFTER)
    worker.child.send_signal(signal.SIGCONT)
    return jobs


BLOCKED_LOOP = """
import time
from citeloop.settings import load_settings
from workers.runtime import heartbeat, loop_thread

heartbeat._HUNG_AFTER_BEATS = 2
runs = loop_thread.LoopThread("runs")
runs.loop.call_soon_threadsafe(time.sleep, 600)
heartbeat.Heartbeat(load_settings(), "ingest", runs)
time.sleep(600)
"""


def test_a_process_whose_loop_is_blocked_for_good_ends_itself(site):
    environment = os.environ | site.settings.as_environment()

    ended = subprocess.run(
        [sys.executable, "-c", BLOCKED_LOOP], env=environment, capture_output=True, timeout=120
    )

    assert ended.returncode == 1
    assert b"event loop is blocked" in ended.stderr
