"""The judge is one more call of a run: counted, traced, saved, and never a cause of failure."""

import asyncio
import json
import threading

import pytest

from citeloop.errors import ConfigurationError, UnavailableError
from citeloop.inference.encoders import Inference
from tests.agent.conftest import Record, until
from tests.agent.library import KEY, LEAVE
from tests.standins import call, cite, fail, rules, say

READ = call("file_read", path="staff/leave.md")
REWORDED = [READ, "A deckhand's annual leave is 31 days [1]."]


@pytest.fixture(autouse=True)
def local_model(monkeypatch):
    """Finds everything entailed, and counts how often it was loaded."""
    loads = []

    class Agreeable:
        def infer(self, pairs):
            return [Inference(0.99, 0.01, 0.0) for _ in pairs]

    def load(*_):
        loads.append(Agreeable())
        return loads[-1]

    monkeypatch.setattr("agent.loop.resources.load_entailment", load)
    return loads


def checked_by(run):
    return [claim.checked_by for claim in run.result.claims]


async def test_the_judge_is_asked_once_with_no_tools_and_is_counted(agent, model, provider):
    model.play(REWORDED)
    run = await agent(provider)()

    [request], [event] = model.judgements, run.of("judgement")
    assert (request.tools, checked_by(run)) == ([], ["judge"])
    assert request.temperature == (None if provider == "bedrock" else 0)  # Claude 5 takes none.
    assert (event.step, event.error, event.usage.input_tokens) == (2, None, 100)
    assert "supported" in event.preview
    assert "supported" not in "".join(token.text for token in run.of("token"))
    assert (run.result.usage.input_tokens, run.result.steps) == (300, 2)


async def test_a_worker_whose_judge_rules_never_loads_the_local_model(agent, model, local_model):
    model.play(REWORDED)
    ask = agent()
    await ask.runner.warm_up()

    assert ((await ask()).result.outcome, local_model) == ("answered", [])


async def test_a_worker_with_no_judge_loads_the_local_model_but_does_not_wait_for_it(
    agent, monkeypatch
):
    began, release, ended = (threading.Event() for _ in range(3))

    def load(_):
        began.set()
        release.wait(120)
        ended.set()

    monkeypatch.setattr("agent.loop.resources.load_entailment", load)
    await agent(judge=False).runner.warm_up()
    await until(began.is_set)

    assert not ended.is_set()
    release.set()


async def test_a_claim_gives_its_place_in_the_answer_and_its_citations(ask, model):
    model.play(
        [READ, "- Deckhands get **31 days** of leave [1]\n- Odile Brandvold approves it [1]"]
    )
    result = (await ask()).result

    first, second = result.claims
    assert "31 days" in result.answer[first.start : first.end]
    assert result.answer[second.start : second.end].startswith("Odile Brandvold approves it")
    assert "Odile Brandvold" in result.citations[second.citations[0]].quote


@pytest.mark.parametrize("given_as", ["option", "setting"])
async def test_with_the_judge_off_the_local_model_decides(agent, model, given_as):
    model.play(REWORDED)
    run = await (agent()(judge=False) if given_as == "option" else agent(judge=False)())

    assert (checked_by(run), model.judgements, run.of("judgement")) == (["entailment"], [], [])


@pytest.mark.parametrize("written", ["small:8b", "{}:small:8b"])
async def test_another_model_can_be_the_judge(agent, model, provider, written):
    model.play(REWORDED)
    run = await agent(provider, judge_model=written.format(provider))()

    assert model.judgements[0].body["model"] == "small:8b"
    assert "small:8b" not in {prompt.body["model"] for prompt in model.prompts}
    assert run.of("judgement")[0].model == f"{provider}:small:8b"


def test_a_judge_of_another_provider_is_refused(make_settings):
    with pytest.raises(ConfigurationError, match=r"CITELOOP_JUDGE_MODEL .* openai:<name>"):
        make_settings(model="openai:large", judge_model="bedrock:small")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (fail(500), "status 500"),
        (fail(429), "throttling"),
        (fail(404, "No such model."), "No such model"),
        (fail(400, "Input is too long."), "too long"),
        (say('{"claims": [', cut_off=True), "cut off"),
        (say("Half a", breaks="drop"), "connection"),
        (call("file_read", path="."), "empty"),
    ],
)
async def test_a_judge_that_fails_leaves_the_decision_to_the_local_model(
    agent, model, provider, reply, cause
):
    model.play(REWORDED, judge=reply)
    run = await agent(provider, model_patience=0)()

    assert checked_by(run) == ["entailment"]
    assert cause in run.of("judgement")[0].error


async def test_a_reply_that_is_no_ruling_is_noted_in_the_trace(ask, model):
    model.play(REWORDED, judge="What a fine answer.")
    run = await ask(tools=["file_read"])

    assert checked_by(run) == ["entailment"]
    assert "ruling" in run.of("notice")[0].text


async def test_a_judge_that_hangs_does_not_use_up_the_timeout(ask, model, monkeypatch):
    monkeypatch.setattr("agent.loop.judging._TIME_SHARE", 0.0005)
    model.play(REWORDED, judge=say("Let me think", hold=threading.Event()))
    run = await ask()

    assert checked_by(run) == ["entailment"]
    assert "too long" in run.of("judgement")[0].error


async def test_a_judge_is_not_asked_past_the_token_budget(agent, model):
    model.play(REWORDED)
    checkpoints = map(json.loads, (await agent()()).checkpoints)
    drafted = next(state for state in checkpoints if len(state["steps"]) == 2)
    model.play(REWORDED)
    run = await agent(token_budget=250)(checkpoint=json.dumps(drafted))

    assert (checked_by(run), model.judgements) == (["entailment"], [])
    assert "CITELOOP_TOKEN_BUDGET" in run.of("judgement")[0].error


async def test_a_judge_is_not_sent_more_than_its_window_holds(agent, model):
    model.play([call("file_read", path="fleet/log.txt"), "Crossing 2 had calm water [1]."])
    run = await agent(context_window=2048)("How was the water on crossing 2?", max_iterations=1)

    assert model.judgements == []
    assert "context window" in run.of("judgement")[0].error


async def test_cancelling_closes_the_judges_stream(ask, model):
    model.play(REWORDED, judge=say("Let me think", hold=threading.Event()))
    running = asyncio.create_task(ask())
    await until(lambda: model.judgements)
    running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: model.counts["abandoned"] == 1)


async def test_a_journal_that_fails_is_not_taken_for_a_failure_of_the_judge(ask, model):
    class Deaf(Record):
        async def record(self, events, **_):
            if any(event.type == "judgement" for event in events):
                raise UnavailableError("Redis is down.")

    model.play(REWORDED)

    with pytest.raises(UnavailableError, match="Redis"):
        await ask(record=Deaf())


async def test_the_judges_reason_goes_to_the_model_and_passes_the_guardrails(ask, model):
    judge = rules(against="deckhand's", reason=f"Only {KEY} says so.")
    model.play([*REWORDED, cite(LEAVE)], judge=judge)
    run = await ask()

    assert "says so" in model.prompts[-1].notes[-1]
    assert "says so" in run.of("retracted")[0].reason
    assert KEY not in run.everything


async def test_a_claim_cannot_show_what_markdown_hid_from_the_guardrails(agent, model):
    model.play([READ, "Deckhands get 31 days of **annual** leave [1]."])
    run = await agent(denied_patterns=["of annual leave"], guard_denied="answer=redact")()

    assert run.result.outcome == "answered"
    assert "of annual leave" not in run.result.model_dump_json()
