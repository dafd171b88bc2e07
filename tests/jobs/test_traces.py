"""Every reader gets the whole trace, whenever it comes and however slowly it reads."""

import asyncio
import json

import pytest

from citeloop.errors import UnavailableError
from citeloop.events import ThoughtEvent, parse_event
from citeloop.jobs.feed import PAGE
from tests.jobs.conftest import RESULT, eventually
from tests.processes import RedisServer


def thoughts(count):
    return [ThoughtEvent(step=1, text=f'"{n}"\n') for n in range(count)]


async def test_early_and_late_readers_get_the_same_events(desk):
    query = await desk.ask()
    early = asyncio.create_task(desk.trace(query.id))
    task = await desk.start()
    for thought in thoughts(30):
        await task.record([thought])
    await task.answer(RESULT, "?")

    late = await desk.trace(query.id)
    assert await early == late
    assert [event["seq"] for event in late] == list(range(1, 34))
    assert {parse_event(json.dumps(event)).job_id for event in late} == {query.id}


@pytest.mark.parametrize(("after", "seqs"), [(1, [2, 3]), (3, []), (10**30, [])])
async def test_a_reader_goes_on_from_its_last_seq(desk, after, seqs):
    query = await desk.ask()
    await desk.answer_next()

    assert [event["seq"] for event in await desk.trace(query.id, after=after)] == seqs


async def test_a_stalled_reader_holds_nobody_up_and_misses_nothing(desk):
    query = await desk.ask()
    stalled = desk.store.follow("query", query.id)
    await anext(stalled)
    task = await desk.start()
    await anext(stalled)

    await task.record(thoughts(5 * PAGE))
    await task.answer(RESULT, "?")

    last = len(await desk.trace(query.id))
    assert [seq async for seq, _ in stalled] == list(range(3, last + 1))


async def test_events_are_published_and_all_readers_share_one_subscription(make_desk, tmp_path):
    with RedisServer(tmp_path) as server:
        desk = make_desk(redis_url=server.url)
        queries = [await desk.ask() for _ in range(150)]
        readers = [asyncio.create_task(desk.trace(query.id)) for query in queries]
        await eventually(lambda: asyncio.to_thread(desk.redis.pubsub_numpat))
        assert len(desk.redis.client_list("pubsub")) == 1

        with desk.redis.pubsub() as outsider:
            outsider.psubscribe("*")
            outsider.get_message(timeout=30)
            for _ in queries:
                await desk.answer_next()
            assert json.loads(outsider.get_message(timeout=30)["data"])["type"] == "started"
        assert {trace[-1]["type"] for trace in await asyncio.gather(*readers)} == {"answer"}


async def test_jobs_runs_and_readers_survive_a_kill_of_redis(make_desk, tmp_path):
    with RedisServer(tmp_path) as server:
        desk = make_desk(redis_url=server.url)
        running = await desk.ask()
        task = await desk.start()
        reader = desk.store.follow("query", running.id)
        await anext(reader)
        accepted = await asyncio.gather(*(desk.ask() for _ in range(50)))

        server.kill()
        answering = asyncio.create_task(task.answer(RESULT, "?"))
        await asyncio.to_thread(server.start)

        assert [seq async for seq, _ in reader] == [2, 3]
        assert set(desk.waiting()) == {query.id for query in accepted}
        await answering


async def test_a_reader_is_told_when_redis_stays_down(make_desk, tmp_path):
    with RedisServer(tmp_path) as server:
        desk = make_desk(redis_url=server.url, outage_patience=0)
        query = await desk.ask()

    with pytest.raises(UnavailableError):
        await desk.trace(query.id)
