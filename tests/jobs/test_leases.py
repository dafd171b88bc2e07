"""Who may run a task, and what happens when its worker falls silent."""

import time

import pytest

from citeloop.errors import InvalidInputError, UnavailableError
from citeloop.events import ProgressEvent, ThoughtEvent
from citeloop.jobs.connection import Connection
from citeloop.jobs.task import Task, TaskStopped
from citeloop.schemas import IndexResult
from tests.jobs.conftest import RESULT, eventually

THOUGHT = ThoughtEvent(step=1, text="Hm.")


async def test_a_second_delivery_is_refused(desk):
    query = await desk.ask()
    await desk.start()

    with pytest.raises(TaskStopped):
        await Task(desk.settings, desk.connection, "queries", query.id).claim()


async def test_a_task_whose_job_was_evicted_is_dropped(desk):
    query = await desk.ask()
    desk.redis.delete(desk.stored()[f"job:{query.id}"])

    with pytest.raises(TaskStopped):
        await desk.start()
    assert f"task:{query.id}" not in desk.stored()


async def test_a_lapsed_lease_resumes_from_the_checkpoint_and_fences_the_old_holder(hasty):
    query = await hasty.ask()
    frozen = await hasty.start()
    await frozen.record([THOUGHT], checkpoint="step 1")

    await hasty.recovered()
    heir = await hasty.start()

    assert heir.claimed.checkpoint == "step 1"
    assert await hasty.beat(frozen, heir) == [frozen.holder]
    for write in (frozen.record([THOUGHT]), frozen.answer(RESULT, "?"), frozen.hand_over()):
        with pytest.raises(TaskStopped):
            await write
    await heir.answer(RESULT, "?")
    assert await hasty.types(query.id) == ["queued", "started", "thought", "resumed", "answer"]
    assert (await hasty.store.get("query", query.id)).attempts == 2


async def test_a_renewed_lease_outlasts_one_that_is_not(hasty):
    await hasty.ask()
    silent = await hasty.ask()
    healthy, _ = await hasty.start(), await hasty.start()

    async def offered():
        await hasty.beat(healthy)
        return hasty.waiting()

    assert await eventually(offered) == [silent.id]


async def test_after_a_silence_of_redis_healthy_workers_keep_their_tasks(hasty):
    await hasty.ask()
    task = await hasty.start()
    time.sleep(0.3)  # noqa: ASYNC251 - nothing may reach Redis for longer than the lease

    await hasty.beat()

    assert await hasty.beat(task) == []


async def test_a_message_that_was_popped_and_never_claimed_comes_back(hasty):
    lost, kept = await hasty.ask(), await hasty.ask()
    hasty.pop()

    async def both_wait():
        await hasty.beat()
        return len(hasty.waiting()) > 1

    await eventually(both_wait)
    assert hasty.waiting() == [lost.id, kept.id]


async def test_a_write_whose_reply_was_lost_counts_once(desk):
    class LosesFirstReplies(Connection):
        lose = False

        async def run(self, operation, **arguments):
            reply = await super().run(operation, **arguments)
            self.lose = not self.lose
            if self.lose:
                raise UnavailableError("Redis went away.")
            return reply

    query = await desk.ask()
    desk.connection = LosesFirstReplies(desk.settings)
    task = await desk.start()
    await task.record([THOUGHT])
    with pytest.raises(TaskStopped):
        await task.answer(RESULT, "?")

    assert await desk.types(query.id) == ["queued", "started", "thought", "answer"]


async def test_a_task_that_is_handed_over_goes_first_and_is_no_suspect(desk):
    started, _ = await desk.ask(), await desk.ask()
    for _ in range(3):
        await (await desk.start()).hand_over()

    task = await desk.start()
    assert (task.id, task.claimed.is_suspect) == (started.id, False)


async def test_only_crashes_with_no_new_checkpoint_make_a_suspect(hasty):
    await hasty.ask()
    suspicions = []
    for checkpoint in ("one", "two", "two", "two", "two"):
        task = await hasty.start()
        suspicions.append(task.claimed.is_suspect)
        await task.record([], checkpoint=checkpoint)
        await hasty.recovered()

    assert suspicions == [False, False, False, False, True]


async def test_a_crash_apart_fails_only_a_task_that_was_alone(desk):
    query = await desk.ask()
    await (await desk.start()).crashed_apart(alone=False)
    task = await desk.start()
    assert task.claimed.splits == 1

    await task.crashed_apart(alone=True)
    assert (await desk.store.get("query", query.id)).error.code == "worker_crashed"


async def test_a_task_that_takes_the_whole_worker_down_every_time_fails_in_the_end(hasty):
    query = await hasty.ask()

    async def ended():
        if hasty.waiting():
            await hasty.start()
        await hasty.beat()
        return (await hasty.store.get("query", query.id)).error

    assert (await eventually(ended)).code == "worker_crashed"


@pytest.mark.parametrize(("patience", "status"), [(30, "running"), (0, "failed")])
async def test_an_outage_is_waited_out_while_patience_lasts(make_desk, patience, status):
    desk = make_desk(outage_patience=patience)
    query = await desk.ask()

    await (await desk.start()).postpone(UnavailableError("Chroma is down."))

    assert (await desk.store.get("query", query.id)).status == status


async def test_a_job_goes_on_when_all_its_batches_have_ended(hasty):
    job = await hasty.index()
    await (await hasty.start("ingest")).fan_out(["a", "b", "c"], "planned")
    a, b, c = [await hasty.start("ingest") for _ in "abc"]
    await a.progress(ProgressEvent(done=2, total=6))
    await a.finish_batch("A")
    await b.fail(InvalidInputError("B is bad."))
    await c.progress(ProgressEvent(done=1, total=6))

    await hasty.recovered("ingest")
    c = await hasty.start("ingest")
    await c.progress(ProgressEvent(done=1, total=6))
    await c.progress(ProgressEvent(done=2, total=6))
    await c.finish_batch("C")

    root = await hasty.start("ingest")
    outcomes = await root.batch_outcomes()
    assert root.claimed.checkpoint == "planned"
    assert [(o.payload, o.result, o.error and o.error.message) for o in outcomes] == [
        ("a", "A", None),
        ("b", None, "B is bad."),
        ("c", "C", None),
    ]
    await root.indexed(IndexResult(added=4))
    trace = await hasty.trace(job.id, "index")
    assert [event["done"] for event in trace if event["type"] == "progress"] == [2, 3, 3, 4]
    assert [event["type"] for event in trace].count("resumed") == 1


async def test_cancelling_an_index_job_stops_all_its_batches(desk):
    job = await desk.index()
    await (await desk.start("ingest")).fan_out(["a", "b"], "planned")
    running = await desk.start("ingest")

    await desk.store.cancel("index", job.id)

    assert desk.waiting("ingest") == []
    assert await desk.beat(running, queue="ingest") == [running.holder]
    assert not [name for name in desk.stored() if name.startswith(("task", "batches", "leases"))]


async def test_a_small_index_job_overtakes_the_batches_of_a_large_one(desk):
    await desk.index()
    await (await desk.start("ingest")).fan_out(["a", "b"], "planned")
    await desk.index()
    await (await desk.start("ingest")).fan_out(["upload"], "planned")

    payloads = [(await desk.start("ingest")).claimed.payload for _ in range(3)]
    assert payloads == ["upload", "a", "b"]
