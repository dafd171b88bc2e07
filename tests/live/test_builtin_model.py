"""The real built-in models. These download gigabytes: run them with `-m live`."""

import pytest

import citeloop
from citeloop.inference.chat import (
    FALLBACK,
    FIRST_CHOICE,
    check_chat_model,
    prepare_chat_model,
)
from citeloop.inference.hub import HubRefusedError

pytestmark = [pytest.mark.live, pytest.mark.timeout(3600)]


@pytest.fixture(scope="module", params=[FIRST_CHOICE, FALLBACK])
def model_settings(request, make_settings):
    settings = make_settings(model=f"local:{request.param}")
    try:
        prepare_chat_model(settings)
    except HubRefusedError as refusal:
        pytest.skip(str(refusal))
    return settings


def test_the_model_passes_the_known_answer_check(model_settings):
    check_chat_model(prepare_chat_model(model_settings), model_settings.cache)


def test_the_model_answers_greets_and_declines(model_settings):
    (model_settings.data / "ferry.md").write_text("The ferry Marigold carries 140 passengers.\n")
    given = model_settings.model_dump(include={"data", "home", "model"})

    with citeloop.Agent(**given) as agent:
        answered, greeted, declined = (
            agent.ask(question).result
            for question in (
                "How many passengers does the Marigold carry?",
                "Hello!",
                "What is the capital of Australia?",
            )
        )

    assert "140" in answered.answer
    assert [citation.source for citation in answered.citations] == ["ferry.md"]
    assert (greeted.outcome, declined.outcome) == ("replied", "declined")
