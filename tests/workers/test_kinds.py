"""Registering a kind is all that the store and a worker need to run its jobs."""

import asyncio
import contextlib
import json
import sys
from unittest import mock

import pytest

from citeloop.jobs.kinds import KINDS, register
from citeloop.jobs.store import JobStore
from citeloop.schemas import IndexRequest
from tests.workers.forked import ForkedWorker
from tests.workers.word_count import WORD_COUNT, WordCount


@pytest.fixture
async def store(settings):
    with mock.patch.dict(KINDS):
        register(WORD_COUNT)
        async with contextlib.aclosing(JobStore(settings)) as store:
            yield store


def worker_with_one_slot(settings):
    worker = ForkedWorker(settings.replace(ingest_concurrency=1), "ingest")
    worker.command = [sys.executable, "-m", "tests.workers.word_count"]
    return worker


async def test_a_third_kind_fans_out_beside_another_and_its_parent_holds_no_slot(settings, store):
    (settings.data / "tide.txt").write_text("The tide turns.")
    counting = await store.submit("word_count", json.dumps(["one two", "", "three four five"]))
    indexing = await store.submit_index(IndexRequest())

    with worker_with_one_slot(settings):
        async with asyncio.timeout(200):
            trace = [json.loads(text) async for _, text in store.follow("word_count", counting.id)]
        indexed = await store.get("index", indexing.id, wait=200)

    assert [event["type"] for event in trace] == ["queued", "started", "counted"]
    (counted,) = (await store.list("word_count")).items
    assert counted.result == WordCount(words=5, errors=["This text is empty."])
    assert indexed.result.added == 1
    assert b'citeloop_jobs_total{kind="word_count",outcome="counted"} 1' in await store.metrics()


async def test_a_queues_depth_counts_the_jobs_of_all_its_kinds(store):
    job = await store.submit("word_count", "[]")
    await store.submit_index(IndexRequest())
    assert b'citeloop_queue_depth{queue="ingest"} 2' in await store.metrics()

    await store.cancel("word_count", job.id)
    assert b'citeloop_queue_depth{queue="ingest"} 1' in await store.metrics()
