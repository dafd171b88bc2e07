"""What each provider needs of a request, and the ways in which its replies differ."""

import json

import pytest
from aiohttp import web

from citeloop.errors import ConfigurationError, ModelError
from citeloop.schemas import Turn
from tests.agent.library import LEAVE
from tests.agent.models.test_models import ANSWER, READ, _quick, at_first  # noqa: F401
from tests.standins import PROVIDERS, Call, Reply, ScriptedModel, call, cite, fail, say

TWO_TOOLS = [call("file_search", "Let me look.", pattern="leave"), *ANSWER]
WIRE_FORMATS = ["openai", "responses", "anthropic", "bedrock"]
STATE = {
    "responses": "encrypted_content",
    "gemini": "thought_signature",
    "deepseek": "Hm.",
    "anthropic": "signature",
    "bedrock": "signature",
}


@pytest.mark.parametrize("provider", STATE)
async def test_a_resumed_run_sends_back_the_state_of_each_step(agent, model, provider):
    model.play(TWO_TOOLS)
    first = await agent(provider)()
    [after_one, *_] = [c for c in first.checkpoints if json.loads(c)["steps"]]
    model.play(TWO_TOOLS)
    run = await agent(provider)(checkpoint=after_one)

    history = model.prompts[-1].body.get("messages") or model.prompts[-1].body["input"]
    assert json.dumps(history).count(STATE[provider]) == 2
    assert [claim.checked_by for claim in run.result.claims] == ["judge"]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_run_resumes_on_another_provider_without_the_first_ones_state(
    agent, model, provider
):
    model.play(ANSWER)
    first = await agent(provider)()
    [after_one, *_] = [c for c in first.checkpoints if json.loads(c)["steps"]]
    other = "anthropic" if provider == "bedrock" else "bedrock"

    assert (await agent(other)(checkpoint=after_one)).result.outcome == "answered"


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_notes_and_rejections_leave_claudes_thinking_valid(agent, model, provider):
    model.play([*TWO_TOOLS[:2], say("Deckhands get 99 days [1]."), cite(LEAVE)])
    run = await agent(provider, model_options={"temperature": None})(reflection_interval=1)

    assert (run.result.outcome, model.counts["unsupported"]) == ("answered", 0)
    assert json.dumps(model.prompts[-1].body).count("signature") == 3


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_thinking_is_dropped_once_the_text_before_it_has_changed(agent, model, provider):
    model.play(TWO_TOOLS)
    [after_one, *_] = [c for c in (await agent(provider)()).checkpoints if json.loads(c)["steps"]]
    model.play(TWO_TOOLS)
    ask = agent(provider, model_options={"temperature": None})
    run = await ask(checkpoint=after_one, system_prompt="Be brief.")

    assert (run.result.outcome, model.counts["unsupported"]) == ("answered", 1)
    assert json.dumps(model.prompts[-1].body).count("signature") == 1


async def test_deepseek_takes_a_thread_whose_reasoning_we_do_not_have(agent, model):
    model.play(ANSWER)
    run = await agent("deepseek")(history=[Turn(question="Hello", answer="Hello.")])

    assert run.result.outcome == "answered"


async def test_a_model_that_needs_responses_is_asked_there_from_then_on(agent, model):
    model.play(ANSWER)
    ask = agent("responses")
    await ask()
    model.play(ANSWER)

    assert (await ask()).result.outcome == "answered"
    assert model.counts["unsupported"] == 0
    assert [prompt.body["store"] for prompt in model.prompts] == [False, False]


class ChatOnly(ScriptedModel):
    def routes(self):
        return [route for route in super().routes() if route.path != "/v1/responses"]


async def test_behind_a_gateway_without_responses_reasoning_is_switched_off(agent):
    with ChatOnly(ANSWER) as gateway:
        run = await agent(model="openai:gpt-5.6", model_url=f"{gateway.url}/v1")()

    assert run.result.outcome == "answered"
    assert gateway.prompts[-1].body["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    ("provider", "options", "sent"),
    [
        ("openai", {"top_p": 0.5, "temperature": None}, {"top_p": 0.5, "temperature": None}),
        ("responses", {"reasoning_effort": "low"}, {"reasoning": {"effort": "low"}}),
        ("anthropic", {"output_config": {"effort": "low"}}, {"output_config": {"effort": "low"}}),
        (
            "bedrock",
            {"inferenceConfig": {"topP": 0.99}, "thinking": {"type": "adaptive"}},
            {
                "inferenceConfig": {"maxTokens": 16_384, "topP": 0.99},
                "additionalModelRequestFields": {"thinking": {"type": "adaptive"}},
            },
        ),
    ],
)
async def test_model_options_join_each_request(agent, model, provider, options, sent):
    model.play(ANSWER)
    await agent(provider, model_options=options)()

    for prompt in (*model.prompts, *model.judgements):
        assert {name: prompt.body.get(name) for name in sent} == sent


def test_model_options_cannot_replace_the_conversation(make_settings):
    with pytest.raises(ConfigurationError, match=r"CITELOOP_MODEL_OPTIONS.*leave out messages"):
        make_settings(model_options={"messages": []})


@pytest.mark.parametrize(
    "changes", [{}, {"model": "anthropic:claude-3"}, {"model": "bedrock:claude-3"}], ids=str
)
async def test_one_refused_temperature_does_not_cost_the_others(agent, model, changes):
    refusal = fail(400, "temperature must be below 0.9")
    model.play(lambda prompt: refusal if (prompt.temperature or 0) > 0.9 else ANSWER)
    ask = agent(changes.get("model", "openai").partition(":")[0], **changes)
    await ask(temperature=1)
    await ask(temperature=0.2)

    assert [prompt.temperature for prompt in model.prompts] == [1, None, None, 0.2, 0.2]


@pytest.mark.parametrize("gap", ["", "\n\n"])
async def test_reasoning_that_only_closes_its_tag_is_no_answer(ask, model, gap):
    model.play([READ, cite(f"Perhaps 99?</think>{gap}{LEAVE}", "31 days")])
    run = await ask()

    assert [thought.text for thought in run.of("thought")] == ["Perhaps 99?"]
    assert run.result.answer.startswith("Deckhands")


async def test_a_closing_tag_that_is_quoted_stays_in_the_reply(ask, model):
    model.play([call("file_search", "I look for `</think>` now.", pattern="x"), *ANSWER])

    assert (await ask()).of("thought")[0].text == "I look for `</think>` now."


async def test_calls_with_neither_index_nor_id_stay_apart(agent, model):
    model.play([Reply(calls=[Call("file_search", {"pattern": word}) for word in "xy"]), *ANSWER])
    run = await agent("gemini")()

    assert [action.arguments for action in run.of("action")[:2]] == [{"pattern": w} for w in "xy"]


@pytest.mark.parametrize("provider", WIRE_FORMATS)
@pytest.mark.parametrize(
    "endless",
    [
        Reply(thinking="and so on " * 20_000),
        Reply(calls=[Call("file_search", {"pattern": "x" * 200_000})]),
    ],
    ids=["reasoning", "arguments"],
)
async def test_no_part_of_a_reply_is_read_without_end(agent, model, provider, endless):
    model.play([endless, *ANSWER])
    run = await agent(provider, max_output_tokens=200)()

    assert run.result.outcome == "answered"
    assert max(len(event.model_dump_json()) for event in run.events) < 100_000
    assert "cut off" in model.prompts[1].text


@pytest.mark.parametrize("provider", WIRE_FORMATS)
async def test_calls_are_not_read_without_end(agent, model, provider):
    model.play([Reply(calls=[Call("file_search", {})] * 5000, delay=60), *ANSWER])
    run = await agent(provider, max_output_tokens=16)(timeout=30)

    assert (run.result.outcome, model.counts["abandoned"]) == ("answered", 1)


@pytest.mark.parametrize("stop", ["malformed_tool_use", "malformed_model_output"])
async def test_a_malformed_reply_is_asked_for_again(agent, model, stop):
    model.play([READ, at_first(say("Deckhands get <tool", stop=stop), then=cite(LEAVE))])
    run = await agent("bedrock")()

    assert (run.result.outcome, run.result.steps) == ("answered", 2)
    assert stop in run.of("waiting")[0].reason


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", fail(400, "The prompt triggered Azure OpenAI's content management policy.")),
        ("gemini", say("", stop="content_filter: PROHIBITED_CONTENT")),
        ("responses", say("", stop="content_filter")),
        ("anthropic", say("", stop="refusal")),
        ("bedrock", say("", stop="guardrail_intervened")),
    ],
)
async def test_a_content_filter_is_named(agent, model, provider, reply):
    model.play(reply)

    with pytest.raises(ModelError, match="content filter") as raised:
        await agent(provider)()
    assert raised.value.code == "model_filtered"


@pytest.mark.parametrize(
    ("region", "profile"),
    [("ap-southeast-2", "au"), ("ap-northeast-1", "jp"), ("ap-southeast-1", "global")],
)
async def test_bedrocks_profile_follows_the_region(agent, model, monkeypatch, region, profile):
    monkeypatch.setenv("AWS_REGION", region)
    model.play(ANSWER)
    await agent("bedrock")()

    assert model.prompts[0].body["model"] == f"{profile}.anthropic.claude-sonnet-5-5"


async def test_anthropic_needs_a_key(agent, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)

    with pytest.raises(ConfigurationError, match="Set ANTHROPIC_API_KEY"):
        await agent("anthropic", model_url=None, model_api_key=None)()


class LocalServer(ScriptedModel):
    """`pages` are its own routes. Ollama's are empty until the model is loaded."""

    pages, is_loaded = None, False

    def routes(self):
        pages = [web.get(path, self._page) for path in self.pages]
        return [*super().routes(), *pages, web.post("/api/generate", self._load)]

    async def _page(self, request):
        is_idle = request.path == "/api/ps" and not self.is_loaded
        return web.json_response({"models": []} if is_idle else self.pages[request.path])

    async def _load(self, _):
        self.is_loaded = True
        return web.json_response({"done": True})


WINDOW_PAGES = {
    "Ollama": {"/api/ps": {"models": [{"name": "scripted:latest", "context_length": 4096}]}},
    "vLLM": {"/v1/models": {"data": [{"id": "scripted", "max_model_len": 4096}]}},
    "llama.cpp": {"/props": {"default_generation_settings": {"n_ctx": 4096}}},
    "LM Studio": {"/api/v0/models": {"data": [{"id": "scripted", "loaded_context_length": 4096}]}},
}


@pytest.mark.parametrize("program", WINDOW_PAGES)
async def test_each_request_fits_the_window_that_the_server_tells(agent, program):
    searches = [call("vector_search", query=query) for query in ("leave", "ferry", "fares", "pay")]
    server = LocalServer([*searches, *ANSWER])
    server.pages = WINDOW_PAGES[program]
    with server:
        run = await agent(**server.settings())()

    assert run.result.outcome == "answered"
    for prompt in (*server.prompts, *server.completions, *server.judgements):
        characters = len(prompt.text) + len(json.dumps(prompt.body.get("tools", "")))
        assert (prompt.body["max_tokens"], characters / 3.5 < 3072) == (1024, True)


async def test_a_window_that_the_server_does_not_tell_is_named_in_the_error(ask, model):
    model.play(fail(400, "'max_tokens' is too large. The maximum context length is 4096 tokens."))

    with pytest.raises(ModelError, match="CITELOOP_CONTEXT_WINDOW"):
        await ask()
