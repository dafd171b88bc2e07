"""What the first release kept in Redis still opens, and its unfinished jobs still end.

If a change of format fails these tests, write a migration. Never make `jobs-1.json` again.
"""

import contextlib
import json
from pathlib import Path

import pytest

from citeloop import Client
from citeloop.knowledge.sync import Indexer, sync_folder
from citeloop.schemas import IndexRequest
from tests.processes import Api, RedisServer
from tests.standins import ScriptedModel, call, cite
from tests.stored.make_jobs import FACT, HALF_INDEXED, INDEXED, KEY, QUESTION, SETTINGS, write
from tests.stored.redis_dump import restore
from tests.workers.forked import ForkedWorker

FROZEN = json.loads((Path(__file__).parent / "jobs-1.json").read_text())
IDS = FROZEN["ids"]


@pytest.fixture(scope="module")
def model():
    with ScriptedModel([call("vector_search", query=QUESTION), cite(FACT)]) as model:
        yield model


@pytest.fixture(scope="module")
def client(make_settings, tmp_path_factory, chroma_url, model):
    """Today's service, started on the frozen Redis and on an index that matches it."""
    with RedisServer(tmp_path_factory.mktemp("redis")) as redis:
        restore(redis.url, FROZEN["keys"])
        settings = make_settings(
            redis_url=redis.url, chroma_url=chroma_url, **SETTINGS | model.settings()
        )
        write(settings.data, INDEXED)
        sync_folder(settings)
        write(settings.data, HALF_INDEXED)
        with contextlib.closing(Indexer(settings)) as indexer:
            indexer.plan(IndexRequest(), IDS["fanned out"])
        with (
            ForkedWorker(settings, "queries"),
            ForkedWorker(settings, "ingest"),
            Api(settings) as api,
            Client(api.url, KEY) as client,
        ):
            yield client


def ended(client, name):
    job = client.job(IDS[name], wait=200)
    assert job.status == "succeeded", job
    return job


def course(client, name):
    events = list(client.trace(IDS[name]))
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    return " ".join(event.type for event in events if event.type not in ("token", "notice"))


def test_a_finished_query_opens_with_its_trace_and_its_tool_result(client):
    query = ended(client, "answered")
    (citation,) = query.result.citations
    (observation,) = (event for event in client.trace(query) if event.type == "observation")

    assert (query.question, query.thread_id, query.attempts) == (QUESTION, "leave", 1)
    assert query.created_at <= query.started_at <= query.finished_at
    assert query.result.answer == "Staff get 31 days of leave each year [1]."
    assert (query.result.steps, query.result.usage.input_tokens) == (2, 200)
    assert client.read(citation.source).text[citation.start : citation.end] == FACT
    assert course(client, "answered") == "queued started thought action observation answer"
    assert FACT in client.observation(query, observation.call_id).text


def test_a_cancelled_query_and_a_finished_index_job_open(client):
    assert client.job(IDS["cancelled"]).error.code == "cancelled"
    assert course(client, "cancelled") == "queued cancelled"
    assert ended(client, "indexed").result.added == 1
    assert course(client, "indexed").endswith("progress indexed")


def test_every_job_is_listed_for_its_key(client):
    listed = client.queries().items + client.index_jobs().items
    assert {job.id for job in listed} >= set(IDS.values())


def test_an_idempotency_key_still_gives_its_first_job(client):
    again = client.submit(QUESTION, thread_id="leave", user="u1", idempotency_key="k1")
    assert again.id == IDS["answered"]


def test_a_queued_query_runs_with_its_options(client, model):
    assert ended(client, "queued").result.outcome == "answered"
    assert 0.25 in [prompt.temperature for prompt in model.prompts]


def test_a_query_in_mid_run_goes_on_from_its_checkpoint(client):
    result = ended(client, "in mid-run").result

    assert course(client, "in mid-run") == (
        "queued started thought action observation resumed judgement answer"
    )
    assert [citation.quote for citation in result.citations] == [FACT]
    assert (result.steps, result.usage.input_tokens) == (2, 300)


def test_a_query_that_waited_on_its_thread_runs_after_the_one_before(client):
    ended(client, "behind it")
    turns = client.thread("busy").turns
    assert [turn.query_id for turn in turns] == [IDS["in mid-run"], IDS["behind it"]]


def test_index_jobs_that_were_queued_or_fanned_out_end(client):
    assert ended(client, "queued to index").result.unchanged == 1
    result = ended(client, "fanned out").result
    assert (result.added, result.unchanged) == (1, 1)
    assert client.search("sauna", k=1).results[0].path == "sauna.md"


def test_a_thread_opens_and_a_follow_up_is_given_its_turn_and_its_evidence(client, model):
    assert [thread.id for thread in client.threads("u1").items] == ["leave"]
    question = "And how many days of leave is that each year?"

    follow_up = client.ask(question, thread_id="leave", user="u1")

    first_prompt = next(prompt for prompt in model.prompts if prompt.question == question)
    assert first_prompt.messages[:2] == [
        ("user", QUESTION),
        ("assistant", "Staff get 31 days of leave each year [1]."),
    ]
    assert follow_up.result.outcome == "answered"
    turns = client.thread("leave", "u1").turns
    assert [turn.query_id for turn in turns] == [IDS["answered"], follow_up.id]
