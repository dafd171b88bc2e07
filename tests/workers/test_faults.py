"""Whatever dies, an accepted job reaches one terminal state."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import psutil
import pytest
import redis

from citeloop.jobs.connection import key_prefix
from citeloop.jobs.messages import celery_queue
from citeloop.jobs.task import SUSPECT_AFTER
from tests.processes import ChromaServer, RedisServer, wait_until
from tests.standins import PROVIDERS, call, cite
from tests.workers.conftest import ANSWER, FACT, QUESTION, SEARCH, WORKER_SETTINGS, QueryService

RESUMED_ONCE = ["queued", "started", "action", "observation", "resumed", "judgement", "answer"]


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def chroma_server(tmp_path_factory):
    with ChromaServer(tmp_path_factory.mktemp("chroma")) as server:
        yield server


@pytest.fixture(scope="module")
def service(make_settings, redis_server, chroma_server, model):
    settings = make_settings(
        redis_url=redis_server.url,
        chroma_url=chroma_server.url,
        outage_patience=200,
        model_patience=200,
        **WORKER_SETTINGS | model.settings(),
    )
    with contextlib.closing(QueryService(settings)) as service:
        yield service


def ask_until_stalled(service):
    job = service.ask()
    service.trace(job, until="observation")
    return job


def messages_waiting(service):
    with redis.Redis.from_url(service.settings.redis_url) as server:
        return server.lrange(celery_queue(service.settings, "queries"), 0, -1)


def test_a_frozen_worker_is_replaced_and_writes_nothing_when_it_wakes(service, model, go_on):
    service.ready_workers(2)
    job = ask_until_stalled(service)
    wait_until(lambda: len(model.prompts) == 2)
    frozen = service.worker_of(job)

    frozen.child.send_signal(signal.SIGSTOP)
    service.trace(job, until="resumed")
    wait_until(lambda: model.open_streams == 2)
    frozen.child.send_signal(signal.SIGCONT)
    wait_until(lambda: model.open_streams == 1)
    go_on.set()

    assert service.types(job) == RESUMED_ONCE


def test_a_killed_workers_run_goes_on_from_its_last_step(service, model, go_on, tmp_path):
    service.ready_workers(2)
    notebook = tmp_path / "calls"
    model.play([call("look_up", notebook=str(notebook)), cite(FACT, "31 days", hold=go_on)])
    job = ask_until_stalled(service)
    wait_until(lambda: len(model.prompts) == 2)

    service.worker_of(job).kill()
    go_on.set()

    assert service.types(job) == RESUMED_ONCE
    assert service.outcome(job) == "answered"
    assert notebook.read_text() == "called\n"
    assert [prompt.step for prompt in model.prompts] == [1, 2, 2]


def test_a_run_and_the_worker_outlive_a_kill_of_redis(service, redis_server, go_on):
    service.ready_workers(1)
    running, accepted = ask_until_stalled(service), service.ask()

    redis_server.kill()
    go_on.set()
    redis_server.start()

    assert {service.outcome(job) for job in (running, accepted, service.ask())} == {"answered"}
    assert service.job(running).attempts == 1


def test_a_run_waits_for_chroma_to_come_back(service, model, chroma_server):
    service.ready_workers(1)
    model.play([SEARCH, ANSWER])

    chroma_server.kill()
    job = service.ask()
    waiting = service.trace(job, until="waiting")[-1]
    chroma_server.start()

    assert "Chroma" in waiting["reason"]
    assert service.outcome(job) == "answered"


def test_a_run_waits_for_the_model_server_to_come_back(service, model, go_on):
    service.ready_workers(1)
    job = ask_until_stalled(service)

    model.stop()
    go_on.set()
    service.trace(job, until="waiting")
    model.start()

    assert service.outcome(job) == "answered"


def test_on_sigterm_a_worker_finishes_its_runs_and_takes_no_more(service, go_on):
    (worker,) = service.ready_workers(1)
    running = ask_until_stalled(service)

    worker.child.terminate()
    wait_until(lambda: "worker-queries" in service.call(service.store.readiness()).problems)
    later = service.ask()
    go_on.set()

    assert worker.child.wait(60) == 0
    assert (service.outcome(running), service.job(running).attempts) == ("answered", 1)
    assert later.id in str(messages_waiting(service))
    assert service.call(service.store.cancel("query", later.id)).attempts == 0


def test_a_worker_told_to_drain_while_redis_is_down_takes_no_more(service, redis_server, go_on):
    worker = service.add_worker(drain_timeout=200).wait_ready()
    running = ask_until_stalled(service)

    redis_server.kill()
    worker.child.terminate()
    wait_until(lambda: "draining" in worker.log.read_text())
    redis_server.start()
    later = service.ask()
    time.sleep(3)  # Celery tries to connect once a second, and nothing shows that it has.
    go_on.set()

    assert worker.child.wait(60) == 0
    assert service.outcome(running) == "answered"
    assert later.id not in worker.log.read_text()
    assert service.call(service.store.cancel("query", later.id)).attempts == 0


def test_what_outlasts_the_drain_is_handed_over_with_no_wait_for_its_lease(service, go_on):
    leaving = service.add_worker(drain_timeout=0, lease=3600).wait_ready()
    job = ask_until_stalled(service)

    leaving.child.terminate()
    assert leaving.child.wait(60) == 0
    go_on.set()
    assert job.id in str(messages_waiting(service))
    service.ready_workers(1)

    assert service.types(job) == RESUMED_ONCE


def test_of_jobs_that_saw_two_crashes_only_the_culprit_fails(service, model, go_on):
    def script(prompt):
        if prompt.question == "Crash?":
            return call("crash", reason="poison")
        return [SEARCH, cite(FACT, "31 days", hold=go_on)]

    model.play(script)
    (worker,) = service.ready_workers(1)
    poison, *neighbours = ask_as_suspects(service, worker, ["Crash?", QUESTION, QUESTION])

    assert service.outcome(poison).code == "worker_crashed"
    go_on.set()

    assert {service.outcome(job) for job in neighbours} == {"answered"}
    wait_until(lambda: not psutil.Process(worker.pid).children(), "the isolated workers to end")


def ask_as_suspects(service, worker, questions):
    """Jobs as two crashes leave them. Real crashes would cost four more starts of a worker."""
    worker.child.send_signal(signal.SIGSTOP)
    jobs = [service.ask(question) for question in questions]
    with redis.Redis.from_url(service.settings.redis_url) as server:
        for job in jobs:
            server.hset(f"{key_prefix(service.settings)}task:{job.id}", "crashes", SUSPECT_AFTER)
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


def test_a_process_whose_loop_is_blocked_for_good_ends_itself(service):
    environment = os.environ | service.settings.as_environment()

    ended = subprocess.run(
        [sys.executable, "-c", BLOCKED_LOOP], env=environment, capture_output=True, timeout=120
    )

    assert ended.returncode == 1
    assert b"event loop is blocked" in ended.stderr


@pytest.mark.parametrize("provider", PROVIDERS[1:])
def test_each_provider_goes_on_after_a_kill_between_two_tools(service, model, provider):
    for worker in service.workers:
        worker.kill()
    go_on, second = threading.Event(), call("file_read", path="leave.txt")
    model.play([SEARCH, replace(second, hold=go_on), ANSWER])
    first, spare = (service.add_worker(**model.settings(provider)) for _ in range(2))
    job = ask_until_stalled(service)
    service.worker_of(job).kill()
    go_on.set()
    ended = service.job(job, wait=150)
    first.kill()
    spare.kill()

    assert (ended.attempts, ended.result.citations[0].quote) == (2, FACT)
    assert (ended.result.claims[0].checked_by, model.refusals) == ("judge", [])
