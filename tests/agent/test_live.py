"""The real Bedrock and Tavily. These cost money: run them with `-m live` and your own keys."""

import os

import pytest

from agent.runner import Runner
from tests.agent.conftest import Asker

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        not (os.getenv("AWS_PROFILE") or os.getenv("AWS_ACCESS_KEY_ID")),
        reason="needs AWS_PROFILE or AWS_ACCESS_KEY_ID",
    ),
]


@pytest.fixture
async def claude(indexed):
    model = indexed.settings.model if indexed.settings.model_provider == "bedrock" else "bedrock"
    runner = Runner(indexed.settings.replace(model=model), indexed)
    yield Asker(runner)
    await runner.aclose()


async def test_claude_answers_with_a_citation(claude):
    run = await claude()

    assert (run.result.outcome, "31" in run.result.answer) == ("answered", True)
    assert run.result.citations[0].source == "staff/leave.md"
    assert run.of("token")
    assert run.result.usage.input_tokens > 500


async def test_claude_declines_what_the_documents_do_not_hold(claude):
    run = await claude(
        "What is the capital of Australia?", tools=["vector_search"], max_iterations=2
    )

    assert run.result.outcome == "declined"


@pytest.mark.skipif(not os.getenv("TAVILY_API_KEY"), reason="needs TAVILY_API_KEY")
async def test_claude_cites_the_web_through_tavily(claude):
    run = await claude("What is the capital of Australia?", tools=["web_search"])

    assert "Canberra" in run.result.answer
    assert {citation.kind for citation in run.result.citations} == {"web"}
