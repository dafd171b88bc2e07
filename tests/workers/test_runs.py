"""One healthy worker, with Bedrock's wire format."""

import contextlib
import subprocess
import sys
import time

import pytest

from citeloop.schemas import Owner
from tests.processes import wait_until
from tests.standins import fail, say
from tests.workers.conftest import (
    ANSWER,
    FACT,
    QUESTION,
    SEARCH,
    WORKER_SETTINGS,
    QueryService,
    log_of,
)

SLOTS = 110  # More than any default pool of threads or connections.


@pytest.fixture(scope="module")
def service(make_settings, redis_url, chroma_url, model):
    settings = make_settings(
        redis_url=redis_url,
        chroma_url=chroma_url,
        query_concurrency=SLOTS,
        model_api_key="sesame-1234",
        **WORKER_SETTINGS | model.settings("bedrock"),
    )
    with contextlib.closing(QueryService(settings)) as service:
        service.ready_workers(1)
        yield service


@pytest.fixture(autouse=True)
def _plain_script(model):
    model.play([SEARCH, ANSWER])


def test_a_question_is_answered_with_its_tokens_traced_logged_and_measured(service):
    job = service.ask()

    assert service.types(job) == [
        "queued",
        "started",
        "action",
        "observation",
        "judgement",
        "answer",
    ]
    tokens = "".join(event["text"] for event in service.trace(job) if event["type"] == "token")
    assert tokens == service.job(job).result.answer
    wait_until(
        lambda: {"job_id": job.id, "outcome": "answered"}.items() <= last_entry(service).items()
    )
    metrics = service.call(service.store.metrics()).decode()
    assert 'citeloop_tool_seconds_count{tool="vector_search"}' in metrics
    assert "citeloop_step_seconds_count" in metrics


def last_entry(service):
    return log_of(service.workers[0])[-1]


def test_one_worker_runs_as_many_questions_at_once_as_it_has_slots(service, model, go_on):
    model.play(say("Hello!", hold=go_on))
    jobs = [service.ask("Hi!") for _ in range(SLOTS + 1)]

    wait_until(lambda: model.open_streams == SLOTS)
    assert service.job(jobs[-1]).status == "queued"
    go_on.set()
    assert {service.outcome(job) for job in jobs} == {"replied"}


def test_a_healthy_run_that_outlasts_its_lease_starts_once(service, go_on):
    job = service.ask()
    service.trace(job, until="observation")

    time.sleep(1.5 * service.settings.lease)
    go_on.set()

    assert service.job(job, wait=60).attempts == 1


def test_cancelling_closes_the_models_stream(service, model, go_on):
    job = service.ask()
    wait_until(lambda: len(model.prompts) == 2 and model.open_streams)

    service.call(service.store.cancel("query", job.id))

    wait_until(lambda: model.counts["abandoned"] == 1)
    assert service.types(job)[-1] == "cancelled"


def test_a_deadline_ends_a_stalled_run(service, model, go_on):
    job = service.ask(options={"timeout": 0.5})

    assert service.outcome(job).code == "deadline_exceeded"
    wait_until(lambda: not model.open_streams)


def test_a_second_question_on_a_thread_waits_and_is_given_the_first_turn(service, model, go_on):
    first = service.ask(thread_id="t")
    second = service.ask("And how many days of leave is that each year?", thread_id="t")
    service.trace(first, until="observation")
    assert service.job(second).status == "queued"

    go_on.set()

    assert service.outcome(second) == "answered"
    assert QUESTION in [text for role, text in model.prompts[-1].messages if role == "user"]
    assert len(service.call(service.store.threads.get(Owner(), "t")).turns) == 2


def test_the_job_and_its_turn_keep_the_redacted_question(service):
    secret = "AKIA" + "ABCDEFGHIJKLMNOP"
    job = service.ask(f"{QUESTION} My key is {secret}", thread_id="secret")

    question = service.job(job, wait=60).question
    assert question.startswith(QUESTION)
    assert secret not in question
    assert service.call(service.store.threads.get(Owner(), "secret")).turns[0].question == question


def test_a_throttled_model_is_waited_out_and_new_jobs_are_held_back(service, model):
    model.play(fail(429))
    started = [service.ask() for _ in range(3)]
    for job in started:
        service.trace(job, until="waiting")

    held_back = service.ask()
    service.trace(held_back, until="waiting")
    assert service.job(held_back).status == "queued"
    model.play([SEARCH, ANSWER])

    assert {service.outcome(job) for job in [*started, held_back]} == {"answered"}


def test_a_failure_gives_its_cause_without_a_secret(service, model):
    model.play(fail(400, f"No such model for sesame-1234. {FACT}"))
    job = service.ask()

    error = service.outcome(job)
    assert "No such model" in error.message
    assert "sesame" not in f"{service.trace(job)} {service.workers[0].log.read_text()}"


@pytest.mark.parametrize(("queue", "status"), [("queries", 0), ("ingest", 1)])
def test_the_health_check_passes_where_a_worker_runs(service, queue, status):
    check = [sys.executable, "-P", "-m", "workers.health", queue]

    assert subprocess.run(check, env=service.workers[0].environment).returncode == status
