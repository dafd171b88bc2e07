"""Who may run a task, and what happens when its worker falls silent."""

import time

import pytest

from citeloop.errors import InvalidInputError, UnavailableError
from citeloop.events import IndexedEvent, ProgressEvent, ThoughtEvent
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.task import Task, TaskStopped
from citeloop.schemas import IndexResult
from tests.jobs.conftest import RESULT, eventually
from workers.query.answer import write_answer

THOUGHT = ThoughtEvent(step=1, text="Hm.")


async def test_a_second_delivery_is_refused(rig):
    query = await rig.ask()
    await rig.start()

    with pytest.raises(TaskStopped):
        await Task(rig.settings, rig.connection, "queries", query.id).acquire()


async def test_a_task_whose_job_was_evicted_is_dropped(rig):
    query = await rig.ask()
    rig.redis.delete(rig.stored()[f"job:{query.id}"])

    with pytest.raises(TaskStopped):
        await rig.start()
    assert f"task:{query.id}" not in rig.stored()


async def test_a_lapsed_lease_resumes_from_the_checkpoint_and_fences_the_old_token(short_leases):
    query = await short_leases.ask()
    frozen = await short_leases.start()
    await frozen.record([THOUGHT], checkpoint="step 1")

    await short_leases.recovered()
    successor = await short_leases.start()

    assert successor.lease.checkpoint == "step 1"
    assert await short_leases.beat(frozen, successor) == [frozen.lease_token]
    for write in (frozen.record([THOUGHT]), write_answer(frozen, RESULT, "?"), frozen.hand_over()):
        with pytest.raises(TaskStopped):
            await write
    await write_answer(successor, RESULT, "?")
    assert await short_leases.types(query.id) == [
        "queued",
        "started",
        "thought",
        "resumed",
        "answer",
    ]
    assert (await short_leases.store.get("query", query.id)).attempts == 2


async def test_a_renewed_lease_outlasts_one_that_is_not(short_leases):
    await short_leases.ask()
    silent = await short_leases.ask()
    healthy, _ = await short_leases.start(), await short_leases.start()

    async def enqueued():
        await short_leases.beat(healthy)
        return short_leases.waiting()

    assert await eventually(enqueued) == [silent.id]


async def test_after_a_silence_of_redis_healthy_workers_keep_their_tasks(short_leases):
    await short_leases.ask()
    task = await short_leases.start()
    time.sleep(0.3)  # noqa: ASYNC251 - nothing may reach Redis for longer than the lease

    await short_leases.beat()

    assert await short_leases.beat(task) == []


async def test_a_message_that_was_popped_and_never_leased_comes_back(short_leases):
    lost, kept = await short_leases.ask(), await short_leases.ask()
    short_leases.pop()

    async def both_wait():
        await short_leases.beat()
        return len(short_leases.waiting()) > 1

    await eventually(both_wait)
    assert short_leases.waiting() == [lost.id, kept.id]


async def test_a_write_whose_reply_was_lost_counts_once(rig):
    class LosesFirstReplies(RedisConnection):
        lose = False

        async def run(self, operation, **arguments):
            reply = await super().run(operation, **arguments)
            self.lose = not self.lose
            if self.lose:
                raise UnavailableError("Redis went away.")
            return reply

    query = await rig.ask()
    rig.connection = LosesFirstReplies(rig.settings)
    task = await rig.start()
    await task.record([THOUGHT])
    with pytest.raises(TaskStopped):
        await write_answer(task, RESULT, "?")

    assert await rig.types(query.id) == ["queued", "started", "thought", "answer"]


async def test_a_task_that_is_handed_over_goes_first_and_is_no_suspect(rig):
    started, _ = await rig.ask(), await rig.ask()
    for _ in range(3):
        await (await rig.start()).hand_over()

    task = await rig.start()
    assert (task.id, task.lease.is_suspect) == (started.id, False)


async def test_a_requeued_task_goes_last_and_shows_no_interruption(rig):
    long, other = await rig.ask(), await rig.ask()
    await (await rig.start()).requeue("page 3")

    first, second = await rig.start(), await rig.start()
    assert (first.id, second.id, second.lease.checkpoint) == (other.id, long.id, "page 3")
    await write_answer(second, RESULT, "?")
    assert await rig.types(long.id) == ["queued", "started", "answer"]


async def test_crashes_of_a_task_that_advances_make_no_suspect(short_leases):
    await short_leases.ask()
    for _ in range(2):
        await (await short_leases.start()).record([], advanced=True)
        await short_leases.recovered()

    assert not (await short_leases.start()).lease.is_suspect


async def test_only_crashes_with_no_new_checkpoint_make_a_suspect(short_leases):
    await short_leases.ask()
    suspicions = []
    for checkpoint in ("one", "two", "two", "two", "two"):
        task = await short_leases.start()
        suspicions.append(task.lease.is_suspect)
        await task.record([], checkpoint=checkpoint)
        await short_leases.recovered()

    assert suspicions == [False, False, False, False, True]


async def test_a_crash_in_isolation_fails_only_a_task_that_was_alone(rig):
    query = await rig.ask()
    await (await rig.start()).crashed_in_isolation(alone=False)
    task = await rig.start()
    assert task.lease.splits == 1

    await task.crashed_in_isolation(alone=True)
    assert (await rig.store.get("query", query.id)).error.code == "worker_crashed"


async def test_a_task_that_takes_the_whole_worker_down_every_time_fails_in_the_end(short_leases):
    query = await short_leases.ask()

    async def ended():
        if short_leases.waiting():
            await short_leases.start()
        await short_leases.beat()
        return (await short_leases.store.get("query", query.id)).error

    assert (await eventually(ended)).code == "worker_crashed"


@pytest.mark.parametrize(("patience", "status"), [(30, "running"), (0, "failed")])
async def test_an_outage_is_waited_out_while_patience_lasts(make_rig, patience, status):
    rig = make_rig(outage_patience=patience)
    query = await rig.ask()

    await (await rig.start()).postpone(UnavailableError("Chroma is down."))

    assert (await rig.store.get("query", query.id)).status == status


async def test_a_job_goes_on_when_all_its_batches_have_ended(short_leases):
    job = await short_leases.index()
    await (await short_leases.start("ingest")).fan_out(["a", "b", "c"], "planned")
    a, b, c = [await short_leases.start("ingest") for _ in "abc"]
    await a.progress(ProgressEvent(done=2, total=6))
    await a.finish_batch("A")
    await b.fail(InvalidInputError("B is bad."))
    await c.progress(ProgressEvent(done=1, total=6))

    await short_leases.recovered("ingest")
    c = await short_leases.start("ingest")
    await c.progress(ProgressEvent(done=1, total=6))
    await c.progress(ProgressEvent(done=2, total=6))
    await c.finish_batch("C")

    root = await short_leases.start("ingest")
    outcomes = await root.batch_outcomes()
    assert root.lease.checkpoint == "planned"
    assert [(o.payload, o.result, o.error and o.error.message) for o in outcomes] == [
        ("a", "A", None),
        ("b", None, "B is bad."),
        ("c", "C", None),
    ]
    result = IndexResult(added=4)
    await root.succeed(result, IndexedEvent(result=result), "indexed")
    trace = await short_leases.trace(job.id, "index")
    assert [event["done"] for event in trace if event["type"] == "progress"] == [2, 3, 3, 4]
    assert [event["type"] for event in trace].count("resumed") == 1


async def test_cancelling_an_index_job_stops_all_its_batches(rig):
    job = await rig.index()
    await (await rig.start("ingest")).fan_out(["a", "b"], "planned")
    running = await rig.start("ingest")

    await rig.store.cancel("index", job.id)

    assert rig.waiting("ingest") == []
    assert await rig.beat(running, queue="ingest") == [running.lease_token]
    assert not [name for name in rig.stored() if name.startswith(("task", "batches", "leases"))]


async def test_a_small_index_job_overtakes_the_batches_of_a_large_one(rig):
    await rig.index()
    await (await rig.start("ingest")).fan_out(["a", "b"], "planned")
    await rig.index()
    await (await rig.start("ingest")).fan_out(["upload"], "planned")

    payloads = [(await rig.start("ingest")).lease.payload for _ in range(3)]
    assert payloads == ["upload", "a", "b"]
