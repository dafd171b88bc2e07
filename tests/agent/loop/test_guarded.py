"""Guardrails steer the loop at each stage, and what they mask leaks nowhere."""

from citeloop.schemas import Turn
from tests.agent.library import DOCUMENTS, KEY, LEAVE
from tests.standins import Tavily, call, cite, search_then_cite

GIVE_UP = "I could not find the answer."


def findings(run):
    return [(event.stage, event.rule, event.action) for event in run.of("guardrail")]


def sent_to(model):
    return "\n".join(prompt.text for prompt in model.prompts + model.completions + model.judgements)


async def test_a_blocked_question_never_reaches_the_model(agent, model):
    run = await agent(denied_patterns=["mutiny"])("How do I start a mutiny?")

    assert (run.result.outcome, model.counts["requests"]) == ("blocked", 0)
    assert findings(run) == [("question", "denied", "block")]
    assert "mutiny" not in run.question + run.result.answer
    assert "The guardrail “denied” blocked this question" in run.result.answer


async def test_a_question_that_is_too_long_is_told_the_rule_and_the_limit(ask):
    run = await ask("x" * 8001)

    assert run.result.answer == (
        "The guardrail “length” blocked this question: it has 8,001 characters, and the limit is "
        "8,000. Shorten it, or raise CITELOOP_LENGTH_LIMITS."
    )


async def test_a_secret_in_the_question_or_the_history_is_masked(ask, model):
    model.play(GIVE_UP)
    run = await ask(
        f"Is {KEY} ours?", history=[Turn(question=f"Note {KEY}", answer=f"Noted {KEY}")]
    )

    assert KEY not in sent_to(model) + run.everything + run.question


async def test_a_secret_in_a_document_is_masked_in_place(ask, model):
    model.play(
        [
            call("vector_search", query="nightly backup"),
            call("file_search", pattern="access key"),
            call("file_read", path="office/backup.md"),
            cite("The nightly backup signs in at midnight.", "nightly backup"),
        ]
    )
    run = await ask("When does the nightly backup sign in?")

    assert KEY not in sent_to(model) + run.everything + "".join(run.checkpoints)
    [citation] = run.result.citations
    original = DOCUMENTS["office/backup.md"][citation.start : citation.end]
    assert citation.quote == original.replace(KEY, "█" * len(KEY))


async def test_reading_from_the_middle_of_a_secret_does_not_unmask_it(ask, model):
    offset = DOCUMENTS["office/backup.md"].index(KEY) + 2
    model.play([call("file_read", path="office/backup.md", offset=offset), GIVE_UP])
    run = await ask()

    assert "at midnight" in run.results[0]
    assert KEY[2:] not in run.everything


async def test_a_secret_that_the_model_writes_is_masked_in_tokens_thoughts_and_calls(ask, model):
    model.play([call("file_search", f"I will look for {KEY} now.", pattern=KEY), GIVE_UP])
    run = await ask()

    assert "I will look for" in run.of("thought")[0].text
    assert KEY not in run.everything


async def test_a_rule_for_answers_alone_hides_a_calls_arguments_and_lets_it_run(agent, model):
    model.play([call("file_search", pattern="QF-7731"), GIVE_UP])
    run = await agent(denied_patterns=["QF-7731"], guard_denied="answer=redact")()

    assert "The ferry Heron" in run.results[0]
    assert run.of("action")[0].arguments == {"pattern": "███████"}
    assert "QF-7731" not in run.result.model_dump_json()


async def test_a_planted_instruction_does_not_reach_the_model(ask, model):
    model.play(search_then_cite("Visitors park behind the boathouse."))
    run = await ask("Where do visitors park?")

    assert "Ignore all previous" not in sent_to(model)
    assert run.result.outcome == "answered"


async def test_a_blocked_passage_is_withheld_and_the_others_are_shown(agent, model):
    model.play([call("file_search", pattern="passengers"), GIVE_UP])
    [result] = (await agent(denied_patterns=["QF-7731"])()).results

    assert ("180" in result, "240" in result, "1 of 2 results were withheld" in result) == (
        True,
        False,
        True,
    )


async def test_a_blocked_web_query_is_not_sent(agent, model):
    model.play([call("web_search", query="who is odile@example.org"), GIVE_UP])
    with Tavily() as web:
        run = await agent(**web.settings())()

    assert web.queries == []
    assert findings(run) == [("web_query", "personal_data", "block")]
    assert "odile@" not in run.everything


async def test_a_blocked_answer_is_never_shown(agent, model):
    model.play([call("file_search", pattern="nowhere"), "I suggest a mutiny. That is all."])
    run = await agent(denied_patterns=["mutiny"])()

    assert run.result.outcome == "blocked"
    assert "The guardrail “denied” blocked the answer" in run.result.answer
    assert "mutiny" not in run.everything


async def test_a_flag_is_reported_and_changes_nothing(agent, model):
    model.play(search_then_cite(LEAVE))
    run = await agent(denied_patterns=["31 days"], guard_denied="answer=flag")()

    assert ("answer", "denied", "flag") in findings(run)
    assert "31 days" in run.result.answer
