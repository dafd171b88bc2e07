"""Answers about every document, or all of one, rest on a count that code keeps."""

import threading
from dataclasses import replace

import pytest

import citeloop
from tests.collection.conftest import CHAPTERS, TAKEOVER, reads_its_document, with_cells
from tests.processes import wait_until
from tests.standins import call, say

WHICH = "Which contracts can be ended on a takeover?"
HOW_MANY = "How many contracts can be ended on a takeover?"
EACH = call("ask_each", question=TAKEOVER, paths=["contracts"])
SEARCH = call("vector_search", query=WHICH, paths=["contracts"])
NOT_ALL = "does not account for every document"


def names(template):
    """Fills {name} with the marker of that contract's evidence, and {count} with the tally's."""

    def reply(prompt):
        places = {name: f"{name}.md" for name in ("keel", "oakum")} | {"count": "were read"}
        return say(template.format_map({k: f"[{prompt.number_of(v)}]" for k, v in places.items()}))

    return reply


BOTH = names("Only the Keel and Oakum contracts can be ended on a takeover {keel}{oakum}.")


def test_only_is_complete_once_every_document_was_read(office):
    office.model.play(with_cells(EACH, BOTH))
    query = office.client.ask(WHICH)

    result = query.result
    assert (result.outcome, result.partial) == ("answered", False)
    assert result.cited_documents == ["contracts/keel.md", "contracts/oakum.md"]
    shown = office.model.prompts[-1].results[0]
    assert "4 of 4 documents were read. The answer was yes in 2. The answer was no in 1." in shown
    assert result.usage.input_tokens == 100 * office.model.counts["finished"]
    types = [event.type for event in office.client.trace(query)]
    assert (types.count("progress"), types.count("observation"), "resumed" in types) == (
        4,
        1,
        False,
    )


def test_after_a_search_only_is_sent_back_once_and_then_marked(office):
    office.model.play(with_cells(SEARCH, BOTH))
    result = office.client.ask(WHICH).result

    assert "Call ask_each" in office.model.prompts[-1].notes[0]
    assert (result.steps, result.partial, NOT_ALL in result.answer) == (3, True, True)


@pytest.mark.parametrize(
    "steps",
    [
        [SEARCH, names("The Keel contract can be ended on a takeover {keel}.")],
        [EACH, names("Only the Keel contract can be ended on a takeover {keel}.")],
        [
            call("ask_each", question=TAKEOVER, paths=["contracts/keel.md", "contracts/oakum.md"]),
            BOTH,
        ],
        [call("ask_each", question=TAKEOVER, paths=["contracts", "scans"]), BOTH],
    ],
    ids=["a search", "one left out", "files picked by hand", "an unreadable file"],
)
def test_an_answer_that_does_not_account_for_every_document_is_partial(office, steps):
    office.model.play(with_cells(*steps))
    result = office.client.ask(WHICH).result

    assert (result.outcome, result.partial, NOT_ALL in result.answer) == ("answered", True, True)


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        ("Two of the 4 contracts can be ended on a takeover {count}.", "answered"),
        ("4 contracts can be ended on a takeover {count}.", "declined"),
        ("All contracts can be ended on a takeover {count}.", "declined"),
        ("None of the contracts can be ended on a takeover {count}.", "declined"),
    ],
)
@pytest.mark.parametrize("judge", [True, False])
def test_a_count_is_held_to_the_tally(office, draft, outcome, judge):
    office.model.play(with_cells(EACH, names(draft)))
    result = office.client.ask(HOW_MANY, options={"judge": judge, "max_iterations": 2}).result

    assert (result.outcome, result.partial) == (outcome, False), office.model.prompts[-1].notes


def test_waiting_runs_hold_no_slot_and_survive_a_kill(office):
    go_on = threading.Event()
    office.model.play(
        with_cells(EACH, BOTH, cell=lambda p: replace(reads_its_document(p), hold=go_on))
    )
    queries = [office.client.submit(WHICH) for _ in range(office.settings.query_concurrency + 1)]
    wait_until(lambda: any("ask_each" not in prompt.tools for prompt in office.model.prompts))

    office.worker.kill()
    go_on.set()
    office.worker.start()

    results = [office.client.job(query, wait=120).result for query in queries]
    assert [(result.outcome, result.partial) for result in results] == [("answered", False)] * 4


def test_the_cells_stop_at_the_runs_budget(office, monkeypatch):
    # The run has made one call, and two cells make three each.
    monkeypatch.setattr("tests.standins.model.USAGE", (office.settings.token_budget // 7, 10))
    office.model.play(with_cells(EACH, BOTH))
    query = office.client.ask(WHICH)

    assert query.result.partial
    [seen] = [event for event in office.client.trace(query) if event.type == "observation"]
    shown = office.client.observation(query, seen.call_id).text
    assert "contracts/thole.md was not read. The run's tokens were used up." in shown


def test_in_your_own_process_the_cells_run_there(office):
    office.model.play(with_cells(EACH, BOTH))
    given = office.settings.model_dump(
        include={"chroma_url", "knowledge_base", "home", "cache", "embedding_model", "memory"}
    )
    with citeloop.Agent(**given, **office.model.settings()) as agent:
        result = agent.ask(WHICH).result

    assert (result.outcome, result.partial) == ("answered", False)


def sums_up(chapters):
    def reply(prompt):
        sentences = (f"The cost of {chapter.lower()} fell this year" for chapter in chapters)
        return say("\n".join(f"- {one} [{prompt.number_of(one)}]." for one in sentences))

    return reply


SUMMARY = "Summarise the report"
SECTIONS = call("ask_each", question=SUMMARY, paths=["report.md"])


def test_a_long_document_is_summarised_section_by_section(office):
    office.model.play(with_cells(SECTIONS, sums_up(CHAPTERS)))
    result = office.client.ask(SUMMARY).result

    assert (result.outcome, result.partial) == ("answered", False)
    assert [citation.heading for citation in result.citations] == CHAPTERS


@pytest.mark.parametrize(
    ("step", "share"),
    [
        (SECTIONS, "33%"),
        (call("file_read", path="report.md"), "19%"),
        (call("file_search", pattern="cost of engines"), "1%"),
    ],
)
def test_a_summary_of_less_says_how_much_it_covers(office, step, share):
    office.model.play(with_cells(step, sums_up(CHAPTERS[:1])))
    result = office.client.ask(SUMMARY).result

    assert result.partial
    assert f"It covers only {share} of the document" in result.answer
