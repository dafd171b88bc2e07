import threading

import openai
import pytest

from tests.api.servers import problem
from tests.api.station import ANSWER, QUESTION
from tests.processes import wait_until
from tests.standins import cite, fail, search_then_cite

ASK = {"model": "citeloop", "messages": [{"role": "user", "content": QUESTION}]}
SEARCH = search_then_cite(ANSWER)[0]


@pytest.fixture
def sdk(api):
    with openai.OpenAI(base_url=f"{api.url}/v1", api_key="unused", max_retries=0) as client:
        yield client


@pytest.fixture
def stalled(model):
    """The model holds its answer back until this is set."""
    release = threading.Event()
    model.play([SEARCH, cite(ANSWER, hold=release)])
    yield release
    release.set()


def streamed_text(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def test_the_agent_is_listed_as_a_model(sdk):
    assert [model.id for model in sdk.models.list()] == ["citeloop"]
    assert sdk.models.retrieve("citeloop").id == "citeloop"


def test_a_completion_is_a_querys_answer_with_its_sources(sdk, api):
    completion = sdk.chat.completions.create(**ASK, max_tokens=5)
    result = api.finish(f"/v1/queries/{completion.id}")["result"]
    n = result["citations"][0]["n"]

    assert completion.choices[0].message.content == (
        f"{result['answer']}\n\nSources:\n- [{n}] `handbook.md`"
    )
    assert completion.citations == result["citations"]
    assert completion.usage.total_tokens == sum(result["usage"].values()) > 0


def test_a_question_that_is_too_long_is_told_the_limit(sdk):
    messages = [{"role": "user", "content": "x" * 8001}]
    [choice] = sdk.chat.completions.create(model="citeloop", messages=messages).choices

    assert choice.finish_reason == "content_filter"
    assert "8,001 characters, and the limit is 8,000" in choice.message.content


def test_a_stream_holds_the_checked_answer_and_no_rejected_draft(sdk, model):
    model.play([SEARCH, cite("Station staff get 99 days of leave.", "31 days"), cite(ANSWER)])
    chunks = list(
        sdk.chat.completions.create(**ASK, stream=True, stream_options={"include_usage": True})
    )

    assert "31 days" in streamed_text(chunks)
    assert "99" not in streamed_text(chunks)
    assert chunks[-2].choices[0].finish_reason == "stop"
    assert chunks[-1].usage.completion_tokens > 0


def test_the_history_and_the_system_message_reach_the_model(sdk, model):
    messages = [
        {"role": "system", "content": "Write for a new recruit."},
        {"role": "user", "content": "How often is the generator serviced?"},
        {"role": "assistant", "content": "Every 400 hours [1].\n\nSources:\n- [1] `old-name.md`"},
        {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
    ]
    sdk.chat.completions.create(model="any", messages=messages, temperature=0.25)
    prompt = model.prompts[0]

    assert "Write for a new recruit." in prompt.system
    assert "Every 400 hours" in prompt.text
    assert "old-name.md" not in prompt.text
    assert QUESTION in prompt.question
    assert prompt.temperature == 0.25


def test_a_documents_name_is_not_markup_in_the_sources(sdk, model, api):
    path = "uploads/![x](y)`.md"
    fact = "The sledge carries 280 kilograms."
    api.finish(api.http.put(f"/v1/documents/{path}", content=fact).headers["Location"])
    model.play(search_then_cite(fact))
    question = [{"role": "user", "content": "How much does the sledge carry?"}]
    completion = sdk.chat.completions.create(model="citeloop", messages=question, user="sledge")
    api.finish(api.http.delete(f"/v1/documents/{path}").headers["Location"])

    assert completion.choices[0].message.content.endswith(f"`` {path} ``")


@pytest.mark.parametrize("stream", [False, True])
def test_a_failed_query_is_an_error_and_not_an_answer(sdk, model, stream):
    model.play(fail(400))
    with pytest.raises(openai.APIError) as failure:
        list(sdk.chat.completions.create(**ASK, stream=stream))
    assert failure.value.code.startswith("model_")


def test_the_package_does_not_ask_a_failed_question_again(sdk, model):
    model.play(fail(400))
    before = len(model.prompts)
    with pytest.raises(openai.APIError):
        sdk.with_options(max_retries=2).chat.completions.create(**ASK)
    assert len(model.prompts) == before + 1


@pytest.mark.parametrize(("stream", "filler"), [(False, b" "), (True, b": keep-alive")])
def test_the_connection_is_kept_alive_meanwhile(api, stalled, monkeypatch, stream, filler):
    monkeypatch.setattr("api.streams.KEEP_ALIVE_SECONDS", 0.01)
    monkeypatch.setattr("api.routes.completions.SILENT_SECONDS", 0)
    with api.http.stream("POST", "/v1/chat/completions", json=ASK | {"stream": stream}) as reply:
        pieces = reply.iter_bytes()
        assert any(piece.startswith(filler) for piece in pieces)
        stalled.set()
        assert b"31 days" in b"".join(pieces)


def test_leaving_a_stream_cancels_the_query(sdk, api, model, stalled):
    with sdk.chat.completions.create(**ASK, stream=True) as chunks:
        query_id = next(chunks).id
        wait_until(lambda: len(model.prompts) == 2, "the model to start its answer")

    assert api.finish(f"/v1/queries/{query_id}")["status"] == "cancelled"
    wait_until(lambda: model.open_streams == 0, "the model's stream to close")


def test_leaving_a_whole_reply_cancels_the_query(idle_api):
    with idle_api.hang_up_after("POST", "/v1/chat/completions", ASK):
        (query,) = wait_until(lambda: idle_api.http.get("/v1/queries").json()["items"])

    assert idle_api.finish(f"/v1/queries/{query['id']}")["status"] == "cancelled"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "wrong",
    [
        {"messages": []},
        {"messages": [{"role": "assistant", "content": "Hello."}]},
        {"messages": [{"role": "user", "content": ""}]},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]},
        {"temperature": 7},
        {"n": 2},
    ],
)
def test_what_cannot_be_asked_is_refused_before_the_reply_starts(api, wrong, stream):
    response = api.http.post("/v1/chat/completions", json=ASK | wrong | {"stream": stream})
    assert problem(response) == (422, "invalid_input")


def test_a_question_that_got_no_reply_is_not_joined_to_the_next(api, model):
    messages = [{"role": "user", "content": text} for text in ("x" * 20_000, QUESTION)]
    reply = api.http.post("/v1/chat/completions", json={"messages": messages}).json()

    assert (reply["outcome"], model.prompts[0].messages) == ("answered", [("user", QUESTION)])


@pytest.mark.parametrize(("key", "shown"), [("wrong", "not known"), ("k1", "End with a question")])
def test_an_error_has_the_field_that_openais_clients_show(start_api, settings, key, shown):
    api = start_api(settings, api_keys=["chat:k1"])
    client = openai.OpenAI(base_url=f"{api.url}/v1", api_key=key)

    with pytest.raises(openai.APIStatusError) as raised:
        client.chat.completions.create(model="citeloop", messages=[])
    assert shown in raised.value.body["message"]
    assert raised.value.response.json()["detail"] == raised.value.body["message"]
