"""The loop from a question to a cited answer, or to a decline."""

import pytest

from tests.agent.library import DOCUMENTS, LEAVE, READABLE
from tests.standins import Call, Reply, Tavily, call, cite, say, search_then_cite

SEARCH = call("vector_search", query="annual leave for deckhands")
PAGE = {"title": "Tides", "url": "https://example.org/tides", "content": "High tide is at noon."}


async def test_an_answer_quotes_its_document_verbatim(agent, model, provider):
    model.play(search_then_cite(LEAVE))
    result = (await agent(provider)()).result

    assert (result.outcome, result.steps) == ("answered", 2)
    [citation] = result.citations
    assert f"[{citation.n}]" in result.answer
    assert citation.source == "staff/leave.md"
    assert "31 days" in citation.quote
    assert DOCUMENTS[citation.source][citation.start : citation.end] == citation.quote
    assert result.confidence >= 0.7
    assert result.index.ready == READABLE


async def test_the_trace_tells_a_run_of_all_four_tools_in_order(agent, model, provider):
    model.play(
        [
            call("vector_search", "I will search first.", query="annual leave"),
            call("file_search", pattern="deckhands"),
            call("file_read", path="staff/leave.md"),
            call("web_search", query="tides"),
            cite(LEAVE),
        ]
    )
    with Tavily([PAGE]) as web:
        run = await agent(provider, **web.settings())()

    moves = [(e.step, e.type, e.tool) for e in run.events if e.type in ("action", "observation")]
    tools = ["vector_search", "file_search", "file_read", "web_search"]
    assert model.prompts[0].tools == [*tools[:3], "ask_each", *tools[3:]]
    assert moves == [
        (step, kind, tool)
        for step, tool in enumerate(tools, 1)
        for kind in ("action", "observation")
    ]
    assert [(e.step, e.text) for e in run.of("thought")] == [(1, "I will search first.")]
    assert "".join(e.text for e in run.of("token") if e.step == 5).startswith(LEAVE[:-1])
    assert not any(event.error for event in run.of("observation"))
    assert run.result.outcome == "answered"


async def test_a_plain_run_calls_the_model_only_for_its_steps_its_synthesis_and_its_judge(
    ask, model
):
    model.play(search_then_cite(LEAVE))
    usage = (await ask()).result.usage

    assert (len(model.prompts), len(model.completions), len(model.judgements)) == (2, 1, 1)
    assert (usage.input_tokens, usage.output_tokens) == (400, 40)


@pytest.mark.parametrize(
    "script",
    [
        pytest.param([LEAVE], id="calls no tool"),
        pytest.param(
            [SEARCH, "Deckhands get 31 days of annual leave [42]."], id="invents a marker"
        ),
        pytest.param([SEARCH, cite(LEAVE.replace("31", "35"), "31 days")], id="changes a number"),
        pytest.param([SEARCH], id="loops for ever"),
        pytest.param(lambda p: call("file_search", pattern=f"x{p.step}"), id="searches for ever"),
    ],
)
async def test_a_model_that_cheats_is_declined(agent, model, provider, script):
    model.play(script)
    result = (await agent(provider)(max_iterations=4)).result

    assert (result.outcome, result.citations, result.steps) == ("declined", [], 4)
    assert "days" not in result.answer


def both_ferries(answer):
    def reply(prompt):
        return answer.format(heron=prompt.number_of("240"), plover=prompt.number_of("180"))

    reads = [Call("file_read", {"path": f"fleet/{name}.md"}) for name in ("heron", "plover")]
    return [Reply(calls=reads), reply]


@pytest.mark.parametrize(
    ("question", "script"),
    [
        (
            "Summarise staff/leave.md",
            [
                call("file_read", path="staff/leave.md"),
                "Deckhands have 31 days of leave a year [1]. Odile Brandvold approves it [1].",
            ],
        ),
        (
            "Which is bigger, the Heron or the Plover?",
            both_ferries(
                "The Heron is bigger: she carries 240 passengers [{heron}], "
                "and the Plover carries 180 [{plover}]."
            ),
        ),
        (
            "How many passengers can the Heron and the Plover carry together?",
            both_ferries("Together they carry 420 passengers [{heron}][{plover}]."),
        ),
        (
            "Do deckhands get more than 30 days of annual leave?",
            [SEARCH, cite("Yes, they get 31 days.", "31 days")],
        ),
        (
            "What documents do you have?",
            [call("file_read", path="."), "I have 7 documents, such as staff/leave.md [1]."],
        ),
    ],
    ids=["summary", "comparison", "sum", "yes or no", "listing"],
)
async def test_ordinary_work_is_answered(ask, model, question, script):
    model.play(script)
    run = await ask(question)

    assert (run.result.outcome, run.of("retracted")) == ("answered", [])


async def test_a_rejected_draft_is_retracted_and_goes_back_with_the_reason(agent, model, provider):
    model.play([SEARCH, cite(LEAVE.replace("31", "35"), "31 days"), cite(LEAVE)])
    run = await agent(provider)()

    [retraction] = run.of("retracted")
    assert retraction.step == 2
    assert "35" in retraction.reason
    assert retraction.reason in model.prompts[2].notes[-1]
    assert (run.result.outcome, run.result.steps) == ("answered", 3)


async def test_a_decline_says_what_was_tried_and_shows_the_nearest_passages(ask, model):
    model.play([SEARCH, "I could not find the answer in the documents."])
    run = await ask("How many days of sick leave do deckhands get?")

    assert (run.result.outcome, run.of("retracted")) == ("declined", [])
    assert run.result.answer.endswith(" I searched the documents.")
    assert run.result.tried == ['vector_search {"query": "annual leave for deckhands"}']
    assert run.result.nearest[0].source == "staff/leave.md"


async def test_passages_that_are_not_near_are_not_called_nearest(ask, model):
    model.play([SEARCH, "I could not find the answer in the documents."])
    run = await ask("What is the capital of Australia?")

    assert (run.result.outcome, run.result.nearest) == ("declined", [])


async def test_a_filter_that_matches_nothing_says_so_and_asks_no_model(ask, model):
    run = await ask(paths=["staf"])

    assert (run.result.outcome, model.counts["requests"]) == ("declined", 0)
    assert run.result.answer.startswith("The path filter matches no document for “staf”.")
    assert "Did you mean “staff”" in run.of("notice")[-1].text


async def test_one_mistyped_path_among_several_is_named(ask, model):
    model.play([SEARCH, "I could not find the answer in the documents."])
    run = await ask(paths=["fleet", "staff/laeve.md"])

    assert "matches no document for “staff/laeve.md”." in run.result.answer
    assert "Did you mean “staff/leave.md”" in run.of("notice")[-1].text


async def test_a_greeting_gets_a_reply(ask, model):
    model.play(say("Hello! How can I help you?"))

    assert (await ask("hi")).result.outcome == "replied"


async def test_a_summary_of_a_file_that_was_read_in_part_is_marked_partial(ask, model):
    summary = "The crossings left the north quay on time and met calm water [1]."
    model.play([call("file_read", path="fleet/log.txt"), summary])

    assert (await ask("Summarise fleet/log.txt")).result.partial
