"""Earlier turns and memories are hints. Their sources count only while they are unchanged."""

from types import SimpleNamespace

import numpy as np
import pytest

from citeloop.errors import NotFoundError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.embedders import Embedders
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import Owner, Turn
from tests.agent import library
from tests.agent.library import APPROVAL, LEAVE, LEAVE_QUESTION
from tests.standins import call, cite, search_then_cite

ANNA, BORIS = Owner(key="portal", user="anna"), Owner(key="portal", user="boris")
REWORDED = "What is a deckhand's yearly leave allowance?"
FROM_MEMORY = cite(LEAVE)
ITS_OWN_INDEX = pytest.mark.parametrize("knowledge", ["own index"], indirect=True)


def index_two_documents(make_settings, chroma_url):
    settings = make_settings(chroma_url=chroma_url, vector_search_mode="passages")
    paths = ("staff/leave.md", "fleet/heron.md")
    library.write(settings.data, {path: library.DOCUMENTS[path] for path in paths})
    sync_folder(settings)
    return KnowledgeBase(settings)


@pytest.fixture(scope="module")
def unchanged(make_settings, chroma_url):
    return index_two_documents(make_settings, chroma_url)


@pytest.fixture
def knowledge(request, unchanged, make_settings, chroma_url):
    """With no memories. A test that changes the index asks for `ITS_OWN_INDEX`."""
    if hasattr(request, "param"):
        return index_two_documents(make_settings, chroma_url)
    for owner in (ANNA, BORIS, Owner()):
        unchanged.view(owner).memories.clear()
    return unchanged


@pytest.fixture
def ask(agent, knowledge):
    return agent(knowledge=knowledge)


@pytest.fixture
async def turn(ask, model):
    """Anna's first question, answered."""
    model.play(search_then_cite(LEAVE))
    result = (await ask(owner=ANNA)).result
    model.play(FROM_MEMORY)
    return Turn(question=LEAVE_QUESTION, answer=result.answer, citations=result.citations)


def change_the_leave(knowledge):
    library.write(knowledge.settings.data, {"staff/leave.md": LEAVE.replace("31", "28")})
    sync_folder(knowledge.settings)


async def test_a_follow_up_is_checked_against_the_question_as_it_would_stand_alone(
    ask, model, turn
):
    model.play([call("vector_search", query="who approves annual leave"), cite(APPROVAL)])
    result = (await ask("And who approves it?", history=[turn])).result

    assert [role for role, _ in model.prompts[0].messages] == ["user", "assistant", "user"]
    assert result.outcome == "answered"


async def test_an_earlier_answer_can_be_reworded_without_a_search(agent, knowledge, model, turn):
    turn.answer, turn.citations[0].n = f"{LEAVE} [7]", 7
    model.play(cite("31 days.", "31 days"))
    result = (await agent("bedrock", knowledge)("Make that shorter", history=[turn])).result

    assert model.prompts[0].messages[1] == ("assistant", f"{LEAVE} [1]")
    assert (result.outcome, result.citations[0].source) == ("answered", "staff/leave.md")


async def test_a_finding_is_recalled_for_its_owner_alone(ask, model, turn):
    model.play([call("file_search", pattern="holidays"), FROM_MEMORY])

    assert (await ask(REWORDED, owner=ANNA)).result.outcome == "answered"
    for stranger in (BORIS, Owner(key="other", user="anna"), Owner(key="portal")):
        assert (await ask(REWORDED, owner=stranger)).result.outcome == "declined"


@pytest.mark.parametrize(
    "first",
    [[], [call("file_read", path="fleet/heron.md")], [call("vector_search")]],
    ids=["no call", "a reading", "a search that failed"],
)
async def test_a_memory_does_not_stand_in_for_a_search(ask, model, turn, first):
    model.play([*first, FROM_MEMORY])
    run = await ask(REWORDED, owner=ANNA, max_iterations=2)

    assert run.result.outcome == "declined"
    assert "Search first" in run.of("retracted")[0].reason


async def test_a_memory_is_shown_with_a_warning_and_only_where_a_search_is_offered(
    ask, model, turn
):
    await ask(REWORDED, owner=ANNA, max_iterations=1)
    assert "A newer document may have replaced it" in model.prompts[0].system

    await ask(REWORDED, owner=ANNA, tools=["file_read"])
    assert model.prompts[-1].evidence == {}


async def test_redacted_text_reaches_neither_a_memory_nor_the_log(agent, model, knowledge, caplog):
    caplog.set_level("DEBUG", logger="agent")
    caplog.set_level("DEBUG", logger="citeloop")
    ask = agent(knowledge=knowledge, denied_patterns=["QF-7731"], guard_denied="redact")
    model.play([call("file_read", path="fleet/heron.md"), cite("Her hull code is QF-7731", "hull")])
    await ask("Is the Heron's hull code QF-7731?", owner=ANNA)

    [memory] = knowledge.view(ANNA).memories.list().items
    assert "hull code is ███████" in memory.citations[-1].quote
    assert "QF-7731" not in memory.model_dump_json() + caplog.text


async def test_a_memory_that_is_beside_the_question_is_not_shown(ask, model, turn):
    await ask("How many passengers does the Heron carry?", owner=ANNA)

    assert model.prompts[0].evidence == {}


async def test_hints_outside_the_querys_paths_are_not_evidence(ask, model, turn):
    await ask(REWORDED, owner=ANNA, history=[turn], paths=["fleet"])

    assert model.prompts[0].evidence == {}


@ITS_OWN_INDEX
async def test_hints_whose_source_changed_are_dropped(ask, model, turn, knowledge):
    change_the_leave(knowledge)
    await ask(owner=ANNA, history=[turn])

    assert model.prompts[0].evidence == {}
    assert model.prompts[0].messages[1] == ("assistant", LEAVE)
    assert knowledge.view(ANNA).memories.list().items == []


@ITS_OWN_INDEX
async def test_memories_outlast_a_change_to_an_embedder_of_another_width(
    knowledge, turn, monkeypatch
):
    wider = SimpleNamespace(
        name="wider",
        embed_query=lambda _: np.ones(768, np.float32),
        embed_documents=lambda _: np.ones((1, 768), np.float32),
    )
    monkeypatch.setattr(Embedders, "main", wider)
    memories = knowledge.view(ANNA).memories
    memories.remember("Newer?", turn.answer, turn.citations)

    assert [memory.question for memory in memories.recall("Newer?")] == ["Newer?"]
    assert len(memories.list().items) == 2


async def test_memory_can_be_switched_off(agent, knowledge, model, turn):
    model.play(search_then_cite(LEAVE))
    ask = agent(knowledge=knowledge, memory=False)
    await ask(owner=ANNA)
    await ask(owner=BORIS)

    assert model.prompts[0].evidence == {}
    assert knowledge.view(BORIS).memories.list().items == []


async def test_memories_are_listed_and_deleted_by_their_owner_alone(knowledge, turn):
    memories = knowledge.view(ANNA).memories
    for question in ("Second?", "Third?", "THIRD?"):
        memories.remember(question, turn.answer, turn.citations)
    first = memories.list(limit=2)
    [last] = memories.list(first.next, limit=2).items
    assert {m.question for m in [*first.items, last]} == {LEAVE_QUESTION, "Second?", "THIRD?"}

    with pytest.raises(NotFoundError):
        knowledge.view(BORIS).memories.delete(last.id)
    knowledge.view(BORIS).memories.clear()
    assert memories.get(last.id) == last

    memories.delete(last.id)
    assert memories.list().items == first.items
    memories.clear()
    assert memories.list().items == []
