"""Accepting, reading, cancelling and expiring jobs."""

import asyncio
import json

import pytest
from celery import Celery

from citeloop.errors import (
    ConfigurationError,
    ConflictError,
    InvalidInputError,
    NotFoundError,
    OverloadedError,
    UnavailableError,
)
from citeloop.jobs.messages import celery_queue
from citeloop.jobs.store import JobStore
from citeloop.jobs.task import TaskStopped
from citeloop.stack.ports import free_port
from tests.jobs.conftest import RESULT, eventually
from workers.query.answer import write_answer


async def test_an_accepted_query_is_recorded_and_enqueued(rig):
    query = await rig.ask("Was ist “blau”?\x00 🙂")

    assert (query.status, query.attempts) == ("queued", 0)
    assert await rig.store.get("query", query.id) == query
    assert query.question == "Was ist “blau”?\x00 🙂"
    assert rig.waiting() == [query.id]


async def test_an_index_job_has_a_queue_of_its_own(rig):
    job = await rig.index()

    assert (rig.waiting("ingest"), rig.waiting("queries")) == ([job.id], [])


async def test_the_message_is_json_that_celery_reads(rig):
    query = await rig.ask()

    with Celery(broker=rig.settings.redis_url).connection() as connection:
        message = connection.channel().basic_get(celery_queue(rig.settings, "queries"), no_ack=True)

    assert (message.content_type, message.headers["task"]) == ("application/json", "citeloop.query")
    assert message.payload[0] == [query.id]


async def test_a_concluded_query_keeps_only_the_redacted_question(rig):
    query = await rig.ask("Is hunter2 safe?", thread_id="t")
    await rig.answer_next("Is ******* safe?")

    ended = await rig.store.get("query", query.id)
    assert (ended.status, ended.question, ended.result) == ("succeeded", "Is ******* safe?", RESULT)
    read = {
        "hash": rig.redis.hgetall,
        "list": lambda key: rig.redis.lrange(key, 0, -1),
        "stream": rig.redis.xrange,
        "zset": lambda key: rig.redis.zrange(key, 0, -1),
    }
    stored = [read[rig.redis.type(key)](key) for key in rig.stored().values()]
    assert "hunter2" not in str(stored)


async def test_a_key_sees_only_its_own_jobs(rig):
    query = await rig.ask(key="ann")

    assert (await rig.store.list("query", "bob")).items == []
    for look in (rig.store.get, rig.store.cancel):
        with pytest.raises(NotFoundError):
            await look("query", query.id, "bob")
    with pytest.raises(NotFoundError):
        await anext(rig.store.follow("query", query.id, "bob"))
    with pytest.raises(NotFoundError):
        await rig.store.get("index", query.id, "ann")


@pytest.mark.parametrize("job_id", ["", "nonsense", "f" * 32, "\ud800", "a:b*"])
async def test_an_unknown_id_is_not_found(rig, job_id):
    with pytest.raises(NotFoundError) as raised:
        await rig.store.get("query", job_id)
    assert raised.value.code == "not_found"


async def test_lists_are_paged_newest_first(rig):
    ids = [(await rig.ask()).id for _ in range(5)]

    first = await rig.store.list("query", limit=3)
    second = await rig.store.list("query", cursor=first.next, limit=3)

    assert [job.id for job in first.items + second.items] == ids[::-1]
    assert second.next is None
    with pytest.raises(InvalidInputError) as raised:
        await rig.store.list("query", cursor="(1")
    assert raised.value.code == "invalid_cursor"


async def test_one_idempotency_key_gives_one_job_even_in_a_race(rig):
    queries = await asyncio.gather(*(rig.ask(idempotency_key="k") for _ in range(20)))

    assert {query.id for query in queries} == set(rig.waiting())
    assert len(rig.waiting()) == 1


async def test_an_idempotency_key_with_another_body_is_refused(rig):
    await rig.ask("One?", idempotency_key="k")

    with pytest.raises(ConflictError):
        await rig.ask("Two?", idempotency_key="k")
    await rig.ask("Two?", key="another API key", idempotency_key="k")


async def test_a_full_queue_refuses_more_until_one_starts(make_rig):
    rig = make_rig(max_queued_jobs=1)
    first = await rig.ask(idempotency_key="k")

    with pytest.raises(OverloadedError) as raised:
        await rig.ask()
    assert raised.value.retry_after
    assert await rig.ask(idempotency_key="k") == first
    await rig.start()
    await rig.ask()


async def test_a_wait_ends_with_the_job_or_runs_out(rig):
    query = await rig.ask()
    assert (await rig.store.get("query", query.id, wait=0.05)).status == "queued"

    waiting = asyncio.create_task(rig.store.get("query", query.id, wait=600))
    await rig.answer_next()
    assert (await asyncio.wait_for(waiting, 10)).status == "succeeded"


async def test_a_cancelled_job_leaves_the_queue(rig):
    query = await rig.ask()

    cancelled = await rig.store.cancel("query", query.id)

    assert (cancelled.status, cancelled.error.code) == ("cancelled", "cancelled")
    assert rig.waiting() == []
    assert await rig.types(query.id) == ["queued", "cancelled"]


async def test_a_cancelled_run_cannot_answer(rig):
    query = await rig.ask()
    task = await rig.start()

    await rig.store.cancel("query", query.id)

    with pytest.raises(TaskStopped):
        await write_answer(task, RESULT, "?")
    assert await rig.types(query.id) == ["queued", "started", "cancelled"]


async def test_cancelling_an_ended_job_changes_nothing(rig):
    query = await rig.ask()
    await rig.answer_next()

    assert (await rig.store.cancel("query", query.id)).status == "succeeded"


async def test_a_whole_tool_result_is_kept(rig):
    query = await rig.ask()
    await (await rig.start()).record([], observations={"c1": "long " * 9999 + "\ud800"})

    assert (await rig.store.observation(query.id, "c1")).text == "long " * 9999 + "?"
    with pytest.raises(NotFoundError):
        await rig.store.observation(query.id, "c2")


async def test_ended_jobs_expire_whole_and_their_subscribers_are_told(make_rig):
    rig = make_rig(job_retention=1, thread_retention=1)
    query = await rig.ask(thread_id="t", idempotency_key="k")
    task = await rig.start()
    await task.record([], checkpoint="state", observations={"c1": "text"})
    await write_answer(task, RESULT, "?")
    unfinished = await rig.index()

    async def only_the_unfinished_is_left():
        await rig.beat()
        return len([name for name in rig.stored() if name.startswith("listing")]) == 1

    await eventually(only_the_unfinished_is_left)
    with pytest.raises(NotFoundError) as raised:
        await rig.trace(query.id)
    assert raised.value.code == "job_expired"
    assert {name.split(":")[0] for name in rig.stored() if unfinished.id not in name} == {
        *("ingest", "offers", "queued", "queued-by", "listing"),  # The unfinished job's.
        *("metrics", "workers", "pulse", "usage"),
    }


async def test_a_record_of_a_newer_format_is_refused(rig):
    query = await rig.ask()
    rig.redis.hset(rig.stored()[f"job:{query.id}"], "format", 2)

    with pytest.raises(ConfigurationError, match="newer version"):
        await rig.store.get("query", query.id)


async def test_knowledge_bases_share_a_redis_and_nothing_else(make_rig):
    one, other = make_rig(), make_rig()
    query = await one.ask()

    assert other.waiting() == []
    with pytest.raises(NotFoundError):
        await other.store.get("query", query.id)


async def test_with_redis_down_the_error_gives_its_address_but_no_password(make_rig):
    port = free_port()
    rig = make_rig(redis_url=f"redis://:sesame@127.0.0.1:{port}/0")

    with pytest.raises(UnavailableError, match=f"127.0.0.1:{port}") as raised:
        await rig.ask()
    assert "sesame" not in str(raised.value)
    assert "sesame" not in json.dumps((await rig.store.readiness()).problems["redis"])


@pytest.mark.parametrize(
    "rest", ["127.0.0.1:port/0", ":sesame/1@127.0.0.1", "127.0.0.1?db=x", "127.0.0.1?colour=red"]
)
def test_a_malformed_redis_url_is_refused_at_the_start_without_showing_it(make_settings, rest):
    with pytest.raises(ConfigurationError, match="CITELOOP_REDIS_URL") as raised:
        JobStore(make_settings(redis_url=f"redis://{rest}"))
    assert "sesame" not in str(raised.value)
