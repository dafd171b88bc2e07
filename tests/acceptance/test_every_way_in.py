"""One question, and one search, give the same result through every door."""

import httpx
import openai
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.acceptance.conftest import QUESTION
from tests.command import PROGRAM


def test_every_way_of_asking_gives_the_same_answer_and_citations(stack, model, client):
    url = stack.status["api_url"]
    accepted = httpx.post(f"{url}/v1/queries", json={"question": QUESTION})
    location = httpx.URL(url).join(accepted.headers["location"])
    by_rest = httpx.get(location, params={"wait": 60}, timeout=90).json()["result"]
    assert by_rest["outcome"] == "answered"

    by_command = stack.json("ask", QUESTION)["result"]
    by_client = client.ask(QUESTION).result.model_dump(mode="json")
    for result in (by_command, by_client):
        assert (result["answer"], result["citations"]) == (by_rest["answer"], by_rest["citations"])

    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as front_end:
        reply = front_end.chat.completions.create(
            model=front_end.models.list().data[0].id,
            messages=[{"role": "user", "content": QUESTION}],
        )
    text = reply.choices[0].message.content
    assert text.startswith(by_rest["answer"])
    assert by_rest["citations"][0]["source"] in text


def test_the_command_shows_the_judge_and_can_do_without_it(stack, model):
    assert " judge  " in stack.run("ask", QUESTION).stderr
    result = stack.json("ask", QUESTION, "--no-judge")["result"]

    assert ([c["checked_by"] for c in result["claims"]], len(model.judgements)) == (["wording"], 1)


async def test_mcp_joins_the_running_stack_and_searches_as_the_api_does(stack, client):
    server = StdioServerParameters(
        command=PROGRAM, args=["mcp", "--data", str(stack.data)], env=stack.environment, cwd="/"
    )
    search = {"query": "foghorn invoice", "paths": ["invoices.txt", "lamp.md"]}
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        by_mcp = (await session.call_tool("search_documents", search)).structured_content
    by_api = client.search(**search).model_dump(mode="json")
    assert by_mcp["results"][0]["path"] == "invoices.txt"
    assert by_mcp["results"] == by_api["results"]
