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
from citeloop.jobs.messages import QUERY_TASK, celery_queue
from citeloop.jobs.store import JobStore
from citeloop.jobs.task import TaskStopped
from citeloop.stack.ports import free_port
from tests.jobs.conftest import RESULT, eventually


async def test_an_accepted_query_is_recorded_and_enqueued(desk):
    query = await desk.ask("Was ist “blau”?\x00 🙂")

    assert (query.status, query.attempts) == ("queued", 0)
    assert await desk.store.get("query", query.id) == query
    assert query.question == "Was ist “blau”?\x00 🙂"
    assert desk.waiting() == [query.id]


async def test_an_index_job_has_a_queue_of_its_own(desk):
    job = await desk.index()

    assert (desk.waiting("ingest"), desk.waiting("queries")) == ([job.id], [])


async def test_the_message_is_json_that_celery_reads(desk):
    query = await desk.ask()

    with Celery(broker=desk.settings.redis_url).connection() as connection:
        message = connection.channel().basic_get(
            celery_queue(desk.settings, "queries"), no_ack=True
        )

    assert (message.content_type, message.headers["task"]) == ("application/json", QUERY_TASK)
    assert message.payload[0] == [query.id]


async def test_a_concluded_query_keeps_only_the_redacted_question(desk):
    query = await desk.ask("Is hunter2 safe?", thread_id="t")
    await desk.answer_next("Is ******* safe?")

    ended = await desk.store.get("query", query.id)
    assert (ended.status, ended.question, ended.result) == ("succeeded", "Is ******* safe?", RESULT)
    read = {
        "hash": desk.redis.hgetall,
        "list": lambda key: desk.redis.lrange(key, 0, -1),
        "stream": desk.redis.xrange,
        "zset": lambda key: desk.redis.zrange(key, 0, -1),
    }
    stored = [read[desk.redis.type(key)](key) for key in desk.stored().values()]
    assert "hunter2" not in str(stored)


async def test_a_key_sees_only_its_own_jobs(desk):
    query = await desk.ask(key="ann")

    assert (await desk.store.list("query", "bob")).items == []
    for look in (desk.store.get, desk.store.cancel):
        with pytest.raises(NotFoundError):
            await look("query", query.id, "bob")
    with pytest.raises(NotFoundError):
        await anext(desk.store.follow("query", query.id, "bob"))
    with pytest.raises(NotFoundError):
        await desk.store.get("index", query.id, "ann")


@pytest.mark.parametrize("job_id", ["", "nonsense", "f" * 32, "\ud800", "a:b*"])
async def test_an_unknown_id_is_not_found(desk, job_id):
    with pytest.raises(NotFoundError) as raised:
        await desk.store.get("query", job_id)
    assert raised.value.code == "not_found"


async def test_lists_are_paged_newest_first(desk):
    ids = [(await desk.ask()).id for _ in range(5)]

    first = await desk.store.list("query", limit=3)
    second = await desk.store.list("query", cursor=first.next, limit=3)

    assert [job.id for job in first.items + second.items] == ids[::-1]
    assert second.next is None
    with pytest.raises(InvalidInputError) as raised:
        await desk.store.list("query", cursor="(1")
    assert raised.value.code == "invalid_cursor"


async def test_one_idempotency_key_gives_one_job_even_in_a_race(desk):
    queries = await asyncio.gather(*(desk.ask(idempotency_key="k") for _ in range(20)))

    assert {query.id for query in queries} == set(desk.waiting())
    assert len(desk.waiting()) == 1


async def test_an_idempotency_key_with_another_body_is_refused(desk):
    await desk.ask("One?", idempotency_key="k")

    with pytest.raises(ConflictError):
        await desk.ask("Two?", idempotency_key="k")
    await desk.ask("Two?", key="another API key", idempotency_key="k")


async def test_a_full_queue_refuses_more_until_one_starts(make_desk):
    desk = make_desk(max_queued_jobs=1)
    first = await desk.ask(idempotency_key="k")

    with pytest.raises(OverloadedError) as raised:
        await desk.ask()
    assert raised.value.retry_after
    assert await desk.ask(idempotency_key="k") == first
    await desk.start()
    await desk.ask()


async def test_a_wait_ends_with_the_job_or_runs_out(desk):
    query = await desk.ask()
    assert (await desk.store.get("query", query.id, wait=0.05)).status == "queued"

    waiting = asyncio.create_task(desk.store.get("query", query.id, wait=600))
    await desk.answer_next()
    assert (await asyncio.wait_for(waiting, 10)).status == "succeeded"


async def test_a_cancelled_job_leaves_the_queue(desk):
    query = await desk.ask()

    cancelled = await desk.store.cancel("query", query.id)

    assert (cancelled.status, cancelled.error.code) == ("cancelled", "cancelled")
    assert desk.waiting() == []
    assert await desk.types(query.id) == ["queued", "cancelled"]


async def test_a_cancelled_run_cannot_answer(desk):
    query = await desk.ask()
    task = await desk.start()

    await desk.store.cancel("query", query.id)

    with pytest.raises(TaskStopped):
        await task.answer(RESULT, "?")
    assert await desk.types(query.id) == ["queued", "started", "cancelled"]


async def test_cancelling_an_ended_job_changes_nothing(desk):
    query = await desk.ask()
    await desk.answer_next()

    assert (await desk.store.cancel("query", query.id)).status == "succeeded"


async def test_a_whole_tool_result_is_kept(desk):
    query = await desk.ask()
    await (await desk.start()).record([], observations={"c1": "long " * 9999 + "\ud800"})

    assert (await desk.store.observation(query.id, "c1")).text == "long " * 9999 + "?"
    with pytest.raises(NotFoundError):
        await desk.store.observation(query.id, "c2")


async def test_ended_jobs_expire_whole_and_their_subscribers_are_told(make_desk):
    desk = make_desk(job_retention=1, thread_retention=1)
    query = await desk.ask(thread_id="t", idempotency_key="k")
    task = await desk.start()
    await task.record([], checkpoint="state", observations={"c1": "text"})
    await task.answer(RESULT, "?")
    unfinished = await desk.index()

    async def only_the_unfinished_is_left():
        await desk.beat()
        return len([name for name in desk.stored() if name.startswith("listing")]) == 1

    await eventually(only_the_unfinished_is_left)
    with pytest.raises(NotFoundError) as raised:
        await desk.trace(query.id)
    assert raised.value.code == "job_expired"
    assert {name.split(":")[0] for name in desk.stored() if unfinished.id not in name} == {
        *("ingest", "offers", "queued", "listing"),  # The unfinished job's.
        *("metrics", "workers", "pulse"),
    }


async def test_a_record_of_a_newer_format_is_refused(desk):
    query = await desk.ask()
    desk.redis.hset(desk.stored()[f"job:{query.id}"], "format", 2)

    with pytest.raises(ConfigurationError, match="newer version"):
        await desk.store.get("query", query.id)


async def test_knowledge_bases_share_a_redis_and_nothing_else(make_desk):
    one, other = make_desk(), make_desk()
    query = await one.ask()

    assert other.waiting() == []
    with pytest.raises(NotFoundError):
        await other.store.get("query", query.id)


async def test_with_redis_down_the_error_gives_its_address_but_no_password(make_desk):
    port = free_port()
    desk = make_desk(redis_url=f"redis://:sesame@127.0.0.1:{port}/0")

    with pytest.raises(UnavailableError, match=f"127.0.0.1:{port}") as raised:
        await desk.ask()
    assert "sesame" not in str(raised.value)
    assert "sesame" not in json.dumps((await desk.store.readiness()).problems["redis"])


@pytest.mark.parametrize(
    "rest", ["127.0.0.1:port/0", ":sesame/1@127.0.0.1", "127.0.0.1?db=x", "127.0.0.1?colour=red"]
)
def test_a_malformed_redis_url_is_refused_at_the_start_without_showing_it(make_settings, rest):
    with pytest.raises(ConfigurationError, match="CITELOOP_REDIS_URL") as raised:
        JobStore(make_settings(redis_url=f"redis://{rest}"))
    assert "sesame" not in str(raised.value)
