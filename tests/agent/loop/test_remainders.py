"""When no draft passes whole, the claims that were verified may still be delivered."""

import pytest

from tests.agent.library import LEAVE
from tests.standins import call, rules

READ = call("file_read", path="staff/leave.md")
READ_MORE = call("file_read", path="staff/pay.md")
RIGHT = f"{LEAVE[:-1]} [1]."
APPROVED = "Their annual leave is approved by Odile Brandvold [1]."
WRONG = "They can sell it back [1]."
GIVE_UP = "I could not find the answer."
JUDGE = rules(against="sell")


async def test_verified_claims_are_delivered_when_the_steps_run_out(ask, model):
    model.play([READ, f"{WRONG} {RIGHT}"], judge=JUDGE)
    result = (await ask(max_iterations=2)).result

    [claim] = result.claims
    assert (result.outcome, result.partial, "sell" in result.answer) == ("answered", True, False)
    assert result.answer[claim.start : claim.end].startswith(LEAVE[:-1])
    assert LEAVE in result.citations[claim.citations[0]].quote


async def test_a_whole_draft_is_preferred_while_steps_are_left(ask, model):
    model.play([READ, f"{RIGHT} {WRONG}", RIGHT], judge=JUDGE)
    result = (await ask()).result

    assert (result.answer, result.partial) == (RIGHT, False)


async def test_the_fullest_remainder_is_delivered_and_not_the_last(ask, model):
    model.play([READ, f"{RIGHT} {APPROVED} {WRONG}", f"{RIGHT} {WRONG}"], judge=JUDGE)

    assert "Odile Brandvold" in (await ask(max_iterations=2)).result.answer


async def test_a_remainder_survives_a_crash(ask, model):
    model.play([READ, f"{RIGHT} {WRONG}", ""], judge=JUDGE)
    whole = await ask(max_iterations=2)
    resumed = await ask(max_iterations=2, checkpoint=whole.checkpoints[-1])

    assert (resumed.result, resumed.result.partial) == (whole.result, True)
    assert len(model.judgements) == 1


@pytest.mark.parametrize(
    ("later", "steps", "outcome"),
    [
        pytest.param([GIVE_UP], 2, "answered", id="for want of steps"),
        pytest.param([GIVE_UP], 9, "declined", id="with steps left"),
        pytest.param([READ_MORE, GIVE_UP], 3, "declined", id="after more evidence"),
    ],
)
async def test_a_decline_withdraws_the_remainder_unless_it_was_forced(
    ask, model, later, steps, outcome
):
    model.play([READ, f"{RIGHT} {WRONG}", *later], judge=JUDGE)

    assert (await ask(max_iterations=steps)).result.outcome == outcome


@pytest.mark.parametrize(
    ("second_ruling", "outcome"),
    [(rules(against="31 days"), "declined"), (JUDGE, "answered"), (rules(), "answered")],
    ids=["overturned", "confirmed", "more lenient"],
)
async def test_a_remainder_is_checked_again_against_later_evidence(
    ask, model, second_ruling, outcome
):
    model.play(
        [READ, f"{RIGHT} {WRONG}", READ_MORE],
        judge=lambda prompt: second_ruling if "Fridays" in prompt.text else JUDGE,
    )
    result = (await ask(max_iterations=3)).result

    assert (result.outcome, "sell" in result.answer) == (outcome, False)
