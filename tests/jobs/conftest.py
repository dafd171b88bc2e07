import asyncio
import json

import pytest
import redis

from citeloop.jobs.connection import RedisConnection, key_prefix
from citeloop.jobs.messages import celery_queue
from citeloop.jobs.store import JobStore
from citeloop.jobs.task import SUSPECT_AFTER, Task
from citeloop.schemas import IndexRequest, QueryRequest, QueryResult
from workers.query.answer import write_answer

RESULT = QueryResult(outcome="answered", answer="Blue [1].", steps=2)


async def eventually(condition):
    async with asyncio.timeout(60):
        while not (value := await condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return value


class JobRig:
    """A store, and a worker's side of it that the test drives by hand."""

    def __init__(self, settings):
        self.settings = settings
        self.store = JobStore(settings)
        self.connection = RedisConnection(settings)
        self.redis = redis.Redis.from_url(settings.redis_url, decode_responses=True)

    async def ask(self, question="What colour?", key="", idempotency_key=None, **fields):
        request = QueryRequest(question=question, **fields)
        return await self.store.submit_query(request, key, idempotency_key)

    async def index(self):
        return await self.store.submit_index(IndexRequest())

    def waiting(self, queue="queries"):
        """The ids in the Celery queue, the next one first."""
        messages = self.redis.lrange(celery_queue(self.settings, queue), 0, -1)
        return [json.loads(message)["headers"]["id"] for message in reversed(messages)]

    def pop(self, queue="queries"):
        message = json.loads(self.redis.rpop(celery_queue(self.settings, queue)))
        return Task(self.settings, self.connection, queue, message["headers"]["id"])

    async def start(self, queue="queries"):
        task = self.pop(queue)
        task.lease = await task.acquire()
        await task.start()
        return task

    async def answer_next(self, question="What colour?"):
        task = await self.start()
        await write_answer(task, RESULT, question)
        return task

    async def beat(self, *tasks, queue="queries"):
        held = {task.lease_token: task.id for task in tasks}
        return await self.connection.run(
            "heartbeat", queue=queue, worker="test", tasks=held, suspect_after=SUSPECT_AFTER
        )

    async def recovered(self, queue="queries"):
        """Beat until a lease has lapsed and its task is enqueued again."""

        async def enqueued():
            await self.beat(queue=queue)
            return self.waiting(queue)

        return await eventually(enqueued)

    async def trace(self, job_id, kind="query", after=0):
        events = self.store.follow(kind, job_id, after=after)
        return [json.loads(text) async for _, text in events]

    async def types(self, job_id, kind="query"):
        return [event["type"] for event in await self.trace(job_id, kind)]

    def stored(self):
        prefix = key_prefix(self.settings)
        return {key.removeprefix(prefix): key for key in self.redis.scan_iter(f"{prefix}*")}

    async def aclose(self):
        await self.store.aclose()
        await self.connection.aclose()
        self.redis.close()


@pytest.fixture
async def make_rig(make_settings, redis_url):
    rigs = []

    def make(**overrides):
        rigs.append(JobRig(make_settings(**{"redis_url": redis_url} | overrides)))
        return rigs[-1]

    yield make
    for rig in rigs:
        await rig.aclose()


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture
def short_leases(make_rig):
    """A rig whose leases lapse after a fifth of a second, which the settings would not allow."""
    rig = make_rig()
    rig.connection = RedisConnection(rig.settings.model_copy(update={"lease": 0.2}))
    return rig
