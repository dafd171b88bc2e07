import pytest

from citeloop.errors import NotFoundError
from citeloop.schemas import Owner
from tests.jobs.conftest import RESULT


async def test_a_thread_runs_its_questions_in_order_with_the_turns_so_far(desk):
    first, second = await desk.ask(thread_id="t"), await desk.ask(thread_id="t")
    elsewhere = await desk.ask(thread_id="u")
    assert desk.waiting() == [first.id, elsewhere.id]

    await desk.answer_next("One?")
    await desk.answer_next()

    task = await desk.start()
    assert task.id == second.id
    assert [(turn.question, turn.query_id) for turn in task.claimed.history] == [("One?", first.id)]


async def test_a_cancelled_question_leaves_no_turn_and_lets_the_next_one_run(desk):
    first, second, third = [await desk.ask(thread_id="t") for _ in range(3)]

    await desk.store.cancel("query", second.id)
    assert desk.waiting() == [first.id]
    await desk.store.cancel("query", first.id)

    task = await desk.start()
    assert (task.id, task.claimed.history) == (third.id, [])


async def test_a_thread_belongs_to_its_key_and_user(desk):
    await desk.ask(key="bot", user="ann", thread_id="t")
    await desk.answer_next()
    threads, ann = desk.store.threads, Owner(key="bot", user="ann")

    assert [thread.id for thread in (await threads.list(ann)).items] == ["t"]
    assert [turn.answer for turn in (await threads.get(ann, "t")).turns] == [RESULT.answer]
    for stranger in (Owner(key="bot"), Owner(key="bot", user="bob"), Owner(user="ann")):
        assert (await threads.list(stranger)).items == []
        with pytest.raises(NotFoundError):
            await threads.delete(stranger, "t")


async def test_a_thread_that_is_deleted_under_a_run_stays_deleted(desk):
    await desk.ask(thread_id="t")
    task = await desk.start()

    await desk.store.threads.delete(Owner(), "t")
    await task.answer(RESULT, "?")

    assert (await desk.store.threads.list(Owner())).items == []
    with pytest.raises(NotFoundError):
        await desk.store.threads.get(Owner(), "t")
