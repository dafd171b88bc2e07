"""Models misbehave: the loop retries, or tells the model, or fails with the cause."""

import asyncio
import json
from functools import cache
from itertools import pairwise

import botocore.loaders
import pytest

from citeloop.errors import ConfigurationError, ModelError
from tests.agent.conftest import Record, until
from tests.agent.library import LEAVE
from tests.standins import Call, Reply, call, cite, fail, say
from tests.standins.model import USAGE

READ = call("file_read", path="staff/leave.md")
ANSWER = [READ, cite(LEAVE)]


shared_loader = cache(botocore.loaders.create_loader)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """Retries hardly pause, and botocore reads its descriptions of AWS once."""
    monkeypatch.setattr("agent.models.throttle.FIRST_PAUSE", 0.01)
    monkeypatch.setattr("botocore.session.create_loader", shared_loader)


@pytest.fixture(params=["openai", "responses", "anthropic", "bedrock"])
def provider(request):
    return request.param


def at_first(*replies, then=ANSWER):
    """Each of `replies` answers one request, and the script `then` all others."""
    queue = list(replies)
    return lambda _: queue.pop(0) if queue else then


@pytest.mark.parametrize("status", [429, 500])
async def test_a_passing_refusal_is_waited_out(agent, model, provider, status):
    model.play(at_first(fail(status)))
    run = await agent(provider)()

    assert (run.result.outcome, run.result.steps, len(run.of("waiting"))) == ("answered", 2, 1)
    assert [prompt.step for prompt in model.prompts] == [1, 1, 2]


@pytest.mark.parametrize("how", ["drop", "end", "error"])
async def test_a_broken_stream_is_asked_for_again(agent, model, provider, how):
    model.play([READ, at_first(say("Deckhands get nothing.", breaks=how), then=cite(LEAVE))])
    run = await agent(provider)()

    shown = ""
    for event in run.events:
        if event.type == "retracted":
            shown = ""
        elif event.type == "token":
            shown += event.text
    assert shown == run.result.answer
    assert (run.result.outcome, run.result.steps) == ("answered", 2)


async def test_the_tokens_of_a_broken_stream_are_counted(agent, model):
    model.play([READ, at_first(say("Deckhands get nothing.", breaks="end"), then=cite(LEAVE))])
    usage = (await agent()()).result.usage

    assert usage.input_tokens > 3 * USAGE[0]
    assert usage.output_tokens > 3 * USAGE[1]


async def test_a_model_server_that_restarts_is_survived(agent, model, provider):
    model.play(ANSWER)
    model.stop()
    record = Record()
    running = asyncio.create_task(agent(provider, model_patience=100)(record=record))
    await until(lambda: record.of("waiting"))
    model.start()

    assert (await running).result.outcome == "answered"


async def test_a_model_server_that_stays_down_fails_with_the_remedy(agent, model, provider):
    model.stop()

    with pytest.raises(
        ModelError, match=rf"127\.0\.0\.1:{model.port}.*CITELOOP_MODEL_URL"
    ) as raised:
        await agent(provider, model_patience=0.1)()
    assert raised.value.code == "model_unavailable"


async def test_a_model_that_throttles_everyone_fails_in_the_end(agent, model):
    model.play(fail(429))

    with pytest.raises(ModelError, match=r"throttling.*quota"):
        await agent(model_patience=0.02)()


async def test_a_lasting_refusal_fails_at_once_with_its_cause(agent, model, provider):
    model.play(fail(403, "No access to this model."))

    with pytest.raises(ModelError, match=r"403: No access to this model\. Check"):
        await agent(provider)()
    assert model.counts["requests"] - model.counts["unsupported"] == 1


async def test_an_error_does_not_repeat_the_key(agent, model):
    model.play(fail(401, "Incorrect API key provided: hush-hush-key"))

    with pytest.raises(ModelError, match="Incorrect API key") as raised:
        await agent(model_api_key="hush-hush-key")()
    assert "hush-hush-key" not in str(raised.value)


async def test_a_placeholder_for_a_key_does_not_garble_the_servers_reason(agent, model):
    model.play(fail(404, "That model does not exist."))

    with pytest.raises(ModelError, match="That model does not exist"):
        await agent(model_api_key="x")()


async def test_a_cut_off_answer_is_not_taken_for_a_whole_one(agent, model, provider):
    model.play([READ, cite(LEAVE, cut_off=True), cite(LEAVE)])
    run = await agent(provider)()

    assert "cut off" in run.of("retracted")[0].reason
    assert (run.result.outcome, run.result.steps) == ("answered", 3)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (say(""), "empty"),
        (say(" \n"), "empty"),
        (call("shell exec!", command="ls"), "no tool shell_exec_"),
        (call("file_read"), "path: Field required"),
        (call("file_read", path=".", offset=-1), "offset"),
        (Reply(calls=[Call("file_read", '{"path": "staff/le')]), "not a JSON object"),
        (Reply(calls=[Call("file_read", '["staff"]')]), "not a JSON object"),
        (Reply(calls=[Call("file_read", '{"path": ".", "page": 1e999}')]), "not a JSON object"),
        (Reply(calls=[Call("file_read", '{"a":' * 300 + "1" + "}" * 300)]), "not a JSON object"),
        (Reply(calls=[Call("file_search", {"pattern": f"x{n}"}) for n in range(9)]), "at most 8"),
        (Reply(calls=READ.calls, cut_off=True), "cut off"),
        (call("file_search", "Half \ud83d a pair", pattern="\ud83d"), "No matches"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_the_model_is_told_what_it_got_wrong(agent, model, provider, reply, told):
    model.play([reply, *ANSWER])
    run = await agent(provider)()

    assert any(told in text for _, text in model.prompts[1].messages[2:])
    assert run.result.outcome == "answered"


async def test_calls_get_ids_of_their_own_when_the_models_are_unusable(agent, model, provider):
    calls = [
        Call("file_search", {"pattern": word}, id_)
        for word, id_ in zip("xyz", ["a", "a", "../b"], strict=True)
    ]
    model.play([Reply(calls=calls), *ANSWER])
    ids = [event.call_id for event in (await agent(provider)()).of("action")]

    assert len(set(ids)) == 4
    assert all(id_.replace("_", "").isalnum() for id_ in ids)


async def test_a_model_that_calls_a_tool_when_it_has_none_is_declined(agent, model, provider):
    model.play(READ)

    assert (await agent(provider)(tools=[], max_iterations=2)).result.outcome == "declined"


async def test_reasoning_in_the_text_is_a_thought_and_not_the_answer(ask, model):
    model.play([READ, cite(f"<think>Perhaps 99?</think> {LEAVE}", "31 days")])
    run = await ask()

    assert [thought.text for thought in run.of("thought")] == ["Perhaps 99?"]
    assert run.result.answer.startswith("Deckhands")


@pytest.mark.parametrize("name", ["openai:any", "anthropic:any", "bedrock:any"])
async def test_a_temperature_is_left_out_for_a_model_that_refuses_it(agent, model, name):
    refusal = fail(400, "`temperature` is deprecated for this model.")
    model.play(lambda prompt: ANSWER if prompt.temperature is None else refusal)

    assert (await agent(name.partition(":")[0], model=name)()).result.outcome == "answered"
    assert [prompt.temperature for prompt in model.prompts] == [0.7, None, None]


async def test_the_output_limit_goes_by_its_newer_name_where_the_old_is_refused(ask, model):
    refusal = fail(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    model.play(lambda prompt: refusal if "max_tokens" in prompt.body else ANSWER)
    await ask()

    assert model.prompts[-1].body["max_completion_tokens"] == 4096


async def test_a_server_that_wants_no_user_after_a_tool_gets_the_note_in_the_result(ask, model):
    def picky(prompt):
        if ("tool", "user") in pairwise(role for role, _ in prompt.messages):
            return fail(400, "Unexpected role 'user' after role 'tool'")
        return ANSWER

    model.play(picky)
    run = await ask(reflection_interval=1)

    assert run.of("reflection")[0].text in model.prompts[-1].results[0]
    assert run.result.outcome == "answered"


async def test_an_openai_model_needs_an_address(agent):
    with pytest.raises(ConfigurationError, match="CITELOOP_MODEL_URL"):
        await agent(model_url=None)()


async def test_bedrock_caches_the_system_prompt_and_a_long_history(agent, model):
    model.play([call("file_search", pattern="leave"), *ANSWER])
    await agent("bedrock")()

    assert [json.dumps(p.body).count("cachePoint") for p in model.prompts] == [1, 1, 2]
    assert model.prompts[0].body["system"][1] == {"cachePoint": {"type": "default"}}


async def test_bedrock_takes_a_model_id_that_its_library_does_not_know(agent, model):
    arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"
    model.play(ANSWER)
    run = await agent("bedrock", model=f"bedrock:{arn}")(temperature=2)

    assert (run.result.outcome, model.prompts[0].body["model"]) == ("answered", arn)


async def test_bedrocks_default_model_stays_in_the_regions_geography(agent, model, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    model.play(ANSWER)
    await agent("bedrock")()

    assert model.prompts[0].body["model"].startswith("eu.anthropic.claude")


@pytest.mark.parametrize(
    ("unset", "remedy"),
    [
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "no AWS credentials. Set"),
        (["AWS_DEFAULT_REGION"], "no region. Set AWS_REGION"),
    ],
)
async def test_bedrock_names_what_is_missing(agent, model, monkeypatch, unset, remedy):
    for name in unset:
        monkeypatch.delenv(name)
    ask = agent("bedrock")
    await ask.runner.warm_up()

    with pytest.raises(ConfigurationError, match=remedy):
        await ask()
    assert model.counts["requests"] == 0
