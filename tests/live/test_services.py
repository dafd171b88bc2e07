"""The real Bedrock and Tavily. These cost money: run them with `-m live` and your own keys."""

import os

import botocore.session
import pytest

import citeloop
from tests.standins import ScriptedModel, call, cite

pytestmark = pytest.mark.live

CAPITAL = "What is the capital of Australia?"


def agent_on(settings, **changes):
    (settings.data / "ferry.md").write_text("The ferry Marigold carries 140 passengers.\n")
    given = settings.model_dump(include={"data", "home", "embedding_model"})
    return citeloop.Agent(**given, **changes)


@pytest.fixture(scope="module")
def claude(make_settings):
    if not botocore.session.get_session().get_credentials():
        pytest.skip("needs AWS credentials")
    settings = make_settings()
    model = settings.model if settings.model_provider == "bedrock" else "bedrock"
    with agent_on(settings, model=model) as agent:
        yield agent


def test_claude_streams_an_answer_with_a_citation(claude):
    query = claude.ask("How many passengers does the Marigold carry?")

    assert query.error is None
    assert (query.result.outcome, "140" in query.result.answer) == ("answered", True)
    assert query.result.citations[0].source == "ferry.md"
    assert query.result.usage.input_tokens > 0
    assert "token" in {event.type for event in claude.trace(query)}


def test_claude_declines_what_the_documents_do_not_hold(claude):
    query = claude.ask(CAPITAL, options={"tools": ["vector_search"], "max_iterations": 2})

    assert query.error is None
    assert query.result.outcome == "declined"


@pytest.mark.skipif(not os.getenv("TAVILY_API_KEY"), reason="needs TAVILY_API_KEY")
def test_tavily_gives_evidence_that_can_be_cited(make_settings):
    """The model is scripted, so that this needs no AWS account."""
    script = [call("web_search", query=CAPITAL), cite("Canberra is the capital.", "Canberra")]
    with ScriptedModel(script) as model, agent_on(make_settings(), **model.settings()) as agent:
        result = agent.ask(CAPITAL, options={"confidence_threshold": 0}).result

    assert result.outcome == "answered"
    assert {citation.kind for citation in result.citations} == {"web"}
