"""Waiting jobs take turns by caller."""

import pytest

from citeloop.errors import OverloadedError


async def ask_all(rig, key, count):
    return [(await rig.ask(key=key)).id for _ in range(count)]


async def test_behind_a_thousand_of_anothers_questions_one_is_next(rig):
    flood = await ask_all(rig, "bulk", 1000)
    for _ in range(10):
        await rig.start()
    [single] = await ask_all(rig, "single", 1)

    assert rig.waiting() == [single, *flood[10:]]


async def test_callers_alternate_and_each_keeps_its_own_order(rig):
    first, second = await ask_all(rig, "a", 4), await ask_all(rig, "b", 2)
    order = rig.waiting()

    assert {*order[:2]} == {first[0], second[0]}
    assert {*order[2:4]} == {first[1], second[1]}
    assert order[4:] == first[2:]


async def test_one_who_asks_again_and_again_does_not_starve_the_other(rig):
    flood, started = await ask_all(rig, "bulk", 20), []
    for _ in range(20):
        await rig.ask(key="steady")
        started.append((await rig.start()).id)

    assert started[::2] == flood[:10] or started[1::2] == flood[:10]


async def test_a_newcomer_is_next_though_the_first_message_was_popped(rig):
    flood = await ask_all(rig, "bulk", 4)
    await rig.start()
    rig.pop()
    [single] = await ask_all(rig, "single", 1)

    assert rig.waiting() == [single, *flood[2:]]


async def test_a_full_queue_has_room_for_a_caller_with_little_in_it(make_rig):
    rig = make_rig(max_queued_jobs=20)
    await ask_all(rig, "bulk", 20)
    await ask_all(rig, "other", 2)

    for key in ("bulk", "other"):
        with pytest.raises(OverloadedError, match="is full"):
            await rig.ask(key=key)
