"""Each option and each setting changes what the loop does."""

import threading
from datetime import UTC, datetime, timedelta

import pytest

from citeloop.errors import DeadlineExceededError, InvalidInputError
from citeloop.schemas import QueryOptions
from tests.agent.conftest import until
from tests.agent.library import LEAVE
from tests.standins import call, cite, fail, say, search_then_cite

GIVE_UP = "I could not find the answer."
SEARCH = call("vector_search", query="annual leave for deckhands")


def keep_searching(prompt):
    return call("file_search", pattern="deckhands" + ".?" * prompt.step)


@pytest.fixture(params=["option", "setting"])
def steer(request, agent):
    """Ask with these values as the query's options, or as the service's settings."""

    async def steer(**values):
        return await (agent()(**values) if request.param == "option" else agent(**values)())

    return steer


async def test_max_iterations_ends_the_search_with_one_last_attempt(steer, model):
    model.play(keep_searching)
    run = await steer(max_iterations=2)

    assert (run.result.outcome, run.result.steps, len(run.of("action"))) == ("declined", 2, 2)
    assert [prompt.body["tool_choice"] for prompt in model.prompts] == ["auto", "auto", "none"]
    assert "last turn" in model.prompts[-1].notes[-1]


async def test_the_last_attempt_can_answer_from_the_evidence_so_far(agent, model, provider):
    model.play(search_then_cite(LEAVE))

    assert (await agent(provider)(max_iterations=1)).result.outcome == "answered"


async def test_reflection_comes_at_its_interval_and_enters_the_next_prompt(steer, model):
    model.play(keep_searching)
    run = await steer(reflection_interval=2, max_iterations=5)

    assert [event.step for event in run.of("reflection")] == [2, 4]
    assert run.of("reflection")[0].text in model.prompts[2].messages[-1][1]
    assert run.of("reflection")[0].confidence > 0.5


async def test_weak_results_bring_a_reflection_early(ask, model):
    model.play([call("vector_search", query="capital of Australia"), GIVE_UP])
    [reflection] = (await ask("What is the capital of Australia?")).of("reflection")

    assert (reflection.step, reflection.confidence < 0.5) == (1, True)
    assert "file_search" in reflection.text


async def test_a_repeated_call_is_not_run_again_and_brings_a_reflection(ask, model):
    model.play([SEARCH, SEARCH, cite(LEAVE)])
    run = await ask()

    assert len(model.completions) == 1
    assert "not run again" in run.results[1]
    assert [event.step for event in run.of("reflection")] == [2]
    assert run.result.outcome == "answered"


async def test_an_answer_under_the_confidence_threshold_is_sent_back(steer, model):
    model.play(search_then_cite(LEAVE))
    run = await steer(confidence_threshold=1, max_iterations=3)

    assert run.result.outcome == "declined"
    assert run.of("retracted")


async def test_no_threshold_switches_the_check_off(steer, model):
    model.play([SEARCH, cite(LEAVE.replace("31", "35"), "31 days")])

    assert (await steer(confidence_threshold=0, max_iterations=2)).result.outcome == "declined"


async def test_the_temperature_reaches_the_model(steer, model):
    model.play(search_then_cite(LEAVE))
    await steer(temperature=0.2)

    assert {prompt.temperature for prompt in model.prompts + model.completions} == {0.2}


async def test_the_prompts_replace_the_role_and_the_advice_but_not_the_rules(steer, model):
    model.play(GIVE_UP)
    await steer(system_prompt="You are the purser.", reasoning_prompt="Read files first.")
    system = model.prompts[0].system

    assert system.startswith("You are the purser.")
    assert "Read files first." in system
    assert "Work in steps" not in system
    assert "Never answer from your own knowledge" in system


async def test_the_default_prompt_gives_the_tools_order_and_the_date(agent, model, provider):
    model.play(GIVE_UP)
    await agent(provider)()
    prompt = model.prompts[0]

    assert prompt.temperature == (None if provider == "bedrock" else 0.7)  # Claude 5 takes none.
    assert sorted(prompt.tools, key=lambda tool: prompt.system.index(f"- {tool}")) == prompt.tools
    assert datetime.now().astimezone().date().isoformat() in prompt.system


async def test_tools_chooses_what_is_offered(steer, model):
    model.play(GIVE_UP)
    run = await steer(tools=["file_read"])

    assert (model.prompts[0].tools, run.of("notice")) == (["file_read"], [])


async def test_passages_mode_makes_no_synthesis(steer, model):
    model.play(search_then_cite(LEAVE))
    run = await steer(vector_search_mode="passages")

    assert (run.result.outcome, model.completions) == ("answered", [])


async def test_the_timeout_ends_a_run_whose_model_hangs(steer, model):
    model.play(say("Never finished", hold=threading.Event()))

    with pytest.raises(DeadlineExceededError, match=r"0\.3 seconds"):
        await steer(timeout=0.3)
    await until(lambda: model.open_streams == 0)


async def test_the_timeout_counts_from_the_first_attempt(ask, model):
    model.play(GIVE_UP)

    with pytest.raises(DeadlineExceededError):
        await ask(timeout=60, started_at=datetime.now(UTC) - timedelta(seconds=61))


async def test_the_token_budget_ends_a_run_that_has_steps_left(agent, model):
    model.play(keep_searching)
    result = (await agent(token_budget=3000)(max_iterations=50)).result

    assert (result.outcome, result.steps < 10) == ("declined", True)
    assert result.usage.input_tokens + result.usage.output_tokens <= 3000


async def test_max_output_tokens_is_sent_and_also_enforced(agent, model):
    model.play([say("interminable " * 1000, delay=10), GIVE_UP])
    run = await agent(max_output_tokens=16)()

    assert model.prompts[0].body["max_tokens"] == 16
    assert "cut off" in run.of("retracted")[0].reason


READINGS = [
    call("file_read", path="staff/leave.md"),
    call("file_read", path="fleet/log.txt"),
    call("file_read", path="fleet/log.txt", offset=1000),
    cite(LEAVE),
]


async def test_old_observations_are_shortened_to_fit_and_can_still_be_cited(agent, model):
    model.play(READINGS)
    run = await agent(context_window=6000, max_output_tokens=500)()

    _, old, new = model.prompts[-1].results
    assert (len(old) < 700, len(new) > 8000) == (True, True)
    assert [*model.prompts[-1].evidence] == [1, 2, 3]
    assert run.result.outcome == "answered"


async def test_a_model_that_refuses_a_long_prompt_is_sent_a_shorter_one(agent, model, provider):
    model.play(lambda p: fail(400, "Input is too long.") if len(p.text) > 8000 else READINGS)

    assert (await agent(provider)()).result.outcome == "answered"


@pytest.mark.parametrize("option", ["max_iterations", "timeout"])
def test_an_option_over_its_cap_is_refused(make_settings, option):
    settings = make_settings(**{option: 5, f"{option}_cap": 20})
    settings.check_options(QueryOptions(**{option: 20}))

    with pytest.raises(InvalidInputError, match=f"{option} is over .* 20 or less"):
        settings.check_options(QueryOptions(**{option: 21}))
