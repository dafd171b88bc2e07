"""Users' own tools, and the agent in their own process."""

import pytest

from citeloop import Agent, ConfigurationError, ConflictError, InvalidInputError
from tests.agent import library
from tests.agent.library import LEAVE, LEAVE_QUESTION
from tests.standins import Call, Reply, call, cite, fail, search_then_cite

GIVE_UP = "I could not find the answer."


def offering(name):
    return {"custom_tools": f"tests.agent.own_tools:{name}"}


async def test_a_tools_signature_and_docstring_describe_it(agent, model):
    model.play([call("timetable", route="north", sailings="3"), cite("Sailing 3 leaves at 11:00.")])
    run = await agent(**offering("timetable"))("When does sailing 3 leave?")

    described = model.prompts[0].body["tools"][-1]["function"]
    assert described["description"] == "List the next sailings."
    assert described["parameters"]["required"] == ["route"]
    assert [(c.kind, c.source) for c in run.result.citations] == [
        ("web", "https://example.org/north")
    ]


async def test_the_calls_of_one_step_run_together(agent, model):
    model.play([Reply(calls=[Call("meet", {"name": name}) for name in ("Ada", "Bo")]), GIVE_UP])
    run = await agent(**offering("meet"))()

    assert ["has arrived" in result for result in run.results] == [True, True]


async def test_a_tool_that_raises_gives_the_model_its_error_and_may_be_tried_again(agent, model):
    model.play([call("sink", ship="Heron")] * 2 + [GIVE_UP])
    run = await agent(**offering("sink"))()

    assert [event.error for event in run.of("observation")] == ["LookupError: no ship Heron"] * 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [("undocumented", "no docstring"), ("untyped", "with a type"), ("absent", "no function")],
)
async def test_a_function_that_cannot_be_a_tool_is_refused_with_the_cause(agent, name, cause):
    with pytest.raises(ConfigurationError, match=cause):
        await agent(**offering(name))()


@pytest.mark.parametrize(
    "changes", [offering("file_read"), {"custom_tools": "x"}, {"tools": "grep"}]
)
def test_a_wrong_list_of_tools_is_refused(make_settings, changes):
    with pytest.raises(ConfigurationError, match="TOOLS is not valid"):
        make_settings(**changes)


@pytest.fixture
def embedded(indexed, model):
    names = ("home", "chroma_url", "knowledge_base", "embedding_model", "memory")
    shared = {name: getattr(indexed.settings, name) for name in names}
    with Agent(**shared, **model.settings()) as agent:
        yield agent


def test_an_embedded_agent_gives_its_trace_live_and_afterwards(embedded, model):
    model.play(search_then_cite(LEAVE))
    live = []
    query = embedded.ask(LEAVE_QUESTION, options={"temperature": 0}, on_event=live.append)

    assert (query.status, query.result.index.ready) == ("succeeded", library.READABLE)
    assert live == embedded.trace(query)
    assert [event.seq for event in live] == list(range(1, len(live) + 1))
    assert live[-1].result == query.result
    call_id = next(event.call_id for event in live if event.type == "action")
    assert LEAVE in embedded.observation(query, call_id).text


def test_an_embedded_agent_keeps_each_users_thread(embedded, model):
    model.play("Hello! How can I help you?")
    for user in ("anna", "boris", "anna"):
        embedded.ask("hi", thread_id="chat", user=user)

    assert [len(prompt.messages) for prompt in model.prompts] == [1, 1, 3]


def test_an_embedded_agent_returns_a_failure_and_raises_on_misuse(embedded, model):
    model.play(fail(403))
    assert embedded.ask(LEAVE_QUESTION).error.code == "model_refused"

    with pytest.raises(InvalidInputError, match="question is not valid: it is empty"):
        embedded.ask(" ")
    embedded.close()
    with pytest.raises(ConflictError, match="closed"):
        embedded.ask(LEAVE_QUESTION)
