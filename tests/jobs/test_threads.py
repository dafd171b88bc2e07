import pytest

from citeloop.errors import NotFoundError
from citeloop.jobs.task import TaskStopped
from citeloop.schemas import Owner
from tests.jobs.conftest import RESULT
from workers.query.answer import write_answer


async def test_a_thread_runs_its_questions_in_order_with_the_turns_so_far(rig):
    first, second = await rig.ask(thread_id="t"), await rig.ask(thread_id="t")
    elsewhere = await rig.ask(thread_id="u")
    assert rig.waiting() == [first.id, elsewhere.id]

    await rig.answer_next("One?")
    await rig.answer_next()

    task = await rig.start()
    assert task.id == second.id
    assert [(turn.question, turn.query_id) for turn in task.lease.history] == [("One?", first.id)]


async def test_a_cancelled_question_leaves_no_turn_and_lets_the_next_one_run(rig):
    first, second, third = [await rig.ask(thread_id="t") for _ in range(3)]

    await rig.store.cancel("query", second.id)
    assert rig.waiting() == [first.id]
    await rig.store.cancel("query", first.id)

    task = await rig.start()
    assert (task.id, task.lease.history) == (third.id, [])


async def test_a_thread_belongs_to_its_key_and_user(rig):
    await rig.ask(key="bot", user="ann", thread_id="t")
    await rig.answer_next()
    threads, ann = rig.store.threads, Owner(key="bot", user="ann")

    assert [thread.id for thread in (await threads.list(ann)).items] == ["t"]
    assert [turn.answer for turn in (await threads.get(ann, "t")).turns] == [RESULT.answer]
    for stranger in (Owner(key="bot"), Owner(key="bot", user="bob"), Owner(user="ann")):
        assert (await threads.list(stranger)).items == []
        with pytest.raises(NotFoundError):
            await threads.delete(stranger, "t")


async def test_a_thread_that_is_deleted_under_a_run_stays_deleted(rig):
    await rig.ask(thread_id="t")
    task = await rig.start()

    await rig.store.threads.delete(Owner(), "t")
    with pytest.raises(TaskStopped):
        await write_answer(task, RESULT, "?")

    assert (await rig.store.threads.list(Owner())).items == []
    with pytest.raises(NotFoundError):
        await rig.store.threads.get(Owner(), "t")
