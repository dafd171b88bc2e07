"""Every reader gets the whole trace, whenever it comes and however slowly it reads."""

import asyncio
import json

import pytest

from citeloop.errors import UnavailableError
from citeloop.events import ThoughtEvent, parse_event
from citeloop.jobs.feed import PAGE
from tests.jobs.conftest import RESULT, eventually
from tests.processes import RedisServer
from workers.query.answer import write_answer


def thoughts(count):
    return [ThoughtEvent(step=1, text=f'"{n}"\n') for n in range(count)]


async def test_early_and_late_readers_get_the_same_events(rig):
    query = await rig.ask()
    early = asyncio.create_task(rig.trace(query.id))
    task = await rig.start()
    for thought in thoughts(30):
        await task.record([thought])
    await write_answer(task, RESULT, "?")

    late = await rig.trace(query.id)
    assert await early == late
    assert [event["seq"] for event in late] == list(range(1, 34))
    assert {parse_event(json.dumps(event)).job_id for event in late} == {query.id}


@pytest.mark.parametrize(("after", "seqs"), [(1, [2, 3]), (3, []), (10**30, [])])
async def test_a_reader_goes_on_from_its_last_seq(rig, after, seqs):
    query = await rig.ask()
    await rig.answer_next()

    assert [event["seq"] for event in await rig.trace(query.id, after=after)] == seqs


async def test_a_stalled_reader_holds_nobody_up_and_misses_nothing(rig):
    query = await rig.ask()
    stalled = rig.store.follow("query", query.id)
    await anext(stalled)
    task = await rig.start()
    await anext(stalled)

    await task.record(thoughts(5 * PAGE))
    await write_answer(task, RESULT, "?")

    last = len(await rig.trace(query.id))
    assert [seq async for seq, _ in stalled] == list(range(3, last + 1))


async def test_events_are_published_and_all_readers_share_one_subscription(make_rig, tmp_path):
    with RedisServer(tmp_path) as server:
        rig = make_rig(redis_url=server.url)
        queries = [await rig.ask() for _ in range(150)]
        readers = [asyncio.create_task(rig.trace(query.id)) for query in queries]
        await eventually(lambda: asyncio.to_thread(rig.redis.pubsub_numpat))
        assert len(rig.redis.client_list("pubsub")) == 1

        with rig.redis.pubsub() as outsider:
            outsider.psubscribe("*")
            outsider.get_message(timeout=30)
            for _ in queries:
                await rig.answer_next()
            assert json.loads(outsider.get_message(timeout=30)["data"])["type"] == "started"
        assert {trace[-1]["type"] for trace in await asyncio.gather(*readers)} == {"answer"}


async def test_jobs_runs_and_readers_survive_a_kill_of_redis(make_rig, tmp_path):
    with RedisServer(tmp_path) as server:
        rig = make_rig(redis_url=server.url)
        running = await rig.ask()
        task = await rig.start()
        reader = rig.store.follow("query", running.id)
        await anext(reader)
        accepted = await asyncio.gather(*(rig.ask() for _ in range(50)))

        server.kill()
        answering = asyncio.create_task(write_answer(task, RESULT, "?"))
        await asyncio.to_thread(server.start)

        assert [seq async for seq, _ in reader] == [2, 3]
        assert set(rig.waiting()) == {query.id for query in accepted}
        await answering


async def test_a_reader_is_told_when_redis_stays_down(make_rig, tmp_path):
    with RedisServer(tmp_path) as server:
        rig = make_rig(redis_url=server.url, outage_patience=0)
        query = await rig.ask()

    with pytest.raises(UnavailableError):
        await rig.trace(query.id)
