"""Readiness, metrics and request rates."""

import pytest
from fakeredis import FakeAsyncRedis
from prometheus_client.parser import text_string_to_metric_families

from citeloop.errors import OverloadedError, UnavailableError
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.store import JobStore
from citeloop.schemas import QueryRequest, Usage
from tests.jobs.conftest import RESULT
from tests.processes import RedisServer
from workers.query.answer import write_answer


@pytest.fixture
def fake_store(make_settings):
    settings = make_settings()
    settings = settings.replace(redis_url="redis://unused")
    return JobStore(settings, RedisConnection(settings, FakeAsyncRedis(decode_responses=True)))


async def samples(store):
    families = text_string_to_metric_families((await store.metrics()).decode())
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


async def test_readiness_names_each_queue_that_has_no_worker(rig):
    await rig.beat(queue="queries")
    assert list((await rig.store.readiness()).problems) == ["worker-ingest"]

    await rig.beat(queue="ingest")
    readiness = await rig.store.readiness()
    assert (readiness.ready, readiness.warnings) == (True, [])


async def test_readiness_says_when_redis_cannot_keep_the_promise(make_rig, tmp_path):
    with RedisServer(tmp_path) as server:
        rig = make_rig(redis_url=server.url)
        rig.redis.config_set("appendfsync", "everysec")
        (syncing,) = (await rig.store.readiness()).warnings
        assert "everysec" in syncing

        rig.redis.config_set("appendonly", "no", "maxmemory-policy", "allkeys-lru")
        persistence, eviction = (await rig.store.readiness()).warnings
        assert "appendonly yes" in persistence
        assert "noeviction" in eviction

        rig.redis.config_set("maxmemory-policy", "noeviction", "maxmemory", 1)
        assert "out of memory" in (await rig.store.readiness()).problems["redis"]


async def test_readiness_does_without_the_commands_that_a_managed_redis_forbids(make_rig, tmp_path):
    with RedisServer(tmp_path) as server:
        rig = make_rig(redis_url=server.url)
        rig.redis.execute_command("ACL SETUSER default -config")
        readiness = await rig.store.readiness()
        assert ("redis" in readiness.problems, readiness.warnings) == (False, [])

        rig.redis.execute_command("ACL SETUSER default -info")
        assert "redis" not in (await rig.store.readiness()).problems


async def test_a_full_redis_refuses_new_jobs_and_lets_accepted_ones_end(make_rig, tmp_path):
    with RedisServer(tmp_path) as server:
        rig = make_rig(redis_url=server.url)
        answered, cancelled = await rig.ask(), await rig.ask()
        rig.redis.config_set("maxmemory", 1)

        with pytest.raises(UnavailableError, match="memory"):
            await rig.ask()
        await rig.beat()
        await rig.store.rates.count_request("ann", per_minute=1)
        await rig.store.cancel("query", cancelled.id)
        await rig.answer_next()

        assert (await rig.store.get("query", answered.id)).status == "succeeded"


async def test_metrics_count_outcomes_tokens_and_waits(rig):
    await rig.ask()
    await rig.store.cancel("query", (await rig.ask()).id)
    result = RESULT.model_copy(update={"usage": Usage(input_tokens=70, output_tokens=5)})
    await write_answer(await rig.start(), result, "?")

    found = await samples(rig.store)
    assert found["citeloop_jobs_total", "query", "answered"] == 1
    assert found["citeloop_jobs_total", "query", "cancelled"] == 1
    assert found["citeloop_tokens_total", "input"] == 70
    assert found["citeloop_queue_wait_seconds_count", "queries"] == 1
    assert found["citeloop_jobs_running", "queries"] == 0


async def test_metrics_show_the_depth_of_each_queue(fake_store):
    await fake_store.submit_query(QueryRequest(question="Why?"))

    found = await samples(fake_store)
    assert [found["citeloop_queue_depth", queue] for queue in ("queries", "ingest")] == [1, 0]


async def test_each_caller_has_a_rate_of_its_own(fake_store):
    for caller in ("ann", "ann", "bob"):
        await fake_store.rates.count_request(caller, per_minute=2)

    with pytest.raises(OverloadedError) as raised:
        await fake_store.rates.count_request("ann", per_minute=2)
    assert 1 <= raised.value.retry_after <= 60
